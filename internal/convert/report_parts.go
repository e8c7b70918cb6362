package convert

import (
	"slices"
	"strings"
)

// Finding is what a Report says of a key or a variable.
type Finding struct{ Subject, Text string }

func exported(findings []finding) (all []Finding) {
	for _, f := range findings {
		all = append(all, Finding{clean(f.subject), clean(f.text)})
	}
	return all
}

// Refusals has each key that keeps the configuration from being converted.
func (r *Report) Refusals() []Finding { return exported(r.refusals) }

// Variables has those that the pipeline needs, and what to set them to.
func (r *Report) Variables() []Finding { return exported(r.variables) }

// Cautions has what was assumed, and what needs a look.
func (r *Report) Cautions() (lines []string) {
	for _, line := range slices.Concat(r.checks, r.assumed) {
		lines = append(lines, clean(line))
	}
	return lines
}

// NoEffect has the connector's keys that are ignored, joined by their reason.
func (r *Report) NoEffect() []Finding {
	return exported(byReason(slices.DeleteFunc(slices.Clone(r.noEffect), func(f finding) bool { return strings.HasSuffix(f.subject, WorkerSuffix) })))
}

// Uses reports whether a key, as Refusals would name it, has an effect.
func (r *Report) Uses(key string) bool { return slices.Contains(r.translated, key) }
