package qlik

import (
	"io"
	"net/http"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/nekton/nekton/tests/internal/harness"
	"github.com/nekton/nekton/tests/internal/kafkatest"
)

// BenchmarkTables sends the same number of records through 40 tables and through 400.
func BenchmarkTables(b *testing.B) {
	if runtime.GOOS != "linux" {
		b.Skip("it reads /proc")
	}
	for b.Loop() {
		few, many := cpuForEachRecord(b, 40), cpuForEachRecord(b, 400)
		b.ReportMetric(many/few, "cpu-ratio")
		assert.LessOrEqual(b, many/few, 1.5)
	}
}

func cpuForEachRecord(b *testing.B, tables int) (microseconds float64) {
	const records, distinct = 400_000, 50
	w := newWorld(b, kafkatest.StartFake(b).Cluster, tables, 1)
	accept := func(_ http.ResponseWriter, r *http.Request) bool {
		_, _ = io.Copy(io.Discard, r.Body)
		return true
	}
	w.intercept.Store(&accept)
	w.announce(w.tables...)
	size := 0
	for _, tb := range w.tables {
		tb.encoding = namedJSON
		changes := make([]*kgo.Record, records/tables)
		for i := range changes {
			if i < distinct {
				changes[i] = w.change(tb)
			} else {
				changes[i] = &kgo.Record{Key: changes[i%distinct].Key, Value: changes[i%distinct].Value}
			}
			size += len(changes[i].Key) + len(changes[i].Value)
		}
		w.kafka.Produce(tb.topic(), changes...)
	}
	p := harness.Pipeline(b, w.pipeline(), append(w.env(), "COMMIT_INTERVAL=2s")...)
	w.drain(w.tables...) // without asking nekton, whose metrics cost more with more tables
	microseconds, peak := float64(p.CPUTime().Microseconds())/records, p.PeakMemory()
	// The formula of docs/ems.md, for the most records that the default budget holds.
	each := float64(size) / records
	bound := 100e6 + min(records, (64<<20)/(each+128))*(5*each+2000)
	b.Logf("%d tables: %.1f µs a record of %.0f bytes, %.0f files, a peak of %.0f MB of the %.0f allowed", tables, microseconds, each, p.Metric("nekton_ems_uploaded_files"), peak/1e6, bound/1e6)
	assert.Less(b, peak, bound)
	require.Zero(b, p.Stop())
	return microseconds
}
