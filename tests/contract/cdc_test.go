package contract

import (
	"fmt"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/plugin/plugintest"
)

func init() {
	// Each event changes its key, and so gives two records.
	for format, event := range map[string]string{
		"qlik":       `{"data":{"id":%d},"beforeData":{"id":-1},"headers":{"operation":"UPDATE"}}`,
		"debezium":   `{"after":{"id":%d},"before":{"id":-1},"op":"u"}`,
		"goldengate": `{"after":{"id":%d},"before":{"id":-1},"op_type":"U"}`,
	} {
		processorCases = append(processorCases, processorCase{
			name:            "cdc_normalize",
			config:          static(`{format: ` + format + `, primary_keys: [id]}`),
			good:            func(n int) *service.Message { return plugintest.Message(fmt.Sprintf(event, n)) },
			dropsTombstones: true,
		})
	}
}
