package convert

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/internal/client/ems/standin"
	registrystandin "github.com/nekton/nekton/internal/client/schemaregistry/standin"
)

func TestEMSGetsTheConnectorsColumns(t *testing.T) {
	for name, c := range map[string]struct {
		schema   registrystandin.Schema
		settings string
		values   []string
		want     []standin.Row
		types    map[string]string
	}{
		"a mask inside a oneof": {
			registrystandin.Schema{Type: "PROTOBUF", Text: `syntax = "proto3"; message Refund { uint64 id = 1; oneof target { string card = 2; } }`},
			"connect.ems.obfuscation.method=fix\nconnect.ems.obfuscation.fields=target_0_card", []string{"\x00\x08\x04\x12\x041234"},
			[]standin.Row{{"id": "4", "target_0_card": "*****"}}, map[string]string{"id": "INT64", "target_0_card": "STRING"},
		},
		"a mask inside a union": {
			registrystandin.Schema{Text: `{"type":"record","name":"R","fields":[{"name":"pay","type":["long",{"type":"record","name":"Card","fields":[{"name":"last4","type":"string"}]}]}]}`},
			"connect.ems.obfuscation.method=fix\nconnect.ems.obfuscation.fields=pay_Card_last4", []string{"\x02\x081234", "\x00\x0e"},
			[]standin.Row{{"pay_Card_last4": "*****"}, {"pay_long": "7"}}, map[string]string{"pay_long": "INT64", "pay_Card_last4": "STRING"},
		},
		"a JSON Schema decimal": {
			registrystandin.Schema{Type: "JSON", Text: `{"properties":{"fee":{"type":"string","title":"org.apache.kafka.connect.data.Decimal","connect.type":"bytes","connect.parameters":{"scale":"2"}}}}`},
			"connect.ems.convert.decimals.to.double=true", []string{`{"fee":"Cg8="}`},
			[]standin.Row{{"fee": "25.75"}}, map[string]string{"fee": "DOUBLE"},
		},
		"Debezium's types": {
			registrystandin.Schema{Text: `{"type":"record","name":"R","fields":[{"name":"at","type":{"type":"string","connect.name":"io.debezium.time.ZonedTimestamp"}},
{"name":"w","type":{"type":"record","name":"io.debezium.data.VariableScaleDecimal","fields":[{"name":"scale","type":"int"},{"name":"value","type":"bytes"}]}}]}`},
			"", []string{"\x322030-06-01T09:15:00+05:30\x02\x04\x02\xbd"},
			[]standin.Row{{"at": "2030-06-01T09:15:00+05:30", "w_scale": "1", "w_value": "02bd"}}, map[string]string{"at": "STRING", "w_scale": "INT32", "w_value": "BINARY"},
		},
		"a Struct's numbers": {
			registrystandin.Schema{Type: "PROTOBUF", Text: `syntax = "proto3"; import "google/protobuf/struct.proto"; message M { google.protobuf.Struct s = 2; }`},
			"", []string{"\x00\x12\x13\x0a\x11\x0a\x04temp\x12\x09\x11\x00\x00\x00\x00\x00\x004@", "\x00\x12\x13\x0a\x11\x0a\x04temp\x12\x09\x11\x00\x00\x00\x00\x00\x804@"},
			[]standin.Row{{"s_temp": "20"}, {"s_temp": "20.5"}}, map[string]string{"s_temp": "DOUBLE"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, "t")
			id, err := w.registry.Register("t-value", c.schema)
			require.NoError(t, err)
			for _, value := range c.values {
				w.ProduceValues("t", string(registrystandin.Frame(id, []byte(value))))
			}
			w.drain(w.convert(strings.Join([]string{
				"name=model", "connector.class=EmsSinkConnector", "topics=t", "value.converter.schema.registry.url=@REGISTRY@",
				"value.converter.basic.auth.credentials.source=USER_INFO", "value.converter.basic.auth.user.info=user:literal-secret",
				"connect.ems.endpoint=@EMS@", "connect.ems.authorization.key=AppKey literal-secret", "connect.ems.target.table=rows",
				"connect.ems.embed.kafka.metadata=false", "connect.ems.commit.records=1", c.settings,
			}, "\n")), "connect-model", "t")
			rows, types := w.table()
			assert.Equal(t, c.want, rows)
			assert.Equal(t, c.types, types)
		})
	}
}
