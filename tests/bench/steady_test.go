//go:build integration

package bench

import (
	"flag"
	"slices"
	"testing"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/stretchr/testify/require"
)

var steadyDuration = flag.Duration("steady", 20*time.Second, "how long a run at a steady rate is measured")

// BenchmarkSteady feeds JSON to Kafka at low rates, where the cost is in waking up.
func BenchmarkSteady(b *testing.B) {
	var all []*workload
	for _, rate := range []int{200, 2000} {
		eager := &contender{program: "nekton, `fetch_interval: 0s`", prepare: toKafka("fetch_interval: 0s", unwrap, jsonRows)}
		all = append(all, &workload{
			name: humanize.Comma(int64(rate)) + " records a second", source: standard(0), rate: rate,
			contenders: versions(toKafka("", unwrap, jsonRows), eager),
		})
	}
	r := startRig(b)
	r.takeTurns(all, (*run).measureSteady, cores)
	r.publish("steady", environment(b)+figuresTable(all, cores, p50Millis, p99Millis)+"\n"+ratiosTable(all, cores))
}

func (r *run) measureSteady(w *workload, c *contender) figures {
	r.start(r.newDataset(w.source), c.prepare)
	r.feed(w.rate, time.Second, func(int64) {}) // until the program and the sink's reader are connected
	r.finish()

	used := r.coresDuring(func() { r.feed(w.rate, *steadyDuration, r.sending) })
	r.finish()

	r.mu.Lock()
	defer r.mu.Unlock()
	require.Len(r.b, r.latencies, len(r.sent))
	slices.Sort(r.latencies)
	percentile := func(p int) float64 { return r.latencies[len(r.latencies)*p/100].Seconds() * 1000 }
	return figures{cores: used, p50Millis: percentile(50), p99Millis: percentile(99)}
}

// feed adds so many events a second to the source, announcing each.
func (r *run) feed(rate int, duration time.Duration, announce func(id int64)) {
	before := r.source.records
	for began := time.Now(); time.Since(began) < duration; time.Sleep(time.Millisecond) {
		for due := before + int(time.Since(began).Seconds()*float64(rate)); r.source.records < due; {
			announce(int64(r.source.records))
			r.source.add()
		}
	}
	require.NoError(r.b, r.source.producer.Flush(r.b.Context()))
}

func (r *run) sending(id int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.sent[id] = time.Now()
}

func (r *run) arrived(id int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if sent, ok := r.sent[id]; ok {
		r.latencies = append(r.latencies, time.Since(sent))
	}
}
