package template

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	opening      = "#{"
	punctuation  = `.[]|(),{}'"`
	defaultBase  = 16
	fingerprints = 1 << 32
)

// Structured says which parts of a record are JSON, and so can have paths.
type Structured struct {
	Key, Value bool
}

// Parse reads a template. An error gives the character, counted from 1, at
// which it goes wrong.
func Parse(source string, structured Structured) (*Template, error) {
	p := parser{source: source, structured: structured}
	t := new(Template)
	literalStart := 0
	for p.err == nil {
		found := strings.Index(p.rest(), opening)
		if found < 0 {
			break
		}
		start := p.at + found
		p.at = start + len(opening)
		if strings.IndexByte(p.rest(), '}') <= 0 {
			continue // empty or unclosed, and so literal
		}
		s := p.substitution()
		s.before = source[literalStart:start]
		t.substitutions = append(t.substitutions, s)
		literalStart = p.at
	}
	if p.err != nil {
		return nil, p.err
	}
	t.tail = source[literalStart:]
	return t, nil
}

// parser keeps its first error, after which it consumes nothing.
type parser struct {
	source     string
	structured Structured
	at         int
	err        error
}

func (p *parser) substitution() substitution {
	var s substitution
	p.skipSpace()
	tuple := p.accept("(")
	for more := true; more; more = tuple && p.accept(",") {
		p.skipSpace()
		s.inputs = append(s.inputs, p.reference())
		p.skipSpace()
	}
	if tuple {
		p.expect(")", "")
	}
	p.skipSpace()
	switch {
	case p.accept("|"):
		s.filter = p.filter()
		p.expect("}", "")
	case tuple:
		p.failAt(p.at, "a tuple needs a filter, such as | hash")
	default:
		p.expect("}", "; write a name with spaces or punctuation as ['a name']")
	}
	return s
}

func (p *parser) reference() reference {
	start := p.at
	name := p.word()
	steps := p.steps()
	ref := reference{source: p.source[start:p.at]}
	switch {
	case ref.source == "topic", ref.source == "topic.name":
		ref.root = topicName
	case ref.source == "topic.partition":
		ref.root = topicPartition
	case name == "key" && (len(steps) == 0 || p.structured.Key):
		ref.root, ref.steps = key, steps
	case name == "value" && len(steps) == 0:
		p.failAt(start, "value needs a path, such as value.id")
	case name == "value" && p.structured.Value:
		ref.root, ref.steps = value, steps
	case name == "key", name == "value":
		p.failAt(start, "%s is a path into unstructured data; it needs %s_format: json", ref.source, name)
	default:
		p.failAt(start, "%q is not topic, topic.name, topic.partition, key, or a path below key or value", ref.source)
	}
	return ref
}

func (p *parser) steps() []step {
	var steps []step
	for {
		start, s := p.at, step{index: -1}
		switch {
		case p.accept("."):
			if s.name = p.word(); s.name == "" {
				p.failAt(p.at, `expected a field name after "."`)
			}
		case p.accept("["):
			p.skipSpace()
			var quoted bool
			if s.name, quoted = p.quoted(); !quoted {
				s.index = int(p.number("a quoted key or an index", 0, math.MaxInt32))
				s.name = strconv.Itoa(s.index)
			}
			p.expect("]", "")
		default:
			return steps
		}
		s.source = p.source[start:p.at]
		steps = append(steps, s)
	}
}

func (p *parser) filter() *filter {
	f := &filter{buckets: fingerprints, base: defaultBase}
	base := func() { f.base = int(p.number("a base", 2, 36)) }
	p.skipSpace()
	start := p.at
	name := p.word()
	p.skipSpace()
	switch name {
	case "hash":
		if !p.accept("(") {
			return f
		}
		if p.skipSpace(); !strings.HasPrefix(p.rest(), ")") {
			base()
		}
	case "moduloHash":
		p.expect("(", " and the number of buckets")
		f.buckets = p.number("a number of buckets", 1, fingerprints)
		if p.skipSpace(); p.accept(",") {
			base()
		}
	default:
		p.failAt(start, "%q is not a filter; use hash or moduloHash", name)
	}
	p.expect(")", "")
	return f
}

func (p *parser) quoted() (text string, found bool) {
	for _, quote := range []string{`'`, `"`} {
		if !p.accept(quote) {
			continue
		}
		text, _, closed := strings.Cut(p.rest(), quote)
		if closed {
			p.at += len(text) + len(quote)
		} else {
			p.failAt(p.at-len(quote), "this quote is never closed")
		}
		return text, true
	}
	return "", false
}

func (p *parser) number(what string, least, most uint64) uint64 {
	p.skipSpace()
	start := p.at
	n, err := strconv.ParseUint(p.word(), 10, 64)
	if err != nil || n < least || n > most {
		p.failAt(start, "expected %s from %d to %d", what, least, most)
	}
	return n
}

func (p *parser) word() string {
	return p.takeWhile(func(r rune) bool { return !unicode.IsSpace(r) && !strings.ContainsRune(punctuation, r) })
}

func (p *parser) skipSpace() { p.takeWhile(unicode.IsSpace) }

func (p *parser) takeWhile(wanted func(rune) bool) string {
	rest := p.rest()
	taken := rest[:len(rest)-len(strings.TrimLeftFunc(rest, wanted))]
	p.at += len(taken)
	return taken
}

func (p *parser) accept(token string) bool {
	found := strings.HasPrefix(p.rest(), token)
	if found {
		p.at += len(token)
	}
	return found
}

func (p *parser) expect(token, hint string) {
	if p.skipSpace(); !p.accept(token) {
		p.failAt(p.at, "expected %q%s", token, hint)
	}
}

func (p *parser) rest() string {
	if p.err != nil {
		return ""
	}
	return p.source[p.at:]
}

func (p *parser) failAt(at int, format string, args ...any) {
	if p.err == nil {
		p.err = fmt.Errorf("at character %d: %s", utf8.RuneCountInString(p.source[:at])+1, fmt.Sprintf(format, args...))
	}
}
