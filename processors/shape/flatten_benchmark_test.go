package shape

import (
	"fmt"
	"strings"
	"testing"

	"github.com/nekton/nekton/internal/jsondoc"
)

func BenchmarkFlatten(b *testing.B) {
	below := func(nameBytes, leaves int) string {
		members := make([]string, leaves)
		for i := range members {
			members[i] = fmt.Sprintf(`"f%d":1`, i)
		}
		return `{"` + strings.Repeat("k", nameBytes) + `":{` + strings.Join(members, ",") + `}}`
	}
	for name, payload := range map[string]string{"ordinary": below(8, 30), "long names": below(20_000, 1800), "past the limit": below(40_000, 1800)} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for doc := []byte(payload); b.Loop(); {
				if flat, _, _ := new(flattener).flatten(doc, nil); len(flat) > jsondoc.MaxBytes {
					b.Fatal("the limit was passed")
				}
			}
		})
	}
}
