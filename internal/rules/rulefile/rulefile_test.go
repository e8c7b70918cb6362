package rulefile

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/nekton/nekton/internal/jsondoc"
)

func TestYAML(t *testing.T) {
	for text, want := range map[string]string{
		"- z: 1.50\n  a: [7, 7.0, -1e3, '7', True, ~, no]":    `[{"z":1.50,"a":[7,7.0,-1e3,"7",true,null,"no"]}]`,
		"\ufeff# note\r\n---\r\n- day: 2024-01-02\r\n---\r\n": `[{"day":"2024-01-02"}]`,
		`[{query: "a:1", template: 1}]`:                       `[{"query":"a:1","template":1}]`,
		"- &r {a: 1, b: 2}\n- {<<: *r, b: 3}\n- *r":           `[{"a":1,"b":2},{"b":3,"a":1},{"a":1,"b":2}]`,
		"- 123456789012345678901234567890":                    `[123456789012345678901234567890]`,
		"- ${HOME}":                                           `["${HOME}"]`,
		"# nothing":                                           `null`,
	} {
		f, err := Parse([]byte(text))
		require.NoError(t, err, text)
		assert.Equal(t, want, string(f.JSON))
	}
}

func TestSyntaxErrorsHaveTheirPlace(t *testing.T) {
	laughs, merges := "- &a0 [x, x]\n", "- &a0 {}\n"
	for i := range 60 {
		laughs += fmt.Sprintf("- &a%d [*a%[2]d, *a%[2]d]\n", i+1, i)
		merges += fmt.Sprintf("- &a%d {<<: [*a%[2]d, *a%[2]d]}\n", i+1, i)
	}
	for _, c := range []struct{ text, marked, message string }{
		{"[\n{\"a\": 1,}]", ",", "not valid JSON: line 2"},
		{"[{\"a\": 1}\n", "}", "not valid JSON"},
		{"[] x", "x", "more follows"},
		{"- a: 1\n  query: *:*\n  b: 2", "query: *:*", "line 2: did not find expected alphabetic or numeric character; put a query"},
		{"- a: 1\n  b: 2\n  c: {{id}} x\n  d: 3", "c: {{id}} x", "line 3: did not find expected key; put a query"},
		{"- a: 1\n- b: *x", "- b: *x", "line 2: unknown anchor"},
		{"- é: {{id}}", "{{id}}", "object inside an object"},
		{"- query: !a:1 b:1", "!a:1 b:1", "as a tag"},
		{"- zip: 01234", "01234", "put it in quotes"},
		{"- .inf", ".inf", "JSON has no number"},
		{"- 1\n---\n- 2", "- 2", "a second document"},
		{"- &a [*a]", "", "512 levels"},
		{laughs, "", "grows by more than 4 MiB"},
		{merges, "", "grows by more than 4 MiB"},
	} {
		_, err := Parse([]byte(c.text))
		var syntax *SyntaxError
		require.ErrorAs(t, err, &syntax, c.text)
		assert.ErrorContains(t, err, c.message)
		if c.marked != "" {
			assert.Equal(t, c.marked, string(syntax.Span.of([]byte(c.text))))
		}
	}
}

func TestLocate(t *testing.T) {
	const query = `é'"😀 n:-5 x`
	within := Span{strings.Index(query, "n:"), strings.Index(query, " x")}
	for _, text := range []string{
		` [0, {"q": 1, "q" : "\u00e9'\"\ud83d\ude00 n:-5 x", "t": {"a": "{{b}}"}}]`,
		"- 0\r\n- q: é'\"😀 n:-5 x\r\n  t: {a: '{{b}}'}",
		"- 0\n- q: 'é''\"😀\n    n:-5 x'\n  t:\n    a: '{{b}}'",
		"- 0\n- q: \"\\xe9'\\\"\\U0001F600 \\\n    n:-5 x\"\n  t: ['{{b}}']",
		"- 0\n- q: >- # né\n    é'\"😀\n    n:-5 x\n  t: '{{b}}'",
	} {
		f, err := Parse([]byte(text))
		require.NoError(t, err, text)
		marked := func(place Place) string { return string(f.Locate(place).of(f.Text)) }
		assert.Equal(t, "n:-5", marked(Place{Path: []string{"1", "q"}, Within: &within}), text)
		assert.Equal(t, "{{b}}", marked(Place{Path: []string{"1", "t"}, Quote: "{{b}}"}), text)
		assert.Regexp(t, `^"?t"?:`, marked(Place{Path: []string{"1", "t"}}), text)
		assert.Equal(t, marked(Place{Path: []string{"1"}}), marked(Place{Path: []string{"1", "absent"}}), text)
	}
}

var awkwardText = rapid.OneOf(rapid.String(), rapid.Custom(func(t *rapid.T) string {
	piece := rapid.SampledFrom([]string{"${A}", "$", "{", "\\", "'", `"`, "\n", "\r", " ", "\t", "#", ": ", "- ", "<<", "true", "null", "01", "é", "a", "😀", "\u2028", "\ufeff"})
	return strings.Join(rapid.SliceOfN(piece, 0, 6).Draw(t, "pieces"), "")
}))

func quoted(text string) string { return string(jsondoc.AppendString(nil, text)) }

func TestWrittenYAMLReadsBackTheSame(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		json := fmt.Sprintf(`[{%s:[%s,1.50,null,{},[]]},%[2]s]`, quoted(awkwardText.Draw(t, "key")), quoted(awkwardText.Draw(t, "value")))
		depth := rapid.IntRange(0, 2*deepestBlock).Draw(t, "depth")
		json = strings.Repeat("[", depth) + json + strings.Repeat("]", depth)
		text, err := ToYAML([]byte(json))
		require.NoError(t, err)
		require.NotContains(t, string(text), "${")
		f, err := Parse(text)
		require.NoError(t, err, "%s", text)
		require.Equal(t, json, string(f.JSON), "%s", text)
	})
}

func TestRewriteChangesOneString(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const form = `[{"a":1,"q":%s,"z":"'"}]`
		text, after := fmt.Appendf(nil, form, quoted(awkwardText.Draw(t, "before"))), awkwardText.Draw(t, "after")
		if rapid.Bool().Draw(t, "yaml") {
			text, _ = ToYAML(text)
		}
		f, err := Parse(text)
		require.NoError(t, err)
		at, spelled, ok := f.Rewrite([]string{"0", "q"}, after)
		if !ok {
			require.Contains(t, string(text), "q: |")
			return
		}
		f, err = Parse([]byte(string(text[:at.Start]) + spelled + string(text[at.End:])))
		require.NoError(t, err)
		require.Equal(t, fmt.Sprintf(form, quoted(after)), string(f.JSON))
	})
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{`[{"q":"a\u0041"}]`, "- q: 'a''b'", "- &a {q: \"\\x41\"}\n- <<: *a", "- q: |\n   a", "- q:", "- [", "#"} {
		f.Add(seed, 1)
	}
	f.Fuzz(func(t *testing.T, text string, n int) {
		file, err := Parse([]byte(text))
		if err != nil {
			return
		}
		require.NoError(t, jsondoc.Validate(file.JSON))
		at := file.Locate(Place{Path: []string{"0", "q"}, Within: &Span{0, max(n, 0)}})
		require.True(t, 0 <= at.Start && at.Start <= at.End && at.End <= len(file.Text))
		if at, _, ok := file.Rewrite([]string{"0", "q"}, "x"); ok {
			require.LessOrEqual(t, at.End, len(file.Text))
		}
	})
}
