package contract

import (
	"fmt"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/plugin/plugintest"
)

func init() {
	processorCases = append(processorCases, processorCase{
		name:   "qlik_timestamp_converter",
		config: static(`{fields: [at], target_type: Timestamp}`),
		good:   func(n int) *service.Message { return plugintest.Message(fmt.Sprintf(`{"at":%d}`, n)) },
	})
}
