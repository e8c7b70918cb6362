package rules

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/nekton/nekton/tests/internal/harness"
)

func TestCommand(t *testing.T) {
	t.Parallel()
	rules := harness.WriteFile(t, "rules.json", `[
		{"name": "big", "query": "n:[10 TO *] -t:test", "template": {"n": "{{n}}", "t": "{{t}}"}},
		{"query": "n:1", "template": "{{t}}", "on_mismatch": "skip"},
		{"query": "-n:1", "template": 0}]`)
	documents := harness.WriteFile(t, "documents.json", "\ufeff{\r\n  \"n\": 10,\r\n  \"t\": \"a\"\r\n}\r\n{\"n\":1} {\"n\":2} [1]")
	for name, c := range map[string]struct {
		args           []string
		stdin          string
		stdout, stderr string
		status         int
	}{
		"checks a file": {args: []string{rules}, stdout: "3 rules, no errors, 2 warnings\n", stderr: "warning: rule 2 can never match"},
		"reads a file": {args: []string{rules, documents}, stdout: `document 1
  rule 0 (big) emits {"n":10,"t":"a"}
document 2
  rule 1 is skipped: the template does not fit the record: "t" is missing
document 3
  emits nothing
document 4
  is dropped: it is an array, and only an object can match
`},
		"explains": {args: []string{rules, "--explain", "--rule", "big"}, stdin: `{"n":12.0,"t":"A Test"}`, stdout: `document 1
  rule 0 (big) does not match: n:[10 TO *] -t:test
    a required clause does not match
    required, does not match: n:[10 TO *]
      wants any integer in [10 TO *]; field "n" has the float 12.0
    prohibited, matches: t:test
      wants the word "test"; field "t" has the words "a" "test"
  emits nothing
`},
		"one query with settings": {args: []string{"--query", "day:2024", "--type", "day=date", "--start", "<<", "--end", ">>"}, stdin: `{"day":0}`, stdout: `document 1
  rule 0 does not match: day:2024
    wants the date 2024; field "day" has the date 1970-01-01T00:00:00Z
  emits nothing
`},
		"one template": {args: []string{"--template", "{{a}}!"}, stdin: `{"a":1}`, stdout: "document 1\n  rule 0 emits \"1!\"\n"},
		"a failing document": {
			args: []string{rules}, stdin: `{"n":10}`, status: 1, stderr: "1 of 1 document would fail",
			stdout: "document 1\n  fails: rule 0 (big): the template does not fit the record: \"t\" is missing\n",
		},
		"a bad query":    {args: []string{"--query", "n:-5"}, status: 1, stderr: `position 3: unexpected "-"; write n:\-5`},
		"a bad template": {args: []string{"--template", `{"a":`}, status: 1, stderr: "--template: invalid JSON"},
		"a bad document": {args: []string{rules}, stdin: `{"n":`, status: 1, stderr: "standard input: document 1 is not valid JSON"},
		"no rules":       {status: 1, stderr: "name a rule file"},
	} {
		t.Run(name, func(t *testing.T) {
			cmd := harness.Command(t, nil, append([]string{"rules"}, c.args...)...)
			cmd.Stdin = strings.NewReader(c.stdin)
			process := harness.Start(t, cmd)
			assert.Equal(t, c.status, process.Wait())
			assert.Equal(t, c.stdout, process.Stdout.String())
			assert.Contains(t, process.Stderr.String(), c.stderr)
		})
	}
}

func TestCommandReadsMarkedFilesAndRefusesOtherEncodings(t *testing.T) {
	t.Parallel()
	utf16File := func(name, text string) string {
		encoded, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		require.NoError(t, err)
		return harness.WriteFile(t, name, encoded)
	}
	rules := utf16File("rules.json", `[{"query":"*:*","template":"é {{a}}"}]`)
	p := harness.Run(t, nil, "rules", rules, utf16File("documents.json", `{"a":"ü"}`))
	assert.Zero(t, p.Wait())
	assert.Contains(t, p.Output(), `emits "é ü"`)

	cmd := harness.Command(t, nil, "rules", rules)
	cmd.Stdin = strings.NewReader("{\"a\":1}\n{\"a\":\"\xfc\"}")
	out, err := cmd.CombinedOutput()
	assert.Error(t, err)
	assert.Contains(t, string(out), `emits "é 1"`)
	assert.Contains(t, string(out), "standard input: line 2, column 7: this is not UTF-8 text")
}
