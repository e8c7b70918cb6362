package pattern

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Regexp compiles a regular expression in Lucene's dialect. Its literal characters pass
// through normalize, so that they compare with words that were treated the same way.
func Regexp(source string, normalize func(string) string) (*Automaton, error) {
	p := regexpParser{builder: newBuilder(), rest: []rune(source), normalize: normalize}
	if len(p.rest) > maxLength {
		return nil, errTooLong
	}
	p.subtracts = strings.ContainsAny(source, "~&")
	root := p.empty
	if source != "" {
		root = p.parseUnion()
	}
	if len(p.rest) > 0 {
		p.fail(`")" has no opening "("; write \) for the character`)
	}
	if p.err != nil {
		return nil, p.err
	}
	return p.compile(root)
}

// A regexpParser keeps its first error and drops the rest of its input, which ends every loop.
type regexpParser struct {
	*builder
	rest      []rune
	normalize func(string) string
	subtracts bool // the pattern may use complement or intersection
	depth     int
	err       error
}

func (p *regexpParser) fail(problem string) *expr {
	if p.err == nil {
		p.err = errors.New(problem)
	}
	p.rest = nil
	return p.nothing
}

func (p *regexpParser) at(chars string) bool {
	return len(p.rest) > 0 && strings.ContainsRune(chars, p.rest[0])
}

func (p *regexpParser) take(char string) bool {
	found := p.at(char)
	if found {
		p.rest = p.rest[1:]
	}
	return found
}

// until consumes text up to and including end, and returns the part before it.
func (p *regexpParser) until(end rune) string {
	i := slices.Index(p.rest, end)
	if i < 0 {
		p.fail(fmt.Sprintf("a closing %c is missing", end))
		return ""
	}
	text := string(p.rest[:i])
	p.rest = p.rest[i+1:]
	return text
}

func (p *regexpParser) parseUnion() *expr {
	branches := []*expr{p.parseIntersection()}
	for p.take("|") {
		branches = append(branches, p.parseIntersection())
	}
	return p.union(branches...)
}

func (p *regexpParser) parseIntersection() *expr {
	branches := []*expr{p.parseSequence()}
	for p.take("&") {
		branches = append(branches, p.parseSequence())
	}
	return p.intersect(branches...)
}

// parseSequence reads its first character as a literal even if it is an operator, as Lucene does.
func (p *regexpParser) parseSequence() *expr {
	parts := []*expr{p.parseRepeat()}
	for len(p.rest) > 0 && !p.at(")|&") {
		parts = append(parts, p.parseRepeat())
	}
	return p.sequence(parts)
}

func (p *regexpParser) parseRepeat() *expr {
	e := p.parseAtom()
	for {
		if p.subtracts && len(e.operands) > 0 {
			e = p.minimal(e)
		}
		switch {
		case p.take("?"):
			e = p.repeat(e, 0, 1)
		case p.take("*"):
			e = p.atLeast(e, 0)
		case p.take("+"):
			e = p.atLeast(e, 1)
		case p.take("{"):
			e = p.parseCount(e)
		default:
			return e
		}
	}
}

// atLeast repeats e least or more times. As in Lucene, if e matches nothing then neither
// does the result, even when least is 0.
func (p *regexpParser) atLeast(e *expr, least int) *expr {
	if e == p.nothing {
		return e
	}
	return p.repeat(e, least, unbounded)
}

func (p *regexpParser) parseCount(e *expr) *expr {
	first, second, isRange := strings.Cut(p.until('}'), ",")
	if !isRange {
		second = first
	}
	least, err := strconv.ParseUint(first, 10, 31)
	if err == nil && second == "" {
		return p.atLeast(e, int(least))
	}
	most, errMost := strconv.ParseUint(second, 10, 31)
	if err != nil || errMost != nil {
		return p.fail("a repeat count is written {2}, {2,} or {2,5}")
	}
	return p.repeat(e, int(least), int(most))
}

func (p *regexpParser) parseAtom() *expr {
	p.depth++
	defer func() { p.depth-- }()
	switch {
	case p.depth > maxDepth:
		return p.fail(fmt.Sprintf("the pattern nests deeper than %d levels", maxDepth))
	case p.take("~"):
		return p.complement(p.parseAtom())
	case p.take("["):
		return p.parseClass()
	case p.take("."):
		return p.anyChar
	case p.take("#"):
		return p.nothing
	case p.take("@"):
		return p.anything
	case p.take(`"`):
		return p.literal(p.normalize(p.until('"')))
	case p.take("<"):
		return p.parseInterval()
	case p.take("("):
		if p.take(")") {
			return p.empty
		}
		e := p.parseUnion()
		if !p.take(")") {
			return p.fail("a closing ) is missing")
		}
		return e
	}
	return p.literal(p.normalize(string(p.parseChar())))
}

func (p *regexpParser) parseChar() rune {
	p.take(`\`)
	if len(p.rest) == 0 {
		p.fail("the pattern ends too early")
		return 0
	}
	r := p.rest[0]
	p.rest = p.rest[1:]
	return r
}

func (p *regexpParser) parseClass() *expr {
	negated := p.take("^")
	var spans []span
	var ligatures []*expr
	for first := true; first || len(p.rest) > 0 && !p.at("]"); first = false {
		lo := p.parseChar()
		hi := lo
		if p.take("-") {
			hi = p.parseChar()
		}
		if lo > hi {
			return p.fail(fmt.Sprintf(`the range %c-%c runs backwards; write \- for a hyphen`, lo, hi))
		}
		spans = append(spans, span{lo, hi})
		for _, form := range p.normalForms(span{lo, hi}) {
			if runes := []rune(form); len(runes) == 1 {
				spans = append(spans, span{runes[0], runes[0]})
			} else {
				ligatures = append(ligatures, p.literal(form))
			}
		}
	}
	if !p.take("]") {
		return p.fail("a closing ] is missing")
	}
	class := p.chars(mergeSpans(spans)...)
	if negated {
		return p.intersect(p.anyChar, p.complement(class))
	}
	return p.union(append(ligatures, class)...)
}

// normalForms returns what the characters of a range such as A-Z or à-ü become in a word.
// Ranges that merely include such letters, like all of non-ASCII, are left as they are.
func (p *regexpParser) normalForms(s span) (forms []string) {
	const largestAlphabet = 512
	changes := func(r rune) bool { return p.normalize(string(r)) != string(r) }
	if s.hi-s.lo > largestAlphabet || !changes(s.lo) || !changes(s.hi) {
		return nil
	}
	for r := s.lo; r <= s.hi; r++ {
		p.work++
		forms = append(forms, p.normalize(string(r)))
	}
	return forms
}

func mergeSpans(spans []span) (merged []span) {
	slices.SortFunc(spans, func(a, b span) int { return int(a.lo - b.lo) })
	for _, s := range spans {
		if last := len(merged) - 1; last >= 0 && s.lo <= merged[last].hi+1 {
			merged[last].hi = max(merged[last].hi, s.hi)
		} else {
			merged = append(merged, s)
		}
	}
	return merged
}

// parseInterval reads <1-20>. Ends of equal width fix the width; otherwise any number of
// leading zeros is allowed.
func (p *regexpParser) parseInterval() *expr {
	first, second, _ := strings.Cut(p.until('>'), "-")
	a, errA := strconv.ParseInt(first, 10, 32)
	b, errB := strconv.ParseInt(second, 10, 32)
	if errA != nil || errB != nil || strings.Contains(second, "-") {
		return p.fail(`a numeric interval is written <1-20>; write \< for the character`)
	}
	lo, hi := min(a, b), max(a, b)
	if len(first) == len(second) {
		return p.digitsBetween(fmt.Sprintf("%0*d", len(first), lo), fmt.Sprintf("%0*d", len(first), hi))
	}
	var widths []*expr
	for limit := int64(10); lo <= hi; limit *= 10 {
		if lo < limit {
			widths = append(widths, p.digitsBetween(strconv.FormatInt(lo, 10), strconv.FormatInt(min(hi, limit-1), 10)))
			lo = limit
		}
	}
	return p.concat(p.repeat(p.literal("0"), 0, unbounded), p.union(widths...))
}

// digitsBetween matches the digit strings from lo to hi, which have the same length.
func (b *builder) digitsBetween(lo, hi string) *expr {
	if lo == "" {
		return b.empty
	}
	first, last, rest := rune(lo[0]), rune(hi[0]), len(lo)-1
	if first == last {
		return b.concat(b.literal(lo[:1]), b.digitsBetween(lo[1:], hi[1:]))
	}
	zeros, nines := strings.Repeat("0", rest), strings.Repeat("9", rest)
	anyRest := b.repeat(b.chars(span{'0', '9'}), rest, rest)
	if lo[1:] == zeros && hi[1:] == nines {
		return b.concat(b.chars(span{first, last}), anyRest)
	}
	edges := b.union(b.digitsBetween(lo, lo[:1]+nines), b.digitsBetween(hi[:1]+zeros, hi))
	if first+1 == last {
		return edges
	}
	return b.union(edges, b.concat(b.chars(span{first + 1, last - 1}), anyRest))
}
