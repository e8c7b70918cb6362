package contract

import (
	"encoding/binary"
	"fmt"
	"testing"

	"github.com/redpanda-data/benthos/v4/public/service"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/internal/client/schemaregistry/standin"
	"github.com/nekton/nekton/internal/plugin/plugintest"
)

// withRegistry starts a registry in which id 1 is Avro's long.
func withRegistry(t *testing.T) string {
	server, err := standin.Start(standin.Options{})
	require.NoError(t, err)
	t.Cleanup(server.Close)
	_, err = server.Register("numbers", standin.Schema{Text: `"long"`})
	require.NoError(t, err)
	return fmt.Sprintf(`{registry: {url: %q}}`, server.URL)
}

func init() {
	numberedText := func(format string) func(int) *service.Message {
		return func(n int) *service.Message { return plugintest.Message(fmt.Sprintf(format, n)) }
	}
	avroLong := func(n int) *service.Message {
		return service.NewMessage(standin.Frame(1, binary.AppendVarint(nil, int64(n))))
	}
	processorCases = append(processorCases,
		processorCase{name: "schema_decode", config: withRegistry, good: avroLong},
		processorCase{name: "schema_decode", config: static(`{format: connect_json}`), good: numberedText(`{"schema":{"type":"int32"},"payload":%d}`)},
		processorCase{name: "schema_decode", config: static(`{format: xml}`), good: numberedText(`<r id="%d"/>`)},
		processorCase{name: "schema_encode", config: withRegistry, good: numberedText(`{"id":%d}`)},
		processorCase{name: "schema_encode", config: static(`{format: connect_json}`), good: numberedText(`{"id":%d}`)},
	)
}
