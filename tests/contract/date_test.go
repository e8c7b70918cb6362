package contract

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/internal/plugin/plugintest"
)

func TestLintWarnsOfAMistakenDatePattern(t *testing.T) {
	for name, config := range map[string]string{
		"qlik_timestamp_converter":    "{target_type: Date, format: %s}",
		"connect_timestamp_converter": "{target_type: Date, format: %s}",
		"connect_timestamp_router":    "{timestamp_format: %s}",
	} {
		warnings, err := plugintest.Lint(t, name, fmt.Sprintf(config, "YYYY-MM-DD"))
		require.NoError(t, err)
		assert.Regexp(t, "format, Y is the week year.*format, D is the day of the year", fmt.Sprint(warnings), name)
		warnings, err = plugintest.Lint(t, name, fmt.Sprintf(config, "yyyy-MM-dd"))
		require.NoError(t, err)
		assert.Empty(t, warnings, name)
	}
}
