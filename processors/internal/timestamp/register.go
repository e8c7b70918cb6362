package timestamp

import (
	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/java/date"
	"github.com/nekton/nekton/internal/plugin"
)

// Register is plugin.RegisterPure for a processor that has a Java date pattern in
// patternField. Lint warns of the letters in it that are likely to be mistakes.
func Register[P plugin.Processor](name string, spec *service.ConfigSpec, patternField string, build func(plugin.Config) P) {
	lint := func(c plugin.Config) (warnings []string) {
		build(c)
		if pattern, err := date.Compile(c.String(patternField)); err == nil { // build has refused any other
			for _, warning := range pattern.Warnings() {
				warnings = append(warnings, "in "+patternField+", "+warning)
			}
		}
		return warnings
	}
	plugin.RegisterProcessor(name, spec, lint, func(c plugin.Config, _ *service.Resources) (plugin.Processor, error) {
		return build(c), nil
	})
}
