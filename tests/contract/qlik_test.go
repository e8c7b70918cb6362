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
	}, processorCase{
		name:   "qlik_decode",
		config: static(`{}`),
		good: func(n int) *service.Message {
			const schema = `{"type":"record","name":"E","fields":[{"name":"data_id","type":"long"}]}`
			return plugintest.Message(fmt.Sprintf(`{"magic":"atMSG","type":"DT","messageSchema":%q,"message":{"data_id":%d,"headers_operation":"INSERT"}}`, schema, n))
		},
	})
}
