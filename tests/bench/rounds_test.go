//go:build integration

package bench

import (
	"flag"
	"fmt"
	"slices"
	"testing"
	"time"
)

var (
	maxRounds = flag.Int("runs", 20, "the most runs of each contender")
	budget    = flag.Duration("budget", 0, "how long after a part's start its last round may start (0 for no limit)")
)

// minRounds is the fewest whose range holds the true median nine times in ten.
const minRounds = 5

// workload is a job, and the programs that take turns at it. nekton comes first.
type workload struct {
	name       string
	source     shape
	contenders []*contender
	rate       int // records a second, if the load is steady
}

// contender is one program doing one workload.
type contender struct {
	program string
	prepare preparer
	runs    []figures // one for each round
	// takenOnce holds figures from before the rounds, which stand for every round.
	takenOnce figures
}

// attempt runs do as a sub-benchmark. If it fails, or a filter leaves it out,
// the contender leaves the workload and the part publishes nothing.
func (r *rig) attempt(w *workload, c *contender, name string, do func(*run) figures) (measured figures) {
	ran := false
	passed := r.b.Run(w.name+"/"+c.program+"/"+name, func(b *testing.B) {
		measured, ran = do(r.newRun(b, c.program)), true
		b.ReportMetric(0, "ns/op")
		for f, value := range measured {
			b.ReportMetric(value, f.unit)
		}
	})
	if !passed || !ran {
		r.incomplete = true
		w.contenders = slices.DeleteFunc(slices.Clone(w.contenders), func(other *contender) bool { return other == c })
	}
	return measured
}

// takeTurns measures in rounds, so that the machine's drift hits all alike. A
// workload stops once its ratios of the compared figures have settled.
func (r *rig) takeTurns(all []*workload, measure func(*run, *workload, *contender) figures, compared ...figure) {
	for round := 1; round <= *maxRounds; round++ {
		for _, w := range all {
			if round > minRounds && w.settled(compared) {
				continue
			}
			order := slices.Clone(w.contenders)
			if round%2 == 0 {
				slices.Reverse(order)
			}
			for _, c := range order {
				c.runs = append(c.runs, r.attempt(w, c, fmt.Sprint(round), func(r *run) figures { return measure(r, w, c) }))
			}
		}
		if *budget > 0 && time.Since(r.began) > *budget {
			return
		}
	}
}

func (w *workload) settled(compared []figure) bool {
	for _, p := range w.peers() {
		for _, f := range compared {
			if !w.ratio(p, f).narrow() {
				return false
			}
		}
	}
	return true
}

// peer is what nekton is compared with: one program, or all set-ups of Connect.
type peer struct {
	name       string
	contenders []*contender
}

func (w *workload) peers() (all []peer) {
	if len(w.contenders) == 0 || w.contenders[0].program != nekton {
		return nil
	}
	connects := peer{name: "The best Kafka Connect"}
	for _, c := range w.contenders[1:] {
		if c.isConnect() {
			connects.contenders = append(connects.contenders, c)
		} else {
			all = append(all, peer{c.program, []*contender{c}})
		}
	}
	if len(connects.contenders) > 0 {
		all = append(all, connects)
	}
	return all
}

// ratio divides nekton's figure by the peer's best of the same round.
func (w *workload) ratio(p peer, f figure) summary {
	var ratios []float64
	for round, ours := range w.contenders[0].runs {
		var theirs []float64
		for _, c := range p.contenders {
			theirs = append(theirs, c.runs[round][f])
		}
		best := slices.Min(theirs)
		if f == perCPUSecond {
			best = slices.Max(theirs)
		}
		ratios = append(ratios, ours[f]/best)
	}
	return summarise(ratios)
}

func (c *contender) summary(f figure) summary {
	var values []float64
	for _, measured := range c.runs {
		values = append(values, measured[f])
	}
	return summarise(values)
}
