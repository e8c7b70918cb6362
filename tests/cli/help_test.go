package cli

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/tests/internal/harness"
)

func TestHelpDescribesNekton(t *testing.T) {
	t.Parallel()
	for _, arg := range []string{"--help", "-h", "help", "no-such-command", "--no-such-flag"} {
		help := harness.Run(t, nil, arg).Output()
		assert.Contains(t, help, "without a Kafka Connect cluster", arg)
		assert.Regexp(t, `blobl +Run a Bloblang mapping`, help, arg)
		assert.NotContains(t, help, "mundane", arg)
	}
	for _, args := range [][]string{{"lint", "--help"}, {"help", "lint"}} {
		assert.Contains(t, harness.Run(t, nil, args...).Output(), "lose, reorder or leak", args)
	}
	assert.NotContains(t, harness.Run(t, nil, "template", "lint", "--help").Output(), "lose, reorder or leak")
}

func TestHelpNamesOnlyComponentsThatExist(t *testing.T) {
	t.Parallel()
	for _, command := range []string{"create", "list"} {
		_, description, _ := strings.Cut(harness.Run(t, nil, command, "--help").Output(), "DESCRIPTION:")
		examples := regexp.MustCompile(`(?m)^ +nekton (`+command+`(?: [\w/,-]+)*)$`).FindAllStringSubmatch(description, -1)
		require.GreaterOrEqual(t, len(examples), 2)
		for _, example := range examples {
			p := harness.Run(t, nil, strings.Fields(example[1])...)
			assert.Zero(t, p.Wait(), example[1])
			assert.Contains(t, p.Output(), "kafka", example[1])
		}
	}
}
