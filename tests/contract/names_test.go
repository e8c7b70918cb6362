package contract

import (
	"strings"
	"testing"

	"github.com/redpanda-data/benthos/v4/public/service"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/plugin/plugintest"
	"github.com/nekton/nekton/internal/record"
)

// markedName is a member's name that is data. Its core survives what processors do to names.
const markedCore, markedName = "s3cr3t", "s3cr3t@example.com"

func marked(text string) string {
	return strings.NewReplacer("NAME", markedName, "UPPER", strings.ToUpper(markedName)).Replace(text)
}

// troublesomeMembers have the marked name, and a fault for one component or another.
var troublesomeMembers = []string{
	`"NAME":1`, `"NAME":"x"`, `"NAME":1.5`, `"NAME":null`, `"NAME":{}`, `"NAME":[1,"x"]`, `"NAME":[{"a":1},{"NAME":2}]`,
	`"NAME":1,"NAME":2`, `"NAME":1,"UPPER":2`, `"NAME":{"a":1},"NAME_a":2`, `"1NAME":1`, `"NAME":{"":1}`, `"NAME":{"NAME":01}`,
	`"NAME":123456789012345678901234567890`, `"NAME":1e999`, `"NAME":"` + strings.Repeat("x", 70_000) + `"`,
	`"NAME":` + strings.Repeat("[", 200) + strings.Repeat("]", 200),
}

// withMarkedNames returns copies of good with troublesome members: alone, and in each of its objects.
func withMarkedNames(good func() *service.Message) (batch service.MessageBatch) {
	payload := string(plugintest.Payload(good()))
	for _, members := range troublesomeMembers {
		members = marked(members)
		payloads := []string{"{" + members + "}", `{"n":1,"id":1,` + members + "}"}
		for i := range payload {
			if strings.HasPrefix(payload[i:], `{"`) {
				payloads = append(payloads, payload[:i+1]+members+","+payload[i+1:])
			}
		}
		for _, payload := range payloads {
			msg := good()
			msg.SetBytes([]byte(payload))
			batch = append(batch, msg)
		}
	}
	return batch
}

func assertNoName(t *testing.T, log *plugintest.Log, failures ...error) {
	t.Helper()
	for _, err := range failures {
		if err != nil {
			assert.NotContains(t, strings.ToLower(err.Error()), markedCore)
		}
	}
	assert.NotContains(t, strings.ToLower(log.String()), markedCore)
}

func (c processorCase) keepsNamesPrivate(t *testing.T, p *plugintest.Component) {
	for _, msg := range p.Process(withMarkedNames(func() *service.Message { return c.good(0) })...) {
		assertNoName(t, p.Log, msg.GetError())
	}
}

func (r running) keepsNamesPrivate(t *testing.T) {
	if r.acceptAll != nil {
		r.acceptAll()
	}
	batch := withMarkedNames(func() *service.Message { return r.good(0) })
	assertNoName(t, r.Log, r.Write(plugintest.FromKafka(t.Context(), fault.Skip, batch...)...)...)
}

// These failures need a configuration or a payload of their own. Each must still say
// where it is, and most keep the name for the debug log.
func TestFailuresThatTurnOnAName(t *testing.T) {
	const cdc = `cdc_normalize: {format: debezium, primary_keys: [id]}`
	registry := withRegistry(t)
	for _, c := range []struct {
		config, payload, key, schema, want string
		neverNamed                         bool
	}{
		{config: `flatten: {}`, payload: `{"a":1,"NAME":{"b":1},"NAME_b":2}`, want: "column #2, the later as column #3"},
		{config: `lowercase_keys: {}`, payload: `{"NAME":1,"UPPER":2}`, want: "ends at byte 47"},
		{config: `schema_encode: ` + registry, payload: `{"o":{"a":1,"NAME":[1,"x"]}}`, schema: `{"type":"record","fields":[{"field":"o","type":"any"}]}`, want: `field "o".#2`},
		{config: `schema_encode: {format: connect_json}`, payload: `{"NAME":[1,"x"]}`, want: "field #1"},
		{config: `schema_encode: {subject: numbers, ` + registry[1:], payload: `{"NAME":1}`, want: `subject "numbers"`},
		{config: `schema_decode: {format: connect_json}`, payload: `{"schema":{"type":"struct","fields":[{"field":"m","type":"map","keys":{"type":"string"},"values":{"type":"int32"}}]},"payload":{"m":{"NAME":"x"}}}`, want: `field "m"`, neverNamed: true},
		{config: `schema_decode: {format: xml}`, payload: `<r><s3cr3t a="1" a="2"></r>`, want: "line 1", neverNamed: true},
		{config: `schema_decode: {format: xml}`, payload: `<r><s3cr3t></r>`, want: "line 1", neverNamed: true},
		{config: cdc, payload: `{"op":"c","after":{"NAME":1}}`, want: `"id" is missing (columns: 1 that`},
		{config: cdc, payload: `{"op":"u","before":{"id":1},"after":{"id":2,"NAME":"__debezium_unavailable_value"}}`, want: "column #2 was not captured"},
		{config: `cdc_normalize: {format: debezium}`, key: `{"NAME":null}`, payload: `{"op":"c","after":{"NAME":null}}`, want: "primary key #1 is null"},
		{config: `qlik_extract_new_record_state: {uncaptured: fail}`, payload: `{"data":{"id":1,"NAME":null},"headers":{"operation":"UPDATE","columnMask":"01"}}`, want: "column #2 was not captured"},
		{config: `qlik_extract_new_record_state: {key_changes: split}`, key: `{"NAME":1}`, payload: `{"data":{"id":1},"beforeData":{"id":1},"headers":{"operation":"UPDATE"}}`, want: "primary key #1 is not a column"},
		{config: `ably_preview: {channel: "#{value.id}"}`, payload: `{"NAME":1}`, want: "id is missing", neverNamed: true},
		{config: `obfuscate: {fields: [email], on_missing: fail}`, payload: `{"NAME":"x"}`, want: `"email" is missing`, neverNamed: true},
	} {
		msg := plugintest.Message(marked(c.payload), "kafka_topic", "t", "kafka_key", marked(c.key))
		if c.schema != "" {
			msg.MetaSetMut(record.MetaSchema, c.schema)
		}
		p := plugintest.Processor(t, c.config)
		err := p.One(msg).GetError()
		require.ErrorContains(t, err, c.want, c.config)
		assertNoName(t, p.Log, err)
		_, held := fault.Hidden(err)
		assert.Equal(t, !c.neverNamed, held, "%v", err)
	}
}
