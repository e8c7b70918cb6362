package lucene

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	maxWarnings = 10 // per query
	// maxQuoted bounds the query text in a message.
	maxQuoted = 1000
)

// Problem is an error or a warning about one place in a query.
type Problem struct {
	Position   int // in characters, from 1
	Start, End int // in bytes, from 0
	Message    string
	// Meant are whole queries that the author may have meant, the likeliest first.
	Meant []string
}

func (p *Problem) Error() string {
	text := fmt.Sprintf("position %d: %s", p.Position, p.Message)
	if len(p.Meant) > 0 {
		text += "; probably meant: " + strings.Join(p.Meant, "   or else: ")
	}
	return text
}

// A stretch is a part of a query's source, in bytes.
type stretch struct{ start, end int }

func (s stretch) of(source string) string { return source[s.start:s.end] }

// newProblem also takes what the stretch may have been meant to be.
func newProblem(source string, at stretch, message string, replacements ...string) *Problem {
	p := &Problem{Position: utf8.RuneCountInString(source[:at.start]) + 1, Start: at.start, End: at.end, Message: message}
	switch {
	case len(replacements) == 0:
	case len(source) <= maxQuoted:
		for _, replacement := range slices.Compact(replacements) {
			p.Meant = append(p.Meant, source[:at.start]+replacement+source[at.end:])
		}
	case len(replacements[0]) <= maxQuoted:
		p.Message += "; this part was probably meant to be " + replacements[0]
	}
	return p
}

func (p *parser) problem(at token, message string) *Problem {
	return newProblem(p.source, at.stretch(), message)
}

func (p *parser) warn(at stretch, message string, replacements ...string) {
	if p.findsDepartures {
		replacements = nil // the query is to go on doing what it did
	}
	if len(p.warnings) < maxWarnings {
		p.warnings = append(p.warnings, *newProblem(p.source, at, message, replacements...))
	}
}
