//go:build integration

package faults

import (
	"flag"
	"fmt"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/tests/internal/harness"
)

var (
	seed     = flag.Uint64("seed", 1, "decides the faults' order, victims and moments")
	duration = flag.Duration("duration", 0, "repeat the faults for this long; each comes at least once")
	binaryAt = flag.String("binary", "", "the nekton to test, instead of this checkout's")
)

// longestBackoff is more than any output waits between two attempts.
const longestBackoff = 7 * time.Second

// fault strikes while records flow. It is mended only after the round's last
// versions are written and committed, so that whatever comes late stays visible.
type fault struct {
	name   string
	strike func(*world) (mend func())
}

var faults = []fault{
	{"cut+refusing", expel(refusing, cutSource)},
	{"cut+stalled", expel(stalled, cutSource)},
	{"frozen+refusing", expel(refusing, freeze)},
	{"frozen+stalled", expel(stalled, freeze)},
	{"frozen", expel(healthy, freeze)},
	{"killed", kill},
	{"rebalances", joinAndLeave},
	{"leaders", moveLeaders},
	{"broker", killBroker},
}

// No write is excused. The promise leaves out a request that is on the wire at a
// takeover, and the links hold back none that carries records.
func TestIntegrationDeliveryThroughFaults(t *testing.T) {
	if *binaryAt == "" {
		*binaryAt = harness.Binary(t)
	}
	w := startWorld(t, *seed, *binaryAt)
	var rounds [][]change
	records := 0
	for start := time.Now(); len(rounds) == 0 || time.Since(start) < *duration; {
		for _, i := range w.random.Perm(len(faults)) {
			round := fmt.Sprintf("%03d-%s", len(rounds), faults[i].name)
			t.Logf("seed %d, after %s: round %s", *seed, time.Since(start).Round(time.Second), round)
			finish := w.startChanges(round)
			w.until("records flow", func(p *pipeline) bool { return w.kafka.Committed(p.name, p.name) > records })
			time.Sleep(time.Duration(w.random.Int64N(int64(time.Second)))) // anywhere between two commits
			mend := faults[i].strike(w)
			time.Sleep(time.Second) // for versions that an expelled member cannot have fetched
			last := finish()
			rounds, records = append(rounds, last), records+len(last)*(last[0].version+1)
			w.waitForCommits(records)
			mend()
			w.waitForMembers()
			for _, p := range w.pipelines {
				if p.afterRound != nil {
					p.afterRound(round)
				}
			}
		}
	}

	for _, p := range w.pipelines {
		t.Run(p.name, func(t *testing.T) {
			for _, m := range p.members {
				assert.Zero(t, m.Stop())
			}
			check := p.read(t)
			for _, last := range rounds {
				if wrong := slices.DeleteFunc(slices.Clone(last), func(c change) bool { return check(c) == "" }); len(wrong) > 0 {
					t.Errorf("%d of %d keys are wrong, such as %s: %s", len(wrong), len(last), wrong[0].key, check(wrong[0]))
				}
			}
			assert.Positive(t, p.mishaps.total(), "the destination never failed")
			t.Logf("%d records, through %d failures of the destination", records, p.mishaps.total())
		})
	}
}

// expel has a member lose its partitions without being told, while it holds a
// batch that its destination does not take. The destination is back before the
// member hears from the group.
func expel(destination condition, isolate func(*world, []*member) (reconnect func())) func(*world) func() {
	return func(w *world) func() {
		members := w.pickMembers()
		for _, m := range members {
			m.sink.set(destination)
		}
		for _, m := range members {
			harness.Until(w.t, m.name+" is held up", func() bool { return destination == healthy || m.sink.hindered.Load() > 0 })
		}
		reconnect := isolate(w, members)
		return func() {
			for _, m := range members {
				m.sink.set(healthy)
			}
			reconnect()
		}
	}
}

func cutSource(_ *world, members []*member) func() {
	for _, m := range members {
		m.source.set(cut)
	}
	return func() {
		time.Sleep(longestBackoff) // the member's chance to write what it must not
		for _, m := range members {
			m.source.set(healthy)
		}
	}
}

func freeze(w *world, members []*member) func() {
	w.signal(members, syscall.SIGSTOP)
	return func() { w.signal(members, syscall.SIGCONT) }
}

// kill starts the replacements at once, as a supervisor would.
func kill(w *world) func() {
	members := w.pickMembers()
	w.forget(members)
	w.signal(members, syscall.SIGKILL)
	w.addMembers()
	return func() {}
}

func joinAndLeave(w *world) func() {
	w.addMembers()
	w.waitForMembers()
	members := w.pickMembers()
	w.forget(members)
	w.signal(members, syscall.SIGTERM)
	for _, m := range members {
		require.Zero(w.t, m.Wait(), m.name)
	}
	return func() {}
}

// moveLeaders does so on its own, and then in the middle of rebalances.
func moveLeaders(w *world) func() {
	w.kafka.MoveLeaders()
	leaving := w.pickMembers()
	w.forget(leaving)
	w.addMembers()
	w.signal(leaving, syscall.SIGTERM)
	w.kafka.MoveLeaders()
	for _, m := range leaving {
		require.Zero(w.t, m.Wait(), m.name)
	}
	return func() {}
}

func killBroker(w *world) func() {
	w.kafka.WaitForReplicas()
	broker := w.kafka.Brokers[w.random.IntN(len(w.kafka.Brokers))]
	broker.Kill()
	return func() {
		broker.Start()
		w.kafka.WaitForReplicas()
	}
}
