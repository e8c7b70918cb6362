package contract

import (
	"fmt"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/plugin/plugintest"
)

func init() {
	wrappedList := func(n int) *service.Message {
		return plugintest.Message(fmt.Sprintf(`{"Items":[{"id":%d,"name":"n%[1]d"},{"id":-1}]}`, n))
	}
	processorCases = append(processorCases,
		processorCase{name: "flatten", config: static(`{}`), good: wrappedList},
		processorCase{name: "explode", config: static(`{}`), good: wrappedList},
		processorCase{name: "lowercase_keys", config: static(`{}`), good: wrappedList},
		processorCase{name: "json_chunks", config: static(`{chunks: 3, chunk_bytes: 65000, format: json}`), good: wrappedList},
		processorCase{name: "obfuscate", config: static(`{fields: [Items.value.name, a], method: sha1}`), good: wrappedList},
	)
}
