package connect

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/redpanda-data/benthos/v4/public/service"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/plugin/plugintest"
	"github.com/nekton/nekton/internal/record"
)

// transform builds a processor from YAML without the prefix, such as "cast: {spec: [int8]}".
func transform(t testing.TB, yaml string) *plugintest.Component {
	t.Helper()
	return plugintest.Processor(t, "connect_"+yaml)
}

// message is a record with this value and schema, either of which is "" for none.
func message(value, types string) *service.Message {
	msg := plugintest.Message(value, record.MetaTopic, "prod.orders", record.MetaPartition, "3", record.MetaOffset, "9",
		record.MetaTimestamp, "1580464800123")
	if value == "" {
		plugintest.SetTombstone(msg)
	}
	if types != "" {
		msg.MetaSetMut(record.MetaSchema, types)
	}
	return msg
}

func recordOf(fields ...string) string {
	return `{"type":"record","fields":[` + strings.Join(fields, ",") + `]}`
}

func partial(fields ...string) string {
	return strings.Replace(recordOf(fields...), "{", `{"partial":true,`, 1)
}

func field(name, kind string, attributes ...string) string {
	return strings.Join(append([]string{`{"field":"` + name + `","type":"` + kind + `"`}, attributes...), ",") + "}"
}

const optional = `"optional":true`

func typesOf(t testing.TB, part record.Part, msg *service.Message) string {
	s, err := part.Schema(plugin.RecordOf(msg))
	require.NoError(t, err)
	text, err := json.Marshal(s)
	require.NoError(t, err)
	return string(text)
}

// headersOf lists headers as "name=value", and a null one as "name".
func headersOf(msg *service.Message) string {
	var headers []string
	for _, h := range plugin.RecordOf(msg).Headers {
		if h.Value == nil {
			headers = append(headers, h.Key)
		} else {
			headers = append(headers, h.Key+"="+string(h.Value))
		}
	}
	return strings.Join(headers, " ")
}

// change is what a transform makes of a value and its schema.
type change struct{ processor, in, types, want, wantTypes string }

// checkChanges tries each change on the value, and again on the key.
func checkChanges(t *testing.T, changes ...change) {
	t.Helper()
	for _, c := range changes {
		for _, part := range []record.Part{record.Value, record.Key} {
			msg := message(c.in, c.types)
			if part == record.Key {
				plugintest.Edit(msg, func(r *record.Record) { r.Key, r.KeySchema = r.Value, r.ValueSchema })
			}
			out := transform(t, strings.Replace(c.processor, "{", "{part: "+string(part)+", ", 1)).One(msg)
			require.NoError(t, out.GetError(), c)
			assert.Equal(t, c.want, string(part.Get(plugin.RecordOf(out))), c)
			assert.Equal(t, c.want == "", part.Get(plugin.RecordOf(out)) == nil, c)
			if c.wantTypes == "" {
				c.wantTypes = "null"
			}
			assert.JSONEq(t, c.wantTypes, typesOf(t, part, out), c)
			if part == record.Key {
				assert.Equal(t, c.in, string(plugintest.Payload(out)), "the value is left alone")
			}
		}
	}
}
