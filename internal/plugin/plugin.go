// Package plugin registers nekton's components with Benthos and upholds the
// delivery rules on their behalf, so that each holds only its own logic.
package plugin

import (
	"slices"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/fault"
)

// Component is one of ours.
type Component struct {
	Type string // "input", "processor", "output" or "metrics"
	Name string
	Spec *service.ConfigSpec
	// Lint, if set, finds faults in a configuration without touching the
	// network. It records refusals in the Config and returns warnings.
	Lint Linter
}

// Linter is the type of Component.Lint.
type Linter func(Config) (warnings []string)

var components []Component

// Declare adds to Components. RegisterProcessor and RegisterOutput call it.
func Declare(c Component) { components = append(components, c) }

// Components lists what this program has imported of ours.
func Components() []Component { return slices.Clone(components) }

// LintWith makes a Linter of a function that reads and checks a configuration.
func LintWith[T any](read func(Config) T) Linter {
	return func(c Config) []string {
		read(c)
		return nil
	}
}

// LogHidden logs, at debug level, error text that may quote a payload.
func LogHidden(log *service.Logger, err error) {
	if text, ok := fault.Hidden(err); ok {
		log.Debugf("The error was: %s", text)
	}
}
