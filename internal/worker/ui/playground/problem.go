package playground

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/nekton/nekton/internal/rules/lucene"
	"github.com/nekton/nekton/internal/rules/rulefile"
	"github.com/nekton/nekton/internal/rules/ruleset"
)

// Of each tone, so many problems are shown. Finding one's place takes a pass over the text, and
// repeats are not shown, so the attempts have a limit too.
const (
	mostProblems = 30
	mostReports  = 100
)

// A tone is a class of the shared stylesheet.
type tone string

const (
	isError   tone = "bad"
	isWarning tone = "warn"
)

// A problem is an error or a warning, as the page shows it under a field.
type problem struct {
	Tone                            tone
	Field, Subject, Message, Detail string
	At                              *place // nil if it is about the whole field
	Fixes                           []fix
}

// A place is a stretch of a field, in the UTF-16 units that a browser counts.
type place struct{ From, To, Line int }

// A fix is a query that may have been meant, and the edit that puts it in.
type fix struct {
	Query string
	At    *place // nil if it must be typed
	Text  string
}

// report adds an error of the parsers or the rule set, with whatever it tells of its place.
func (t *trial) report(tone tone, field string, file *rulefile.File, err error) {
	if several, ok := errors.AsType[ruleset.Problems](err); ok {
		for _, one := range several {
			t.report(tone, field, file, one)
		}
		return
	}
	if t.reports[tone]++; t.count(tone) == mostProblems || t.reports[tone] > mostReports {
		t.MoreProblems = true
		return
	}
	p := problem{Tone: tone, Field: field, Message: err.Error()}
	var at *rulefile.Span
	if syntax, ok := errors.AsType[*rulefile.SyntaxError](err); ok {
		p.Message, at = "not valid "+syntax.Format+": "+syntax.Message, &syntax.Span
	}
	if setting, ok := errors.AsType[*ruleset.SettingError](err); ok {
		at = new(file.Locate(rulefile.Place{Path: setting.Path}))
	}
	if inRule, ok := errors.AsType[*ruleset.Problem](err); ok {
		p.Subject, p.Message, p.Detail, at = inRule.Subject, inRule.Err.Error(), inRule.Detail, new(file.Locate(inRule.Place))
		if inQuery, ok := errors.AsType[*lucene.Problem](err); ok {
			p.Message, p.Fixes = inQuery.Message, t.fixes(file, inRule.Place.Path, inQuery.Meant)
		}
	}
	t.add(p, at)
}

func (t *trial) fixes(file *rulefile.File, path, queries []string) (fixes []fix) {
	for _, query := range queries {
		f := fix{Query: query}
		if at, text, ok := file.Rewrite(path, query); ok {
			f.At, f.Text = t.place(inRules, at), text
		}
		fixes = append(fixes, f)
	}
	return fixes
}

// add leaves out a second problem at one place that says the same, as many documents may bring one out.
func (t *trial) add(p problem, at *rulefile.Span) {
	if at != nil {
		p.At = t.place(p.Field, *at)
	}
	repeated := slices.ContainsFunc(t.problems, func(other problem) bool {
		return other.Message == p.Message && other.Subject == p.Subject && other.At != nil && p.At != nil && *other.At == *p.At
	})
	if !repeated && t.count(p.Tone) < mostProblems {
		t.problems = append(t.problems, p)
	}
}

func (t *trial) place(field string, at rulefile.Span) *place {
	typed := t.work[field]
	mark := len(typed) - len(strings.TrimPrefix(typed, "\ufeff"))
	if field == inHeaders { // which is read as it is typed
		mark = 0
	}
	before, within := typed[:mark+at.Start], typed[mark+at.Start:mark+at.End]
	from := units(before)
	return &place{From: from, To: from + units(within), Line: 1 + strings.Count(before, "\n")}
}

func units(text string) (n int) {
	for _, r := range text {
		n += utf16.RuneLen(r)
	}
	return n
}

func (t *trial) count(tone tone) (n int) {
	for _, p := range t.problems {
		if p.Tone == tone {
			n++
		}
	}
	return n
}

// Errors and Warnings count for the page.
func (t *trial) Errors() int   { return t.count(isError) }
func (t *trial) Warnings() int { return t.count(isWarning) }

// ProblemsIn returns those of some fields, errors first, and then in the order of the text.
func (t *trial) ProblemsIn(fields ...string) []problem {
	problems := slices.DeleteFunc(slices.Clone(t.problems), func(p problem) bool { return !slices.Contains(fields, p.Field) })
	slices.SortStableFunc(problems, func(a, b problem) int {
		return cmp.Or(cmp.Compare(a.Tone, b.Tone), cmp.Compare(cmp.Or(a.At, new(place)).From, cmp.Or(b.At, new(place)).From))
	})
	return problems
}
