package supervisor

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/nekton/nekton/internal/pipeline"
	"github.com/nekton/nekton/internal/pipeline/checks"
	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/record"
)

// containerLabel starts the label of each plugin.Contained, which goes on with the type and name of what is in it.
const containerLabel = plugin.Contained + "_"

// Definition is a pipeline that has passed the checks. It never changes.
type Definition struct {
	Setup    *pipeline.Setup
	Warnings []string

	text    string // for Benthos
	checked record.Checked
	// gated is set if every input is ours, and so can pause without leaving its group.
	gated bool
}

// Define checks a pipeline as "nekton run" does, except for Benthos's own linter.
func Define(setup *pipeline.Setup) (*Definition, error) {
	file := setup.Main
	report := checks.Run([]*pipeline.File{file}, setup.Resources, true)
	d := &Definition{Setup: setup, checked: report.Checked[file]}
	if err := errors.Join(append(unsupported(setup), report.Err())...); err != nil {
		return nil, err
	}
	for _, finding := range report.Findings {
		d.Warnings = append(d.Warnings, finding.String())
	}
	d.gated = !slices.ContainsFunc(setup.Inputs(), func(input pipeline.Input) bool {
		_, ours := input.Ours()
		return !ours
	})
	var err error
	d.text, err = file.RenderWith(func(c *pipeline.Component) (pipeline.Replacement, bool) {
		return pipeline.Contain(c, containerLabel+c.Type+"_"+c.Name)
	})
	return d, err
}

// unsupported finds what would seem to work here, and would not.
func unsupported(setup *pipeline.Setup) (faults []error) {
	file := setup.Main
	if missing := file.Missing(); missing != nil {
		faults = append(faults, fmt.Errorf("%s: these variables are not set: %s", file.Path, strings.Join(missing, ", ")))
	}
	for _, section := range []string{"input", "output"} {
		if file.Section(section) == nil {
			faults = append(faults, fmt.Errorf("%s has no %s", file.Path, section))
		}
	}
	pipeline.Walk(file.Components, func(c *pipeline.Component) {
		switch {
		case c.Name == "dynamic", c.Name == "http_server" && c.Text("address") == "":
			faults = append(faults, fmt.Errorf(`%v needs routes on Benthos's HTTP server, which only "nekton run" and "nekton streams" have`, c))
		case c.Name == "inproc":
			faults = append(faults, fmt.Errorf(`%v needs another pipeline's resources, which only "nekton streams" shares`, c))
		}
	})
	return faults
}

// SameAs reports whether two definitions would run alike. Either may be nil.
func (d *Definition) SameAs(other *Definition) bool {
	return d == other || d != nil && other != nil && d.text == other.text && d.checked == other.checked
}

// steps lists the components that a record passes, without those inside them.
func (d *Definition) steps() (steps []*pipeline.Component) {
	for _, c := range d.Setup.Main.Section("input") {
		steps = append(append(steps, c), c.ChildrenOf("processor")...)
	}
	steps = append(steps, d.Setup.Main.Section("pipeline")...)
	for _, c := range d.Setup.Main.Section("output") {
		steps = append(steps, c.ChildrenOf("processor")...)
		if inner := c.ChildrenOf("output"); c.Name == "reject_errored" && len(inner) == 1 {
			c = inner[0]
			steps = append(steps, c.ChildrenOf("processor")...)
		}
		steps = append(steps, c)
	}
	return steps
}
