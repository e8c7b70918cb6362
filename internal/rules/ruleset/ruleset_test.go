package ruleset

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/internal/record"
)

func compile(t *testing.T, file string, changes ...func(*Settings)) (*Set, error) {
	settings := DefaultSettings()
	for _, change := range changes {
		change(&settings)
	}
	dialect, err := settings.Dialect()
	require.NoError(t, err)
	return dialect.Compile([]byte(file))
}

func emitted(t *testing.T, file, doc string) (outputs []string) {
	set, err := compile(t, file)
	require.NoError(t, err)
	results, err := set.Apply(&record.Record{Value: []byte(doc)})
	require.NoError(t, err)
	for _, result := range results {
		if result.Skipped == nil {
			outputs = append(outputs, string(result.JSON))
		}
	}
	return outputs
}

func warnings(set *Set) (texts []string) {
	for _, warning := range set.Warnings {
		texts = append(texts, warning.Error())
	}
	return texts
}

func TestWhatKafkaTransformDocuments(t *testing.T) {
	const users = `{"id":1,"users":[{"first":"Ann","last":"Lee","town":"Oslo"},{"first":"Bo","last":"Roy","town":"Lima"}]}`
	for _, c := range []struct{ query, template, doc, want string }{
		{`value:9 OR value:15`, `{"display":"{{value}} is 9 or 15","value":"{{value}}"}`, `{"value":15}`, `{"display":"15 is 9 or 15","value":15}`},
		{`name:john`, `"{{$this}}"`, `{"name":"John"}`, `{"name":"John"}`},
		{`*:*`, `{"user-{{id}}":"{{address.number}}"}`, `{"id":3,"address":{"number":12}}`, `{"user-3":12}`},
		{`*:*`, `{"user-{{id}}":"Name: {{name}}"}`, `{"id":1,"name":"Lee"}`, `{"user-1":"Name: Lee"}`},
		{`*:*`, `"{{user}}"`, `{"id":1,"user":{"first":"Ann","last":"Lee"}}`, `{"first":"Ann","last":"Lee"}`},
		{`*:*`, `{"{{#map users}}":"{{first}} {{last}}"}`, users, `["Ann Lee","Bo Roy"]`},
		{`*:*`, `{"{{#flatmap users}}":[{"name":"{{first}}"},{"town":"{{town}}"}]}`, users, `[{"name":"Ann"},{"town":"Oslo"},{"name":"Bo"},{"town":"Lima"}]`},
	} {
		assert.Equal(t, []string{c.want}, emitted(t, `[{"query":"`+c.query+`","template":`+c.template+`}]`, c.doc))
	}
}

func TestRuleOptions(t *testing.T) {
	const file = "\ufeff[\r\n" + `
		{"query": "*:*", "template": "{{absent}}", "on_mismatch": "Skip"},
		{"query": "*:*", "template": "{{absent}}", "defaults": {"absent": [ 1 ]}},
		{"query": "*:*", "template": {"{{#map l}}": "{{a}}"}, "search_enclosing": true},
		{"query": "*:*", "template": null, "name": 7, "defaults": null}]`
	assert.Equal(t, []string{`[1]`, `["x"]`, `null`}, emitted(t, file, `{"a":"x","l":[0]}`))
}

func TestOneFailingTemplateFailsTheDocument(t *testing.T) {
	set, err := compile(t, `[{"query":"*:*","template":1},{"name":"second","query":"*:*","template":"{{absent}}"}]`)
	require.NoError(t, err)
	results, err := set.Apply(&record.Record{Value: []byte(`{}`)})
	assert.EqualError(t, err, `rule 1 (second): the template does not fit the record: "absent" is missing`)
	assert.Empty(t, results)
}

func TestBadFiles(t *testing.T) {
	for file, want := range map[string]string{
		``:                           "found nothing",
		"[\n{\"query\": \"a\\-b\"}]": "not valid JSON: line 2",
		"[\x00]\x00":                 "line 1, column 2: this is not UTF-8",
		"[\n\"\xe9\"]":               "line 2, column 2: this is not UTF-8",
		`[] []`:                      "more follows",
		`{"query":"a","template":1}`: "must be a JSON array",
		`[7]`:                        "rule 0: expected an object, found a number",
		`[{"template":1}]`:           `rule 0: "query" must be a string, found nothing`,
		`[{"query":"a:1"}]`:          `rule 0: "template" is missing`,

		`[{"query":"a:1","template":1,"on_mismatch":"drop"}]`:                        `on_mismatch: must be "fail" or "skip"`,
		`[{"query":"a:1","template":1,"defaults":[]}]`:                               `defaults: expected an object`,
		`[{"query":"a:1","template":1,"search_enclosing":1}]`:                        `search_enclosing: must be true or false`,
		`[{"query":"a:1","template":1},{"name":"cold","query":"n:-5","template":1}]`: `rule 1 (cold): query: position 3: unexpected "-"; write n:\-5`,
		`[{"query":"(","template":1},{"query":"a:1","template":{"{{#each a}}":1}}]`:  "\nrule 1: template: {{#each a}} is not a command",
	} {
		_, err := compile(t, file)
		assert.ErrorContains(t, err, want, file)
	}
	_, err := compile(t, "["+strings.Repeat("0,", 100)+"0]")
	assert.Len(t, strings.Split(err.Error(), "\n"), maxReportedErrors)
}

func TestWarnings(t *testing.T) {
	set, err := compile(t, `[{"query":"a:1","template":0,"template":1,"id":4},{"name":"n","query":"-a:1","template":1}]`)
	require.NoError(t, err)
	assert.Equal(t, []string{
		`rule 0: the key "id" is ignored`,
		`rule 0: the key "template" occurs twice, and only the last counts`,
		"rule 1 (n): query: position 1: a group of only prohibited clauses matches nothing; add *:* to it; probably meant: *:* -a:1",
		"rule 1 (n) can never match",
	}, warnings(set))
}
