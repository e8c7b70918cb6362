package schema

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/hamba/avro/v2"
	"github.com/redpanda-data/benthos/v4/public/service"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/internal/client/schemaregistry/standin"
	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/plugin/plugintest"
	"github.com/nekton/nekton/internal/record"
)

// world is a registry, and processors that use it.
type world struct {
	*standin.Server
	t testing.TB
}

func newWorld(t testing.TB, options standin.Options) world {
	server, err := standin.Start(options)
	require.NoError(t, err)
	t.Cleanup(server.Close)
	return world{server, t}
}

func (w world) register(subject string, s standin.Schema) int {
	id, err := w.Register(subject, s)
	require.NoError(w.t, err)
	return id
}

func (w world) processor(name, settings string) *plugintest.Component {
	return plugintest.Processor(w.t, fmt.Sprintf("%s: {registry: {url: %q}, %s}", name, w.URL, settings))
}

// through passes a message through each step, all of which must succeed.
func through(t testing.TB, msg *service.Message, steps ...*plugintest.Component) *service.Message {
	t.Helper()
	for _, step := range steps {
		msg = step.One(msg)
		require.NoError(t, msg.GetError())
	}
	return msg
}

func framed(id int, body []byte) *service.Message {
	return plugintest.Message(string(standin.Frame(id, body)), record.MetaTopic, "rows")
}

func payload(msg *service.Message) string { return string(plugintest.Payload(msg)) }

func typesOf(t testing.TB, msg *service.Message) string {
	s, err := record.Value.Schema(plugin.RecordOf(msg))
	require.NoError(t, err)
	text, err := json.Marshal(s)
	require.NoError(t, err)
	return string(text)
}

// parseAvro uses a library that shares no code with the processors.
func parseAvro(t testing.TB, text string) avro.Schema {
	s, err := avro.ParseWithCache(text, "", &avro.SchemaCache{})
	require.NoError(t, err)
	return s
}
