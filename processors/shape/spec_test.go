package shape

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/nekton/nekton/internal/plugin/plugintest"
)

func TestASettingThatWouldBeIgnoredIsRefused(t *testing.T) {
	for _, name := range []string{"explode", "lowercase_keys"} {
		_, err := plugintest.TryProcessor(t, name+": {field: items}")
		assert.ErrorContains(t, err, "has no fields")
	}
}
