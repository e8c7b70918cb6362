package shape

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/nekton/nekton/internal/jsondoc"
	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/plugin/plugintest"
	"github.com/nekton/nekton/internal/record"
	"github.com/nekton/nekton/internal/schema/fit"
)

func TestJSONPathIsMaskedOrRefused(t *testing.T) {
	const in = `{"email":"s","a b":"s","lines":[{"iban":"s"},{"iban":"s"}],"tags":["s"],"kg [net]":"s","n[0]":"s","$":{"id":"s"},"x":"kept"}`
	run(t, "obfuscate", []example{{
		config: `fields: ["$.email", "$['a b']", "lines[*].iban", "$.tags[]", "kg [net]", "['n[0]']", "$.id"]`,
		in:     in, want: one(strings.ReplaceAll(in, `"s"`, `"*****"`)),
	}})
	for fields, want := range map[string]string{
		`"a[0].b"`: "picks some", `"a[1:]"`: "picks some", `"a[?(@.b)]"`: "picks some", `"a[0,1]"`: "not closed",
		`"$.*.b"`: "wildcard", `"$..b"`: "empty segment", `"$.a", a.b`: "lies inside",
	} {
		_, err := plugintest.Lint(t, "obfuscate", "fields: ["+fields+"]")
		assert.ErrorContains(t, err, want, fields)
	}
}

var order = recordOf(`{"field":"Email","type":"string"},{"field":"note","type":"any"},` +
	`{"field":"payer","type":"record","fields":[{"field":"iban","type":"string"}]},` +
	`{"field":"lines","type":"array","items":` + recordOf(`{"field":"sku","type":"string"}`) + `},` +
	`{"field":"byKey","type":"map","items":` + recordOf(`{"field":"zip","type":"string"}`) + `},` +
	`{"field":"open","type":"record","partial":true},` +
	`{"field":"pay","type":"union","branches":[{"type":"int32"},` + recordOf(`{"field":"card","type":"string"}`) + `,` + recordOf(`{"field":"bic","type":"string"}`) + `]}`)

func TestASchemaShowsAMissAtItsFirstRecord(t *testing.T) {
	for config, nearest := range map[string]string{
		"[email]": "Email", "[iban]": "payer.iban", "[payer.ibna]": "payer.iban", "[payer_iban]": "payer.iban", "[Email.host]": "Email",
		"[lines.value.skew]": "lines.sku", "[sku]": "lines.sku", "[pay.cart]": "pay.card", "[byKey.k.zap]": "byKey.KEY.zip", "['$.Emial']": "Email",

		"[Email, payer.iban, payer.value.iban, lines.sku, 'lines[*].sku', pay.card, pay.bic]": "",
		"[note.a.b, open.a, byKey.k.zip]":                            "",
		"[email], ignore_case: true":                                 "",
		"[payer_iban, byKey_my_key_zip, lines], match_columns: true": "",
		"[sku], in_rows: true":                                       "",
	} {
		warn, fail := plugintest.Processor(t, "obfuscate: {fields: "+config+"}"), plugintest.Processor(t, "obfuscate: {on_missing: fail, fields: "+config+"}")
		require.NoError(t, warn.One(plugintest.Message(`{}`, record.MetaSchema, order)).GetError())
		err := fail.One(plugintest.Message(`{}`, record.MetaSchema, order)).GetError()
		if nearest == "" {
			assert.Empty(t, warn.Log.String(), config)
			assert.NoError(t, err, config)
			continue
		}
		assert.Contains(t, warn.Log.String(), `the nearest field is \"`+nearest+`\"`, config)
		assert.ErrorContains(t, err, `matches nothing in the record's schema; the nearest field is "`+nearest+`"`, config)
	}
}

func TestEachSchemaThatMissesIsReportedOnce(t *testing.T) {
	p := plugintest.Processor(t, "obfuscate: {fields: [email]}")
	send := func(name string, version int, field string) {
		p.One(plugintest.Message(`{"`+field+`":"s"}`, record.MetaSchema,
			fmt.Sprintf(`{"type":"record","name":%q,"version":%d,"fields":[{"field":%q,"type":"string"}]}`, name, version, field)))
	}
	for version := range 3 {
		send("A", version, "email")
		send("B", version, "mail")
		send("C", version, "e_mail")
	}
	p.Close()
	assert.Equal(t, 2, strings.Count(p.Log.String(), "level=WARN"))
	assert.Regexp(t, `(?s)schema \\"B\\".*schema \\"C\\"`, p.Log.String())
}

func TestFailLetsNoMissThrough(t *testing.T) {
	passes := func(name, fields, schema, in string) example {
		return example{name: name, config: "on_missing: fail, fields: [" + fields + "]", schema: schema, in: in, want: one(strings.ReplaceAll(in, `"s"`, `"*****"`))}
	}
	fails := func(name, fields, schema, in, why string) example {
		e := passes(name, fields, schema, in)
		e.fails = why
		return e
	}
	const undeclared = "no schema declares it"
	run(t, "obfuscate", []example{
		passes("present", "a, l.b", "", `{"a":"s","l":[{"b":"s"},{"b":null},null]}`),
		passes("nothing there", "a.b, l.b, o.b", "", `{"a":null,"l":[],"o":{}}`),
		fails("absent", "a", "", `{"A":"s"}`, undeclared),
		fails("absent from one element", "l.b", "", `{"l":[{"b":"s"},{"B":"s"},null]}`, undeclared),
		fails("another list is empty", "a", "", `{"A":"s","l":[]}`, undeclared),
		fails("inside a string", "a.b", "", `{"a":"{\"b\":1}"}`, undeclared),
		passes("declared and absent", "Email, pay.card", order, `{"pay":{"bic":"x"},"byKey":{"k":{"zip":"1"}},"note":{"x":1}}`),
		passes("added since the schema", "phone", order, `{"phone":"s"}`),
		fails("renamed since the schema", "Email", order, `{"mail":"s"}`, "a field that its schema does not declare"),
		fails("absent from a partial record", "open.a", order, `{"open":{"A":"s"}}`, undeclared),
		fails("absent from a map", "byKey.k.zip", order, `{"byKey":{"K":{"zip":"s"}}}`, undeclared),
		fails("below a null", "payer.ibna", order, `{"payer":null}`, "matches nothing"),
		passes("recursive schema", "Next.Next.V", linkedList, `{"Next":null}`),
		fails("recursive schema, misspelt", "Next.W", linkedList, `{"Next":null}`, `the nearest field is "Next.V"`),
	})
}

func TestASchemaAndItsPayloadAgreeOnWhatAPathReaches(t *testing.T) {
	name := rapid.SampledFrom([]string{"a", "A", "b", "a_b", "a.b", "value"})
	var value func(t *rapid.T, depth int) string
	object := func(t *rapid.T, depth int) string {
		members := map[string]json.RawMessage{}
		for range rapid.IntRange(1, 3).Draw(t, "members") {
			members[name.Draw(t, "name")] = json.RawMessage(value(t, depth+1))
		}
		text, err := json.Marshal(members)
		require.NoError(t, err)
		return string(text)
	}
	value = func(t *rapid.T, depth int) string {
		switch shape := rapid.IntRange(0, 3).Draw(t, "shape"); {
		case depth > 2 || shape < 2:
			return `"s"`
		case shape == 2:
			return "[" + value(t, depth+1) + "]"
		}
		return object(t, depth)
	}
	rapid.Check(t, func(rt *rapid.T) {
		doc, path := object(rt, 0), strings.Join(rapid.SliceOfN(name, 1, 3).Draw(rt, "path"), ".")
		flag := func(name string) string { return fmt.Sprintf(", %s: %t", name, rapid.Bool().Draw(rt, name)) }
		parsed, err := obfuscateSpec().ParseYAML("{fields: ["+path+"]"+flag("match_columns")+flag("in_rows")+flag("ignore_case")+"}", nil)
		require.NoError(rt, err)
		o := readObfuscator(plugin.NewConfig(parsed))
		s, err := fit.Fit(nil, []byte(doc))
		require.NoError(rt, err)

		m := masking{obfuscator: o, source: []byte(doc)}
		_ = jsondoc.Read(m.source, func(r *jsondoc.Reader) error { return m.value(r, o.start) }) // a path that ends at no text has matched too
		assert.Equal(rt, o.targets[0].matched.Load(), o.reachesIn(s)[0] == listed)
	})
}
