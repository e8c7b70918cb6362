package connect

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/plugin/plugintest"
	"github.com/nekton/nekton/internal/record"
)

var (
	id     = field("id", "int64")
	status = field("status", "string", optional, `"default":"new"`)
)

func TestInsertField(t *testing.T) {
	const all = `insert_field: {topic_field: "t!", partition_field: "p?", offset_field: o, timestamp_field: at, static_field: s, static_value: 'a"b'}`
	checkChanges(t,
		change{all, "\ufeff{\"s\": 1.10}\r\n", "", `{"s":"a\"b","t":"prod.orders","p":3,"o":9,"at":1580464800123}`, ""},
		change{all, `{"id":1}`, recordOf(id), `{"id":1,"t":"prod.orders","p":3,"o":9,"at":"2020-01-31T10:00:00.123Z","s":"a\"b"}`,
			recordOf(id, field("t", "string"), field("p", "int32", optional), field("o", "int64", optional), field("at", "timestamp_millis", optional), field("s", "string", optional))},
		change{`insert_field: {timestamp_field: at}`, `{"id":1}`, partial(id), `{"id":1,"at":1580464800123}`, partial(id, field("at", "int64", optional))},
		change{all, "", "", "", ""},
	)
}

func TestReplaceField(t *testing.T) {
	checkChanges(t,
		change{`replace_field: {include: ["a, b,c"], exclude: [b], renames: ["c:d"]}`, `{"c":1.10,"b":2,"\u0061":3,"e":4}`, "", `{"d":1.10,"\u0061":3}`, ""},
		change{`replace_field: {exclude: [pin]}`, `{"pin":1,"a":2,"p\u0069n":3}`, "", `{"a":2}`, ""},
		change{`replace_field: {renames: ["a:b", "b:a"]}`, `{"a":1,"b":2}`, "", `{"b":1,"a":2}`, ""},
		change{`replace_field: {renames: ["a:b"]}`, `{"a":1,"b":2}`, "", `{"b":1}`, ""},
		change{`replace_field: {renames: ["id:n"]}`, `{"id":1,"status":null}`, recordOf(id, status), `{"n":1,"status":"new"}`, recordOf(field("n", "int64"), status)},
		change{`replace_field: {exclude: [id], replace_null_with_default: false}`, `{"id":1,"status":null}`, recordOf(id, status), `{"status":null}`, recordOf(status)},
	)
}

func TestMaskField(t *testing.T) {
	micros, decimal := field("v", "timestamp_micros"), field("v", "decimal", `"precision":9,"scale":2`)
	text := recordOf(field("v", "string"))
	checkChanges(t,
		change{`mask_field: {fields: [s, i, f, b, a, o, n, absent]}`, `{"s":"x","i":7,"f":1.5,"b":true,"a":[1],"o":{"k":1},"n":null}`, "",
			`{"s":"","i":0,"f":0.0,"b":false,"a":[],"o":{},"n":null,"absent":null}`, ""},
		change{`mask_field: {fields: [pin], replacement: "*"}`, `{"pin":"1","p\u0069n":"2"}`, "", `{"pin":"*","p\u0069n":"*"}`, ""},
		change{`mask_field: {fields: [pin]}`, `{"pin":"1","pin":null}`, "", `{"pin":null,"pin":null}`, ""},
		change{`mask_field: {fields: [stale]}`, `{"id":1,"stale":"x"}`, recordOf(id), `{"id":1,"stale":""}`, recordOf(id)},
		change{`mask_field: {fields: [v]}`, `{"v":"2020-01-31T10:00:00Z"}`, recordOf(micros), `{"v":"1970-01-01T00:00:00Z"}`, recordOf(micros)},
		change{`mask_field: {fields: [v], replacement: "1"}`, `{"v":"2020-01-31T10:00:00Z"}`, recordOf(micros), `{"v":"1970-01-01T00:00:00.000001Z"}`, recordOf(micros)},
		change{`mask_field: {fields: [v], replacement: "+01.50"}`, `{"v":120.50}`, recordOf(decimal), `{"v":1.50}`, recordOf(decimal)},
		change{`mask_field: {fields: [v]}`, `{"v":"A"}`, recordOf(field("v", "enum", `"symbols":["A"]`)), `{"v":""}`, text},
		change{`mask_field: {fields: [v], replacement: x}`, `{"v":"2020-01-31T10:00:00Z"}`,
			recordOf(field("v", "timestamp_micros", `"name":"io.debezium.time.ZonedTimestamp"`)), `{"v":"x"}`, text},
	)
}

func TestFlatten(t *testing.T) {
	payer := field("payer", "record", optional, `"fields":[`+id+`,`+status+`]`)
	flat := recordOf(field("payer_id", "int64", optional), field("payer_status", "string", optional, `"default":"new"`))
	checkChanges(t,
		change{`flatten: {}`, `{"a":{"b":{"c":1.10},"e":{}},"l":[{"x":1}],"n":null}`, "", `{"a.b.c":1.10,"l":[{"x":1}],"n":null}`, ""},
		change{`flatten: {}`, `{"a.b":1,"z":0,"a":{"b":2}}`, "", `{"a.b":2,"z":0}`, ""},
		change{`flatten: {delimiter: _}`, `{"payer":{"id":1,"status":null}}`, recordOf(payer), `{"payer_id":1,"payer_status":"new"}`, flat},
		change{`flatten: {delimiter: _}`, `{"payer":null}`, recordOf(payer), `{"payer_id":null,"payer_status":null}`, flat},
	)
}

func TestExtractField(t *testing.T) {
	const text = `{"type":"string","optional":true}`
	checkChanges(t,
		change{`extract_field: {field: a.b}`, `{"a.b":"x","a":{"b":1}}`, "", `"x"`, text},
		change{`extract_field: {field: a.b, field_syntax_version: v2}`, `{"a.b":"x","a":{"b":1}}`, "", `1`, ""},
		change{"extract_field: {field: '`a.b`.`c\\`.d`', field_syntax_version: V2}", "{\"a.b\":{\"c`.d\":2}}", "", `2`, ""},
		change{`extract_field: {field: absent}`, `{"id":1}`, "", "", ""},
		change{`extract_field: {field: status}`, `{"status":null}`, recordOf(status), `"new"`, `{"type":"string","optional":true,"default":"new"}`},
		change{`extract_field: {field: status, replace_null_with_default: false}`, `{"status":null}`, recordOf(status), "", ""},
	)
}

func TestHoistField(t *testing.T) {
	text := recordOf(field("v", "string", optional))
	checkChanges(t,
		change{`hoist_field: {field: v}`, `7`, "", `{"v":7}`, ""},
		change{`hoist_field: {field: v}`, `7`, `{"type":"int8"}`, `{"v":7}`, recordOf(field("v", "int8"))},
		change{`hoist_field: {field: v}`, `say "hi"`, "", `{"v":"say \"hi\""}`, text},
		change{`hoist_field: {field: v, read_as: string}`, `7`, "", `{"v":"7"}`, text},
		change{`hoist_field: {field: v, read_as: bytes}`, "\x00\xff", "", `{"v":"AP8="}`, recordOf(field("v", "bytes", optional))},
		change{`hoist_field: {field: v}`, "", "", `{"v":null}`, ""},
	)
}

func TestSetSchemaMetadata(t *testing.T) {
	checkChanges(t,
		change{`set_schema_metadata: {schema_name: a.B, schema_version: 2}`, `{"status":null}`, recordOf(status),
			`{"status":"new"}`, `{"type":"record","name":"a.B","version":2,"fields":[` + status + `]}`},
		change{`set_schema_metadata: {schema_name: B}`, "", "", "", ""},
	)
}

func TestValueToKey(t *testing.T) {
	out := transform(t, `value_to_key: {fields: [status, id]}`).One(message(`{"id":1,"status":null}`, recordOf(id, status)))
	require.NoError(t, out.GetError())
	assert.Equal(t, `{"status":"new","id":1}`, string(plugin.RecordOf(out).Key))
	assert.JSONEq(t, recordOf(status, id), typesOf(t, record.Key, out))
	assert.Equal(t, `{"id":1,"status":null}`, string(plugintest.Payload(out)))

	out = transform(t, `value_to_key: {fields: [id, absent]}`).One(plugintest.Message(`{"id":1}`, record.MetaKeySchema, `{"type":"int8"}`))
	assert.Equal(t, `{"id":1,"absent":null}`, string(plugin.RecordOf(out).Key))
	assert.Equal(t, "null", typesOf(t, record.Key, out), "the old key's schema goes with it")
}

func TestBadRecordsAreLeftAsTheyWere(t *testing.T) {
	const list = `{"type":"record","name":"List","fields":[{"field":"next","type":"ref","name":"List","optional":true}]}`
	for _, c := range []struct{ processor, in, types, want string }{
		{`cast: {spec: ["id:string", "v:int8"]}`, `{"id":1,"v":"secret"}`, "", `field "v": the text is not a number that fits int8`},
		{`cast: {spec: [string]}`, `["secret"]`, "", "the type array cannot be cast"},
		{`extract_field: {field: ID}`, `{"id":1}`, recordOf(id), `no field "ID" (it has ["id"])`},
		{`extract_new_record_state: {add_headers: [op], route_by_field: v}`, `{"op":"c","after":{"v":1}}`, "", `"v" is of type int64`},
		{`extract_new_record_state: {}`, `{"op":"c","after":"secret"}`, "", `expected an object in "after"`},
		{`extract_new_record_state: {}`, `secret`, "", "invalid JSON"},
		{`flatten: {}`, `{"next":null}`, list, "contains itself"},
		{`flatten: {}`, `{"m":{}}`, recordOf(field("m", "map", `"items":{"type":"int8"}`)), `field "m": a map cannot be flattened`},
		{`flatten: {}`, strings.Repeat(`{"a":`, 600), "", "nested deeper"},
		{`header_from: {fields: [id, v], headers: [a, b], operation: move}`, `{"id":1}`, recordOf(id), `no field "v"`},
		{`hoist_field: {field: v}`, `{"secret"`, "", "invalid JSON"},
		{`hoist_field: {field: v}`, "\xff", "", "neither JSON nor UTF-8"},
		{`insert_field: {topic_field: id}`, `{"id":1}`, recordOf(id), `two fields would be named "id"`},
		{`mask_field: {fields: [v]}`, "", "", "to let tombstones pass"},
		{`mask_field: {fields: [v]}`, `"secret"`, "", "expected an object, found a string"},
		{`mask_field: {fields: [v], replacement: x}`, `{"v":1}`, "", "it is a number"},
		{`mask_field: {fields: [v]}`, `{"v":"AP8="}`, recordOf(field("v", "bytes")), "bytes cannot be masked"},
		{`set_schema_metadata: {schema_name: B}`, `{}`, "", "has no schema"},
		{`timestamp_converter: {field: v, target_type: Date, format: yyyy}`, `{"v":"secret"}`, "", `field "v": the text does not match`},
		{`value_to_key: {fields: [v]}`, `{"id":1}`, recordOf(id), `no field "v"`},
	} {
		out := transform(t, c.processor).One(message(c.in, c.types))
		require.ErrorContains(t, out.GetError(), c.want, c.processor)
		assert.NotContains(t, out.GetError().Error(), "secret")
		assert.Equal(t, c.in, string(plugintest.Payload(out)), c.processor)
		assert.Empty(t, headersOf(out), c.processor)
	}
}

func TestBadSettings(t *testing.T) {
	for processor, want := range map[string]string{
		`cast: {spec: [int8, "a:int8"]}`:                               "must stand alone",
		`cast: {spec: ["a:decimal"]}`:                                  `"decimal" is not one of`,
		`drop_headers: {headers: []}`:                                  "must not be empty",
		"extract_field: {field: '`a', field_syntax_version: V2}":       "never closed",
		`extract_new_record_state: {add_fields: [a.b.c]}`:              "is not of the form",
		`filter: {negate: true}`:                                       "needs a predicate",
		`filter: {predicate: {type: has_header_key}}`:                  "predicate.name: is needed",
		`filter: {predicate: {type: record_is_tombstone, name: a}}`:    "belongs to has_header_key",
		`header_from: {fields: [a, b], headers: [a], operation: copy}`: "1 names for 2 fields",
		`insert_field: {}`:                                             "is needed unless",
		`insert_field: {static_field: a}`:                              "static_value: is needed",
		`mask_field: {fields: [a], replacement: ""}`:                   "must not be empty",
		`regex_router: {regex: "(?!a)", replacement: x}`:               "regex: at position 1: lookahead",
		`regex_router: {regex: a, replacement: $1}`:                    "replacement: the pattern has no group 1",
		`replace_field: {renames: [a]}`:                                "old:new",
		`set_schema_metadata: {}`:                                      "is needed unless",
		`timestamp_router: {timestamp_format: yyyy-MM-ddT}`:            "position 11",
		`when: {processors: []}`:                                       "predicate: is needed",
	} {
		_, err := plugintest.TryProcessor(t, "connect_"+processor)
		assert.ErrorContains(t, err, want, processor)
	}
}
