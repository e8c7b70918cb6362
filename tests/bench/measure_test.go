//go:build integration

package bench

import (
	"fmt"
	"math"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/tests/internal/harness"
)

const (
	// Rates are taken between these shares of the backlog: after the warm-up, and
	// before the first partitions run dry.
	windowStart, windowEnd = 0.5, 0.9

	steadyRate     = 2000 // records a second
	steadyDuration = 4 * time.Second
)

// contender is one program doing one workload.
type contender struct {
	workload, program string
	backlog           shape
	// prepare starts the sink, and returns it with what starts the program.
	prepare func(*run) (sink, func() *harness.Process)
}

// run is one process's life.
type run struct {
	*rig
	b      *testing.B
	name   string // of its consumer group and its sink topic
	source *dataset
	// profiled makes nekton serve Go's profiles.
	profiled bool

	mu        sync.Mutex
	sent      map[int64]time.Time
	latencies []time.Duration
}

// figures are what a run measured.
type figures struct {
	perCPUSecond, perSecond, peakMB, firstSeconds float64
	// These are taken at the steady rate, and are NaN if there was none.
	p50Millis, p99Millis, cores float64
}

func (r *rig) newRun(b *testing.B, backlog shape) *run {
	r.runs++
	return &run{rig: r, b: b, name: fmt.Sprint("run-", r.runs), source: r.dataset(backlog), sent: map[int64]time.Time{}}
}

// measure runs a contender on its backlog, and then, if asked, at a steady rate.
func (r *run) measure(c contender, withLatency bool) figures {
	sink, start := c.prepare(r)
	began := time.Now()
	process := start()
	reach := func(records float64) (progress float64, cpu time.Duration, now time.Time) {
		harness.Until(r.b, "records arrive", func() bool {
			require.True(r.b, process.Running() && !r.b.Failed(), "the run failed")
			progress = float64(sink.progress())
			return progress >= records
		})
		return progress, process.CPUTime(), time.Now()
	}
	_, _, first := reach(1)
	from, cpuFrom, timeFrom := reach(windowStart * float64(r.source.records))
	to, cpuTo, timeTo := reach(windowEnd * float64(r.source.records))
	r.kafka.WaitForGroup(r.name, r.source.topic)
	f := figures{
		perCPUSecond: (to - from) / (cpuTo - cpuFrom).Seconds(),
		perSecond:    (to - from) / timeTo.Sub(timeFrom).Seconds(),
		peakMB:       process.PeakMemory() / 1e6,
		firstSeconds: first.Sub(began).Seconds(),
		p50Millis:    math.NaN(), p99Millis: math.NaN(), cores: math.NaN(),
	}
	sink.verify()
	if withLatency && !sink.batched {
		before := process.CPUTime()
		f.p50Millis, f.p99Millis = r.measureLatency()
		f.cores = (process.CPUTime() - before).Seconds() / steadyDuration.Seconds()
	}
	return f
}

func (r *run) measureLatency() (p50Millis, p99Millis float64) {
	r.feed(steadyRate, steadyDuration, func(id int64) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.sent[id] = time.Now()
	})
	r.kafka.WaitForGroup(r.name, r.source.topic)

	r.mu.Lock()
	defer r.mu.Unlock()
	require.NotEmpty(r.b, r.latencies)
	slices.Sort(r.latencies)
	percentile := func(p int) float64 { return r.latencies[len(r.latencies)*p/100].Seconds() * 1000 }
	return percentile(50), percentile(99)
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

func (r *run) arrived(id int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if sent, ok := r.sent[id]; ok {
		r.latencies = append(r.latencies, time.Since(sent))
	}
}
