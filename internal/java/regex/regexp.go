// Package regex translates Java's regular expressions and replacement
// strings to Go's, or refuses them with the reason.
//
// It is meant for topic names. A translation agrees with Java 9 and later on
// one or more printable ASCII characters, where line breaks and Unicode rules
// play no part.
package regex

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
)

// Regexp is a compiled Java pattern, safe for concurrent use.
type Regexp struct {
	anywhere, whole *regexp.Regexp
	tree            *syntax.Regexp
}

// Compile translates a pattern. An error gives the fault's position, from 1,
// where there is one.
func Compile(pattern string) (*Regexp, error) {
	source, err := translate(pattern)
	if err != nil {
		return nil, err
	}
	r := new(Regexp)
	if r.tree, err = syntax.Parse(source, syntax.Perl); err == nil && countsNothing(r.tree) {
		return nil, errors.New("the pattern counts something that can be empty, as (^a?){2} does, and Java stops counting at the first empty match")
	}
	if r.anywhere, err = regexp.Compile(source); err == nil {
		r.whole, err = regexp.Compile("^(?:" + source + ")$")
	}
	if fault, ok := errors.AsType[*syntax.Error](err); ok {
		// The library's own text would quote the translation, which nobody wrote.
		return nil, fmt.Errorf("the pattern cannot be used: %s", fault.Code)
	}
	return r, err
}

// Matches reports whether all of text matches, as Java's Matcher.matches does.
func (r *Regexp) Matches(text string) bool { return r.whole.MatchString(text) }

// Anchored returns a Go pattern that is found in just the texts that Matches accepts.
func (r *Regexp) Anchored() string { return r.whole.String() }
