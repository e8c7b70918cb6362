//go:build integration

package connect

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/internal/java/jsonpath"
	"github.com/nekton/nekton/tests/internal/java"
)

// TestIntegrationConditionsAgreeWithJayway tries each test on each value that is not missing.
func TestIntegrationConditionsAgreeWithJayway(t *testing.T) {
	tests := []string{"@.v", "!@.v", "@.v =~ /a.*/", "@.v =~ /A/i", "@.v =~ /7|true/", "@.v in [7, 'a']", "@.v nin ['7', 2.5, true]", "@.v == null",
		"@.v == 7 || @.v == 'a' && @.w == 2", "(@.v == 7 || @.v == 'a') && @['w'] == 1", "!(@.v > 3)"}
	for _, operator := range strings.Fields("== != < <= > >=") {
		for _, literal := range strings.Fields(`7 7.0 -2.5 '7' 'a' "ab" true 9007199254740992`) {
			tests = append(tests, "@.v "+operator+" "+literal)
		}
	}
	var lines []string
	for _, test := range tests {
		for _, value := range strings.Fields(`7 7.0 -2.5 9007199254740993 "7" "7.0" "a" "B" "" true false ["a",7] {"a":1}`) {
			row := fmt.Sprintf(`{"v":%s,"w":1}`, value)
			lines = append(lines, "$[?("+test+")]\t"+row, "$.rows[?("+test+")]\t"+`{"rows":[`+row+`,{"v":"z","w":2}]}`)
		}
	}
	classpath := java.Compile(t, java.Classpath(t, "com.jayway.jsonpath:json-path:2.9.0"), "testdata/Conditions.java")
	answers := strings.Fields(string(java.Run(t, classpath, []byte(strings.Join(lines, "\n")), "Conditions")))
	require.Len(t, answers, len(lines))
	for i, line := range lines {
		source, doc, _ := strings.Cut(line, "\t")
		condition, err := jsonpath.Compile(source)
		require.NoError(t, err, line)
		matches, err := condition.Matches([]byte(doc))
		require.NoError(t, err, line)
		assert.Equal(t, answers[i], strconv.FormatBool(matches), line)
	}
}
