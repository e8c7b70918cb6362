//go:build integration

package bench

import (
	"fmt"
	"maps"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/tests/internal/harness"
)

const (
	// A window opens once a program has got going, at the first of these.
	lead, leadShare = 500 * time.Millisecond, 0.15
	// It holds enough records that the batches in flight matter little, and
	// closes before the first partitions run dry.
	leastShare, lastShare     = 0.1, 0.8
	shortWindow, wholeBacklog = 1500 * time.Millisecond, time.Hour
	// samplePause keeps the cost of nekton's metrics out of its figures.
	samplePause = 200 * time.Millisecond

	checkedShare = 0.05 // of the backlog's length, for the run that is read back
)

// measureBacklogs checks each contender's output, warms the JVMs up, and then takes turns.
func (r *rig) measureBacklogs(all []*workload, window time.Duration) {
	for _, w := range all {
		for _, c := range w.contenders {
			c.takenOnce = r.attempt(w, c, "check", func(r *run) figures { return r.checkOutput(w.source, c.prepare) })
		}
		for _, c := range w.contenders {
			if c.isConnect() {
				r.warmUp(w, c)
			}
		}
	}
	r.takeTurns(all, func(r *run, w *workload, c *contender) figures {
		measured := r.measureBacklog(r.dataset(w.source), c.prepare, window)
		maps.Copy(measured, c.takenOnce)
		return measured
	}, perCPUSecond, peakMB)
}

// checkOutput reads back what a program makes of a short backlog. It is the program's one cold start.
func (r *run) checkOutput(source shape, prepare preparer) figures {
	source.records = int(checkedShare * float64(source.records))
	began := r.start(r.dataset(source), prepare)
	first := r.firstOutput()
	r.finish()
	return figures{firstSeconds: first.at.Sub(began).Seconds()}
}

// warmUp has the JVM compile the work, and then again what a new connector makes it discard.
func (r *rig) warmUp(w *workload, c *contender) {
	for i, window := range []time.Duration{wholeBacklog, shortWindow, shortWindow} {
		measured := r.attempt(w, c, fmt.Sprint("warm-up-", i+1), func(r *run) figures {
			return r.measureBacklog(r.dataset(w.source), c.prepare, window)
		})
		// A worker grows with each connector that it has had, which is the benchmark's doing.
		if i == 0 {
			c.takenOnce[peakMB] = measured[peakMB]
		}
	}
}

// measureBacklog takes a program's rates over a window, and leaves the rest of the backlog unread.
func (r *run) measureBacklog(source *dataset, prepare preparer, window time.Duration) figures {
	r.start(source, prepare)
	total := float64(source.records)
	harness.Until(r.b, "every task has partitions", func() bool { return r.tasks == 0 || r.kafka.Owners(r.name) == r.tasks })
	first := r.firstOutput()
	from := r.sampleUntil(0, func(s sample) bool {
		return s.records > 0 && (s.at.Sub(first.at) >= lead || s.records >= leadShare*total)
	})
	to := r.sampleUntil(samplePause, func(s sample) bool {
		return s.at.Sub(from.at) >= window && s.records-from.records >= leastShare*total || s.records >= lastShare*total
	})
	records := to.records - from.records
	require.True(r.b, records > 0 && to.cpu > from.cpu, "the backlog is too short to measure")
	return figures{
		perCPUSecond: records / (to.cpu - from.cpu).Seconds(),
		perSecond:    records / to.at.Sub(from.at).Seconds(),
		peakMB:       r.process.PeakMemory() / 1e6,
	}
}
