package hbase

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/internal/plugin/plugintest"
)

// BenchmarkFold turns records of nine columns into mutations.
func BenchmarkFold(b *testing.B) {
	schema := avro("k=string", "a=long", "b=long", "c=long", "d=long", "e=long", "f=string", "g=string", "h=string")
	payloads := make([][]byte, 500)
	for n := range payloads {
		payloads[n] = []byte(dml("I", schema, `["k"]`, fmt.Sprintf(`{"k":"employee-%d","a":%[1]d,"b":991,"c":1234,"d":1,"e":7,"f":"Engineer","g":"03-DEC-2015","h":"San Jose"}`, n)))
	}
	conf := &config{family: "cdc", maxCellBytes: 1000}
	f := newRowMerger(conf, newLayouts(conf))
	plugintest.PerCPUSecond(b, len(payloads), func() {
		f.reset()
		for _, payload := range payloads {
			_ = f.add(payload) // counted below
		}
		require.Len(b, f.tables[0].mutations(2), len(payloads))
	})
}
