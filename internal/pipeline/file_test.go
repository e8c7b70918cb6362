package pipeline

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEveryFileThatIsNotUTF8IsRefusedWithThePosition(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("good.yaml", []byte("\ufeff# é\r\n{}"), 0o600))
	require.NoError(t, os.WriteFile("bad", []byte("\n# \xe9"), 0o600))
	const want = "bad: line 2, column 3: this is not UTF-8 text"

	l, bad := new(Loader), []string{"bad"}
	_, err := l.Open("bad", nil, nil)
	assert.ErrorContains(t, err, want)
	_, err = l.Open("good.yaml", nil, bad)
	assert.ErrorContains(t, err, want)
	_, err = ImportEnvFiles(bad)
	assert.ErrorContains(t, err, want)
	assert.ErrorContains(t, l.AddTemplates(bad), want)
}

func TestWhatWouldBeMisreadIsRefusedWithoutAVariablesValue(t *testing.T) {
	t.Setenv("STAR", "*SEKRET")
	t.Setenv("COMMA", "a, SEKRET")
	t.Setenv("WORD", "SEKRET")
	t.Setenv("TWICE", "{SEKRET: 1, SEKRET: 2}")
	bomb := "a0: &a0 [x]\n"
	for i := range 30 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	for text, want := range map[string]string{
		"pipeline: {}\npipeline: {}":                               "line 2: pipeline is already set on line 1",
		"logger:\n  static_fields:\n    a: b\n    'a': c":          "line 4: a is already set on line 3",
		"http: {}\n---\nlogger: {}":                                "line 2: a second YAML document",
		"---\n---\nlogger: {}":                                     "a second YAML document",
		"http: {}\n---\n" + strings.Repeat("# x\n", 3000) + "\xe9": "not UTF-8",
		"a:\n  order: {{id}}":                                      "line 2: YAML reads {{…}}",
		"a:\n  - {{ id }}":                                         "line 2: YAML reads {{…}}",
		"a:\n  fields:\u00a0[email]":                               "line 2: a no-break space",
		"a:\n\u00a0\u00a0fields: [email]":                          "line 2: a no-break space",
		"a: [x,\u202femail]":                                       "U+202F",
		"a:\n  - email\u200b":                                      "U+200B",
		"a:\u00a0b\nc: d":                                          "line 1: a no-break space",
		"a: [“email”]":                                             "curly quotes",
		"a: &a [*a]":                                               "200 levels",
		bomb:                                                       "1000000 values",
		"output:\n  <<: {drop: {}}":                                "ignores the merge key",
		"http:\n  address: ${STAR}":                                "starts with *",
		"http: {address: ${COMMA}}":                                "put quotes around the variable",
		"http:\n  enabled: ${WORD}":                                "line 2: http.enabled must be true or false",
		"http:\n  address: !!int ${WORD}":                          "line 2: http.address must be text",
		"a: ${TWICE}":                                              "a name from a variable is already set",
		"output:\n  ${WORD}: {}":                                   "unable to infer the output",
		"a: ${WORD|base64decode}":                                  "line 1: ${WORD}: illegal base64",
	} {
		_, err := Parse("p.yaml", text, nil)
		if assert.ErrorContains(t, err, want, text) {
			assert.NotContains(t, err.Error(), "SEKRET")
		}
	}
	for _, text := range []string{"", "---\nhttp: {}\n---\n# the end\n", "a: \"\u00a0\"", "a: 10\u00a0km", "\ufeffhttp: {}\r\n"} {
		_, err := Parse("p.yaml", text, nil)
		assert.NoError(t, err, text)
	}
}

func FuzzParse(f *testing.F) {
	f.Add("input: &i {generate: {mapping: '${A:b}'}, processors: [{try: [*i]}]}\nhttp: {<<: [*i]}", "input.processors.-.noop={}")
	f.Fuzz(func(t *testing.T, text, override string) {
		l := new(Loader)
		if file, err := l.Parse(Source{Text: text, Overrides: strings.Fields(override)}); err == nil {
			assert.Len(t, l.Hidden(file).Content, len(file.root.Content))
		}
	})
}
