package ably

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/redpanda-data/benthos/v4/public/service"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/jsondoc"
	"github.com/nekton/nekton/internal/plugin/plugintest"
	"github.com/nekton/nekton/internal/record"
	"github.com/nekton/nekton/internal/schema"
)

// published returns the message that Ably gets for msg, less its id.
func (f *fixture) published(msg *service.Message) string {
	f.t.Helper()
	f.mustSend(msg)
	require.Len(f.t, f.Messages(), 1)
	m := f.Messages()[0]
	m.ID = ""
	text, err := json.Marshal(m)
	require.NoError(f.t, err)
	return string(text)
}

func withHeaders(msg *service.Message, headers ...record.Header) *service.Message {
	plugintest.Edit(msg, func(r *record.Record) { r.AddHeaders(headers...) })
	return msg
}

func header(name, value string) record.Header { return record.Header{Key: name, Value: []byte(value)} }

func TestRecordsBecomeMessages(t *testing.T) {
	message := plugintest.Message
	for name, c := range map[string]struct {
		fields string
		record *service.Message
		want   string
	}{
		"structure":      {"", message("\ufeff" + `{"b":null,"a":1.50,"c":"<é>"}` + "\r\n"), `{"data":"{\"b\":null,\"a\":1.50,\"c\":\"<é>\"}","encoding":"json"}`},
		"JSON number":    {"", message(`5`), `{"data":"5","encoding":"json"}`},
		"JSON string":    {"", message(`"a\nb"`), `{"data":"a\nb"}`},
		"JSON null":      {"", message(`null`), `{}`},
		"tombstone":      {"", plugintest.Tombstone(record.MetaKey, "k"), `{"extras":{"kafka":{"key":"k"}}}`},
		"string":         {"value_format: STRING", message(`"a"`), `{"data":"\"a\""}`},
		"empty string":   {"value_format: string", message(""), `{"data":""}`},
		"bytes":          {"value_format: bytes", message("\xff\x00"), `{"data":"/wA=","encoding":"base64"}`},
		"decoded bytes":  {"", message(`"/wA="`, record.MetaSchema, `{"type":"bytes"}`), `{"data":"/wA=","encoding":"base64"}`},
		"decoded string": {"value_format: string", message(`"a"`, record.MetaSchema, `{"type":"string"}`), `{"data":"a"}`},
		"name and client id": {`message_name: "#{topic}_#{topic.partition}", client_id: feed`, message("null"),
			`{"name":"source_0","clientId":"feed"}`},
		"empty name": {`message_name: "#{key}"`, keyed("", "null"), `{"extras":{"kafka":{"key":""}}}`},

		"bytes key":       {"key_format: bytes", keyed("k", "null"), `{"extras":{"kafka":{"key":"aw=="}}}`},
		"binary key":      {"", keyed("\xff", "null"), `{"extras":{"kafka":{"key":"/w=="}}}`},
		"JSON string key": {"key_format: json", keyed(`"k"`, "null"), `{"extras":{"kafka":{"key":"k"}}}`},
		"structured key":  {`key_format: json, message_name: "#{key.id}"`, keyed(`{"id":1}`, "null"), `{"name":"1"}`},
		"decoded key": {`message_name: "#{key}"`, message("null", record.MetaKey, `"k"`, record.MetaKeySchema, `{"type":"string"}`),
			`{"name":"k","extras":{"kafka":{"key":"k"}}}`},

		"header on plain JSON": {"", message(`{}`, "role", "admin"), `{"data":"{}","encoding":"json","extras":{"headers":{"role":"admin"}}}`},
		"odd headers": {"", withHeaders(message("null"), header("a", "1"), header("binary", "\xff"), record.Header{Key: "null"}, header("a", "2")),
			`{"extras":{"headers":{"a":"2","binary":"/w==","null":""}}}`},
		"encoding on JSON":  {"", message(`{}`, encodingHeader, "json/utf-8"), `{"data":"{}","encoding":"json/utf-8"}`},
		"encoding on bytes": {"value_format: bytes", message(`{}`, encodingHeader, "json/utf-8"), `{"data":"e30=","encoding":"json/utf-8/base64"}`},
	} {
		t.Run(name, func(t *testing.T) {
			assert.JSONEq(t, c.want, start(t, "channel: c, "+c.fields).published(c.record))
		})
	}
}

func TestLogicalTypesBecomeIntegers(t *testing.T) {
	const types = `{"type":"record","name":"Row","fields":[
		{"field":"day","type":"date"}, {"field":"at","type":"timestamp_millis"}, {"field":"micros","type":"timestamp_micros"},
		{"field":"time","type":"time_millis"}, {"field":"fine","type":"time_micros"}, {"field":"none","type":"date","optional":true},
		{"field":"price","type":"decimal","scale":2}, {"field":"id","type":"uuid"}, {"field":"raw","type":"bytes"},
		{"field":"list","type":"array","items":{"type":"date"}}, {"field":"map","type":"map","items":{"type":"time_millis"}},
		{"field":"either","type":"array","items":{"type":"union","branches":[{"type":"string"},{"type":"date"},
			{"type":"record","fields":[{"field":"x","type":"string"}]},{"type":"record","fields":[{"field":"y","type":"date"}]}]}},
		{"field":"stale","type":"date"}, {"field":"next","type":"ref","name":"Row"}]}`
	f := start(t, "channel: c")
	f.mustSend(plugintest.Message(`{"day":"1969-12-31","at":"2020-01-31T10:00:00.123Z","micros":"2020-01-31T10:00:00.123456Z",
		"time":"10:00:00.123","fine":"00:00:01.000002","none":null,"price":12345678901234567890.10,"id":"1-2","raw":"/w==",
		"list":["1970-01-02","1970-01-03"],"map":{"a":"00:00:01"},"either":["soon","1970-01-04",{"x":"1970-01-05"},{"y":"1970-01-05"}],
		"stale":"never","next":{"day":"1970-01-06","list":[]},"added":"1970-01-07"}`, record.MetaSchema, types))
	assert.Equal(t, `{"day":-1,"at":1580464800123,"micros":1580464800123456,`+
		`"time":36000123,"fine":1000002,"none":null,"price":12345678901234567890.10,"id":"1-2","raw":"/w==",`+
		`"list":[1,2],"map":{"a":1000},"either":["soon",3,{"x":"1970-01-05"},{"y":4}],`+
		`"stale":"never","next":{"day":5,"list":[]},"added":"1970-01-07"}`, f.Messages()[0].Text())
}

func TestTimesKeepTheFormThatConnectGaveThem(t *testing.T) {
	const types = `{"type":"record","fields":[{"field":"protobuf","type":"timestamp_nanos"},
		{"field":"zoned","type":"timestamp_micros","name":"io.debezium.time.ZonedTimestamp"},
		{"field":"nanos","type":"timestamp_nanos","name":"io.debezium.time.NanoTimestamp"},
		{"field":"time","type":"time_micros","name":"io.debezium.time.NanoTime"}]}`
	f := start(t, "channel: c")
	f.mustSend(plugintest.Message(`{"protobuf":"1970-01-01T00:00:01.123456789Z","zoned":"2020-01-31T10:00:00.5Z",
		"nanos":"1970-01-01T00:00:01.123456789Z","time":"00:00:01.123456789"}`, record.MetaSchema, types))
	assert.Equal(t, `{"protobuf":1123,"zoned":"2020-01-31T10:00:00.5Z","nanos":1123456789,"time":1123456789}`, f.Messages()[0].Text())
}

func TestCompatLetsTemplatesUsePlainTimes(t *testing.T) {
	s := (*schema.Schema)(nil).WithField("day", &schema.Schema{Kind: schema.Date, Name: "io.debezium.time.Date"}).WithField("at", &schema.Schema{Kind: schema.TimestampMicros})
	msg := plugintest.Message(`{"day":"1970-01-03","at":"1970-01-01T00:00:01Z"}`)
	plugintest.Edit(msg, func(r *record.Record) { r.ValueSchema = s })
	f := start(t, "compat: true, channel: c, message_name: '#{value.day}-#{value.at}'")
	assert.Contains(t, f.published(msg), `"name":"2-1000000"`)
}

func TestPushHeader(t *testing.T) {
	f := start(t, "channel: c")
	f.mustSend(plugintest.Message("1", pushHeader, `{ "notification": {"title": "a", "body": "b"}, "data": {"n": 1} }`))
	assert.Equal(t, `{"push":{"notification":{"title":"a","body":"b"},"data":{"n":1}}}`, string(f.Messages()[0].Extras))

	for _, push := range []string{"", "private", `["private"]`, `{"notification":"private"}`, `{"notification":{"title":"private"}}`, `{"notification":{"title":null,"body":"private"}}`} {
		f := start(t, "channel: c")
		assert.JSONEq(t, `{"data":"1","encoding":"json"}`, f.published(plugintest.Message("1", pushHeader, push)))
		assert.Contains(t, f.output.Log.String(), "without a push notification")
		assert.NotContains(t, f.output.Log.String(), "private")
	}
}

func TestChannelsComeFromTheRecord(t *testing.T) {
	f := start(t, `channel: "chat-#{value.teamId}"`)
	f.mustSend(plugintest.Message(`{"teamId":"t7"}`))
	assert.Equal(t, "chat-t7", f.Messages()[0].Channel)

	f = start(t, `channel: "u:#{key}"`)
	f.mustSend(keyed(`a$b\c/?#`, "1"), keyed(`A"],<&>`, "2"), keyed(`a"],<&>`, "3"))
	assert.Equal(t, map[string][]string{`u:a$b\c/?#`: {"1"}, `u:A"],<&>`: {"2"}, `u:a"],<&>`: {"3"}}, f.received())
}

func TestFailedMappingPolicies(t *testing.T) {
	for _, c := range []struct {
		field         string
		onError, want fault.Policy
	}{
		{"", fault.Stop, fault.Stop},
		{"", fault.DeadLetter, fault.DeadLetter},
		{"on_failed_mapping: stop", fault.Skip, fault.Stop},
		{"on_failed_mapping: Skip", fault.Stop, fault.Skip},
		{"on_failed_mapping: dlq", fault.Stop, fault.DeadLetter},
	} {
		for _, unmappable := range []*service.Message{plugintest.Message(`{"n":1}`), keyed(":x", `{"n":1}`), keyed("c", `{"n":1.5}`)} {
			f := start(t, byKey+`, message_name: "#{value.n}", `+c.field)
			failures := f.send(c.onError, keyed("c", `{"n":0}`), unmappable, keyed("c", `{"n":2}`))
			assert.ErrorContains(t, failures[1], "cannot map the record")
			assert.Equal(t, c.want, fault.Disposition(failures[1], c.onError))
			if c.want == fault.Stop {
				assert.Equal(t, []string{`{"n":0}`}, f.received()["c"])
			} else {
				assert.Equal(t, []string{`{"n":0}`, `{"n":2}`}, f.received()["c"])
			}
		}
	}
}

func TestOtherBadRecordsFollowOnError(t *testing.T) {
	for payload, want := range map[string]string{"\xff": "does not match value_format string", strings.Repeat("x", 65537): "max_message_bytes is 65536"} {
		f := start(t, "channel: c, value_format: string, on_failed_mapping: skip")
		failure := f.send(fault.Stop, plugintest.Message(payload))[0]
		assert.ErrorContains(t, failure, want)
		assert.Equal(t, fault.Stop, fault.Disposition(failure, fault.Stop))
		assert.Zero(t, f.Stats().Requests, "there was nothing to send")
	}
}

func TestPreview(t *testing.T) {
	p := plugintest.Processor(t, `ably_preview: {channel: "chat-#{value.teamId}", message_name: "#{key}"}`)
	out := p.One(keyed("k", `{"teamId":"t7"}`))
	channel, _ := out.MetaGet(metaChannel)
	name, _ := out.MetaGet(metaName)
	assert.Equal(t, []string{"chat-t7", "k"}, []string{channel, name})
	assert.ErrorContains(t, p.One(keyed("k", `{}`)).GetError(), "#{value.teamId}: .teamId is missing")
}

func FuzzEpochsKeepADocumentValid(f *testing.F) {
	s, err := schema.Parse(`{"type":"record","name":"R","fields":[{"field":"a","type":"array","items":
		{"type":"union","branches":[{"type":"date"},{"type":"ref","name":"R"},{"type":"map","items":{"type":"time_millis"}}]}}]}`)
	require.NoError(f, err)
	f.Add(`{"a":["2020-01-31",{"a":[]},{"t":"10:00:00"},null],"b":"{"}`)
	f.Fuzz(func(t *testing.T, doc string) {
		out, err := withEpochs([]byte(doc), s)
		require.Equal(t, jsondoc.Validate([]byte(doc)) == nil, err == nil)
		require.True(t, err != nil || json.Valid(out))
	})
}
