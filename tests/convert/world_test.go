// Package convert tests "nekton convert" by running what it prints.
package convert

import (
	"encoding/base64"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/hamba/avro/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	ablystandin "github.com/nekton/nekton/internal/client/ably/standin"
	emsstandin "github.com/nekton/nekton/internal/client/ems/standin"
	registrystandin "github.com/nekton/nekton/internal/client/schemaregistry/standin"
	"github.com/nekton/nekton/tests/internal/harness"
	"github.com/nekton/nekton/tests/internal/kafkatest"
)

// awkward is a password that YAML, shells and Benthos would each like to change.
const awkward = `p"a\s#s $x`

// world is every server that a converted pipeline may need, on loopback.
type world struct {
	*kafkatest.Cluster
	t        *testing.T
	ems      *emsstandin.Server
	ably     *ablystandin.Server
	registry *registrystandin.Server
	// fill holds the fixtures' placeholders, each followed by its value.
	fill []string
	env  []string
}

func newWorld(t *testing.T, topics ...string) *world {
	t.Parallel()
	return worldAround(t, kafkatest.StartFake(t).Cluster, topics...)
}

func worldAround(t *testing.T, kafka *kafkatest.Cluster, topics ...string) *world {
	w := &world{Cluster: kafka, t: t, ems: emsstandin.New("AppKey key")}
	for _, topic := range topics {
		w.CreateTopic(topic, 1)
	}
	endpoint, stop, err := w.ems.Listen()
	require.NoError(t, err)
	t.Cleanup(stop)
	w.ably, err = ablystandin.Start(ablystandin.Options{})
	require.NoError(t, err)
	t.Cleanup(w.ably.Close)
	w.registry, err = registrystandin.Start(registrystandin.Options{Authorization: "Basic " + base64.StdEncoding.EncodeToString([]byte("user:"+awkward))})
	require.NoError(t, err)
	t.Cleanup(w.registry.Close)

	ablyURL, err := url.Parse(w.ably.URL)
	require.NoError(t, err)
	w.fill = []string{"@EMS@", endpoint, "@REGISTRY@", w.registry.URL, "@ABLY_PORT@", ablyURL.Port()}
	w.env = []string{"EMS_KEY=key", "EMS_AUTHORIZATION=AppKey key", "ABLY_API_KEY=" + ablystandin.Key, "REGISTRY_USER_INFO=user:" + awkward, "OBFUSCATION_SALT=salt"}
	return w
}

func fixture(t *testing.T, name string) string {
	text, err := os.ReadFile("testdata/" + name)
	require.NoError(t, err)
	return string(text)
}

// convert returns the path of a pipeline, which lints with its variables unset.
func (w *world) convert(config string, flags ...string) string {
	file := harness.WriteFile(w.t, "config", strings.NewReplacer(w.fill...).Replace(config))
	converted := harness.Run(w.t, nil, append([]string{"convert", file, "--brokers", w.Address}, flags...)...)
	require.Zero(w.t, converted.Wait())
	assert.NotContains(w.t, converted.Output(), "literal-secret")
	assert.NotContains(w.t, converted.Output(), "s#s")
	pipeline := converted.Stdout.String()
	require.NotContains(w.t, pipeline, ".invalid")
	if strings.Contains(pipeline, "  ably:") {
		require.Contains(w.t, pipeline, w.ably.URL)
	}

	path := harness.WriteFile(w.t, "pipeline.yaml", pipeline)
	lint := harness.Run(w.t, nil, "lint", "--skip-env-var-check", path)
	require.Zero(w.t, lint.Wait())
	assert.Empty(w.t, lint.Output())
	return path
}

// drain runs a pipeline until its group has committed all of the topics.
func (w *world) drain(pipeline, group string, topics ...string) {
	p := harness.Pipeline(w.t, pipeline, w.env...)
	for _, topic := range topics {
		harness.Until(w.t, "the group has caught up", func() bool {
			require.True(w.t, p.Running(), "the pipeline stopped")
			count := w.Count(topic)
			return count >= 0 && w.Committed(group, topic) == count
		})
	}
	require.Zero(w.t, p.Stop())
	assert.NotContains(w.t, p.Output(), "warning:", "the pipeline checks")
}

// framedAvro registers a schema, and writes a value with another library than nekton's own.
func framedAvro[T any](w *world, schema string, value T) string {
	id, err := w.registry.Register("subject", registrystandin.Schema{Text: schema})
	require.NoError(w.t, err)
	parsed, err := avro.ParseWithCache(schema, "", &avro.SchemaCache{})
	require.NoError(w.t, err)
	body, err := avro.Marshal(parsed, value)
	require.NoError(w.t, err)
	return string(registrystandin.Frame(id, body))
}

// table returns the uploaded rows, and each column's type.
func (w *world) table() ([]emsstandin.Row, map[string]string) {
	columns, rows := w.ems.Table("rows")
	types := map[string]string{}
	for _, column := range columns {
		types[column.Name] = column.Type
	}
	return rows, types
}

// published returns each message as "channel name data".
func (w *world) published() (messages []string) {
	for _, m := range w.ably.Messages() {
		messages = append(messages, m.Channel+" "+m.Name+" "+m.Text())
	}
	return messages
}
