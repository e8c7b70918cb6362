package plugintest

import (
	"testing"

	"github.com/nekton/nekton/internal/plugin"
)

// Lint gives the YAML under a component's name to its Linter.
func Lint(t testing.TB, name, yaml string) (warnings []string, refusal error) {
	t.Helper()
	for _, component := range plugin.Components() {
		if component.Name != name {
			continue
		}
		parsed, err := component.Spec.ParseYAML(yaml, nil)
		if err != nil {
			return nil, err
		}
		config := plugin.NewLintConfig(parsed)
		warnings = component.Lint(config)
		return warnings, config.Err()
	}
	t.Fatalf("no component is named %s", name)
	return nil, nil
}
