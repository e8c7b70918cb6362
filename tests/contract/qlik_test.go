package contract

import (
	"fmt"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/plugin/plugintest"
)

func init() {
	processorCases = append(processorCases, processorCase{
		name:   "qlik_extract_new_record_state",
		config: static(`{delete_mode: soft, add_fields: [operation], add_headers: [operation]}`),
		good: func(n int) *service.Message {
			return plugintest.Message(fmt.Sprintf(`{"data":{"id":%d},"headers":{"operation":"INSERT"}}`, n))
		},
		dropsTombstones: true,
	})
}
