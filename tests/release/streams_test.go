package release

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/tests/internal/harness"
	"github.com/nekton/nekton/tests/internal/kafkatest"
)

// taggingCluster has the topics a, b and c, each holding its own name, and out.
// Each version of a pipeline reads one topic more than the last, so a record
// that comes out shows that the version is running.
type taggingCluster struct{ *kafkatest.Cluster }

func startTaggingCluster(t *testing.T) taggingCluster {
	kafka := kafkatest.StartFake(t).Cluster
	kafka.CreateTopic("out", 1)
	for _, topic := range []string{"a", "b", "c"} {
		kafka.CreateTopic(topic, 1)
		kafka.ProduceValues(topic, topic)
	}
	return taggingCluster{kafka}
}

// pipeline copies topics to out, with a tag before each value.
func (c taggingCluster) pipeline(tag, topics string) string {
	return fmt.Sprintf(`
input:
  kafka: {seed_brokers: [%[1]q], topics: [%[3]s], consumer_group: tagger, commit_period: 50ms}
pipeline:
  processors:
    - mapping: root = "%[2]s " + content().string()
output:
  kafka: {seed_brokers: [%[1]q], topic: out}
`, c.Address, tag, topics)
}

// expect waits until the topic is read, and compares all that has come out.
func (c taggingCluster) expect(t *testing.T, p *harness.Process, topic string, want ...string) {
	t.Helper()
	untilCommitted(t, p, c.Cluster, "tagger", topic)
	require.Equal(t, want, kafkatest.Values(c.Records("out")))
}

func TestWatcherPicksUpAChangedFile(t *testing.T) {
	t.Parallel()
	for _, command := range []string{"run", "streams"} {
		t.Run(command, func(t *testing.T) {
			t.Parallel()
			kafka := startTaggingCluster(t)
			file := harness.WriteFile(t, "tagger.yaml", kafka.pipeline("first", "a"))
			p := start(t, filepath.Dir(file), nil, command, "--watcher", file)
			untilStatus(t, p, "/ready", http.StatusOK)
			kafka.expect(t, p, "a", "first a")

			require.NoError(t, os.WriteFile(file, []byte(kafka.pipeline("second", "a, b")), 0o600))
			kafka.expect(t, p, "b", "first a", "second b")
			untilStatus(t, p, "/ready", http.StatusOK)
			assert.Zero(t, p.Stop())
		})
	}
}

// The help does not list the flags that stand before any command.
func TestAPipelineRunsWithoutTheRunCommand(t *testing.T) {
	t.Parallel()
	kafka := startTaggingCluster(t)
	file := harness.WriteFile(t, "tagger.yaml", kafka.pipeline("first", "a"))
	p := harness.Start(t, harness.Command(t, nil, "-s", "http.enabled=false", "-c", file))
	kafka.expect(t, p, "a", "first a")
	assert.Zero(t, p.Stop())
}

// call makes a request, demands a status, and returns the answer.
func call(t *testing.T, p *harness.Process, method, path, body string, status int) []byte {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, "http://"+p.HTTP+path, strings.NewReader(body))
	require.NoError(t, err)
	response, err := (&http.Client{Timeout: harness.Patience}).Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	require.Equal(t, status, response.StatusCode, "%s %s: %s", method, path, answer)
	return answer
}

func get[Answer any](t *testing.T, p *harness.Process, path string) (answer Answer) {
	t.Helper()
	require.NoError(t, json.Unmarshal(call(t, p, http.MethodGet, path, "", http.StatusOK), &answer))
	return answer
}

type streamInfo struct {
	Active     bool
	Uptime     float64
	UptimeText string `json:"uptime_str"`
	Config     struct {
		Input struct{ Kafka struct{ Topics []string } }
	}
}

func (s streamInfo) isUp() bool { return s.Active && s.Uptime > 0 && s.UptimeText != "" }

func startStreams(t *testing.T) *harness.Process {
	p := start(t, t.TempDir(), nil, "streams")
	untilStatus(t, p, "/ready", http.StatusOK)
	return p
}

func streamNames(t *testing.T, p *harness.Process) []string {
	return slices.Sorted(maps.Keys(get[map[string]streamInfo](t, p, "/streams")))
}

func TestStreamsAPIManagesOneStream(t *testing.T) {
	t.Parallel()
	const stream = "/streams/tagger"
	kafka, p := startTaggingCluster(t), startStreams(t)
	assert.Empty(t, streamNames(t, p))
	call(t, p, http.MethodGet, stream, "", http.StatusNotFound)
	refusal := call(t, p, http.MethodPost, stream, kafka.pipeline("first", "a")+"no_such_field: 1", http.StatusBadRequest)
	assert.Contains(t, string(refusal), "no_such_field")

	call(t, p, http.MethodPost, stream, kafka.pipeline("first", "a"), http.StatusOK)
	call(t, p, http.MethodPost, stream, kafka.pipeline("twice", "a"), http.StatusBadRequest)
	kafka.expect(t, p, "a", "first a")
	untilStatus(t, p, "/tagger/ready", http.StatusOK)
	assert.True(t, get[map[string]streamInfo](t, p, "/streams")["tagger"].isUp())
	info := get[streamInfo](t, p, stream)
	assert.True(t, info.isUp())
	assert.Equal(t, []string{"a"}, info.Config.Input.Kafka.Topics)
	stats := get[map[string]json.RawMessage](t, p, stream+"/stats")
	assert.Contains(t, stats, "uptime_ns")
	assert.Equal(t, "1", string(stats[`input_received{label="",path="root.input",stream="tagger"}`]))

	call(t, p, http.MethodPut, stream, kafka.pipeline("second", "a, b"), http.StatusOK)
	kafka.expect(t, p, "b", "first a", "second b")

	call(t, p, http.MethodPatch, stream, `{"input":{"kafka":{"topics":["c"]}}}`, http.StatusOK)
	kafka.expect(t, p, "c", "first a", "second b", "second c")
	assert.Contains(t, get[streamInfo](t, p, stream).Config.Input.Kafka.Topics, "c")
	untilStatus(t, p, "/tagger/ready", http.StatusOK)

	call(t, p, http.MethodDelete, stream, "", http.StatusOK)
	until(t, p, "the stream has left its group", func() bool { return kafka.Owners("tagger") == 0 })
	assert.Empty(t, streamNames(t, p))
	call(t, p, http.MethodGet, stream, "", http.StatusNotFound)
	call(t, p, http.MethodDelete, stream, "", http.StatusNotFound)
	assert.Zero(t, p.Stop())
}

func TestStreamsAPIReplacesAllStreamsAndTakesResources(t *testing.T) {
	t.Parallel()
	kafka, p := startTaggingCluster(t), startStreams(t)
	call(t, p, http.MethodPost, "/streams/old", kafka.pipeline("first", "a"), http.StatusOK)
	kafka.expect(t, p, "a", "first a")

	call(t, p, http.MethodPost, "/resources/processor/shout", "mapping: root = content().uppercase()", http.StatusOK)
	pipeline := strings.Replace(kafka.pipeline("second", "b"), "\noutput:", "\n    - resource: shout\noutput:", 1)
	call(t, p, http.MethodPost, "/streams", "new:"+strings.ReplaceAll(pipeline, "\n", "\n  "), http.StatusOK)
	kafka.expect(t, p, "b", "first a", "SECOND B")
	assert.Equal(t, []string{"new"}, streamNames(t, p))
	assert.Zero(t, p.Stop())
}

func TestAStreamThatStoppedIsNotReady(t *testing.T) {
	t.Parallel()
	kafka, p := startTaggingCluster(t), startStreams(t)
	pipeline := strings.Replace(kafka.pipeline("first", "a"), "content().string()", `if content() == "a" { "a" } else { throw("bad") }`, 1)
	call(t, p, http.MethodPost, "/streams/tagger", pipeline, http.StatusOK)
	kafka.expect(t, p, "a", "first a")
	untilStatus(t, p, "/tagger/ready", http.StatusOK)

	kafka.ProduceValues("a", "a bad record")
	untilStatus(t, p, "/tagger/ready", http.StatusServiceUnavailable)
	untilStatus(t, p, "/ping", http.StatusOK)
	assert.Equal(t, 1, kafka.Committed("tagger", "a"))
}
