//go:build integration

package faults

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/sync/errgroup"

	"github.com/nekton/nekton/tests/internal/harness"
	"github.com/nekton/nekton/tests/internal/kafkatest"
)

const (
	partitions    = 6
	keysPerRound  = 4 * partitions
	versionPeriod = 100 * time.Millisecond
)

// world is a cluster and a pipeline for each output. Faults strike all of them at once.
type world struct {
	t         *testing.T
	random    *rand.Rand
	binary    string
	network   *network
	kafka     *kafkatest.Replicated
	producer  *kgo.Client
	pipelines []*pipeline
	started   int // how many members
}

// pipeline has a topic and a group of its name.
type pipeline struct {
	destination
	name    string
	mishaps *mishaps
	members []*member
}

type member struct {
	*harness.Process
	name         string
	source, sink *link
}

func startWorld(t *testing.T, seed uint64, binary string) *world {
	w := &world{t: t, random: rand.New(rand.NewPCG(seed, 0)), binary: binary, network: &network{t: t}}
	w.kafka = kafkatest.StartReplicated(t, w.network.proxyKafka)
	add := func(name string, start func(*world, *mishaps) destination) {
		w.kafka.CreateTopic(name, partitions)
		m := &mishaps{random: rand.New(rand.NewPCG(seed, w.random.Uint64()))}
		w.pipelines = append(w.pipelines, &pipeline{destination: start(w, m), name: name, mishaps: m})
	}
	add("kafka", startKafkaDestination)
	add("ems", startEMS)
	add("ably", startAbly)
	add("hbase", startHBase)
	add("sql", startPostgres)
	w.producer = w.kafka.Client(kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.UnknownTopicRetries(-1))
	w.addMembers()
	w.addMembers()
	w.waitForMembers()
	return w
}

// addMembers starts one more process for each pipeline.
func (w *world) addMembers() {
	for _, p := range w.pipelines {
		w.started++
		name := fmt.Sprintf("nekton-%s-%d", p.name, w.started)
		m := &member{name: name, source: w.network.add(name, nil), sink: w.network.add(name+"-sink", p.mishaps)}
		config := harness.WriteFile(w.t, "pipeline.yaml", fmt.Sprintf(`
http: {enabled: false}
input:
  kafka: {seed_brokers: [%q], topics: [%s], consumer_group: %[2]s, client_id: %s, session_timeout: 6s, batching: {count: %d}}
output: {%s}
`, w.kafka.Proxied, p.name, name, 10+w.random.IntN(100), p.output(name+"-sink")))
		m.Process = harness.Start(w.t, exec.Command(w.binary, "run", config))
		p.members = append(p.members, m)
	}
}

// pickMembers returns one of each pipeline.
func (w *world) pickMembers() (picked []*member) {
	for _, p := range w.pipelines {
		picked = append(picked, p.members[w.random.IntN(len(p.members))])
	}
	return picked
}

// forget is for members that are meant to end.
func (w *world) forget(members []*member) {
	for _, p := range w.pipelines {
		p.members = slices.DeleteFunc(p.members, func(m *member) bool { return slices.Contains(members, m) })
	}
}

func (w *world) signal(members []*member, signal syscall.Signal) {
	for _, m := range members {
		require.NoError(w.t, m.Cmd.Process.Signal(signal))
	}
}

// until waits for a condition of each pipeline. No fault may make a member exit.
func (w *world) until(what string, done func(*pipeline) bool) {
	for _, p := range w.pipelines {
		harness.Until(w.t, p.name+": "+what, func() bool {
			for _, m := range p.members {
				require.True(w.t, m.Running(), "%s has exited", m.name)
			}
			time.Sleep(50 * time.Millisecond) // to spare the brokers
			return done(p)
		})
	}
}

func (w *world) waitForMembers() {
	w.until("every member owns partitions", func(p *pipeline) bool { return w.kafka.Owners(p.name) == len(p.members) })
}

func (w *world) waitForCommits(records int) {
	w.until("every record is committed", func(p *pipeline) bool { return w.kafka.Committed(p.name, p.name) == records })
}

// change is one version of a key.
type change struct {
	key     string
	version int
	deletes bool // where the destination can
}

// startChanges writes version after version of a round's keys, to every topic.
// finish writes one more, and returns it. No other round touches these keys, so
// nothing can mend one that is left stale.
func (w *world) startChanges(round string) (finish func() (last []change)) {
	write := func(version int, final bool) (changes []change, _ error) {
		var records []*kgo.Record
		for n := range keysPerRound {
			c := change{fmt.Sprintf("%s-%d", round, n), version, final && n < partitions}
			changes = append(changes, c)
			for _, p := range w.pipelines {
				records = append(records, &kgo.Record{Topic: p.name, Partition: int32(n % partitions), Key: []byte(c.key), Value: p.encode(c)})
			}
		}
		return changes, w.producer.ProduceSync(w.t.Context(), records...).FirstErr()
	}
	var last []change
	var writing errgroup.Group
	flowing, stop := context.WithCancel(w.t.Context())
	writing.Go(func() (err error) {
		for version, final := 0, false; !final && err == nil; version++ {
			time.Sleep(versionPeriod)
			final = flowing.Err() != nil
			last, err = write(version, final)
		}
		return err
	})
	return func() []change {
		stop()
		require.NoError(w.t, writing.Wait())
		return last
	}
}
