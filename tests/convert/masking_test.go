package convert

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/nekton/nekton/internal/client/ems/standin"
)

func TestEachPathIsMaskedExactlyOnce(t *testing.T) {
	// The connector's SHA-1 of "abc". Masking twice would give another.
	const once = "0d3ced9bec10a777aec23ccc353a8c08a633045e"
	const nested, wrapped = `{"a":{"b":"abc"}}`, `{"messages":[{"email":"abc"},{"email":"abc"}]}`
	const schemas = "\nvalue.converter.schemas.enable=true"
	const explode, noFlattener = "\nconnect.ems.explode.mode=LIST", "\nconnect.ems.flattener.enable=false"
	const lowercase = "\nconnect.ems.convert.lowercase.fields=true"
	const withMap = `{"schema":{"type":"struct","fields":[{"field":"a","type":"map","keys":{"type":"string"},"values":{"type":"string"}}]},"payload":` + nested + `}`
	inMap := []standin.Row{{"a": `{"b":"` + once + `"}`}}
	// EMS keeps one of several equal rows, so a row that is masked differently shows as another.
	column, emails := []standin.Row{{"a_b": once}}, []standin.Row{{"email": once}}

	for name, c := range map[string]struct {
		paths   string // and further lines
		records []string
		want    []standin.Row
	}{
		"a nested path":         {"a.b", []string{nested}, column},
		"a column":              {"a_b", []string{nested, `{"a-b":"abc"}`}, column},
		"both spellings":        {"a.b, a_b, a.b", []string{nested, `{"a_b":"abc"}`}, column},
		"an array":              {"a.value,a_value", []string{`{"a":["abc"],"a_value":"abc"}`}, []standin.Row{{"a": `["` + once + `"]`, "a_value": once}}},
		"chunks":                {"a.b\nconnect.ems.flattener.jsonblob.chunks=1\nconnect.ems.data.fallback.varchar.length=99", []string{nested}, []standin.Row{{"payload_chunk1": `{"a":{"b":"` + once + `"}}`}}},
		"exploding":             {"messages.value.email" + explode + noFlattener, []string{wrapped}, emails},
		"exploding, both ways":  {"messages.value.email,email" + explode, []string{wrapped}, emails},
		"exploding a bare list": {"value.email" + explode, []string{`[{"email":"abc"},{"email":"abc"}]`}, emails},
		"a list inside a row":   {"to.value.email" + explode, []string{`[{"to":[{"email":"abc"}]}]`}, []standin.Row{{"to": `[{"email":"` + once + `"}]`}}},
		"lower case":            {"email" + lowercase, []string{`{"EMAIL":"abc"}`}, emails},
		"lower case, with a schema": {"email,EMAIL" + lowercase + schemas,
			[]string{`{"schema":{"type":"struct","fields":[{"field":"EMAIL","type":"string"}]},"payload":{"EMAIL":"abc"}}`}, emails},
		"a map":                 {"a.b" + schemas, []string{withMap}, inMap},
		"a map, both spellings": {"a.b,a_b" + schemas, []string{withMap}, inMap},
		"XML with one and with two children": {"c_email\nvalue.converter=XmlConverter",
			[]string{`<r><c><email kind="work">abc</email></c></r>`, `<r><c><email>abc</email></c><c/></r>`},
			[]standin.Row{{"c_email": once, "c_email_kind": "work"}, {"c": `[{"email":"` + once + `"},""]`}}},
		"all from variables": {"${env:PATHS}\n" + strings.Join([]string{
			"connect.ems.obfuscation.method=${env:METHOD}", "connect.ems.explode.mode=${env:MODE}",
			"connect.ems.flattener.enable=${env:YES}", "connect.ems.convert.lowercase.fields=${env:NO}", "errors.tolerance=${env:TOLERANCE}",
		}, "\n"), []string{`{"messages":[{"a":{"b":1}}]}`, `{"messages":[{"a":{"b":"abc"},"ID":1},{"email":"abc"}]}`}, []standin.Row{{"a_b": once, "ID": "1"}, {"email": once}}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, "people")
			w.env = append(w.env, "PATHS=a_b, messages.value.email", "METHOD=SHA1", "EMS_EXPLODE=true", "YES=True", "NO=false", "ON_ERROR=skip")
			w.ProduceValues("people", c.records...)
			w.drain(w.convert(strings.Join([]string{
				"name=mask", "connector.class=EmsSinkConnector", "topics=people", "value.converter=JsonConverter", "value.converter.schemas.enable=false",
				"connect.ems.endpoint=@EMS@", "connect.ems.authorization.key=AppKey literal-secret", "connect.ems.target.table=rows",
				"connect.ems.embed.kafka.metadata=false", "connect.ems.commit.records=1",
				"connect.ems.obfuscation.method=sha1", "connect.ems.obfuscation.fields=" + c.paths,
			}, "\n")), "connect-mask", "people")
			rows, _ := w.table()
			assert.Equal(t, c.want, rows)
		})
	}
}
