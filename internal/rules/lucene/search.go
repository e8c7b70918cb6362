package lucene

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/nekton/nekton/internal/rules/lucene/pattern"
)

const (
	maxPhraseWords = 1024
	maxEdits       = 2
)

// A value is what follows a field name in a query.
type value struct {
	token
	tilde        string // "~2", or empty
	lower, upper bound
	end          int // of all that belongs to it in the source
}

func (v value) stretch() stretch { return stretch{v.offset, v.end} }

type bound struct {
	text                    string
	open, inclusive, quoted bool
}

func (v value) isAnything() bool {
	return v.kind == tokWildcard && v.text == "*" || v.kind == tokRangeOpen && v.lower.open && v.upper.open
}

// errWrongType marks a value that a field's declared type cannot hold.
var errWrongType = errors.New("is declared")

// search compiles a value for every field that name stands for. It returns nil if the value
// has no words. Among several fields, those whose type cannot hold the value are passed over.
func (b *Builder) search(name string, v value) (query, error) {
	if name == "*" && v.kind == tokWildcard && v.text == "*" {
		return everything{}, nil
	}
	var queries []query
	var wrongType error
	for _, member := range b.options.expand(name) {
		if err := b.options.interruption(); err != nil {
			return nil, err
		}
		q, err := b.searchField(b.field(member), v)
		switch {
		case errors.Is(err, errWrongType):
			wrongType = err
		case err != nil:
			return nil, err
		case q != nil:
			queries = append(queries, q)
		}
	}
	if len(queries) == 0 {
		return nil, wrongType
	}
	return join(Optional, queries...), nil
}

func (b *Builder) searchField(f *field, v value) (query, error) {
	switch {
	case v.isAnything():
		return b.anyValue(f), nil
	case v.kind == tokRangeOpen:
		return b.valueRange(f, v.lower, v.upper)
	}
	text, err := unescape(v.text)
	if err != nil {
		return nil, err
	}
	switch exact := v.kind == tokQuoted || (v.kind == tokTerm || v.kind == tokSign) && v.tilde == ""; {
	case v.kind == tokSign && f.declared != inferred:
		return nil, nil
	case exact:
		return b.exactValue(f, v, text)
	case f.declared.numeric():
		return nil, fmt.Errorf("field %q %w %s, and patterns search only text; use a range", f.name, errWrongType, f.declared)
	case v.kind == tokPrefix:
		return b.prefix(f, f.analyzer.Normalize(text[:len(text)-1])), nil
	case v.kind == tokWildcard:
		return b.wildcard(f, v.text)
	case v.kind == tokRegexp:
		return b.regexp(f, v.text)
	}
	return b.fuzzy(f, f.analyzer.Normalize(text), v.tilde)
}

func (b *Builder) exactValue(f *field, v value, text string) (query, error) {
	quoted := v.kind == tokQuoted
	if quoted {
		text = text[1 : len(text)-1]
	}
	if f.declared.numeric() || f.declared == inferred && !quoted {
		point := bound{text: text, inclusive: true}
		if q, err := b.numberRanges(f, point, point); q != nil || err != nil {
			return q, err
		}
	}
	words := f.analyzer.Split(text)
	if quoted && len(words) > 1 {
		return b.phrase(f, words, v.tilde)
	}
	terms := make([]query, len(words))
	for i, word := range words {
		terms[i] = b.term(f, word)
	}
	return join(Required, terms...), nil
}

func (b *Builder) term(f *field, word string) *term {
	t := f.terms[word]
	if t == nil {
		t = &term{leaf: leaf{field: f, wants: "the word " + strconv.Quote(word)}, id: int32(b.termCount)}
		f.terms[word] = t
		b.termCount++
	}
	t.uses++
	f.termUses++
	return t
}

func (b *Builder) phrase(f *field, words []string, tilde string) (query, error) {
	if len(words) > maxPhraseWords {
		return nil, fmt.Errorf("the phrase has more than %d words", maxPhraseWords)
	}
	p := &phrase{leaf: leaf{field: f, wants: "the phrase " + strconv.Quote(strings.Join(words, " "))}}
	switch slop := tildeNumber(tilde, 0); {
	case slop <= -1:
		return nil, errors.New("a phrase's slop cannot be negative")
	case slop >= 1:
		p.slop = int(min(slop, math.MaxInt32))
		p.wants += fmt.Sprintf(" with slop %d", p.slop)
	}
	places := map[string]int{} // from 1
	for i, word := range words {
		p.terms = append(p.terms, b.term(f, word))
		p.repeats = append(p.repeats, places[word]-1)
		places[word] = i + 1
	}
	return p, nil
}

// tildeNumber reads the number after ~ with the precision of a Java float. Lucene ignores
// anything else that stands there.
func tildeNumber(tilde string, otherwise float64) float64 {
	if n, ok := parseDouble(strings.TrimPrefix(tilde, "~")); ok {
		return float64(float32(n))
	}
	return otherwise
}

// wordTest returns the field's test with this description, for the caller to fill in.
func (b *Builder) wordTest(f *field, wants string) *wordTest {
	t := f.tests[wants]
	if t == nil {
		t = &wordTest{leaf: leaf{field: f, wants: wants}, id: b.testCount}
		f.tests[wants] = t
		b.testCount++
	}
	return t
}

func (b *Builder) anyValue(f *field) query {
	var queries []query
	if !f.declared.numeric() {
		t := b.wordTest(f, "any word")
		t.accepts = func([]byte) bool { return true }
		queries = append(queries, t)
	}
	if f.declared.numeric() || f.declared == inferred && b.options.NumbersExist {
		queries = append(queries, anyNumber(f))
	}
	return join(Optional, queries...)
}

const splitsWords = "patterns match one word at a time, and no word fits this one; words hold no spaces, hyphens or slashes"

func (b *Builder) prefix(f *field, prefix string) query {
	t := b.wordTest(f, "a word that starts with "+strconv.Quote(prefix))
	start := []byte(prefix)
	t.prefix, t.accepts = prefix, func(word []byte) bool { return bytes.HasPrefix(word, start) }
	if strings.ContainsFunc(prefix, func(r rune) bool { return !f.analyzer.CanContain(r) }) {
		t.impossible = splitsWords
	}
	return t
}

func (b *Builder) wildcard(f *field, source string) (query, error) {
	var pieces []string
	var marks []byte
	for rest := source; ; {
		n := lengthBefore(rest, "*?")
		pieces = append(pieces, f.analyzer.Normalize(dropBackslashes(rest[:n])))
		if n == len(rest) {
			break
		}
		marks, rest = append(marks, rest[n]), rest[n+1:]
	}
	return b.automaton(f, source, pieces[len(pieces)-1], func() (*pattern.Automaton, error) {
		return pattern.Wildcard(pieces, marks)
	})
}

// dropBackslashes is unescape without \uXXXX, which Lucene does not read in wildcards.
func dropBackslashes(text string) string {
	escaped := false
	return strings.Map(func(r rune) rune {
		if escaped = !escaped && r == '\\'; escaped {
			return -1
		}
		return r
	}, text)
}

func (b *Builder) regexp(f *field, source string) (query, error) {
	return b.automaton(f, source, "", func() (*pattern.Automaton, error) {
		return pattern.Regexp(source[1:len(source)-1], f.analyzer.Normalize)
	})
}

func (b *Builder) automaton(f *field, source, suffix string, compile func() (*pattern.Automaton, error)) (query, error) {
	t := b.wordTest(f, "a word like "+source)
	if t.accepts != nil {
		return t, nil
	}
	a, err := compile()
	if err == nil && b.OnPattern != nil {
		err = b.OnPattern(a.Steps)
	}
	if err != nil {
		return nil, err
	}
	t.accepts, t.prefix, t.suffix = a.Match, a.Prefix(), suffix
	if !a.Satisfiable(f.analyzer.CanContain) {
		t.impossible = splitsWords
	}
	return t, nil
}

func (b *Builder) fuzzy(f *field, word, tilde string) (query, error) {
	edits := 0
	switch n := tildeNumber(tilde, maxEdits); {
	case n < 0 || n >= 1 && (n != math.Trunc(n) || n > 1<<31):
		return nil, errors.New("~ takes 0, 1 or 2 edits, or a similarity between 0 and 1")
	case n >= 1:
		edits = int(min(n, maxEdits))
	case n > 0:
		edits = min(int((1-n)*float64(utf8.RuneCountInString(word))), maxEdits)
	}
	if edits == 0 {
		return b.term(f, word), nil
	}
	t := b.wordTest(f, fmt.Sprintf("a word within edit distance %d of %q", edits, word))
	target := []byte(word)
	t.accepts = func(candidate []byte) bool { return pattern.Within(target, candidate, edits) }
	return t, nil
}

const emptyRange = "the range is empty"

func (b *Builder) valueRange(f *field, lower, upper bound) (query, error) {
	asText := b.options.QuotedRangesAsText && (lower.quoted || upper.quoted)
	if f.declared.numeric() || f.declared == inferred && !asText {
		if q, err := b.numberRanges(f, lower, upper); q != nil || err != nil {
			return q, err
		}
	}
	lower.text, upper.text = f.analyzer.Normalize(lower.text), f.analyzer.Normalize(upper.text)
	t := b.wordTest(f, "a word in "+describeRange(lower, upper, strconv.Quote))
	t.accepts = func(word []byte) bool {
		return (lower.open || string(word) > lower.text || lower.inclusive && string(word) == lower.text) &&
			(upper.open || string(word) < upper.text || upper.inclusive && string(word) == upper.text)
	}
	if !lower.open && !upper.open && lower.text >= upper.text && !t.accepts([]byte(lower.text)) {
		t.impossible = emptyRange
	}
	return t, nil
}

func describeRange(lower, upper bound, show func(string) string) string {
	end := func(b bound) string {
		if b.open {
			return "*"
		}
		return show(b.text)
	}
	opening, closing := "{", "}"
	if lower.inclusive {
		opening = "["
	}
	if upper.inclusive {
		closing = "]"
	}
	return opening + end(lower) + " TO " + end(upper) + closing
}
