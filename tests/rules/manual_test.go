package rules

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/internal/jsondoc"
	"github.com/nekton/nekton/internal/record"
	"github.com/nekton/nekton/internal/rules/ruleset"
	"github.com/nekton/nekton/tests/internal/harness"
)

func manual(t *testing.T) string {
	page, err := os.ReadFile(harness.Path("docs/rules.md"))
	require.NoError(t, err)
	return string(page)
}

// exampleRow is a query with its verdict, or a template with its result, around a document.
var exampleRow = regexp.MustCompile("(?m)^\\| `(.+?)` \\| `(\\{.*?\\})` \\| (?:(yes|no)|`([\"{\\[].*?)`) \\|")

func TestTheManualsExamplesAreTrue(t *testing.T) {
	dialect, err := ruleset.DefaultSettings().Dialect()
	require.NoError(t, err)

	rows := exampleRow.FindAllStringSubmatch(manual(t), -1)
	require.Greater(t, len(rows), 30)
	for _, row := range rows {
		source, document, verdict, result := row[1], row[2], row[3], row[4]
		query, body := "*:*", source
		if verdict != "" {
			query, body, result = source, `"yes"`, map[string]string{"yes": `"yes"`}[verdict]
		}
		set, err := dialect.Compile(fmt.Appendf(nil, `[{"query":%s,"template":%s}]`, jsondoc.AppendString(nil, query), body))
		require.NoError(t, err, source)
		results, err := set.Apply(&record.Record{Value: []byte(document)})
		require.NoError(t, err, source)
		emitted := ""
		for _, r := range results {
			emitted += string(r.JSON)
		}
		assert.Equal(t, result, emitted, source)
	}
}

// warningRow is a query, perhaps a document, and the query that was meant.
var warningRow = regexp.MustCompile("(?m)^\\| `(.+?)` \\| (?:`(\\{.*?\\})` )?\\| `(.+?)` \\|$")

func TestTheManualsWarningsAreGiven(t *testing.T) {
	t.Parallel()
	_, section, _ := strings.Cut(manual(t), "### Warnings")
	section, _, _ = strings.Cut(section, "\n#")
	rows := warningRow.FindAllStringSubmatch(section, -1)
	require.GreaterOrEqual(t, len(rows), 10)
	for _, row := range rows {
		assert.Contains(t, tryRules(t, row[2], "--query", row[1]).Stderr.String(), "probably meant: "+row[3])
	}
}

func TestTheManualsRuleFilePassesItsTests(t *testing.T) {
	t.Parallel()
	_, file, _ := strings.Cut(manual(t), "```yaml rules\n")
	file, _, _ = strings.Cut(file, "```")
	assert.Equal(t, "1 rule, 2 tests passed, no errors, 0 warnings\n", tryRules(t, "", "--require-tests", harness.WriteFile(t, "rules.yaml", file)).Output())
}
