package worker

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/nekton/nekton/tests/internal/harness"
	"github.com/nekton/nekton/tests/internal/kafkatest"
	"github.com/nekton/nekton/tests/internal/workertest"
)

const (
	get, post, put, patch, del = http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete
	validate                   = "/connector-plugins/EmsSinkConnector/config/validate"
)

func creation(name string, config workertest.Config, more string) string {
	return fmt.Sprintf(`{"name":%q,"config":%v%s}`, name, config, more)
}

// world is a broker with the topics in, out and dead, and a sink.
type world struct {
	t     *testing.T
	kafka *kafkatest.Cluster
	sink  *workertest.Sink
}

func newWorld(t *testing.T) world {
	t.Parallel()
	w := world{t, kafkatest.StartFake(t).Cluster, workertest.StartSink(t)}
	for _, topic := range []string{"in", "out", "dead"} {
		w.kafka.CreateTopic(topic, 1)
	}
	return w
}

func (w world) properties(lines ...string) string {
	return workertest.Properties(w.t, w.kafka.Address, "cluster", lines...)
}

func (w world) start(args ...string) *workertest.Worker {
	return workertest.Start(w.t, append(args, w.properties())...)
}

// connector reads the topic in, and writes the table of its name.
func (w world) connector(name string) workertest.Config { return w.sink.Connector("in", name) }

func row(key, value string) *kgo.Record {
	return &kgo.Record{Key: []byte(key), Value: fmt.Appendf(nil, `{"k":%q,"v":%q}`, key, value)}
}

// produce writes a row for each value, which is its key too.
func (w world) produce(values ...string) {
	for _, value := range values {
		w.kafka.Produce("in", row(value, value))
	}
}

// pipeline copies in to out as a group, with more fields for the input.
func (w world) pipeline(group, input, processors string) string {
	return fmt.Sprintf("input: {kafka: {seed_brokers: [%q], topics: [in], consumer_group: %s, commit_period: 50ms, %s}}\n"+
		"pipeline: {processors: [%s]}\noutput: {kafka: {seed_brokers: [%[1]q], topic: out}}\n", w.kafka.Address, group, input, processors)
}

func (w world) awaitOutput(text string) {
	w.t.Helper()
	harness.Until(w.t, "topic out has "+text, func() bool {
		return strings.Contains(strings.Join(kafkatest.Values(w.kafka.Records("out")), "\n"), text)
	})
}

func write(t *testing.T, folder, name, text string) string {
	path := filepath.Join(folder, name)
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// nekton runs a command that must end with a status, and returns its output.
func nekton(t *testing.T, status int, args ...string) string {
	t.Helper()
	p := harness.Run(t, nil, args...)
	require.Equal(t, status, p.Wait(), "%v", args)
	return p.Output()
}
