package lucene

import (
	"bytes"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/nekton/nekton/internal/jsondoc"
)

// A notation is one of the ways to write a number. Unless its field is declared, a number
// matches only those in the same notation.
type notation uint8

const (
	asInteger notation = iota // 7
	asFloat                   // 7.0
	asText                    // "7"
	notations
)

var (
	notationNames = [notations]string{"an integer", "a float", "text"}
	plainNumber   = regexp.MustCompile(`^-?\d+(\.\d+)?$`)
)

// A numberClause is a clause that searches an undeclared field for a number, or for anything.
type numberClause struct {
	at           stretch // of the value
	field        *field
	query        query
	notation     notation
	lower, upper bound // equal for a single value, and both open for *
	lo, hi       number
}

func (c *numberClause) isAnything() bool { return c.lower.open && c.upper.open }
func (c *numberClause) isRange() bool    { return c.lower != c.upper }

// isNear allows for the rounding between [9.5 TO *] and [10 TO *].
func (c *numberClause) isNear(other *numberClause) bool {
	return c.lower.open == other.lower.open && c.upper.open == other.upper.open &&
		math.Abs(c.lo.float-other.lo.float) < 1 && math.Abs(c.hi.float-other.hi.float) < 1
}

// noteNumbers keeps what Mistypes needs to know of a clause.
func (p *parser) noteNumbers(name string, v value, q query) {
	if q == nil || q == (everything{}) || v.tilde != "" {
		return
	}
	c := numberClause{at: v.stretch(), query: q, lower: v.lower, upper: v.upper}
	if v.kind != tokRangeOpen {
		text, _ := unescape(v.text) // the clause has compiled
		c.lower = bound{text: strings.Trim(text, `"`), inclusive: true, open: v.isAnything()}
		c.upper = c.lower
	}
	c.lo, c.hi = parseNumber(c.lower), parseNumber(c.upper)
	switch quoted := c.lower.quoted || c.upper.quoted; {
	case v.isAnything(), v.kind == tokQuoted && plainNumber.MatchString(c.lower.text):
		c.notation = asText
	case v.kind != tokTerm && v.kind != tokRangeOpen, quoted && p.options.QuotedRangesAsText:
		return
	case c.lo.isInteger && c.hi.isInteger:
		c.notation = asInteger
	case c.lo.isFloat && c.hi.isFloat:
		c.notation = asFloat
	default:
		return
	}
	for _, member := range p.options.expand(name) {
		if c.field = p.field(member); c.field.declared == inferred {
			p.numbers = append(p.numbers, c)
		}
	}
}

// samples holds a field's first number in each notation, as the document spells it.
type samples [notations]string

// Mistypes warns, for each query, about the clauses that miss a document because they
// write a number in another notation than it does. The warnings quote the document.
func (s *Set) Mistypes(json []byte) ([][]Problem, error) {
	d := s.documents.Get().(*document)
	defer s.release(d)
	warnings := make([][]Problem, len(s.queries))
	if isObject, err := d.read(json); !isObject {
		return warnings, err
	}
	held := samplesOf(d)
	for n, written := range s.written {
		for i := 0; i < len(written.numbers) && len(warnings[n]) < maxWarnings && !d.isInterrupted(); i++ {
			if warning := s.mistype(written, &written.numbers[i], held[written.numbers[i].field], d); warning != nil {
				warnings[n] = append(warnings[n], *warning)
			}
		}
	}
	return warnings, s.options.interruption()
}

func samplesOf(d *document) map[*field]samples {
	held := map[*field]samples{}
	for _, v := range d.found {
		text, n := jsondoc.Text(v.value), asInteger
		switch kind := v.value.Kind(); {
		case kind == '"' && plainNumber.Match(text):
			n = asText
		case kind != '0':
			continue
		case bytes.ContainsAny(text, ".eE"):
			n = asFloat
		}
		if s := held[v.field]; s[n] == "" {
			s[n] = string(text)
			held[v.field] = s
		}
	}
	return held
}

func (s *Set) mistype(w written, c *numberClause, held samples, d *document) *Problem {
	if held == (samples{}) || c.query.matches(d) {
		return nil
	}
	for n := range notations {
		if held[n] == "" || n == c.notation || !s.keepsApart(c, n, held[n]) || w.alsoSearches(c, n, d) {
			continue
		}
		if message, meant := c.advice(n, held[n]); message != "" {
			return newProblem(w.source, c.at, message, meant...)
		}
	}
	return nil
}

// keepsApart reports whether it may be the notation that keeps a clause from a number.
func (s *Set) keepsApart(c *numberClause, other notation, sample string) bool {
	switch {
	case c.notation == asText, other == asText:
		return true
	case s.options.Compat: // some numbers of the other notation do match, so judge this very one
		n := parseNumber(bound{text: sample}).float
		return (c.lower.open || c.lo.float < n || c.lower.inclusive && c.lo.float == n) &&
			(c.upper.open || n < c.hi.float || c.upper.inclusive && c.hi.float == n)
	}
	return !s.options.MixedNumbers
}

// alsoSearches reports whether the author has provided for the other notation, as in n:(7 OR 7.0).
func (w written) alsoSearches(c *numberClause, other notation, d *document) bool {
	for i := 0; i < len(w.numbers) && !d.isInterrupted(); i++ {
		twin := &w.numbers[i]
		if twin.field == c.field && twin.notation == other &&
			(c.isAnything() || c.isNear(twin) || twin.query.matches(d)) {
			return true
		}
	}
	return false
}

// advice says what is wrong, and what to write in the clause's place. It is empty if the
// clause could not match in the other notation either, as with 7.5 and an integer.
func (c *numberClause) advice(other notation, sample string) (message string, meant []string) {
	shown := clip(sample)
	if other == asText {
		shown = strconv.Quote(shown)
	}
	holds := fmt.Sprintf("field %q holds %s, %s", c.field.name, notationNames[other], shown)
	own, counterpart := c.spell(c.notation), c.spell(other)
	switch {
	case c.isAnything():
		return holds + ", and * finds only words unless numbers_exist is set", []string{"(* OR [* TO 0] OR [0 TO *] OR [* TO 0.0] OR [0.0 TO *])"}
	case other == asText && c.isRange():
		return holds + ", which no range of numbers matches; declare the field an integer or a float under types", nil
	case other == asText:
		if parseNumber(bound{text: sample}).float == c.lo.float {
			counterpart = strconv.Quote(sample) // words compare by their spelling: 12.50 is not 12.5
		}
		return holds + ", and a number without quotes matches only numbers", []string{counterpart}
	case c.notation == asText && counterpart == "":
		return holds + ", and a number in quotes matches only text", []string{c.spell(asFloat)}
	case c.notation == asText:
		return holds + ", and a number in quotes matches only text", []string{counterpart}
	case counterpart == "":
		return "", nil
	case other == asFloat:
		return holds + ", and whole numbers match only integers unless mixed_numbers is set", []string{"(" + own + " OR " + counterpart + ")"}
	}
	return holds + ", and numbers with a point match only floats unless mixed_numbers is set", []string{"(" + counterpart + " OR " + own + ")"}
}

// spell writes the clause's value in a notation. It is empty if no integer fits.
func (c *numberClause) spell(n notation) string {
	lower, upper := c.lower, c.upper
	switch {
	case n == asText:
		return strconv.Quote(lower.text)
	case n == asFloat:
		lower.text, upper.text = spellFloat(c.lo.float), spellFloat(c.hi.float)
	case n != c.notation:
		s := integerSpan(lower, upper, c.lo, c.hi)
		if s.lo > s.hi {
			return ""
		}
		lower = bound{text: strconv.FormatInt(s.lo, 10), inclusive: true, open: lower.open}
		upper = bound{text: strconv.FormatInt(s.hi, 10), inclusive: true, open: upper.open}
	}
	if c.isRange() {
		return describeRange(lower, upper, strings.TrimSpace)
	}
	if strings.HasPrefix(lower.text, "-") || strings.HasPrefix(lower.text, "+") {
		return `\` + lower.text
	}
	return lower.text
}

func spellFloat(f float64) string {
	text := strings.Replace(strconv.FormatFloat(f, 'f', -1, 64), "Inf", "Infinity", 1)
	if !strings.ContainsAny(text, ".IN") {
		text += ".0"
	}
	return text
}
