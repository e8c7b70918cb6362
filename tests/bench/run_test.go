//go:build integration

package bench

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/tests/internal/harness"
)

// run is one program's turn, with a consumer group of its own.
type run struct {
	*rig
	b       *testing.B
	name    string // of its consumer group and its sink topic
	program string
	source  *dataset
	process *harness.Process
	sink    sink
	tasks   int // that must have joined the group, if the program is Connect
	// profiled makes nekton serve Go's profiles.
	profiled bool

	mu        sync.Mutex
	sent      map[int64]time.Time
	latencies []time.Duration
}

// A preparer starts a run's sink, and returns it with what starts the program.
type preparer func(*run) (sink, starter)

type starter func() *harness.Process

// figure is something that a run measures, named for tables and for Go's benchmark output.
type figure struct{ title, unit string }

type figures map[figure]float64

var (
	perCPUSecond = figure{"Records per CPU-second", "records/cpu-s"}
	perSecond    = figure{"Records per second", "records/s"}
	peakMB       = figure{"Peak MB", "peak-MB"}
	residentMB   = figure{"Resident MB", "MB"}
	firstSeconds = figure{"First record, s", "first-s"}
	cores        = figure{"Cores", "cores"}
	p50Millis    = figure{"p50, ms", "p50-ms"}
	p99Millis    = figure{"p99, ms", "p99-ms"}
)

func (r *rig) newRun(b *testing.B, program string) *run {
	r.runs++
	return &run{rig: r, b: b, name: fmt.Sprint("run-", r.runs), program: program, sent: map[int64]time.Time{}}
}

// start starts the sink and then the program, and says when the program started.
func (r *run) start(source *dataset, prepare preparer) (began time.Time) {
	var start starter
	r.source = source
	r.sink, start = prepare(r)
	began = time.Now()
	r.process = start()
	return began
}

// sample is how far a run had come, and at what cost.
type sample struct {
	records float64
	cpu     time.Duration
	at      time.Time
}

func (r *run) sample() sample {
	require.True(r.b, r.process.Running() && !r.b.Failed(), "the run failed")
	return sample{float64(r.sink.progress()), r.process.CPUTime(), time.Now()}
}

// sampleUntil returns the first sample that is done, pausing before each.
func (r *run) sampleUntil(pause time.Duration, done func(sample) bool) (s sample) {
	harness.Until(r.b, "records arrive", func() bool {
		time.Sleep(pause)
		s = r.sample()
		return done(s)
	})
	return s
}

func (r *run) firstOutput() sample {
	return r.sampleUntil(0, func(s sample) bool { return s.records > 0 })
}

// coresDuring returns the CPU that the program uses while do runs.
func (r *run) coresDuring(do func()) float64 {
	cpu, began := r.process.CPUTime(), time.Now()
	do()
	return (r.process.CPUTime() - cpu).Seconds() / time.Since(began).Seconds()
}

// finish waits until the whole source is committed, and checks the output.
func (r *run) finish() {
	r.kafka.For(r.b).WaitForGroup(r.name, r.source.topic)
	r.sink.verify()
}
