//go:build integration

package rules

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/internal/plugin/plugintest"
	"github.com/nekton/nekton/internal/rules/lucene"
	"github.com/nekton/nekton/internal/rules/lucene/lucenetest"
	"github.com/nekton/nekton/tests/internal/java"
)

// BenchmarkAgainstLucene matches the same documents, from JSON bytes, against the same
// queries in both engines, and checks that they find the same number of matches. Documents
// have about 500 bytes. Of ten queries, four rest on terms, two on phrases, two on ranges
// and two on wildcards.
func BenchmarkAgainstLucene(b *testing.B) {
	for _, size := range []int{10, 100, 1000, 10_000} {
		b.Run(fmt.Sprintf("rules=%d", size), func(b *testing.B) {
			g := lucenetest.New(1)
			documents := generate(500, g.Order)
			queries, builder := make([]string, size), lucene.NewBuilder(lucene.Options{})
			for n := range queries {
				queries[n] = g.OrderQuery(n)
				_, err := builder.Add(queries[n])
				require.NoError(b, err)
			}
			set := builder.Build()
			theirs := measureLucene(b, queries, documents)

			var payloads [][]byte
			for _, document := range documents {
				payloads = append(payloads, []byte(document))
			}
			var matches []int
			var total int
			ours := plugintest.PerCPUSecond(b, len(payloads), func() {
				total = 0
				for _, payload := range payloads {
					matches, _ = set.Match(matches[:0], payload)
					total += len(matches)
				}
			})
			require.Equal(b, theirs.Matches, total)
			b.ReportMetric(float64(total)/float64(len(payloads)), "matches/record")
			b.ReportMetric(theirs.DocumentsPerCPUSecond, "lucene-records/cpu-s")
			b.ReportMetric(ours/theirs.DocumentsPerCPUSecond, "times-lucene")
		})
	}
}

type throughput struct {
	DocumentsPerCPUSecond float64
	Matches               int
}

func measureLucene(b *testing.B, queries, documents []string) (result throughput) {
	request, err := json.Marshal(struct {
		Queries       []string `json:"queries"`
		Documents     []string `json:"documents"`
		Fields        []string `json:"fields"`
		WarmUpSeconds int      `json:"warmUpSeconds"`
		Seconds       int      `json:"seconds"`
	}{queries, documents, lucenetest.WorkloadFields, 10, 4})
	require.NoError(b, err)
	jvm := java.Command(luceneClasspath(b), "-XX:+UseSerialGC", "-Xms1g", "Throughput")
	jvm.Stdin, jvm.Stderr = bytes.NewReader(request), os.Stderr
	out, err := jvm.Output()
	require.NoError(b, err)
	require.NoError(b, json.Unmarshal(out, &result))
	return result
}
