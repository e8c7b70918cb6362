//go:build integration

package worker

import (
	"context"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/nekton/nekton/tests/internal/harness"
	"github.com/nekton/nekton/tests/internal/kafkatest"
	"github.com/nekton/nekton/tests/internal/workertest"
)

func TestIntegrationWorker(t *testing.T) {
	kafka := kafkatest.StartReal(t)
	connect := workertest.LaunchConnect(t, kafka.Address, "connect", []string{"-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"},
		"offset.flush.interval.ms=300", "consumer.heartbeat.interval.ms=300")
	worker := workertest.Start(t, workertest.Properties(t, kafka.Address, "nekton"))
	run := func(name string, test func(w world, connect, nekton *workertest.Worker)) {
		t.Run(name, func(t *testing.T) {
			test(world{t, kafka.For(t), workertest.StartSink(t)}, connect.For(t), worker.For(t))
		})
	}
	run("kafka-connect-py drives it", driveFromPython)
	connect.Await()
	run("it answers as Connect does", compareWithConnect)
	run("move goes both ways under load", moveBothWays)
	run("a replay keeps the group empty", func(w world, _, _ *workertest.Worker) {
		for _, topic := range []string{"in", "out", "dead"} {
			w.kafka.CreateTopic(topic, 1)
		}
		replayHoldsTheGroup(w)
	})
	connect.Kill()
	run("three workers with 100 connectors survive kills and a restart", surviveKills)
}

func driveFromPython(w world, _, nekton *workertest.Worker) {
	w.kafka.CreateTopic("driven", 1)
	w.kafka.Produce("driven", row("a", "1"))
	cmd := exec.Command(harness.Python(w.t, "kafka-connect-py==1.0.0"), "testdata/drive.py", nekton.URL, w.sink.Connector("driven", "driven").String())
	cmd.Env = append(os.Environ(), "no_proxy=127.0.0.1")
	out, err := cmd.CombinedOutput()
	require.NoError(w.t, err, "%s", out)
	assert.Contains(w.t, string(out), "done")
	assert.Equal(w.t, []string{"1"}, w.sink.Column("driven", "v")[:1])
}

const loadKeys = 7

// load writes rows numbered from 0 to a topic, until stop returns how many there are.
func (w world) load(topic string, pause time.Duration) (stop func() int) {
	client, n := w.kafka.Client(kgo.DefaultProduceTopic(topic)), 0
	ctx, cancel := context.WithCancel(context.Background())
	var loading sync.WaitGroup
	loading.Go(func() {
		for ; ctx.Err() == nil; n++ {
			assert.NoError(w.t, client.ProduceSync(context.Background(), row(strconv.Itoa(n%loadKeys), strconv.Itoa(n))).FirstErr())
			time.Sleep(pause)
		}
	})
	stop = func() int {
		cancel()
		loading.Wait()
		return n
	}
	w.t.Cleanup(func() { stop() })
	return stop
}

// requireAll waits for every row of a load, and for each key to end on its last.
func (w world) requireAll(table string, n int) {
	harness.Until(w.t, "table "+table+" has every row, and each key its last", func() bool {
		seen, last := map[string]bool{}, map[string]string{}
		for _, row := range w.sink.Rows(table) {
			seen[row["v"]], last[row["k"]] = true, row["v"]
		}
		for i := max(n-loadKeys, 0); i < n; i++ {
			if last[strconv.Itoa(i%loadKeys)] != strconv.Itoa(i) {
				return false
			}
		}
		return len(seen) == n
	})
}

func (w world) awaitMore(table string) {
	had := len(w.sink.Rows(table))
	harness.Until(w.t, "more rows reach table "+table, func() bool { return len(w.sink.Rows(table)) > had })
}

func moveBothWays(w world, connect, worker *workertest.Worker) {
	t := w.t
	w.kafka.CreateTopic("moved", 4)
	stop := w.load("moved", 2*time.Millisecond)
	connect.Create("busy", w.sink.Connector("moved", "busy").With("tasks.max", "2"))
	connect.Create("held", w.sink.Connector("moved", "held"))
	connect.Create("odd", w.sink.Connector("moved", "odd").With("connect.ems.unheard.of", "1"))
	connect.AwaitStatus("busy", "RUNNING: RUNNING RUNNING")
	connect.AwaitStatus("odd", "RUNNING: RUNNING")
	w.awaitMore("held")
	connect.Expect(202, put, "/connectors/held/pause", "")
	connect.AwaitStatus("held", "PAUSED: PAUSED")

	out := nekton(t, 0, "move", "--from", connect.URL, "--to", worker.URL, "--yes")
	assert.Regexp(t, `odd +RUNNING +stays behind: connect.ems.unheard.of: unknown key`, out)
	assert.Contains(t, out, "2 moved, 0 failed, 1 must stay behind")
	connect.AwaitStatus("busy", "STOPPED:")
	worker.AwaitStatus("held", "PAUSED: PAUSED")
	w.awaitMore("busy")

	worker.Expect(200, patch, "/connectors/busy/config", `{"errors.tolerance":"all"}`)
	out = nekton(t, 0, "move", "--from", worker.URL, "--to", connect.URL, "--yes")
	assert.Contains(t, out, "2 moved, 0 failed")
	worker.AwaitStatus("busy", "STOPPED:")
	config := workertest.Get[workertest.Config](connect, "/connectors/busy/config")
	assert.Equal(t, []string{workertest.Key, "all"}, []string{config["connect.ems.authorization.key"], config["errors.tolerance"]})
	w.awaitMore("busy")
	connect.Expect(202, put, "/connectors/held/resume", "")

	n := stop()
	for _, table := range []string{"busy", "held", "odd"} {
		w.requireAll(table, n)
	}
	t.Logf("%d rows, %d of them repeated", n, len(w.sink.Rows("busy"))-n)
}

func surviveKills(w world, _, _ *workertest.Worker) {
	const connectors = 100
	t := w.t
	w.kafka.CreateTopic("fleet", 3)
	properties := workertest.Properties(t, w.kafka.Address, "fleet", "consumer.session.timeout.ms=6000")
	var workers [3]*workertest.Worker
	var addresses [3]string
	start := func(indexes ...int) {
		for _, i := range indexes {
			workers[i] = workertest.Launch(t, addresses[i], nil, properties)
		}
		for _, i := range indexes {
			workers[i].Await()
		}
	}
	for i := range addresses {
		addresses[i] = harness.FreeAddress(t)
	}
	start(0, 1, 2)
	table := func(i int) string { return "t" + strconv.Itoa(i) }
	for i := range connectors {
		workers[i%3].Create(table(i), w.sink.Connector("fleet", table(i)).With("connect.ems.commit.interval.ms", "1000"))
	}
	awaitAll := func(asked int, status string) {
		harness.Until(t, "all connectors are "+status, func() bool { return workers[asked].Count(status) == connectors })
	}
	awaitAll(0, "RUNNING: RUNNING RUNNING RUNNING")
	stop := w.load("fleet", 50*time.Millisecond)
	w.awaitMore("t0")

	workers[1].Kill()
	awaitAll(2, "RUNNING: RUNNING RUNNING")
	start(1)
	w.awaitMore("t1")
	workers[0].Kill()
	w.awaitMore("t2")
	workers[1].Kill()
	assert.Zero(t, workers[2].Stop())
	start(0, 1, 2)
	awaitAll(1, "RUNNING: RUNNING RUNNING RUNNING")
	n := stop()
	for i := range connectors {
		w.requireAll(table(i), n)
	}
}
