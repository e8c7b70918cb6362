package jsonschema

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/internal/jsondoc"
)

const order = `{"title":"Order","type":"object","required":["id","tags"],"additionalProperties":false,"properties":{
	"id":    {"type":"integer"},
	"small": {"oneOf":[{"type":"null"},{"type":"integer","connect.type":"int16"}]},
	"at":    {"$ref":"#/$defs/a~1b"},
	"day":   {"type":"integer","title":"org.apache.kafka.connect.data.Date","connect.type":"int32","default":1},
	"total": {"type":"number","title":"org.apache.kafka.connect.data.Decimal","connect.type":"bytes","connect.parameters":{"scale":"2"}},
	"tags":  {"type":"object","additionalProperties":{"type":["string","null"],"format":"date"}},
	"mixed": {"type":["string","number"]},
	"child": {"$ref":"#"}},
	"$defs":{"a/b":{"type":"string","format":"date-time"}}}`

func TestTypes(t *testing.T) {
	s, err := Parse(order, nil)
	require.NoError(t, err)
	text, err := json.Marshal(s)
	require.NoError(t, err)
	assert.JSONEq(t, `{"type":"record","name":"Order","fields":[
		{"field":"id","type":"int64"},
		{"field":"small","type":"int16","optional":true},
		{"field":"at","type":"timestamp_micros","optional":true},
		{"field":"day","type":"date","name":"org.apache.kafka.connect.data.Date","optional":true,"default":"1970-01-02"},
		{"field":"total","type":"decimal","name":"org.apache.kafka.connect.data.Decimal","optional":true,"scale":2,"parameters":{"scale":"2"}},
		{"field":"tags","type":"map","items":{"type":"date","optional":true}},
		{"field":"mixed","type":"any","optional":true},
		{"field":"child","type":"any","optional":true}]}`, string(text))
}

func TestNormalize(t *testing.T) {
	s, err := Parse(order, nil)
	require.NoError(t, err)
	for doc, want := range map[string]string{
		`{"day": -1, "id": 9007199254740993, "total": 1.10, "at": "2020-01-31T11:00:00.120+01:00"}`: `{"day":"1969-12-31","id":9007199254740993,"total":1.10,"at":"2020-01-31T10:00:00.12Z"}`,
		`{"id":"x","at":5,"tags":[1],"other":{"day":1}}`:                                            `{"id":"x","at":5,"tags":[1],"other":{"day":1}}`,
	} {
		got, err := Normalize([]byte(doc), s, false)
		require.NoError(t, err)
		assert.Equal(t, want, string(got))
	}
	_, err = Normalize([]byte(`{"id":`), s, false)
	assert.ErrorContains(t, err, "ends too early")
}

func FuzzParse(f *testing.F) {
	f.Add(order, []byte(`{"day":1,"tags":{"a":null}}`))
	f.Add(`{"type":"array","items":{"allOf":[{"$ref":"other.json#/anyOf/0"}]}}`, []byte(`[1,[2]]`))
	f.Fuzz(func(t *testing.T, text string, doc []byte) {
		s, err := Parse(text, map[string]string{"other.json": `{"anyOf":[{"$ref":"#"}]}`})
		if err != nil {
			return
		}
		out, err := Normalize(doc, s, true)
		require.Equal(t, jsondoc.Validate(doc) == nil, err == nil)
		if err == nil {
			require.NoError(t, jsondoc.Validate(out))
		}
	})
}
