package rules

import (
	"fmt"
	"os"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/internal/jsondoc"
	"github.com/nekton/nekton/internal/rules/ruleset"
	"github.com/nekton/nekton/internal/rules/template"
	"github.com/nekton/nekton/tests/internal/harness"
)

// exampleRow is a query with its verdict, or a template with its result, around a document.
var exampleRow = regexp.MustCompile("(?m)^\\| `(.+?)` \\| `(\\{.*?\\})` \\| (?:(yes|no)|`(.+?)`) \\|")

func TestTheManualsExamplesAreTrue(t *testing.T) {
	page, err := os.ReadFile(harness.Path("docs/rules.md"))
	require.NoError(t, err)
	templates, err := template.NewCompiler(template.DefaultSyntax)
	require.NoError(t, err)

	rows := exampleRow.FindAllStringSubmatch(string(page), -1)
	require.Greater(t, len(rows), 30)
	for _, row := range rows {
		source, document, verdict, result := row[1], row[2], row[3], row[4]
		query, body := "*:*", source
		if verdict != "" {
			query, body, result = source, `"yes"`, map[string]string{"yes": `"yes"`}[verdict]
		}
		set, err := ruleset.Dialect{Templates: templates}.Compile(fmt.Appendf(nil, `[{"query":%s,"template":%s}]`, jsondoc.AppendString(nil, query), body))
		require.NoError(t, err, source)
		results, err := set.Apply([]byte(document))
		require.NoError(t, err, source)
		emitted := ""
		for _, r := range results {
			emitted += string(r.JSON)
		}
		assert.Equal(t, result, emitted, source)
	}
}
