package lucene

import (
	"fmt"
	"testing"

	"github.com/nekton/nekton/internal/rules/lucene/lucenetest"
)

func workload(size int) (queries []string, documents [][]byte) {
	g := lucenetest.New(1)
	for range 500 {
		documents = append(documents, []byte(g.Order()))
	}
	for n := range size {
		queries = append(queries, g.OrderQuery(n))
	}
	return queries, documents
}

func BenchmarkMatch(b *testing.B) {
	for _, size := range []int{10, 100, 1000, 10_000} {
		b.Run(fmt.Sprintf("rules=%d", size), func(b *testing.B) {
			queries, documents := workload(size)
			s := compile(b, Options{}, queries...)
			b.SetBytes(int64(len(documents[0])))
			b.ReportAllocs()
			var matches []int
			for i := 0; b.Loop(); i++ {
				matches, _ = s.Match(matches[:0], documents[i%len(documents)])
			}
		})
	}
}

func BenchmarkCompile(b *testing.B) {
	queries, _ := workload(10_000)
	for b.Loop() {
		compile(b, Options{}, queries...)
	}
}
