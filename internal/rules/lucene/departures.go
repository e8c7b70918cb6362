package lucene

import (
	"math"
	"regexp"
	"strings"
	"unicode/utf8"
)

// otherKind returns the numbers of the other type that kafka-transform found in a
// range. It held both types in one int64 field, floats in the encoding of ordered, and
// so compared their bits.
func (s span) otherKind() span { return span{kind: numberKinds - 1 - s.kind, lo: s.lo, hi: s.hi} }

// withStrays adds to a range those numbers of the other type that kafka-transform found
// in it and that do lie in it.
func withStrays(own, other *numberRange) query {
	strays := own.otherKind()
	other.lo, other.hi, other.beyond = max(other.lo, strays.lo), min(other.hi, strays.hi), 0
	if other.lo > other.hi {
		return own
	}
	return join(Optional, own, other)
}

var zeroBoost = regexp.MustCompile(`[^\\]\^0+(?:\.0*)?(?:[^\d.]|$)`)

// Departures lists the parts of a query that match other documents than they did in
// kafka-transform, even with Options.Compat. A query that does not compile has none.
func Departures(source string) []Problem {
	p := parser{Builder: NewBuilder(Options{}), source: source, findsDepartures: true}
	if _, err := p.parse(); err != nil {
		return nil
	}
	if at := zeroBoost.FindStringIndex(source); at != nil {
		p.warn(stretch{at[0] + 1, at[1]}, "a clause with ^0 never matched, and now does")
	}
	return p.warnings
}

func (p *parser) checkDeparture(field string, v value, q query) {
	const longestThatCanScoreZero = 2 * maxEdits
	numbers, isNumeric := q.(*numberRange)
	fuzzy := v.kind == tokTerm && v.tilde != ""
	unanalyzed := v.kind == tokPrefix || v.kind == tokWildcard || v.kind == tokRegexp || v.kind == tokRangeOpen || fuzzy
	switch text := v.lower.text + v.upper.text + strings.TrimLeft(v.text, "[{"); {
	case isNumeric && field != "" && !p.followsColon(v.token):
		p.warn(v.stretch(), "inside field:(...) a number was searched for as text, and now matches numbers")
	case isNumeric && v.kind == tokRangeOpen && numbers.hasWrongStrays(v):
		p.warn(v.stretch(), "this range also matched "+numbers.field.noun(numbers.otherKind().kind)+"s that lie outside it, and no longer does")
	case !isNumeric && unanalyzed && p.field(field).analyzer.Normalize(text) != text:
		p.warn(v.stretch(), "capitals and accents were compared with folded words and so never matched; they are now folded too")
	case fuzzy && utf8.RuneCountInString(v.text) <= longestThatCanScoreZero:
		p.warn(v.stretch(), "a fuzzy term this short now also matches the words for which it scored zero")
	}
}

// hasWrongStrays reports whether kafka-transform found numbers of the other type that
// lie outside the range. Those that no document is likely to hold do not count: floats
// next to zero, and integers of 19 digits.
func (r *numberRange) hasWrongStrays(v value) bool {
	const likely = 1e18
	lo, hi := parseNumber(v.lower), parseNumber(v.upper)
	if r.kind == floats {
		within := integerSpan(v.lower, v.upper, lo, hi)
		return max(r.lo, -likely) <= min(r.hi, likely) && (max(r.lo, -likely) < within.lo || min(r.hi, likely) > within.hi)
	}
	within := floatSpan(v.lower, v.upper, lo.float, hi.float)
	return r.hi == math.MaxInt64 && within.lo > 0 || r.lo == math.MinInt64 && within.hi < 0
}
