package avro

import (
	"encoding/binary"
	"encoding/json"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/internal/jsondoc"
	"github.com/nekton/nekton/internal/schema"
)

const list = `{"type":"record","name":"L","fields":[{"name":"next","type":["null","L"]}]}`

func parse(t testing.TB, text string) *Codec {
	c, err := Parse(text)
	require.NoError(t, err)
	return c
}

func long(n int64) string { return string(binary.AppendVarint(nil, n)) }

func TestDecodeAndBack(t *testing.T) {
	for _, c := range []struct{ text, data, want string }{
		{`{"type":"int","connect.name":"io.debezium.time.Date"}`, long(-1), `"1969-12-31"`},
		{`{"type":"long","connect.name":"io.debezium.time.MicroTimestamp"}`, long(1), `"1970-01-01T00:00:00.000001Z"`},
		{`{"type":"long","connect.name":"io.debezium.time.NanoTime"}`, long(1), `"00:00:00.000000001"`},
		{`{"type":"long","connect.name":"io.debezium.time.MicroTime"}`, long(-5), `-5`},
		{`{"type":"string","connect.name":"io.debezium.time.ZonedTimestamp"}`, "\x10infinity", `"infinity"`},
		{`{"type":"record","name":"io.debezium.data.VariableScaleDecimal","fields":[{"name":"scale","type":"int"},{"name":"value","type":"bytes"}]}`, "\x06\x02\xff", `-0.001`},
		{`{"type":"long","logicalType":"local-timestamp-millis"}`, long(1), `"1970-01-01T00:00:00.001Z"`},
		{`{"type":"string","logicalType":"date"}`, "\x02x", `"x"`},
		{`{"type":"bytes","logicalType":"decimal","precision":"4","scale":"2"}`, "\x02\x21", `0.33`},
		{`{"type":"record","name":"R","fields":[{"name":"ORDER#","type":{"type":"int"}},{"name":"ORDER_","type":"boolean"}]}`, "\x02\x01", `{"ORDER#":1,"ORDER_":true}`},
		{`[{"type":"record","name":"A","fields":[{"name":"a","type":"int"}]},{"type":"record","name":"B","fields":[{"name":"b","type":"int"}]}]`, "\x02\x02", `{"b":1}`},
		{`[{"type":"int","logicalType":"date"},"long"]`, "\x02\x02", `1`},
		{`{"type":"record","name":"R","fields":[]}`, "", `{}`},
	} {
		codec := parse(t, c.text)
		doc, err := codec.Decode(nil, []byte(c.data), false)
		require.NoError(t, err, c.text)
		assert.Equal(t, c.want, string(doc))

		derived, err := Derive(codec.Schema())
		require.NoError(t, err, c.text)
		data, err := derived.Encode(nil, doc)
		require.NoError(t, err, c.text)
		assert.Equal(t, c.data, string(data), c.text)
		assert.Equal(t, codec.Schema().Local, derived.Schema().Local)
	}
}

func TestBlocksWithSizes(t *testing.T) {
	doc, err := parse(t, `{"type":"array","items":"int"}`).Decode(nil, []byte("\x03\x04\x02\x04"+"\x02\x06"+"\x00"), false)
	require.NoError(t, err)
	assert.Equal(t, `[1,2,3]`, string(doc))
}

func TestDefaultsSurvive(t *testing.T) {
	const text = `{"type":"record","name":"R","namespace":"a.b","connect.version":3,"fields":[
		{"name":"id","type":"long","doc":"The key.","default":9007199254740993},
		{"name":"small","type":{"type":"int","connect.type":"int8"},"default":1},
		{"name":"price","type":[{"type":"bytes","logicalType":"decimal","precision":4,"scale":2},"null"],"default":"ÿ"},
		{"name":"day","type":{"type":"int","logicalType":"date"},"default":1},
		{"name":"in","type":{"type":"record","name":"In","namespace":"","fields":[{"name":"s","type":"string"}]},"default":{"s":"x"}},
		{"name":"next","type":["null","a.b.R"],"default":null}]}`
	codec := parse(t, text)
	var defaults []string
	for _, f := range codec.Schema().Fields {
		defaults = append(defaults, f.Schema.Default)
	}
	assert.Equal(t, []string{`9007199254740993`, `1`, `-0.01`, `"1970-01-02"`, `{"s":"x"}`, ``}, defaults)
	derived, err := Derive(codec.Schema())
	require.NoError(t, err)
	assert.JSONEq(t, text, derived.String())
	assert.Contains(t, derived.String(), "9007199254740993")
}

func TestADefaultThatDoesNotFitIsIgnored(t *testing.T) {
	codec := parse(t, `{"type":"record","name":"R","fields":[{"name":"n","type":"int","default":"x"},{"name":"r","type":"R","default":{}}]}`)
	assert.Empty(t, codec.Schema().Field("n").Default)
}

func TestAChangedCopyOfARecordGetsItsOwnName(t *testing.T) {
	changed := parse(t, list).Schema().WithField("added", &schema.Schema{Kind: schema.Boolean})
	codec, err := Derive(changed)
	require.NoError(t, err)
	assert.Contains(t, codec.String(), `"name":"L_2"`)
	data, err := codec.Encode(nil, []byte(`{"added":true,"next":{"next":null}}`))
	require.NoError(t, err)
	assert.Equal(t, "\x02\x00\x01", string(data))
}

func TestRefusesWithoutAllocating(t *testing.T) {
	const huge = 1 << 40
	for _, c := range []struct{ text, data, want string }{
		{`"string"`, long(huge), "cut off"},
		{`"bytes"`, long(-1), "negative"},
		{`{"type":"array","items":"int"}`, long(huge), "more items than the data can hold"},
		{`{"type":"array","items":"null"}`, long(huge), "more items than the data can hold"},
		{`{"type":"array","items":"null"}`, strings.Repeat(long(maxEmptyItems/8), 100), "more items than the data can hold"},
		{`{"type":"map","values":"int"}`, long(-1<<63) + long(1), "more items than the data can hold"},
		{list, strings.Repeat("\x02", jsondoc.MaxDepth) + "\x00", "nested deeper than the limit of 512"},
		{`{"type":"record","name":"R","fields":[{"name":"r","type":"R"}]}`, "", "nested deeper"},
		{`{"type":"bytes","logicalType":"decimal","precision":1,"scale":2000000000}`, "\x02\x01", "past the limit"},
		{`"int"`, long(1 << 31), "more than 32 bits"},
		{`"long"`, strings.Repeat("\xff", 11), "more than 64 bits"},
		{`"boolean"`, "\x02", "choice that its schema lacks"},
		{`["null","int"]`, "\x01", "choice that its schema lacks"},
		{`"string"`, "\x02\xff", "not UTF-8"},
		{`"int"`, "\x02\x02", "1 bytes follow"},
	} {
		codec := parse(t, c.text)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := codec.Decode(nil, []byte(c.data), false)
		runtime.ReadMemStats(&after)
		assert.ErrorContains(t, err, c.want, c.text)
		assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(2<<20), c.text)
	}
}

func TestTheDeepestRecordIsAccepted(t *testing.T) {
	data := strings.Repeat("\x02", jsondoc.MaxDepth-1) + "\x00"
	codec := parse(t, list)
	doc, err := codec.Decode(nil, []byte(data), false)
	require.NoError(t, err)
	back, err := codec.Encode(nil, doc)
	require.NoError(t, err)
	assert.Equal(t, data, string(back))
}

func TestAttributesOfOnesOwnAreIgnored(t *testing.T) {
	for _, text := range []string{
		`{"type":"bytes","size":"big","precision":1.5,"symbols":3,"doc":{},"name":7,"connect.version":"1","connect.parameters":{"a":1}}`,
		`{"type":"bytes","logicalType":"decimal","precision":4,"scale":"two"}`,
		`{"type":"bytes","logicalType":["decimal"]}`,
	} {
		codec, err := Parse(text)
		require.NoError(t, err, text)
		doc, err := codec.Decode(nil, []byte{2, 1}, false)
		require.NoError(t, err)
		assert.Equal(t, `"AQ=="`, string(doc), text)
	}
	_, err := Parse(`{"type":"fixed","name":"F","size":"big"}`)
	assert.ErrorContains(t, err, "no valid size")
}

func TestInvalidSchemas(t *testing.T) {
	for text, want := range map[string]string{
		`{`:                             "ends too early",
		`"Missing"`:                     `unknown type "Missing"`,
		`{"type":"array"}`:              "a type is missing",
		`{"type":"record","fields":[]}`: "has no name",
		`{"type":"fixed","name":"F"}`:   "no valid size",
		`["null",["int"]]`:              "inside a union",
		`{"type":"record","name":"R"}`:  "no list of fields",
	} {
		_, err := Parse(text)
		assert.ErrorContains(t, err, want)
	}
}

// FuzzDecode checks that whatever decodes is JSON, and whatever encodes decodes.
func FuzzDecode(f *testing.F) {
	f.Add(list, []byte("\x02\x00"))
	f.Add(`{"type":"map","values":["null","double",{"type":"enum","name":"E","symbols":["A"]}]}`, []byte("\x02\x02k\x04\x00\x00"))
	f.Add(`{"type":"record","name":"R","fields":[{"name":"d","type":{"type":"bytes","logicalType":"decimal","scale":1},"default":"a"},{"name":"t","type":{"type":"long","logicalType":"time-micros"}}]}`, []byte("\x02\x01\x01"))
	f.Fuzz(func(t *testing.T, text string, data []byte) {
		codec, err := Parse(text)
		if err != nil {
			return
		}
		_, _ = codec.Encode(nil, data)
		_, err = json.Marshal(codec.Schema())
		require.NoError(t, err)
		doc, err := codec.Decode(nil, data, false)
		if err != nil {
			return
		}
		require.NoError(t, jsondoc.Validate(doc))
		if derived, err := Derive(codec.Schema()); err == nil {
			if again, err := derived.Encode(nil, doc); err == nil {
				_, err = derived.Decode(nil, again, false)
				require.NoError(t, err)
			}
		}
	})
}
