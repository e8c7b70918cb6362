package convert

import (
	"fmt"
	"strings"

	"github.com/nekton/nekton/internal/convert/yamlout"
)

// derived returns a variable for a key that holds a config provider's reference, where
// nekton's field takes other values than the key. The report prints meaning to say what
// to set it to.
func (s setting) derived(name, meaning string, args ...any) yamlout.Part {
	return s.c.variables.holding(name+" from "+s.key, name, fmt.Sprintf(meaning, args...))
}

// runtimeChoice is a choice whose value may come from a variable. Lint takes no
// empty choice, so the first option stands in for it there.
func (s setting) runtimeChoice(options ...string) node {
	variable := s.wholeVariable()
	variable.StandIn = options[0]
	s.c.report.check("%s must be one of %s.", variable.Variable, strings.Join(options, ", "))
	return s.own(yamlout.Text(variable))
}

// toggle is on, off, or decided at start-up by a variable that is true or false.
type toggle struct {
	on       bool
	variable yamlout.Part
}

func (t toggle) isRuntimeValue() bool { return t.variable.Variable != "" }

func (t toggle) mayBeOn() bool { return t.on || t.isRuntimeValue() }

// toggle reads a boolean.
func (s setting) toggle(whenAbsent bool) toggle {
	if s.hasReference() {
		return toggle{variable: s.wholeVariable()}
	}
	return toggle{on: s.isTrue() || whenAbsent && !s.isFalse()}
}

// toggleOf reads a choice of two. A reference becomes the variable with this name.
func (s setting) toggleOf(name, off, on string) toggle {
	if s.hasReference() {
		return toggle{variable: s.derived(name, "true if %s gives %s, and otherwise false", s.key, on)}
	}
	return toggle{on: s.oneOf(off, on) == on}
}

// as is a boolean field, which is absent if it is off.
func (t toggle) as(key string) node {
	if t.isRuntimeValue() {
		return field(key, yamlout.Plain(t.variable))
	}
	return enabled(key, t.on)
}

// guard returns a processor that runs only if the toggle is on.
func (t toggle) guard(processor node) node {
	if !t.isRuntimeValue() {
		return onlyIf(t.on, processor)
	}
	t.variable.Literal = `"`
	check := yamlout.Text(t.variable, yamlout.Part{Literal: `".lowercase() == "true"`})
	return yamlout.Map(field("switch", yamlout.List(yamlout.Map(field("check", check), field("processors", yamlout.List(processor))))))
}
