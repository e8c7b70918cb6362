package ruleset

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/nekton/nekton/internal/rules/lucene"
	"github.com/nekton/nekton/internal/rules/rulefile"
	"github.com/nekton/nekton/internal/rules/template"
)

// Problem is an error or a warning about one place in a rule file.
type Problem struct {
	// Subject is the rule or the test, if it is about one.
	Subject string
	Place   rulefile.Place
	Err     error
	// Detail quotes a test's documents, so it is for the author's eyes and not for a log.
	Detail string
}

func (p *Problem) Error() string {
	switch {
	case p.Subject == "":
		return p.Err.Error()
	case errors.Is(p.Err, errNeverMatches):
		return p.Subject + " " + p.Err.Error()
	}
	return p.Subject + ": " + p.Err.Error()
}

func (p *Problem) Unwrap() error { return p.Err }

// Problems is the error of a file that is refused.
type Problems []*Problem

func (problems Problems) Error() string {
	lines := make([]string, len(problems))
	for i, p := range problems {
		lines[i] = p.Error()
	}
	return strings.Join(lines, "\n")
}

// named is how a rule or a test is called in messages.
func named(noun string, index int, name string) string {
	if name == "" {
		return noun + " " + strconv.Itoa(index)
	}
	return noun + " " + strconv.Itoa(index) + " (" + name + ")"
}

// problem is about one of the rule's keys or, with "", about all of it. An error of a
// query or a template narrows that down.
func (r *Rule) problem(key string, err error) *Problem {
	p := &Problem{Subject: r.String(), Err: err}
	if inQuery, ok := errors.AsType[*lucene.Problem](err); ok {
		p.Place.Within = &rulefile.Span{Start: inQuery.Start, End: inQuery.End}
	}
	if inTemplate, ok := errors.AsType[*template.Error](err); ok {
		if p.Place.Quote = inTemplate.Quote; inTemplate.InTopic {
			key = "topic"
		}
	}
	if p.Place.Path = r.path; key != "" {
		p.Place.Path = slices.Concat(r.path, []string{key})
	}
	return p
}
