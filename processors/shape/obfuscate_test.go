package shape

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/plugin/plugintest"
	"github.com/nekton/nekton/internal/record"
)

func TestKnownDigests(t *testing.T) {
	for _, known := range []struct {
		method       string
		compat       bool
		text, digest string
	}{
		{"fix", false, "abc", "*****"},
		{"fix", true, "é", "*****"},
		{"fix", false, "", "*****"},
		{"sha1", false, "abc", "a9993e364706816aba3e25717850c26c9cd0d89d"},
		{"sha1", false, "this is a test", "fa26be19de6bff93f70bc2308434e4a440bbad02"},
		{"sha1", false, "é", "bf15be717ac1b080b4f1c456692825891ff5073d"},
		{"sha1", true, "abc", "0d3ced9bec10a777aec23ccc353a8c08a633045e"},
		{"sha1", true, "this is a test", "9938a75e6d10a74d6b2e9bc204177de5b95f28fe"},
		{"sha1", true, "é", "55c78b637516a8567fee3a4884177db8d4f6a7f3"},
		{"sha512", false, "abc", "b3ec6d6ff851ed80b847932c710bdfbf62dfbd765ab828f05498604b4112e53506c6647d0d4f3af7b67ad0b1ea9174e44bd29c95a71d5c276c147cd07fa45ceb"},
		{"sha512", false, "this is a test", "5b00c1e0d3f825d288c2799403c64fce2b005a43a5be6baa3d22805c089b2645a5158334f069ce01e494e243de532c46e074c98bb669588c4190f5900ad19cf4"},
		{"sha512", false, "é", "3339ceb4bf2fa90b1304b0d92aef178fc891408c59d8678cbadf2b1262b6470f400d91eb13fb74452d3a7a7cdd897abfc1d27a71bec4034285669012558a4fa6"},
		{"sha512", true, "abc", "373a9f3a902cf561003b513c94c5164ba4af135cbc4eb4d856b89ea5609523f130bbe5e453e6c645b2765a265aaeb1390c82c913130870636cd0c8ecf980d851"},
		{"sha512", true, "this is a test", "4b8f3b21e26a40e81db1c02380f994e2ba836d1eed933f4455a3e04c2b2762da26333c50b5a6fd2deb2b385c857cfe1805d995085d3a3f9365b63a4b00679774"},
		{"sha512", true, "é", "368e834e47f6c20a9ae3eb36cd7f8e94d5cda7c23207a77ab449e711ba4a84850eb6cba26358ea94ecedf595d125ee9d8bd973b14e000f7f7c2844cab8122bd6"},
	} {
		p := plugintest.Processor(t, fmt.Sprintf("obfuscate: {fields: [a], method: %s, salt: bamboo, compat: %t}", strings.ToUpper(known.method), known.compat))
		// No digest depends on the values before it, on other callers or on escapes.
		var callers sync.WaitGroup
		for _, text := range []string{known.text, strings.ReplaceAll(known.text, "é", `\u00e9`)} {
			callers.Go(func() {
				for range 20 {
					assert.Equal(t, `{"a":"`+known.digest+`"}`, string(plugintest.Payload(p.One(plugintest.Message(`{"a":"`+text+`"}`)))), known)
				}
			})
		}
		callers.Wait()
	}
}

func TestRandomSalt(t *testing.T) {
	digests := func(config string) []string {
		p := plugintest.Processor(t, "obfuscate: {fields: [a], method: sha512, "+config+"}")
		return plugintest.Payloads(p.Process(plugintest.Message(`{"a":"abc"}`), plugintest.Message(`{"a":"abc"}`)))
	}
	for _, config := range []string{"random_salt: true", "random_salt: true, compat: true"} {
		random := digests(config)
		assert.Regexp(t, `^{"a":"[0-9a-f]{128}"}$`, random[0])
		assert.NotEqual(t, random[0], random[1])
	}
	assert.Equal(t, digests("salt: bamboo"), digests("salt: bamboo, random_salt: true"))
}

func TestObfuscatePaths(t *testing.T) {
	run(t, "obfuscate", []example{
		{name: "nested", config: `fields: ["a.b, x.y.z"]`, in: `{"a": {"b": "s", "c": 1.0}, "x":{"y":{"z":"t"}}}`, want: one(`{"a": {"b": "*****", "c": 1.0}, "x":{"y":{"z":"*****"}}}`)},
		{name: "arrays", config: "fields: [a.value, x.value.y.value]", in: `{"a":["s",null],"x":[{"y":["t"]},{}]}`, want: one(`{"a":["*****",null],"x":[{"y":["*****"]},{}]}`)},
		{name: "a bare list", config: "fields: [value.a]", in: `[{"a":"s"}]`, want: one(`[{"a":"*****"}]`)},
		{name: "a field named value", config: "fields: [a.value]", in: `{"a":{"value":"s","b":"t"}}`, want: one(`{"a":{"value":"*****","b":"t"}}`)},
		{name: "escaped, repeated and dotted names", config: "fields: [a.b]", in: "\ufeff" + `{"\u0061":{"b":"s","b":"t"},"a.b":"u"}`, want: one(`{"\u0061":{"b":"*****","b":"*****"},"a.b":"*****"}`)},
		{name: "a repeated path masks once", config: "fields: [a, a], method: sha1", in: `{"a":"abc"}`, want: one(`{"a":"a9993e364706816aba3e25717850c26c9cd0d89d"}`)},
		{name: "absent and null", config: "fields: [a.b, c, d.e]", in: `{"a":null,"c":null,"d":"kept"}`, want: one(`{"a":null,"c":null,"d":"kept"}`)},
		{
			name: "the schema follows", config: "fields: [e, l.value, s]", in: `{"e":"RED","l":["7c9e6679-7425-40de-944b-e07fc1f90ae7"],"s":null}`, want: one(`{"e":"*****","l":["*****"],"s":null}`),
			schema:     recordOf(`{"field":"e","type":"enum","symbols":["RED"]},{"field":"l","type":"array","default":["x"],"items":{"type":"uuid"}},{"field":"s","type":"string","default":"x"}`),
			wantSchema: recordOf(`{"field":"e","type":"string"},{"field":"l","type":"array","items":{"type":"string"}},{"field":"s","type":"string","default":"*****"}`),
		},
		{name: "a number", config: "fields: [a, b]", in: `{"a":"s","b":1}`, fails: `"b" is a number`},
		{name: "an object", config: "fields: [a]", in: `{"a":{"b":"s"}}`, fails: `"a" is an object`},
		{name: "an array", config: "fields: [a]", in: `{"a":["s"]}`, fails: `its elements are "a.value"`},
		{name: "a date", config: "fields: [V]", schema: linkedList, in: `{"V":"2020-01-31"}`, fails: `"V" has the type date`},
		{name: "a record inside a string", config: "fields: [a]", in: `"{\"a\":\"s\"}"`, fails: "found a string"},
	})
}

func TestAPathThatNeverMatchesIsReportedOnce(t *testing.T) {
	p := plugintest.Processor(t, "obfuscate: {fields: [email, phone]}")
	for range 3 {
		p.One(plugintest.Message(`{"EMAIL":"a","phone":"b"}`))
	}
	p.Close()
	assert.Equal(t, 1, strings.Count(p.Log.String(), "matched nothing"))
	assert.Contains(t, p.Log.String(), "email")
	assert.NotContains(t, p.Log.String(), "phone")

	idle := plugintest.Processor(t, "obfuscate: {fields: [email]}")
	idle.Close()
	assert.Empty(t, idle.Log.String())
}

func TestAPathFitsAnArrayAndASingleValue(t *testing.T) {
	const single, several = `{"c":{"mail":"s"}}`, `{"c":[{"mail":"s"},[{"mail":"s"}]]}`
	masked := func(in string) []string { return one(strings.ReplaceAll(in, `"s"`, `"*****"`)) }
	fits := func(name, fields, in string) example {
		return example{name: name, config: "fields: [" + fields + "]", in: in, want: masked(in)}
	}
	run(t, "obfuscate", []example{
		fits("an array that is not named", "c.mail", several),
		fits("a bare list that is not named", "mail", `[{"mail":"s"}]`),
		fits("a single object", "c.value.mail", single),
		fits("a single object with an attribute named value", "c.value.mail", `{"c":{"value":"kept","mail":"s"}}`),
		fits("a single string", "c.value", `{"c":"s"}`),
		fits("an element with attributes", "c.value, p", `{"c":{"kind":"kept","#text":"s"},"p":{"#text":"s"}}`),
		fits("a field named value is meant", "c.value.mail", `{"c":{"mail":"kept","value":{"mail":"s"}}}`),
		fits("a list named value is meant", "c.value.mail", `{"c":{"mail":"kept","value":[ {"mail":"s"},{"mail":"s"}]}}`),
		fits("a sibling named value with attributes", "c.value.mail", `{"c":{"value":{"cur":"kept","#text":"5"},"mail":"s"}}`),
		fits("several siblings named value", "c.value.mail", `{"c":{"value":["1","2"],"mail":"s"}}`),
		fits("a null sibling named value", "c.value.mail", `{"c":{"value":null,"mail":"s"}}`),
		fits("the record is no element", "value.mail", `{"mail":"kept","value":null}`),
		{name: "a single number", config: "fields: [p.value]", in: `{"p":4711}`, fails: `"p.value" is a number`},
		{name: "text that is an object", config: "fields: [p]", in: `{"p":{"#text":{"#text":"s"}}}`, fails: `"p" is an object`},
		fits("an absent field named value", "c.value", `{"c":{"unit":"kept"}}`),
		{name: "both spellings mask once", config: "fields: [c.a, c.value.a], method: sha1", in: `{"c":[{"a":"abc"}]}`, want: one(`{"c":[{"a":"a9993e364706816aba3e25717850c26c9cd0d89d"}]}`)},
		{name: "a number inside", config: "fields: [c.mail]", in: `{"c":[{"mail":1}]}`, fails: `"c.mail" is a number`},
		{
			name: "the schema follows", config: "fields: [l.e, r.value.e]", in: `{"l":[{"e":"s"}],"r":{"e":"s"}}`, want: masked(`{"l":[{"e":"s"}],"r":{"e":"s"}}`),
			schema:     recordOf(`{"field":"l","type":"array","items":` + recordOf(`{"field":"e","type":"uuid"}`) + `},{"field":"r","type":"record","fields":[{"field":"e","type":"string","default":"s"}]}`),
			wantSchema: recordOf(`{"field":"l","type":"array","items":` + recordOf(`{"field":"e","type":"string"}`) + `},{"field":"r","type":"record","fields":[{"field":"e","type":"string","default":"*****"}]}`),
		},
	})
}

func TestWiderMatching(t *testing.T) {
	matches := func(name, config, in string) example {
		return example{name: name, config: config, in: in, want: one(strings.ReplaceAll(in, `"s"`, `"*****"`))}
	}
	columns := func(fields string) string { return "match_columns: true, fields: [" + fields + "]" }
	rows := func(fields string) string { return "in_rows: true, " + columns(fields) }
	run(t, "obfuscate", []example{
		matches("columns", columns("a_b_c, Gr__e"), `{"a":{"b":{"c":"s"},"b-c":"s","b_d":"kept"},"a_b c":"s","Größe":"s"}`),
		matches("only when asked", "fields: [a_b, x, Y]", `{"a":{"b":"kept"},"l":[{"x":"kept"}],"y":"kept"}`),
		matches("names that give one column stay apart", columns("l.value.名前"), `{"l":[{"名前":"s","住所":"kept"}]}`),
		matches("a column that ends in value", columns("order_value"), `{"order":["kept",{"value":"s"}]}`),
		matches("a row of any wrapper", rows("mail, a_b"), `{"items":[{"mail":"s","a":{"b":"s"},"x":[{"mail":"kept"}]}]}`),
		matches("through the wrapper", rows("items.value.a_b, items.c"), `{"items":[{"a":{"b":"s"},"c":"s"}]}`),
		matches("the wrapper is in no column", rows("order, order_id"), `{"order":[{"order":"s","order_id":"s","id":1}]}`),
		matches("a row's field named value", rows("value"), `{"items":[{"id":1,"value":"s"}]}`),
		matches("a column's name through an array", columns("c_id"), `{"c_id":"s","c":[{"id":1},{"id":"s"}]}`),
		matches("a field named value in any case", "ignore_case: true, fields: [C.value.Mail]", `{"c":{"mail":"kept","VALUE":{"mail":"s"}}}`),
		{
			name: "a map beside the column", config: columns("doc_owner"), in: `{"doc_owner":"s","doc":{}}`, want: one(`{"doc_owner":"*****","doc":{}}`),
			schema:     recordOf(`{"field":"doc_owner","type":"string"},{"field":"doc","type":"map","items":{"type":"bytes"}}`),
			wantSchema: recordOf(`{"field":"doc_owner","type":"string"},{"field":"doc","type":"map","items":{"type":"bytes"}}`),
		},
		matches("any case", "ignore_case: true, fields: [Mail, a.É]", `{"MAIL":"s","A":{"é":"s"}}`),
		{
			name: "collections", config: columns("l, m, e, n_x"), in: `{"l":[1, 2],"m":{"k":"s"},"e":{},"n":null}`, want: one(`{"l":"*****","m":"*****","e":"*****","n":null}`),
			schema:     recordOf(`{"field":"l","type":"array","default":[],"items":{"type":"int32"}},{"field":"m","type":"map","items":{"type":"string"}},{"field":"n","type":"int32","default":7}`),
			wantSchema: recordOf(`{"field":"l","type":"string","default":"*****"},{"field":"m","type":"string"},{"field":"n","type":"int32","default":7}`),
		},
		{name: "an object is no column", config: columns("a"), in: `{"a":{"b":"s"}}`, fails: `"a" is an object`},
	})
}

func TestACollectionHasTheDigestOfItsColumn(t *testing.T) {
	const spaced = `{"l": ["\u00e9", {"a": 1.0}]}`
	flatten := plugintest.Processor(t, "flatten: {}")
	after := plugintest.Processor(t, "obfuscate: {fields: [l], method: sha1}").One(flatten.One(plugintest.Message(spaced)))
	before := flatten.One(plugintest.Processor(t, "obfuscate: {fields: [l], method: sha1, match_columns: true}").One(plugintest.Message(spaced)))
	assert.Regexp(t, `^{"l":"[0-9a-f]{40}"}$`, string(plugintest.Payload(before)))
	assert.Equal(t, plugintest.Payload(after), plugintest.Payload(before))
}

func TestADeleteFindsTheMaskedRow(t *testing.T) {
	const key = `{"id":1,"email":"a@example.com"}`
	p := plugintest.Processor(t, "obfuscate: {fields: [email, other], method: sha1}")
	row := plugintest.Payloads(p.Process(plugintest.Message(key)))[0]
	deletion := plugin.RecordOf(p.One(plugintest.Tombstone(record.MetaDeletedKey, key)))
	assert.True(t, deletion.IsTombstone())
	assert.NotEqual(t, key, row)
	assert.Equal(t, row, deletion.MetaText(record.MetaDeletedKey))
}
