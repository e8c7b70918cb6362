package ruleset

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/internal/record"
	"github.com/nekton/nekton/internal/schema"
)

func extended(s *Settings) { s.ExtendedRules = true }

func TestWithoutTheSettingNothingChanges(t *testing.T) {
	set, err := compile(t, `[{"query":"*:*","enabled":false,"topic":"no good","template":"{{$key}}","defaults":{"$key":0}}]`)
	require.NoError(t, err)
	results, err := set.Apply(&record.Record{Key: []byte("k"), Value: []byte(`{}`)})
	require.NoError(t, err)
	assert.Equal(t, []Result{{Rule: &set.Rules[0], JSON: []byte("0")}}, results)
	require.Len(t, set.Warnings, 3)
	for _, warning := range warnings(set) {
		assert.Contains(t, warning, "set extended_rules")
	}
}

func TestEnabledAndTopic(t *testing.T) {
	const file = `
- {enabled: false, query: "(broken"}
- {enabled: "TRUE", query: "*:*", template: 1, topic: "out.{{region}}", defaults: {region: none}}
- {query: "*:*", template: 2}`
	set, err := compile(t, file, extended)
	require.NoError(t, err)
	assert.Equal(t, []string{"rule 2: it has no topic, unlike others, so its messages keep the one they were read from; give it one, or set default_topic"}, warnings(set))

	set, err = compile(t, file, extended, func(s *Settings) { s.DefaultTopic = "rest" })
	require.NoError(t, err)
	assert.Empty(t, set.Warnings)
	for doc, want := range map[string]string{`{"region":"eu"}`: "out.eu", `{"region":7}`: "out.7", `{"region":null}`: "out.none", `{}`: "out.none"} {
		results, err := set.Apply(&record.Record{Value: []byte(doc)})
		require.NoError(t, err)
		assert.Equal(t, []Result{{Rule: &set.Rules[1], JSON: []byte("1"), Topic: want}, {Rule: &set.Rules[2], JSON: []byte("2"), Topic: "rest"}}, results)
	}
	_, err = set.Apply(&record.Record{Value: []byte(`{"region":"a secret"}`)})
	assert.ErrorContains(t, err, `rule 1: the template does not fit the record: "region" does not give a topic`)
	assert.NotContains(t, err.Error(), "secret")

	for keys, want := range map[string]string{`enabled: no`: "enabled: must be true or false", `topic: a b`: "topic: a topic name is", `topic: [a]`: "topic: must be the name"} {
		_, err := compile(t, `- {query: "*:*", template: 1, `+keys+`}`, extended)
		assert.ErrorContains(t, err, want)
	}
}

func TestTemplatesReadTheRecord(t *testing.T) {
	headers := []record.Header{{Key: "a.b", Value: []byte("1")}, {Key: "none"}, {Key: "a.b", Value: []byte(`"2`)}}
	for _, c := range []struct {
		template string
		rec      record.Record
		want     string
	}{
		{`"{{$key}}"`, record.Record{Key: []byte("1001")}, `"1001"`},
		{`"{{$key}}"`, record.Record{Key: []byte{}}, `""`},
		{`"{{$key}}"`, record.Record{}, `null`},
		{`"{{$key}}"`, record.Record{Key: []byte("7"), KeySchema: &schema.Schema{Kind: schema.Int64}}, `7`},
		{`"{{$key}}"`, record.Record{Key: []byte(`"a"`), KeySchema: &schema.Schema{Kind: schema.String}}, `"a"`},
		{`"{{$key.id}}"`, record.Record{Key: []byte(`{"id": 7}`)}, `7`},
		{`{"{{#map l}}":"{{$topic}}/{{$this}}"}`, record.Record{Topic: "in"}, `["in/1"]`},
		{`["{{$headers.a.b}}","{{$headers.none}}"]`, record.Record{Headers: headers}, `["\"2",null]`},
		{`"{{$headers}}"`, record.Record{Headers: headers}, `{"a.b":"\"2","none":null}`},
		{`"{{$key}}"`, record.Record{Key: []byte("k"), Value: []byte(`{"$key":1}`)}, `1`},

		{`"{{$key}}"`, record.Record{Key: []byte("\xff")}, `"$key" is not UTF-8 text`},
		{`"{{$key.id}}"`, record.Record{Key: []byte("k")}, `"$key.id" is missing; it leads into a string`},
		{`"{{$topic}}"`, record.Record{}, `"$topic" is missing; the record has no topic`},
		{`"{{$headers.x}}"`, record.Record{Headers: headers}, `"$headers.x" is missing`},
		{`"{{$headers}}"`, record.Record{Headers: []record.Header{{Key: "b", Value: []byte("\xff")}}}, `"$headers" has a header that is not UTF-8 text`},
	} {
		set, err := compile(t, `[{"query":"*:*","template":`+c.template+`}]`, extended)
		require.NoError(t, err)
		c.rec.Value = []byte(cmp.Or(string(c.rec.Value), `{"l":[1]}`))
		if results, err := set.Apply(&c.rec); err != nil {
			assert.EqualError(t, err, "rule 0: the template does not fit the record: "+c.want)
		} else {
			assert.Equal(t, c.want, string(results[0].JSON))
		}
	}
}

func TestTestsGuardTheRules(t *testing.T) {
	const rules = `
rules:
  - {name: one, query: "a:1", template: {x: "{{a}}", k: "{{$key}}{{$topic}}{{$headers.h}}"}}
  - {name: two, query: "a:2", template: "{{idd}}", on_mismatch: skip}
  - {name: three, query: "a:3", template: "{{idd}}", enabled: %t}
tests:
  - `
	const good = `{document: {a: 1}, key: s3cr3t, topic: t, headers: {h: 7}`
	for _, c := range []struct {
		test, want string
		all        bool
	}{
		{test: good + `}`},
		{test: good + `, emits: [{k: "\x733cr3tt7", x: 1}]}`},
		{test: `{document: {a: 2}, emits: []}`},
		{test: `{name: typo, document: {a: 3}}`, want: `test 0 (typo): rule 2 (three): the template does not fit the record: "idd" is missing`},
		{test: good + `, emits: [{k: s3cr3tt7, x: 1.0}]}`, want: `test 0: rule 0 (one) emits something other than item 0 of "emits"`},
		{test: good + `, emits: []}`, want: `test 0: the rules emit 1 and "emits" lists 0`},
		{test: good + `, emit: []}`, want: `test 0: the key "emit" is not one of`},
		{test: `{document: '{"a":1}'}`, want: `"document" must be an object, found a string`},
		{test: good + "}\ntest: []", want: `the key "test" is not one of rules, tests`},
		{test: good + "}\n  - {document: {a: 2}}", all: true, want: "rule 1 (two): no test makes it emit"},
	} {
		_, err := compile(t, fmt.Sprintf(rules, !c.all)+c.test, extended, func(s *Settings) { s.RequireTests = c.all })
		if c.want == "" {
			assert.NoError(t, err, c.test)
		} else if assert.ErrorContains(t, err, c.want) {
			assert.NotRegexp(t, "s3cr3t|\n", err.Error())
		}
	}
}

func TestPatternsHaveABudget(t *testing.T) {
	var file string
	for i := range 1000 {
		file += fmt.Sprintf("- {query: 'f%d:/.*a.{8}/', template: 1}\n", i)
	}
	_, err := compile(t, file, func(s *Settings) { s.PatternBudget = 1 })
	assert.Regexp(t, `^rule \d\d?: query: position \d: .* more than 1 million steps .* raise pattern_budget$`, err.Error())
}

func TestAnInterruptEndsEachKindOfWork(t *testing.T) {
	interrupted := errors.New("interrupted")
	doc := []byte(`{"a":"x y","n":1.5,"l":[` + strings.Repeat("0,", 99) + `0]}`)
	dialect, err := DefaultSettings().Dialect()
	require.NoError(t, err)
	left := 1000
	dialect.Interrupt = func() error {
		if left--; left < 0 {
			return interrupted
		}
		return nil
	}
	file := []byte(`[{"query":"a:z~1 OR n:1 OR *:*","template":{"{{#map l}}":{"{{#map $root.l}}":0}}}]`)
	set, err := dialect.Compile(file)
	require.NoError(t, err)
	_, err = set.Apply(&record.Record{Value: doc})
	assert.ErrorIs(t, err, interrupted, "rendering")
	_, err = set.Apply(&record.Record{Value: doc})
	assert.Same(t, interrupted, err, "matching")
	_, err = set.Explain(doc)
	assert.ErrorIs(t, err, interrupted)
	_, err = set.Mistypes(doc)
	assert.ErrorIs(t, err, interrupted)
	_, err = dialect.Compile(file)
	assert.ErrorContains(t, err, "interrupted")
}
