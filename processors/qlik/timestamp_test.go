package qlik

import (
	"encoding/json"
	"testing"

	"github.com/redpanda-data/benthos/v4/public/service"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/plugin/plugintest"
	"github.com/nekton/nekton/internal/record"
)

func timestampConverter(t testing.TB, settings string) *plugintest.Component {
	return plugintest.Processor(t, "qlik_timestamp_converter: {"+settings+"}")
}

func convertedSchema(t *testing.T, part record.Part, msg *service.Message) string {
	s, err := part.Schema(plugin.RecordOf(msg))
	require.NoError(t, err)
	text, err := json.Marshal(s)
	require.NoError(t, err)
	return string(text)
}

func TestTimestampValues(t *testing.T) {
	for _, c := range []struct{ settings, in, want, kind string }{
		// Where ReplicateTimestampConverter goes wrong.
		{`target_type: unix`, `1600000000123456`, `1600000000123456`, "int64"},
		{`target_type: Timestamp, format: "yyyy-MM-dd HH:mm:ss.SSSSSS"`, `"2020-01-01 00:00:00.123456"`, `"2020-01-01T00:00:00.123456Z"`, "timestamp_micros"},
		{`target_type: string, format: ss.SSSSSS`, `1123456`, `"01.123456"`, "string"},
		{`target_type: string, format: yyyy-MM-dd`, `-62135596800000000`, `"0001-01-01"`, "string"},
		{`target_type: Timestamp`, `"2020-01-31"`, `"2020-01-31T00:00:00Z"`, "timestamp_micros"},

		{`target_type: timestamp`, `"2020-01-31 10:00:00.123456789"`, `"2020-01-31T10:00:00.123456Z"`, "timestamp_micros"},
		{`target_type: Timestamp`, `"2023-01-02T03:04:05.000"`, `"2023-01-02T03:04:05Z"`, "timestamp_micros"},
		{`target_type: Date`, `"2020-01-31T23:30:00-01:00"`, `"2020-02-01"`, "date"},
		{`target_type: Time`, `"10:00:00"`, `"10:00:00"`, "time_micros"},
		{`target_type: Date`, `-1`, `"1969-12-31"`, "date"},
		{`target_type: Time`, `-1`, `"23:59:59.999999"`, "time_micros"},
		{`target_type: Date`, `null`, `null`, "date"},
		{`target_type: string, format: "'\"'yy"`, `0`, `"\"70"`, "string"},

		{`target_type: Timestamp, unix_precision: seconds`, `1600000000`, `"2020-09-13T12:26:40Z"`, "timestamp_micros"},
		{`target_type: unix, unix_precision: MILLISECONDS`, `"1969-12-31 23:59:59.9999"`, `-1`, "int64"},
		{`target_type: unix, unix_precision: nanoseconds`, `"1970-01-01 00:00:01.123456789"`, `1123456789`, "int64"},

		{`compat: true, target_type: unix`, `1600000000123456`, `1600000000123`, "int64"},
		{`compat: true, target_type: Timestamp`, `-1`, `"1969-12-31T23:59:59.999Z"`, "timestamp_millis"},
		{`compat: true, target_type: Time`, `1123456`, `"00:00:01.123"`, "time_millis"},
		{`compat: true, target_type: Date, format: yyyy-MM-dd`, `"2020-01-01 10:00:00"`, `"2020-01-01"`, "date"},
	} {
		t.Run(c.settings+" "+c.in, func(t *testing.T) {
			out := timestampConverter(t, "fields: [a.b, u], "+c.settings).One(plugintest.Message(`{"n":1.10,"a.b":` + c.in + `,"u":` + c.in + `}`))
			require.NoError(t, out.GetError())
			assert.Equal(t, `{"n":1.10,"a.b":`+c.want+`,"u":`+c.want+`}`, string(plugintest.Payload(out)))
			assert.JSONEq(t, `{"type":"record","partial":true,"fields":[{"field":"a.b","type":"`+c.kind+`","optional":true},{"field":"u","type":"`+c.kind+`","optional":true}]}`,
				convertedSchema(t, record.Value, out))

			out = timestampConverter(t, "part: key, "+c.settings).One(plugintest.Tombstone(record.MetaKey, c.in))
			require.NoError(t, out.GetError())
			assert.Equal(t, c.want, string(plugin.RecordOf(out).Key))
			assert.JSONEq(t, `{"type":"`+c.kind+`","optional":true}`, convertedSchema(t, record.Key, out))
			assert.True(t, plugin.RecordOf(out).IsTombstone())
		})
	}
}

func TestTimestampFailures(t *testing.T) {
	for _, c := range []struct{ settings, in, want string }{
		{`target_type: Date, format: yyyy-MM-dd`, `"2020-02-31"`, "no such day"},
		{`target_type: Date, format: yyyy-MM-dd, compat: true`, `"2020-02-31"`, "no such day"},
		{`target_type: Date, format: yyyy-MM-dd`, `"2020-01-01 10:00:00"`, "more text follows"},
		{`target_type: Date`, `"2020-02-31"`, "not a valid date"},
		{`target_type: Date`, `""`, "not a valid date"},
		{`target_type: Date`, `1.5`, "another kind of number"},
		{`target_type: Date`, `9223372036854775808`, "another kind of number"},
		{`target_type: Date`, `true`, "found a boolean"},
		{`target_type: Date, unix_precision: seconds`, `9223372036854775807`, "out of range"},
		{`target_type: unix, unix_precision: nanoseconds`, `"9999-01-01"`, "does not fit"},
	} {
		payload := `{"ok":0,"t":` + c.in + `}`
		out := timestampConverter(t, "fields: [ok, t], "+c.settings).One(plugintest.Message(payload))
		assert.ErrorContains(t, out.GetError(), `field "t": `, c)
		assert.ErrorContains(t, out.GetError(), c.want, c)
		assert.Equal(t, payload, string(plugintest.Payload(out)))
		assert.Equal(t, "null", convertedSchema(t, record.Value, out))
	}
}

func TestTimestampLeavesAnAbsentFieldAbsent(t *testing.T) {
	out := timestampConverter(t, "fields: [t], target_type: Date").One(plugintest.Message(`{"a": 1}`))
	require.NoError(t, out.GetError())
	assert.Equal(t, `{"a": 1}`, string(plugintest.Payload(out)))
	assert.Equal(t, "null", convertedSchema(t, record.Value, out))
}

func TestTimestampCopiesTheRestAsItIs(t *testing.T) {
	out := timestampConverter(t, "fields: [t, absent], target_type: Date").One(plugintest.Message("\ufeff { \"n\": {\"t\": 0},\r\n \"\\u0074\" : 0 , \"t\":-1}"))
	require.NoError(t, out.GetError())
	assert.Equal(t, " { \"n\": {\"t\": 0},\r\n \"\\u0074\" : \"1970-01-01\" , \"t\":\"1969-12-31\"}", string(plugintest.Payload(out)))
	assert.JSONEq(t, `{"type":"record","partial":true,"fields":[{"field":"t","type":"date","optional":true}]}`, convertedSchema(t, record.Value, out))
}

func TestTimestampReadsBareText(t *testing.T) {
	for settings, in := range map[string]string{"": "2020-01-31 10:00:00\r\n", "format: yyyyMMdd": "20200131", "format: yyyyMMddHH": "1580464800000000"} {
		out := timestampConverter(t, "target_type: Date, "+settings).One(plugintest.Message(in))
		require.NoError(t, out.GetError())
		assert.Equal(t, `"2020-01-31"`, string(plugintest.Payload(out)), settings)
	}
}

func TestTimestampWithASchema(t *testing.T) {
	const types = `{"type":"record","name":"Row","fields":[{"field":"id","type":"int32"},{"field":"day","type":"date"},
		{"field":"at","type":"int64","optional":true,"default":86400000000}]}`
	row := func() *service.Message {
		return plugintest.Message(`{"id":1,"day":"2020-01-31","at":null}`, record.MetaSchema, types)
	}
	const settings = "target_type: string, format: dd/MM/yyyy, fields: [day, at]"

	out := timestampConverter(t, settings).One(row())
	assert.Equal(t, `{"id":1,"day":"31/01/2020","at":"02/01/1970"}`, string(plugintest.Payload(out)))
	assert.JSONEq(t, `{"type":"record","name":"Row","fields":[{"field":"id","type":"int32"},{"field":"day","type":"string"},
		{"field":"at","type":"string","optional":true,"default":"02/01/1970"}]}`, convertedSchema(t, record.Value, out))

	out = timestampConverter(t, settings+", replace_null_with_default: false").One(row())
	assert.Equal(t, `{"id":1,"day":"31/01/2020","at":null}`, string(plugintest.Payload(out)))

	out = timestampConverter(t, "target_type: Date, fields: [id]").One(row())
	assert.ErrorContains(t, out.GetError(), "its schema says int32")
}

func TestTimestampRefusesBadSettings(t *testing.T) {
	for settings, want := range map[string]string{
		"target_type: string":                      "format: is needed",
		"target_type: Date, format: yyyy-MM-ddTHH": "format: 'T' at position 11",
		"fields: [t]":                              "target_type",
	} {
		_, err := plugintest.TryProcessor(t, "qlik_timestamp_converter: {"+settings+"}")
		assert.ErrorContains(t, err, want)
	}
}
