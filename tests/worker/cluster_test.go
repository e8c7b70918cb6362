package worker

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/nekton/nekton/tests/internal/harness"
	"github.com/nekton/nekton/tests/internal/kafkatest"
	"github.com/nekton/nekton/tests/internal/workertest"
)

func TestAnyWorkerAnswersForAllAndTheClusterOutlivesThem(t *testing.T) {
	w := newWorld(t)
	a, b := w.start(), w.start()
	a.Create("kept", w.connector("kept"))
	b.Expect(http.StatusOK, get, "/connectors/kept", "") // at once
	b.Expect(http.StatusConflict, post, "/connectors", creation("kept", w.connector("kept"), ""))
	b.Expect(http.StatusCreated, post, "/connectors", creation("stopped", w.connector("stopped"), `,"initial_state":"stopped"`))
	b.Create("deleted", w.connector("deleted"))
	a.Expect(http.StatusNoContent, del, "/connectors/deleted", "")
	tasks := b.AwaitStatus("kept", "RUNNING: RUNNING RUNNING").Tasks
	assert.ElementsMatch(t, []string{a.HTTP, b.HTTP}, []string{tasks[0].WorkerID, tasks[1].WorkerID})
	b.Expect(http.StatusAccepted, put, "/connectors/kept/pause", "")
	a.AwaitStatus("kept", "PAUSED: PAUSED PAUSED")

	b.Kill()
	a.AwaitStatus("kept", "PAUSED: PAUSED")
	assert.Zero(t, a.Stop())
	w.produce("x")
	c := w.start()
	assert.JSONEq(t, `["kept","stopped"]`, c.Expect(http.StatusOK, get, "/connectors", ""))
	c.AwaitStatus("kept", "PAUSED: PAUSED")
	c.AwaitStatus("stopped", "STOPPED:")
	assert.Empty(t, w.sink.Rows("stopped"))

	for _, topic := range []string{configTopic, "cluster-nekton-status"} {
		for _, r := range w.kafka.Records(topic) {
			assert.True(t, r.Value == nil || strings.HasPrefix(string(r.Value), `{"version":1`), "%s", r.Key)
		}
	}
}

// The records are written out, since later releases must read what this one stores.
func TestStoredRecordsAreReadByTheirFormatVersion(t *testing.T) {
	w := newWorld(t)
	w.kafka.CreateTopic(configTopic, 1, "cleanup.policy", "compact")
	stored := func(key, value string) *kgo.Record { return &kgo.Record{Key: []byte(key), Value: []byte(value)} }
	config := func(name string) *kgo.Record {
		return stored("config/"+name, fmt.Sprintf(`{"version":1,"config":%v}`, w.connector(name).With("name", name)))
	}
	w.kafka.Produce(configTopic,
		stored("state/a/b", `{"version":1,"state":"paused"}`), config("a/b"), stored("command/a/b", `{"version":1,"action":"restart"}`),
		stored("config/later", `{"version":2,"config":["secret"]}`),
		stored("state/unsure", `{"version":2}`), config("unsure"), stored("something/new", `{"version":1}`))
	worker := w.start()
	worker.AwaitState("a/b", "paused")
	for _, name := range []string{"later", "unsure"} {
		assert.Contains(t, worker.AwaitStatus(name, "FAILED: FAILED").Connector.Trace, "has format version 2")
	}
}

func TestATopicThatWouldLoseConfigsIsRefused(t *testing.T) {
	w := newWorld(t)
	w.kafka.CreateTopic("wide-nekton-configs", 3, "cleanup.policy", "compact")
	w.kafka.CreateTopic("expiring-nekton-configs", 1, "cleanup.policy", "delete")
	for group, reason := range map[string]string{"wide": "needs exactly one", "expiring": "set it to compact", "": "group.id (worker): is required"} {
		assert.Contains(t, nekton(t, 1, "worker", "--listen", harness.FreeAddress(t), workertest.Properties(t, w.kafka.Address, group)), reason)
	}
}

func TestAWorkerWaitsForKafkaAndAnswersThroughAnOutage(t *testing.T) {
	t.Parallel()
	broker, address := harness.FreeAddress(t), harness.FreeAddress(t)
	p := harness.Start(t, harness.Command(t, nil, "worker", workertest.Properties(t, broker, "g", "listeners=HTTP://"+address)))
	worker := workertest.Of(t, p, address)
	worker.WaitFor("waiting for Kafka")
	assert.Contains(t, worker.Expect(http.StatusServiceUnavailable, get, "/health", ""), `"starting"`)
	worker.Expect(http.StatusServiceUnavailable, get, "/ready", "")
	worker.Expect(http.StatusOK, get, "/ping", "")

	var port int
	_, err := fmt.Sscanf(broker, "127.0.0.1:%d", &port)
	require.NoError(t, err)
	fake := kafkatest.StartFake(t, kfake.Ports(port), kfake.SeedTopics(1, "in"))
	worker.Await().Create("c", workertest.StartSink(t).Connector("in", "c"))
	worker.AwaitState("c", "running")
	fake.Server.Close()
	assert.Contains(t, worker.AwaitState("c", "waiting").Cause, "cannot reach Kafka")
	assert.Contains(t, nekton(t, 1, "status", address), "this may be out of date")
	worker.Expect(http.StatusOK, get, "/ready", "")
	assert.Zero(t, worker.Stop())
}
