package lucene

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

const maxShownValues = 12

// Explanation says why a query, or a clause of one, does or does not match. It quotes the document.
type Explanation struct {
	Occur   Occur  // empty for a whole query
	Source  string // the clause as written; empty if it is implied
	Matched bool
	Reason  string
	Clauses []Explanation
}

// Explain evaluates every query in full, without the index.
func (s *Set) Explain(json []byte) ([]Explanation, error) {
	d := s.documents.Get().(*document)
	defer s.release(d)
	isObject, err := d.read(json)
	if err != nil {
		return nil, err
	}
	explanations := make([]Explanation, len(s.queries))
	for n, q := range s.queries {
		if explanations[n].Reason = "only a JSON object can match"; isObject {
			explanations[n] = explain(q, d)
		}
	}
	return explanations, nil
}

func explain(q query, d *document) Explanation {
	e := Explanation{Matched: q.matches(d), Reason: "matches everything"}
	switch q := q.(type) {
	case leafQuery:
		l := q.about()
		e.Reason = fmt.Sprintf("wants %s; field %q has %s", l.wants, l.field.name, describeContent(l.field, d.content(l.field)))
	case *group:
		for _, c := range q.clauses {
			inner := explain(c.query, d)
			inner.Occur, inner.Source = c.occur, c.source
			e.Clauses = append(e.Clauses, inner)
		}
		e.Reason = groupReason(q, e.Clauses)
	}
	return e
}

func groupReason(g *group, clauses []Explanation) string {
	has := func(occur Occur, matched bool) bool {
		return slices.ContainsFunc(clauses, func(e Explanation) bool { return e.Occur == occur && e.Matched == matched })
	}
	switch {
	case len(clauses) == 0:
		return "the query has no words to search for"
	case has(Required, false):
		return "a required clause does not match"
	case has(Prohibited, true):
		return "a prohibited clause matches"
	case len(g.required) > 0 && len(g.optional) > 0:
		return "every required clause matches, and beside them the optional ones do not count"
	case len(g.required) > 0:
		return "every required clause matches"
	case has(Optional, true):
		return "an optional clause matches"
	case len(g.optional) > 0:
		return "no optional clause matches"
	}
	return "a group of only prohibited clauses matches nothing"
}

func describeContent(f *field, c *content) string {
	var parts []string
	list := func(noun string, count int, show func(i int) string) {
		if count == 0 {
			return
		}
		if count > 1 {
			noun += "s"
		}
		text := "the " + noun
		for i := range min(count, maxShownValues) {
			text += " " + show(i)
		}
		if count > maxShownValues {
			text += fmt.Sprintf(" and %d more", count-maxShownValues)
		}
		parts = append(parts, text)
	}
	list("word", c.words.Len(), func(i int) string { return strconv.Quote(string(c.words.At(i))) })
	for kind := range numberKinds {
		list(f.noun(kind), len(c.numbers[kind]), func(i int) string { return formatNumber(f, kind, c.numbers[kind][i]) })
	}
	if c.beyond != 0 {
		parts = append(parts, "an integer too large for 64 bits")
	}
	if len(parts) == 0 {
		return "nothing to search"
	}
	return strings.Join(parts, ", ")
}

func formatNumber(f *field, kind numberKind, n int64) string {
	switch {
	case f.declared == Date:
		return time.UnixMicro(n).UTC().Format(time.RFC3339Nano)
	case kind == floats:
		text := strconv.FormatFloat(unordered(n), 'g', -1, 64)
		if !strings.ContainsAny(text, ".eI") {
			text += ".0"
		}
		return text
	}
	return strconv.FormatInt(n, 10)
}
