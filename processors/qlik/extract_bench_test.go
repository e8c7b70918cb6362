package qlik

import (
	"fmt"
	"strings"
	"testing"

	"github.com/redpanda-data/benthos/v4/public/service"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/internal/plugin/plugintest"
)

const (
	extractConfig  = `qlik_extract_new_record_state: {delete_mode: soft, add_fields: [operation]}`
	bloblangConfig = `mapping: |
  let event = if this.magic == "atMSG" { this.message } else { this }
  let deleted = $event.headers.operation.uppercase() == "DELETE"
  root = if $deleted { $event.beforeData.or($event.data) } else { $event.data }
  root.__deleted = $deleted.string()
  root.__operation = $event.headers.operation`
)

// wideEvent is an update. Six columns make about 600 bytes.
func wideEvent(columns int) []byte {
	fields := make([]string, columns)
	for i := range fields {
		fields[i] = fmt.Sprintf(`"column_%02d":%s`, i, []string{"1234567", `"some text value"`, `"2020-01-31 10:00:00.123"`}[i%3])
	}
	return fmt.Appendf(nil, `{"data":{%s},"beforeData":{%[1]s},"headers":{"operation":"UPDATE","changeSequence":"20200131100000000000000000000000001",`+
		`"timestamp":"2020-01-31T10:00:00.000","streamPosition":"1","transactionId":"7F","changeMask":"02","columnMask":"3F","transactionLastEvent":true}}`, strings.Join(fields, ","))
}

func BenchmarkExtract(b *testing.B) {
	const batchSize = 500
	for _, columns := range []int{6, 24, 96} {
		event := wideEvent(columns)
		var results []string
		for _, c := range []struct{ name, config string }{{"nekton", extractConfig}, {"bloblang", bloblangConfig}} {
			b.Run(fmt.Sprintf("%s/%dB", c.name, len(event)), func(b *testing.B) {
				p := plugintest.Processor(b, c.config)
				var payload []byte
				plugintest.PerCPUSecond(b, batchSize, func() {
					batch := make(service.MessageBatch, batchSize)
					for i := range batch {
						batch[i] = service.NewMessage(event)
					}
					for _, msg := range p.Process(batch...) {
						payload = plugintest.Payload(msg) // as any output would
					}
				})
				results = append(results, string(payload))
				require.JSONEq(b, results[0], string(payload))
			})
		}
	}
}
