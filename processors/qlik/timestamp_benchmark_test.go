package qlik

import (
	"testing"

	"github.com/redpanda-data/benthos/v4/public/service"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/internal/plugin/plugintest"
)

func BenchmarkTimestampConverter(b *testing.B) {
	const (
		batchSize = 500
		columns   = `{"id":1234567,"customer":"Acme Corporation","address":"12 Harbour Street, Wellington","status":"paid","quantity":3,"total":120.50,`
		want      = columns + `"ordered_at":"2020-01-31T10:00:00.123Z","updated_at":"2020-01-31T10:00:00.123456Z","note":null}`
	)
	row := []byte(columns + `"ordered_at":"2020-01-31 10:00:00.123","updated_at":1580464800123456,"note":null}`)
	for name, format := range map[string]string{"no_format": "", "format": "yyyy-MM-dd HH:mm:ss.SSS"} {
		b.Run(name, func(b *testing.B) {
			p := timestampConverter(b, `fields: [ordered_at, updated_at], target_type: Timestamp, format: "`+format+`"`)
			batch := make(service.MessageBatch, batchSize)
			plugintest.PerCPUSecond(b, batchSize, func() {
				for i := range batch {
					batch[i] = service.NewMessage(row)
				}
				require.Equal(b, want, string(plugintest.Payload(p.Process(batch...)[batchSize-1])))
			})
		})
	}
}
