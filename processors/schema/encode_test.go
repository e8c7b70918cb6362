package schema

import (
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/internal/client/schemaregistry/standin"
	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/plugin/plugintest"
	"github.com/nekton/nekton/internal/record"
)

func TestThePayloadHasTheLastWord(t *testing.T) {
	for name, c := range map[string]struct{ types, doc, want string }{
		"no schema": {
			"", `{"id":1,"tags":[1,2.5],"note":null,"huge":18446744073709551616,"in":{"ok":true}}`,
			`{"field":"id","type":"int64","optional":true},{"field":"tags","type":"array","optional":true,"items":{"type":"float64","optional":true}},
			{"field":"note","type":"string","optional":true},{"field":"huge","type":"decimal","optional":true},
			{"field":"in","type":"record","optional":true,"fields":[{"field":"ok","type":"boolean","optional":true}]}`,
		},
		"partial": {
			`{"type":"record","partial":true,"fields":[{"field":"day","type":"date"}]}`, `{"id":1,"day":"2020-01-31"}`,
			`{"field":"id","type":"int64","optional":true},{"field":"day","type":"date"}`,
		},
		"stale": {
			`{"type":"record","fields":[{"field":"gone","type":"int32"},{"field":"at","type":"timestamp_micros"},{"field":"n","type":"int8"},{"field":"kept","type":"int16"}]}`,
			`{"at":1580464800,"n":null,"kept":1,"added":"x"}`,
			`{"field":"at","type":"int64"},{"field":"n","type":"int8","optional":true},{"field":"kept","type":"int16"},{"field":"added","type":"string","optional":true}`,
		},
	} {
		for _, format := range []string{"format: registry", "format: connect_json"} {
			t.Run(name+" "+format, func(t *testing.T) {
				w := newWorld(t, standin.Options{})
				msg := plugintest.Message(c.doc, record.MetaTopic, "rows")
				if c.types != "" {
					msg.MetaSetMut(record.MetaSchema, c.types)
				}
				out := through(t, msg, w.processor("schema_encode", format))
				assert.Equal(t, "null", typesOf(t, out))
				out = through(t, out, w.processor("schema_decode", format))
				assert.Equal(t, c.doc, payload(out))
				assert.JSONEq(t, `{"type":"record","fields":[`+c.want+`]}`, withoutNames.ReplaceAllString(typesOf(t, out), ""))
				assert.LessOrEqual(t, len(w.Versions("rows-value")), 1, "a schema that did not fit was registered")
			})
		}
	}
}

// withoutNames removes what each format adds to a type in its own way.
var withoutNames = regexp.MustCompile(`,"(name|version|precision|parameters)":("[^"]*"|\d+|\{[^}]*\})`)

func TestEncodeRegistersOncePerSubject(t *testing.T) {
	w := newWorld(t, standin.Options{})
	encode := w.processor("schema_encode", `subject: '${! @table }/v 1'`)
	for _, table := range []string{"a", "b", "a", "b"} {
		through(t, plugintest.Message(`{"id":1}`, "table", table), encode)
	}
	assert.Len(t, w.Versions("a/v 1"), 1)
	assert.Len(t, w.Versions("b/v 1"), 1)
	assert.Equal(t, 2, w.Requests())
}

func TestEncodeBadRecords(t *testing.T) {
	w := newWorld(t, standin.Options{})
	encode := w.processor("schema_encode", "")
	through(t, plugintest.Message(`{"id":1}`, record.MetaTopic, "rows"), encode)
	const money = `{"type":"record","fields":[{"field":"n","type":"decimal","precision":4,"scale":2}]}`
	for _, c := range []struct{ topic, types, doc, want string }{
		{"rows", `{"type":"record","fields":[{"field":"id","type":"int64"}]}`, `{"id":"x"}`, `subject "rows-value": the registry refused the schema: Incompatible`},
		{"rows", `{"type":"any"}`, `{"id":"x"}`, `inferred from the record, as invalid or incompatible with subject "rows-value"`},
		{"", `{"type":"any"}`, `{"id":1}`, "set subject"},
		{"other", money, `{"n":0.333}`, `field "n": the number has more decimal places than the scale of 2`},
		{"other", money, `{"n":100}`, `field "n": the number has more digits than the precision of 4`},
		{"other", `{"type":"any"}`, `{"a":[1,"x"]}`, `field #1: expected Avro's string, found a number`},
	} {
		out := encode.One(plugintest.Message(c.doc, record.MetaTopic, c.topic, record.MetaSchema, c.types))
		assert.ErrorContains(t, out.GetError(), c.want)
		assert.Equal(t, fault.KindBad, fault.KindOf(out.GetError()))
		assert.Equal(t, c.doc, payload(out))
	}
	assert.Empty(t, w.Versions("other-value"))
}

func TestEncodeWithTheLatestVersion(t *testing.T) {
	w := newWorld(t, standin.Options{})
	const start = `{"type":"record","name":"R","fields":[{"name":"at","type":{"type":"long","logicalType":"timestamp-millis"}}`
	w.register("rows-value", standin.Schema{Text: start + `]}`})
	id := w.register("rows-value", standin.Schema{Text: start + `,{"name":"s","type":"string","default":"d"}]}`})
	encode := w.processor("schema_encode", "use_latest_version: true")

	for doc, want := range map[string]string{`{"at":1}`: "\x02\x02d", `{"s":"x","at":"1970-01-01T00:00:00.002Z"}`: "\x04\x02x"} {
		assert.Equal(t, payload(framed(id, []byte(want))), payload(through(t, plugintest.Message(doc, record.MetaTopic, "rows"), encode)))
	}
	for doc, want := range map[string]string{`{"at":1,"more":1}`: `field #2: the schema has no such field`, `{}`: `field "at": it is missing`} {
		assert.ErrorContains(t, encode.One(plugintest.Message(doc, record.MetaTopic, "rows")).GetError(), want)
	}
	assert.Equal(t, 1, w.Requests())

	err := encode.One(plugintest.Message(`{}`, record.MetaTopic, "unknown")).GetError()
	require.ErrorContains(t, err, `subject "unknown-value": it is not in the registry`)
	assert.Equal(t, fault.KindFatal, fault.KindOf(err))
}

func TestTimePrecisionConnect(t *testing.T) {
	const types = `{"type":"record","name":"R","fields":[{"field":"at","type":"timestamp_micros"},{"field":"next","type":"ref","name":"R","optional":true}]}`
	w := newWorld(t, standin.Options{})
	for _, format := range []string{"format: registry", "format: connect_json"} {
		msg := plugintest.Message(`{"at":"1969-12-31T23:59:59.999999Z","next":null}`, record.MetaTopic, "rows", record.MetaSchema, types)
		out := through(t, msg, w.processor("schema_encode", "time_precision: connect, "+format), w.processor("schema_decode", format))
		assert.Equal(t, `{"at":"1969-12-31T23:59:59.999Z","next":null}`, payload(out))
		assert.Contains(t, typesOf(t, out), `"timestamp_millis"`)
	}
}
