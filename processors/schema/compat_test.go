package schema

import (
	"encoding/hex"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/internal/client/schemaregistry/standin"
	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/plugin/plugintest"
	"github.com/nekton/nekton/internal/record"
	_ "github.com/nekton/nekton/processors/shape"
)

func avroOf(fields string) standin.Schema {
	return standin.Schema{Text: `{"type":"record","name":"R","namespace":"shop","fields":[` + fields + `]}`}
}

func protobufOf(text string) standin.Schema {
	return standin.Schema{Type: "PROTOBUF", Text: `syntax = "proto3"; ` + text}
}

func jsonOf(properties string) standin.Schema {
	return standin.Schema{Type: "JSON", Text: `{"type":"object","properties":{` + properties + `}}`}
}

// bytesOf reads JSON as it is, and anything else as hex.
func bytesOf(t *testing.T, text string) []byte {
	if strings.HasPrefix(text, "{") {
		return []byte(text)
	}
	data, err := hex.DecodeString(strings.ReplaceAll(text, " ", ""))
	require.NoError(t, err)
	return data
}

func TestBothModels(t *testing.T) {
	const card = `{"type":"record","name":"Card","fields":[{"name":"last4","type":"string"}]}`
	const entry = `{"name":"m","type":{"type":"array","items":{"type":"record","name":"MapEntry","namespace":"io.confluent.connect.avro","fields":[`
	const labels, oneOf = "00 0a06 0a016b 120176", "io.confluent.connect.json.OneOf.field."
	for name, c := range map[string]struct {
		schema               standin.Schema
		data, own, inConnect string // the last is empty if it is the same
		settings             string
	}{
		"an Avro union": {avroOf(`{"name":"u","type":["null","string","long"]}`), "040e", `{"u":7}`, `{"u":{"string":null,"long":7}}`, ""},
		"its null":      {avroOf(`{"name":"u","type":["string","null","long"]}`), "02", `{"u":null}`, "", ""},
		"of records":    {avroOf(`{"name":"u","type":["int",` + card + `]}`), "020231", `{"u":{"last4":"1"}}`, `{"u":{"int":null,"Card":{"last4":"1"}}}`, ""},
		"with full names": {
			avroOf(`{"name":"u","type":["int",` + card + `]}`), "0002", `{"u":1}`, `{"u":{"int":1,"shop.Card":null}}`, "full_branch_names: true",
		},
		"a recursive union": {avroOf(`{"name":"u","type":["int","R"]}`), "020002", `{"u":{"u":1}}`, `{"u":{"int":null,"R":{"u":{"int":1,"R":null}}}}`, ""},
		"Avro entries": {
			avroOf(entry + `{"name":"key","type":"int"},{"name":"value","type":"string"}]}}}`), "02 02 0276 00", `{"m":[{"key":1,"value":"v"}]}`, `{"m":{"1":"v"}}`, "",
		},
		"with the value first": {
			avroOf(entry + `{"name":"value","type":"int"},{"name":"key","type":"string"}]}}}`), "02 02 0276 00", `{"m":[{"value":1,"key":"v"}]}`, `{"m":{"v":1}}`, "",
		},
		"Avro's default": {avroOf(`{"name":"c","type":["string","null"],"default":"EUR"}`), "02", `{"c":"EUR"}`, `{"c":null}`, "replace_null_with_default: true"},
		"Connect's default": {
			avroOf(`{"name":"c","type":["null",{"type":"string","connect.default":"EUR"}]}`), "00", `{"c":null}`, `{"c":"EUR"}`, "replace_null_with_default: true",
		},
		"Avro's times": {
			avroOf(`{"name":"a","type":{"type":"long","logicalType":"timestamp-millis"}},{"name":"b","type":{"type":"long","logicalType":"local-timestamp-millis"}}`),
			"0202", `{"a":"1970-01-01T00:00:00.001Z","b":"1970-01-01T00:00:00.001Z"}`, `{"a":"1970-01-01T00:00:00.001Z","b":1}`, "",
		},
		"Debezium's types": {
			avroOf(`{"name":"at","type":{"type":"string","connect.name":"io.debezium.time.ZonedTimestamp"}},
{"name":"w","type":{"type":"record","name":"io.debezium.data.VariableScaleDecimal","fields":[{"name":"scale","type":"int"},{"name":"value","type":"bytes"}]}}`),
			"32" + hex.EncodeToString([]byte("2030-06-01T09:15:00+05:30")) + "020402bd",
			`{"at":"2030-06-01T03:45:00Z","w":70.1}`, `{"at":"2030-06-01T09:15:00+05:30","w":{"scale":1,"value":"Ar0="}}`, "",
		},

		"oneofs": {
			protobufOf(`message M { optional int32 id = 1; oneof a { string x = 2; } oneof b { string y = 3; int32 z = 4; } }`), "00 2005",
			`{"id":null,"x":null,"y":null,"z":5}`, `{"a_0":null,"b_1":{"y":null,"z":5},"id":null}`, "",
		},
		"without numbers":  {protobufOf(`message M { oneof a { int32 x = 1; } }`), "00 0801", `{"x":1}`, `{"a":{"x":1}}`, "numbered_oneofs: false"},
		"Protobuf entries": {protobufOf(`message M { repeated LEntry l = 1; message LEntry { string key = 1; string value = 2; } }`), labels, `{"l":[{"key":"k","value":"v"}]}`, `{"l":{"k":"v"}}`, ""},
		"a map spelt out":  {protobufOf(`message M { repeated LEntry l = 1; message LEntry { option map_entry = true; string key = 1; string value = 2; } }`), labels, `{"l":{"k":"v"}}`, "", ""},
		"an index after a map": {
			protobufOf(`message M { map<string, string> l = 1; message Scan { string place = 1; } }`), "040000 0a0178", `{"place":"x"}`, "", "",
		},
		"custom options": {
			protobufOf(`import "acme/checks.proto"; option (acme.f) = 1; message M { option (acme.m) = {a: 1}; string c = 1 [(acme.checks).min = 3, deprecated = true]; }`),
			"00 0a0178", `{"c":"x"}`, "", "",
		},
		"a variant": {protobufOf(`import "confluent/type/variant.proto"; message M { confluent.type.Variant v = 1; }`), "00", `{"v":null}`, "", ""},
		"uint64 and an unknown enum": {
			protobufOf(`enum E { A = 0; } message M { uint64 n = 1; E e = 2; }`), "00 08ffffffffffffffffff01 1003",
			`{"n":18446744073709551615,"e":3}`, `{"n":-1,"e":"UNKNOWN_ENUM_VALUE_E_3"}`, "",
		},
		"Protobuf's times": {
			protobufOf(`import "google/protobuf/timestamp.proto"; import "google/protobuf/duration.proto";
message M { google.protobuf.Timestamp t = 1; google.protobuf.Duration d = 2; }`), "00 0a021001 12020802",
			`{"t":"1970-01-01T00:00:00.000000001Z","d":"2s"}`, `{"t":"1970-01-01T00:00:00Z","d":{"seconds":2,"nanos":0}}`, "",
		},
		"a Struct's doubles": {
			protobufOf(`import "google/protobuf/struct.proto"; message M { google.protobuf.Struct s = 2; }`),
			"00 12130a110a0474656d701209110000000000003440", `{"s":{"temp":20.0}}`, "", "",
		},
		"proto2's default": {
			standin.Schema{Type: "PROTOBUF", Text: `syntax = "proto2"; message M { optional int32 n = 1 [default = 4]; }`}, "00", `{"n":4}`, `{"n":null}`, "",
		},

		"a decimal in base64": {
			jsonOf(`"f":{"type":"string","title":"org.apache.kafka.connect.data.Decimal","connect.type":"bytes","connect.parameters":{"scale":"2"}}`),
			`{"f":"Cg8="}`, `{"f":25.75}`, "", "",
		},
		"a format": {jsonOf(`"t":{"type":"string","format":"date-time"}`), `{"t":"2031-04-01T07:30:00-05:00"}`, `{"t":"2031-04-01T12:30:00Z"}`, `{"t":"2031-04-01T07:30:00-05:00"}`, ""},
		"JSON entries": {
			jsonOf(`"m":{"type":"array","connect.type":"map","items":{"type":"object","properties":{"key":{"type":"integer"},"value":{"type":"string"}}}}`),
			`{"m":[{"key":1,"value":"v"}]}`, `{"m":[{"key":1,"value":"v"}]}`, `{"m":{"1":"v"}}`, "",
		},
		"declared fields": {jsonOf(`"a":{"type":"integer","default":1},"b":{"type":"string"}`), `{"c":2}`, `{"c":2}`, `{"a":1,"b":null}`, ""},
		"a oneOf": {
			jsonOf(`"u":{"oneOf":[{"type":"null"},{"properties":{"a":{"type":"integer"}}},{"properties":{"b":{"type":"integer"}}}]}`),
			`{"u":{"b":1}}`, `{"u":{"b":1}}`, `{"u":{"` + oneOf + `0":null,"` + oneOf + `1":{"b":1}}}`, "",
		},
		"an allOf": {
			jsonOf(`"u":{"allOf":[{"properties":{"a":{"type":"integer"}}},{"properties":{"b":{"type":"integer"}}}]}`),
			`{"u":{"b":1,"c":2}}`, `{"u":{"b":1,"c":2}}`, `{"u":{"a":null,"b":1}}`, "",
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, standin.Options{})
			id, data := w.register("rows-value", c.schema), bytesOf(t, c.data)
			assert.Equal(t, c.own, payload(through(t, framed(id, data), w.processor("schema_decode", c.settings))))
			if c.inConnect == "" {
				c.inConnect = c.own
			}
			assert.Equal(t, c.inConnect, payload(through(t, framed(id, data), w.processor("schema_decode", "compat: true, "+c.settings))))
		})
	}
}

func TestJSONAsJsonConverterReadsIt(t *testing.T) {
	for _, format := range []string{"json", "connect_json, allow_plain: true"} {
		decode := plugintest.Processor(t, "schema_decode: {compat: true, format: "+format+"}")
		assert.Equal(t, `{"a":7,"b":[-1.005,0,100,1e05],"c":"\"007"}`,
			payload(through(t, plugintest.Message(`{"a":007,"b":[-01.005,00,100,1e05],"c":"\"007"}`), decode)))
		assert.Nil(t, record.Value.Get(plugin.RecordOf(through(t, plugintest.Message(""), decode))))
	}
	assert.Error(t, plugintest.Processor(t, "schema_decode: {format: json}").One(plugintest.Message("007")).GetError())
}

func TestJSONTextAsTheEMSConnectorWroteIt(t *testing.T) {
	const envelope = `{"schema":{"type":"struct","fields":[{"field":"m","type":"map","keys":{"type":"int32"},"values":{"type":"struct","fields":[
{"field":"d","type":"bytes","name":"org.apache.kafka.connect.data.Decimal","parameters":{"scale":"2"}},
{"field":"t","type":"int32","name":"org.apache.kafka.connect.data.Date"}]}}]},"payload":{"m":[[1,{"d":"Cg8=","t":2}]]}}`
	decode := plugintest.Processor(t, "schema_decode: {compat: true, format: connect_json}")
	for step, want := range map[string]string{
		"flatten: {}":             `{"m":"{\"1\":{\"d\":25.75,\"t\":\"1970-01-03\"}}"}`,
		"flatten: {compat: true}": `{"m":"[[1,{\"d\":\"Cg8=\",\"t\":2}]]"}`,
		"flatten: {compat: true, numeric_decimals: true}":         `{"m":"[[1,{\"d\":25.75,\"t\":2}]]"}`,
		"json_chunks: {compat: true, chunks: 1, chunk_bytes: 99}": `{"payload_chunk1":"{\"m\":[[1,{\"d\":\"Cg8=\",\"t\":2}]]}"}`,
	} {
		assert.Equal(t, want, payload(through(t, plugintest.Message(envelope), decode, plugintest.Processor(t, step))), step)
	}
	assert.Equal(t, `{"a":"[{\"\":\"5\"}]"}`,
		payload(through(t, plugintest.Message(`{"a":[{"#text":"5"}]}`), plugintest.Processor(t, "flatten: {compat: true, unnamed_xml_text: true}"))))
}

func TestTheLatestVersionReads(t *testing.T) {
	for name, c := range map[string]struct {
		written, latest standin.Schema
		data, want      string
	}{
		"Avro": {
			avroOf(`{"name":"gone","type":{"type":"array","items":"string"}},{"name":"n","type":"int"},{"name":"old","type":"string"},
{"name":"e","type":{"type":"enum","name":"E","symbols":["A","B"]}},{"name":"m","type":{"type":"map","values":["null","int"]}}`),
			avroOf(`{"name":"new","aliases":["old"],"type":["null","string"]},{"name":"n","type":"double"},{"name":"added","type":["string","null"],"default":"post"},
{"name":"e","type":{"type":"enum","name":"E","symbols":["C","A"],"default":"C"}},{"name":"m","type":{"type":"map","values":["long","null"]}}`),
			"02027800 06 0279 02 02026b020400", `{"new":"y","n":3,"added":"post","e":"C","m":{"k":2}}`,
		},
		"Protobuf": {
			protobufOf(`message M { int32 a = 1; }`), protobufOf(`message First {} message M { int32 b = 1; string c = 2; }`), "00 0801", `{"b":1,"c":""}`,
		},
		"JSON": {jsonOf(`"a":{"type":"integer"}`), jsonOf(`"a":{"type":"integer"},"b":{"type":"integer","default":2}`), `{"a":1}`, `{"a":1,"b":2}`},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, standin.Options{})
			id := w.register("elsewhere", c.written)
			w.register("rows-value", c.latest)
			assert.JSONEq(t, c.want, payload(through(t, framed(id, bytesOf(t, c.data)), w.processor("schema_decode", "compat: true, use_latest_version: true"))))
		})
	}
}

func TestTheLastHeaderNamesTheSchemaAndIsDropped(t *testing.T) {
	w := newWorld(t, standin.Options{})
	id := w.register("rows-value", avroOf(`{"name":"n","type":"int"}`))
	msg, other := plugintest.Message("\x02"), record.Header{Key: "__key_schema_id", Value: standin.Frame(9, nil)}
	plugintest.Edit(msg, func(r *record.Record) {
		r.AddHeaders(record.Header{Key: "__value_schema_id", Value: other.Value}, other, record.Header{Key: "__value_schema_id", Value: standin.Frame(id, nil)})
	})
	msg = through(t, msg, w.processor("schema_decode", ""))
	assert.Equal(t, `{"n":1}`, payload(msg))
	assert.Equal(t, []record.Header{other}, plugin.RecordOf(msg).Headers)
}
