package playground

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/internal/jsondoc"
	"github.com/nekton/nekton/internal/record"
	"github.com/nekton/nekton/internal/rules/ruleset"
	"github.com/nekton/nekton/internal/worker/ui/page"
)

var handler = New(Options{})

func post(ctx context.Context, route string, work Work) *httptest.ResponseRecorder {
	form := url.Values{inRules: {""}}
	for field, text := range work {
		form.Set(field, text)
	}
	w, r := httptest.NewRecorder(), httptest.NewRequestWithContext(ctx, http.MethodPost, route, strings.NewReader(form.Encode()))
	r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	handler.ServeHTTP(w, r)
	return w
}

// marked cuts a place out of a field, as the browser does.
func marked(text string, at *place) string {
	return string(utf16.Decode(utf16.Encode([]rune(text))[at.From:at.To]))
}

func TestTheExampleWorks(t *testing.T) {
	trial := try(t.Context(), example())
	assert.Empty(t, trial.problems)
	assert.Equal(t, 3, trial.Messages())
}

func TestTheReferenceIsTrue(t *testing.T) {
	for _, s := range reference {
		for _, e := range s.Entries {
			work := map[string]Work{
				"Queries":        {inRules: fmt.Sprintf(`[{"query": %s, "template": 1}]`, jsondoc.AppendString(nil, e.Code))},
				"Templates":      {inRules: "- query: a:1\n  template:\n    " + e.Code, inSettings: "extended_rules: true"},
				"Keys of a rule": {inRules: "- {query: 'a:1', template: 1}\n- query: a:1\n  template: '{{phone}}'\n  " + e.Code, inSettings: "extended_rules: true\ndefault_topic: t"},
				"Settings":       {inRules: "rules: [{query: 'a:1', template: 1}]\ntests: [document: {a: 1}]", inSettings: e.Code},
			}[s.Title]
			trial := try(t.Context(), work)
			assert.True(t, trial.Compiled(), e.Code)
			assert.Empty(t, trial.problems, e.Code)
		}
	}
}

func TestProblemsAreMarkedAtTheirPlace(t *testing.T) {
	const rule = "- query: 'a:1'\n  template: 1\n"
	for _, c := range []struct {
		work                   Work
		field, marked, message string
	}{
		{Work{inRules: "\ufeff# 😀\n- query: 'é:😀 n:-5'\n  template: 1"}, inRules, "-", `write n:\-5`},
		{Work{inRules: `[{"query": "a:\"x\" b:[1 TO", "template": 1}]`}, inRules, "[", "a range is written"},
		{Work{inRules: rule + "- query: a:1\n  template: {'{{#each a}}': 1}"}, inRules, "{{#each a}}", "is not a command"},
		{Work{inRules: rule + "- query: a:1\n  template: ['{{a}}', 'x {{idd}}']", inDocuments: `{"a":1} {"a":1}`}, inRules, "{{idd}}", `"idd" is missing`},
		{Work{inRules: rule + "  topic: 'x.{{b}}'", inSettings: "extended_rules: true", inDocuments: `{"a":1}`}, inRules, "{{b}}", `"b" is missing`},
		{Work{inRules: rule + "  colour: red"}, inRules, "colour: red", "is ignored"},
		{Work{inRules: rule, inDocuments: `{"a":"1"} {"a":"2"}`}, inRules, "1", "without quotes"},
		{Work{inRules: "rules:\n" + rule + "tests:\n- document: {a: 1}\n  emits: [2]"}, inRules, "emits: [2]", "something other"},
		{Work{inRules: rule, inDocuments: "{\"😀\":1}\n{\"a\":x}"}, inDocuments, "x", "not valid JSON"},
		{Work{inRules: rule, inDocuments: strings.Repeat("{} ", mostDocuments) + "[]"}, inDocuments, "[]", "only the first 50"},
		{Work{inRules: rule, inHeaders: "a: 1\nb"}, inHeaders, "b", "name: value"},
		{Work{inSettings: "query:\n  types: {a: long}"}, inSettings, "a: long}", `unknown type "long"`},
		{Work{inSettings: "extended_rules: yes"}, inSettings, "extended_rules: yes", "cannot be a string"},
		{Work{inSettings: "file: rules.json"}, inSettings, "file: rules.json", "no such setting"},
		{Work{inSettings: "url: http://127.0.0.1:1/"}, inSettings, "url: http://127.0.0.1:1/", "no such setting"},
	} {
		problems := try(t.Context(), c.work).problems
		require.Len(t, problems, 1, c.work)
		assert.Equal(t, c.field, problems[0].Field)
		assert.Equal(t, c.marked, marked(c.work[c.field], problems[0].At))
		assert.Contains(t, problems[0].Message, c.message)
	}
}

func TestVariablesAreText(t *testing.T) {
	t.Setenv("PLAYGROUND_SECRET", "s3cr3t")
	work := Work{inRules: "- {query: '*:*', template: '${PLAYGROUND_SECRET}'}", inDocuments: "{}", inSettings: "query_field_separator: ${PLAYGROUND_SECRET}"}
	for _, route := range []string{"/results", "/unit-test", "/tested-rules"} {
		body := post(t.Context(), route, work).Body.String()
		assert.Contains(t, body, "{PLAYGROUND_SECRET}")
		assert.NotContains(t, body, "s3cr3t")
	}
}

func TestLimits(t *testing.T) {
	list := `{"l":[` + strings.Repeat("0,", 400) + `0]}`
	for want, work := range map[string]Work{
		"up to 256 KiB of documents":       {inDocuments: strings.Repeat(" ", mostTextBytes+1)},
		"a list of 1000 fields":            {inRules: strings.Repeat(" ", 1000), inSettings: "query: {default_fields: [" + strings.Repeat("f,", 999) + "f]}"},
		"up to 32 bytes":                   {inSettings: "syntax: {start: " + strings.Repeat("a", longestDelimiter+1) + "}"},
		"must be UTF-8":                    {inRules: "\xff\xfe-\x00"},
		"up to 500 rules":                  {inRules: strings.Repeat("- {query: 'a:1', template: 1}\n", mostRules+1)},
		"larger than the limit of 256 KiB": {inRules: "- {query: '*:*', template: {'{{#map l}}': '{{$root}}'}}", inDocuments: list},
		"limit of 4 MiB":                   {inRules: strings.Repeat("- {query: '*:*', template: '{{$this}}'}\n", mostRules), inDocuments: strings.Repeat(list, 20)},
		"limit of 512 levels":              {inRules: "- {query: '*:*', template: 1}", inDocuments: strings.Repeat(`{"a":`, 600) + "1" + strings.Repeat("}", 600)},
		"clauses more, not listed":         {inRules: "- {template: 1, query: 'a:(" + strings.Repeat("x ", 3000) + ")'}", inDocuments: "{}"},
	} {
		w := httptest.NewRecorder() // not through the handler, whose limit on time a busy machine could reach first
		page.New(files, functions).RenderPart(w, http.StatusOK, "report", try(t.Context(), work))
		body := w.Body.String()
		assert.True(t, strings.Contains(body, want), "%s is not in %.2000s", want, body)
		assert.Less(t, len(body), 2<<20, want)
	}

	assert.Equal(t, http.StatusRequestEntityTooLarge, post(t.Context(), "/results", Work{inRules: strings.Repeat("x", 5<<20)}).Code)

	large := Work{inRules: strings.Repeat("- {query: '*:*', template: '{{$this}}'}\n", 10), inDocuments: `{"a":"` + strings.Repeat("x", 200<<10) + `"}`}
	_, err := try(t.Context(), large).testedRules()
	assert.ErrorContains(t, err, "more than 1 MiB")

	late, cancel := context.WithCancel(t.Context())
	cancel()
	trial := try(late, example())
	assert.Contains(t, trial.Stopped, "limit of 3 seconds")
	assert.Empty(t, trial.Documents)
}

func TestRulesWithTestsRefuseATypo(t *testing.T) {
	w := post(t.Context(), "/tested-rules", example())
	require.Equal(t, http.StatusOK, w.Code, w.Body.String())
	settings := ruleset.DefaultSettings()
	settings.RequireTests = true
	dialect, err := settings.Dialect()
	require.NoError(t, err)
	set, err := dialect.Compile(w.Body.Bytes())
	require.NoError(t, err)
	assert.Len(t, set.Tests, 3)
	_, err = dialect.Compile([]byte(strings.Replace(w.Body.String(), "{{id}}", "{{idd}}", 1)))
	assert.ErrorContains(t, err, `"idd" is missing`)

	w = post(t.Context(), "/tested-rules", Work{inRules: "- {query: '*:*', template: '{{a}}'}", inDocuments: "{}"})
	assert.Equal(t, http.StatusUnprocessableEntity, w.Code)
	assert.Contains(t, w.Body.String(), "document 1 fails")
}

func TestNewWorkKeepsItsSettings(t *testing.T) {
	settings := ruleset.DefaultSettings()
	settings.Syntax.MetaPrefix, settings.Query.Types = "", map[string]string{"a": "date"}
	work, err := NewWork([]byte("[]"), settings, [][]byte{[]byte("\ufeff1"), []byte("2")}, record.Record{})
	require.NoError(t, err)
	trial := try(t.Context(), work)
	assert.Equal(t, settings, trial.settings)
	assert.Len(t, trial.Documents, 2)
}

func FuzzResults(f *testing.F) {
	f.Add(example()[inRules], "", example()[inDocuments])
	f.Add(`[{"query":"a:1 AND _exists_:b OR c:\"1\"","template":"{{$key}}","topic":"{{a}}"}]`, "extended_rules: true", `{"a":1.0,"c":1} [`)
	f.Add("\ufeff\ufeff- query: (", "\xff", "\ufeff{\xff")
	f.Fuzz(func(t *testing.T, rules, settings, documents string) {
		work := Work{inRules: rules, inSettings: settings, inDocuments: documents}
		require.Equal(t, http.StatusOK, post(t.Context(), "/results", work).Code)
		require.Contains(t, []int{http.StatusOK, http.StatusUnprocessableEntity}, post(t.Context(), "/tested-rules", work).Code)
	})
}
