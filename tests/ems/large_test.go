//go:build integration

package ems

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/nekton/nekton/internal/client/ems/standin"
	"github.com/nekton/nekton/tests/internal/harness"
	"github.com/nekton/nekton/tests/internal/kafkatest"
)

// runOneBatch takes records of about this size through the binary as a single
// batch, and returns its peak resident bytes and its CPU time.
func runOneBatch(t testing.TB, ems http.Handler, records, size int) (peak float64, cpu time.Duration) {
	kafka := kafkatest.StartFake(t)
	kafka.CreateTopic(source, 1)
	random := rand.New(rand.NewPCG(1, 2))
	all := make([]*kgo.Record, records)
	for i := range all {
		value := fmt.Appendf(nil, `{"id":%d,"detail":{"paid":true`, i)
		for field := 0; len(value) < size-20; field++ {
			value = fmt.Appendf(value, `,"field%d":"SKU-%09d"`, field, random.IntN(1e9))
		}
		all[i] = &kgo.Record{Value: append(value, "}}"...)}
	}
	kafka.Produce(source, all...)

	front := httptest.NewServer(ems)
	defer front.Close()
	nekton := harness.PipelineYAML(t, pipeline{
		input:      fmt.Sprintf("batching: {count: %d, period: 1h}, max_buffered_bytes: %d", records, 2*records*(size+128)),
		processors: "flatten: {}",
		output:     "primary_keys: [id]",
	}.yaml(kafka.Address, front.URL))
	kafka.WaitForGroup(group, source)

	peak, cpu = nekton.PeakMemory(), nekton.CPUTime()
	require.Equal(t, 0, nekton.Stop())
	return peak, cpu
}

func TestIntegrationABatchOf200000Records(t *testing.T) {
	const records = 200_000
	ems := standin.New(authorization)
	runOneBatch(t, ems, records, 100)
	require.Len(t, ems.Uploads(), 1)
	assert.True(t, strings.HasSuffix(ems.Uploads()[0].FileName, "_rows-200000.parquet"))
	_, rows := ems.Table(table)
	require.Len(t, rows, records)
	assert.Equal(t, "199999", rows[records-1]["id"])
}

// BenchmarkOneBatch holds the binary to the peak that docs/ems.md predicts.
func BenchmarkOneBatch(b *testing.B) {
	discard := http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(io.Discard, r.Body) })
	for _, c := range [][2]int{{20_000, 500}, {200_000, 100}, {200_000, 500}, {20_000, 5000}} {
		b.Run(fmt.Sprintf("records=%d/bytes=%d", c[0], c[1]), func(b *testing.B) {
			for b.Loop() {
				peak, cpu := runOneBatch(b, discard, c[0], c[1])
				predicted := float64(100e6 + c[0]*(5*c[1]+2000))
				assert.Less(b, peak, predicted)
				b.ReportMetric(peak/1e6, "peak-MB")
				b.ReportMetric(predicted/1e6, "predicted-MB")
				b.ReportMetric(float64(c[0])/cpu.Seconds(), "records/cpu-s")
			}
		})
	}
}
