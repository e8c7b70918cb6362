package lucene

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

const maxWarnings = 10 // per query

// foreignSyntax finds what other dialects of regular expression mean and Lucene's does not.
var foreignSyntax = regexp.MustCompile(`^/\^|[^\\]\$/$|[^\\]\\[dDwWsSb]`)

var (
	comparison = regexp.MustCompile(`^[<>]=?[-\\\d.]`)
	isoDate    = regexp.MustCompile(`^\d{4}-\d\d`)
)

func (p *parser) warn(at token, message string) {
	if len(p.warnings) < maxWarnings {
		p.warnings = append(p.warnings, *p.problem(at, message))
	}
}

// checkLeaf warns about a clause that is valid but cannot do what its author meant.
func (p *parser) checkLeaf(field string, v value, q query) {
	leaf, isLeaf := q.(leafQuery)
	switch {
	case q == nil && v.kind == tokSign:
		p.warn(v.token, fmt.Sprintf("%q is ignored; remove the space after it to make it an operator", v.text))
	case q == nil:
		p.warn(v.token, "this value has no words, so its clause is ignored")
	case v.kind == tokTerm && !p.followsColon(v.token) && operators[strings.ToUpper(v.text)] != tokEnd:
		p.warn(v.token, fmt.Sprintf("%q is a word to search for; the operator is %s", v.text, strings.ToUpper(v.text)))
	case v.kind == tokTerm && comparison.MatchString(v.text):
		p.warn(v.token, "there are no comparison operators; write a range, such as [5 TO *] or {* TO 5}")
	case field == "" && len(p.options.DefaultFields) == 0:
		p.warn(v.token, `this value has no field, so it searches the field named ""; write field:value or field:(a b), or set default fields`)
	case field == "*" && q != everything{} && p.options.FieldGroups[field] == nil:
		p.warn(v.token, `field names take no wildcards, so this searches the field named "*"`)
	case v.kind == tokRegexp && foreignSyntax.MatchString(v.text):
		p.warn(v.token, `^, $, \d and \w are plain characters here; a pattern always covers a whole word, and [0-9] is a digit`)
	case v.kind == tokRangeOpen && isDateAsWords(v, q):
		p.warn(v.token, "a text range compares single words, and a date is several; declare the field a date")
	case isLeaf && leaf.about().impossible != "":
		p.warn(v.token, leaf.about().impossible)
	}
}

func (p *parser) followsColon(t token) bool {
	return strings.HasSuffix(strings.TrimRight(p.source[:t.offset], spaces), ":")
}

func isDateAsWords(v value, q query) bool {
	t, ok := q.(*wordTest)
	return ok && !t.field.analyzer.CanContain('-') && (isoDate.MatchString(v.lower.text) || isoDate.MatchString(v.upper.text))
}

// CanMatch reports whether any document could match query n. It may err towards yes.
func (s *Set) CanMatch(n int) bool { return canMatch(s.queries[n]) }

func canMatch(q query) bool {
	switch q := q.(type) {
	case leafQuery:
		return q.about().impossible == ""
	case *group:
		banned := map[leaf]bool{}
		for _, prohibited := range q.prohibited {
			if l, ok := prohibited.(leafQuery); ok {
				banned[*l.about()] = true
			}
		}
		hopeless := func(q query) bool {
			l, ok := q.(leafQuery)
			return ok && banned[*l.about()] || !canMatch(q)
		}
		switch {
		case slices.Contains(q.prohibited, query(everything{})):
			return false
		case len(q.required) > 0:
			return !slices.ContainsFunc(q.required, hopeless)
		}
		return slices.ContainsFunc(q.optional, func(q query) bool { return !hopeless(q) })
	}
	return true
}
