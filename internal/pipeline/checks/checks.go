// Package checks finds the ways in which a valid Benthos pipeline can lose,
// reorder or leak records. docs/checks.md explains each rule.
package checks

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/nekton/nekton/internal/pipeline"
	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/record"
)

// Finding is one problem, with its place and its fix.
type Finding struct {
	File    string
	Line    int
	Refusal bool
	Rule    string // empty for a fault in a component's own fields
	Text    string
}

func (f Finding) String() string {
	place := fmt.Sprintf("%s(%d,1)", f.File, f.Line)
	switch {
	case f.Refusal && f.Rule != "":
		return fmt.Sprintf("%s refused: %s. To accept the risk, add the comment: # nekton:allow %s", place, f.Text, f.Rule)
	case f.Refusal:
		return fmt.Sprintf("%s refused: %s", place, f.Text)
	case f.Rule != "":
		return fmt.Sprintf("%s warning: %s [%s]", place, f.Text, f.Rule)
	}
	return fmt.Sprintf("%s warning: %s", place, f.Text)
}

// Report is what the checks found.
type Report struct {
	Findings []Finding
	// Checked has what the components may rely on, for each pipeline that could be
	// seen whole. It holds only if nothing is refused.
	Checked map[*pipeline.File]record.Checked
	// Direct has the direct path of each of those that has an input and an output.
	Direct map[*pipeline.File]DirectPath
}

// Refused reports whether any finding is a refusal.
func (r *Report) Refused() bool {
	return slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Refusal })
}

// Err joins the refusals, and is nil without any.
func (r *Report) Err() (err error) {
	for _, f := range r.Findings {
		if f.Refusal {
			err = errors.Join(err, errors.New(f.String()))
		}
	}
	return err
}

// Run checks pipelines, which may use the resources of the other files. With
// complete set, a missing output means Benthos's default rather than a fragment.
func Run(pipelines, resourceFiles []*pipeline.File, complete bool) *Report {
	report := &Report{Checked: map[*pipeline.File]record.Checked{}, Direct: map[*pipeline.File]DirectPath{}}
	for _, file := range slices.Concat(pipelines, resourceFiles) {
		for _, note := range file.Notes {
			report.addAt(file, note)
		}
		pipeline.Walk(file.Components, report.lint)
	}
	for _, file := range pipelines {
		reach := &reach{allowsCatch: allowed(file, catchAfterObfuscate)}
		f := flow{report: report, reach: reach, files: append([]*pipeline.File{file}, resourceFiles...)}
		if f.follow(file, complete); !reach.unseen {
			if file.Section("input") != nil && file.Section("output") != nil {
				report.Direct[file] = directPath(f.files)
			}
			report.Checked[file] = record.Checked{
				Acknowledgements: true, PartialAnswers: !reach.failFast, CatchAfterObfuscate: reach.allowsCatch, DirectSteps: report.Direct[file].Steps,
			}
		}
	}
	slices.SortStableFunc(report.Findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
	})
	return report
}

// lint lets one of our components check its own fields.
func (r *Report) lint(c *pipeline.Component) {
	declared, ours := c.Ours()
	if !ours || declared.Lint == nil {
		return
	}
	parsed, err := c.Parsed()
	if err != nil {
		return // Benthos reports missing fields and variables
	}
	config := plugin.NewLintConfig(parsed)
	for _, warning := range declared.Lint(config) {
		r.add(c, false, "", c.Name+": "+warning)
	}
	if err := config.Err(); err != nil {
		r.add(c, true, "", c.Name+": "+err.Error())
	}
}

func (r *Report) add(c *pipeline.Component, refusal bool, rule, text string) {
	r.addAt(c.File, pipeline.Note{Line: c.Line, Refusal: refusal, Rule: rule, Text: text})
}

func (r *Report) addAt(file *pipeline.File, note pipeline.Note) {
	finding := Finding{File: file.Path, Line: note.Line, Refusal: note.Refusal, Rule: note.Rule, Text: note.Text}
	if !allowed(file, note.Rule) && !slices.Contains(r.Findings, finding) {
		r.Findings = append(r.Findings, finding)
	}
}

var allowComment = regexp.MustCompile(`(?im)(?:^|\s)#\s*nekton:\s*allow\s+([\w ,-]+)`)

func allowed(file *pipeline.File, rule string) bool {
	for _, match := range allowComment.FindAllStringSubmatch(file.Text, -1) {
		if slices.Contains(strings.Fields(strings.ToLower(strings.ReplaceAll(match[1], ",", " "))), rule) {
			return true
		}
	}
	return false
}
