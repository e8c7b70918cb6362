package lucene

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	maxShownValues = 12
	maxShownBytes  = 300
)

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
	return explanations, s.options.interruption()
}

func explain(q query, d *document) Explanation {
	e := Explanation{Matched: true, Reason: "matches everything"}
	if d.isInterrupted() {
		return e
	}
	switch q := q.(type) {
	case leafQuery:
		l := q.about()
		e.Matched = q.matches(d)
		e.Reason = fmt.Sprintf("wants %s; field %q has %s", l.wants, l.field.name, describe(holdings(l.field, d.content(l.field))))
	case *group:
		for _, c := range q.clauses {
			inner := explain(c.query, d)
			inner.Occur, inner.Source = c.occur, c.source
			e.Clauses = append(e.Clauses, inner)
		}
		e.Matched, e.Reason = groupVerdict(q, e.Clauses)
	}
	return e
}

func groupVerdict(g *group, clauses []Explanation) (matched bool, reason string) {
	has := func(occur Occur, matched bool) bool {
		return slices.ContainsFunc(clauses, func(e Explanation) bool { return e.Occur == occur && e.Matched == matched })
	}
	switch {
	case len(clauses) == 0:
		return false, "the query has no words to search for"
	case has(Required, false):
		return false, "a required clause does not match"
	case has(Prohibited, true):
		return false, "a prohibited clause matches"
	case len(g.required) > 0 && len(g.optional) > 0:
		return true, "every required clause matches, and beside them the optional ones do not count"
	case len(g.required) > 0:
		return true, "every required clause matches"
	case has(Optional, true):
		return true, "an optional clause matches"
	case len(g.optional) > 0:
		return false, "no optional clause matches"
	}
	return false, "a group of only prohibited clauses matches nothing"
}

// Holding is a field's values of one kind.
type Holding struct {
	Kind   string   // such as "word" or "float"
	Values []string // the first few
	More   int
}

// tooLarge is the kind of the integers whose values are not kept.
const tooLarge = "integer too large for 64 bits"

func holdings(f *field, c *content) (held []Holding) {
	list := func(kind string, count int, show func(i int) string) {
		if count == 0 {
			return
		}
		h := Holding{Kind: kind, More: max(count-maxShownValues, 0)}
		for i := range count - h.More {
			h.Values = append(h.Values, show(i))
		}
		held = append(held, h)
	}
	list("word", c.words.Len(), func(i int) string { return clip(c.words.At(i)) })
	for kind := range numberKinds {
		list(f.noun(kind), len(c.numbers[kind]), func(i int) string { return formatNumber(f, kind, c.numbers[kind][i]) })
	}
	if c.beyond != 0 {
		held = append(held, Holding{Kind: tooLarge})
	}
	return held
}

// clip shortens a value, since a keyword can be as long as its document.
func clip[Text string | []byte](value Text) string {
	if len(value) <= maxShownBytes {
		return string(value)
	}
	return strings.ToValidUTF8(string(value[:maxShownBytes]), "") + "…"
}

func describe(held []Holding) string {
	var parts []string
	for _, h := range held {
		text := "the " + h.Kind
		switch {
		case h.Kind == tooLarge:
			text = "an " + h.Kind
		case len(h.Values) > 1:
			text += "s"
		}
		for _, value := range h.Values {
			if h.Kind == "word" {
				value = strconv.Quote(value)
			}
			text += " " + value
		}
		if h.More > 0 {
			text += fmt.Sprintf(" and %d more", h.More)
		}
		parts = append(parts, text)
	}
	return cmp.Or(strings.Join(parts, ", "), "nothing to search")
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
