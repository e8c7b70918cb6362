package contract

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/plugin/plugintest"
)

func init() {
	const rules = `[{"query":"id:[0 TO *]","template":"{{$this}}"},{"query":"tags:new","template":{"{{#map tags}}":"{{$root.id}}"}}]`
	served := func(t *testing.T) string {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, rules) }))
		t.Cleanup(server.Close)
		return "{url: " + server.URL + "}"
	}
	for _, config := range []func(*testing.T) string{static("{rules: " + rules + "}"), served} {
		processorCases = append(processorCases, processorCase{
			name:   "rules_transform",
			config: config,
			good: func(n int) *service.Message {
				return plugintest.Message(fmt.Sprintf(`{"id":%d,"tags":["new"]}`, n))
			},
			dropsTombstones: true,
		})
	}
}
