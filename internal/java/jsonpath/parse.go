package jsonpath

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/nekton/nekton/internal/java/regex"
	"github.com/nekton/nekton/internal/jsondoc"
)

const (
	maxBytes = 1 << 20
	maxDepth = 100
)

const quoted = `'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"`

var (
	filterStart = regexp.MustCompile(`^\.?\[\s*\?\s*\(`)
	nameStep    = regexp.MustCompile(`^\.([\pL\pN_$-]+)`)
	bracketStep = regexp.MustCompile(`^\.?\[\s*(` + quoted + `|\d{1,9})\s*\]`)
	literal     = regexp.MustCompile(`^(?:` + quoted + `|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d{1,4})?|true|false|null)`)
	pattern     = regexp.MustCompile(`^/((?:[^/\\]|\\.)*)/([ims]*)`)
	operator    = regexp.MustCompile(`^(?:[=!]==?|[<>]=?|=~|[A-Za-z]+)`)
)

// Compile reads a condition.
func Compile(source string) (*Condition, error) {
	if len(source) > maxBytes {
		return nil, fmt.Errorf("the condition is longer than %d MiB", maxBytes>>20)
	}
	p := &parser{source: source, rest: source}
	p.expect("$")
	c := &Condition{subject: p.path()}
	if p.match(filterStart) == nil {
		p.fail("expected a filter such as [?(@.id > 5)]; wildcards, slices, deep scans and functions are not supported")
	}
	c.test = p.either()
	p.expect(")")
	if p.expect("]"); strings.TrimSpace(p.rest) != "" {
		p.fail("nothing may follow the filter")
	}
	if p.err != nil {
		return nil, p.err
	}
	return c, nil
}

// parser has nothing left to read after its first error, so that every loop ends.
type parser struct {
	source, rest string
	depth        int
	err          error
}

func (p *parser) fail(format string, args ...any) {
	if p.err == nil {
		p.err = fmt.Errorf("at position %d: %s", len(p.source)-len(p.rest)+1, fmt.Sprintf(format, args...))
	}
	p.rest = ""
}

func (p *parser) skipSpace() { p.rest = strings.TrimLeft(p.rest, " \t\r\n") }

func (p *parser) take(text string) (found bool) {
	p.skipSpace()
	p.rest, found = strings.CutPrefix(p.rest, text)
	return found
}

func (p *parser) expect(text string) {
	if !p.take(text) {
		p.fail("expected %s", text)
	}
}

func (p *parser) match(token *regexp.Regexp) []string {
	p.skipSpace()
	found := token.FindStringSubmatch(p.rest)
	if found != nil {
		p.rest = p.rest[len(found[0]):]
	}
	return found
}

func (p *parser) path() (steps path) {
	for {
		if name := p.match(nameStep); name != nil {
			if steps = append(steps, step{name[1], -1}); strings.HasPrefix(p.rest, "(") {
				p.fail("the function %.40s() is not supported", name[1])
			}
		} else if inside := p.match(bracketStep); inside == nil {
			return steps
		} else if index, err := strconv.Atoi(inside[1]); err == nil {
			steps = append(steps, step{index: index})
		} else {
			steps = append(steps, step{p.unquote(inside[1]), -1})
		}
	}
}

func (p *parser) unquote(text string) string {
	var plain strings.Builder
	for rest := text[1 : len(text)-1]; rest != ""; {
		if len(rest) > 1 && rest[0] == '\\' && strings.IndexByte(`'"/`, rest[1]) >= 0 {
			rest = rest[1:]
		} else if len(rest) > 1 && rest[0] == '\\' && strings.IndexByte(`\bfnrtu`, rest[1]) < 0 {
			p.fail(`a string has an unknown escape`)
		}
		c, _, tail, err := strconv.UnquoteChar(rest, 0)
		if err != nil {
			p.fail(`a string has an escape that is no whole character`)
		}
		plain.WriteRune(c)
		rest = tail
	}
	return plain.String()
}

func (p *parser) either() test { return p.joined("||", true, p.both) }

func (p *parser) both() test { return p.joined("&&", false, p.term) }

// joined reads tests of which one with the deciding result decides. All are run, so
// that a missing field is noticed wherever it stands.
func (p *parser) joined(separator string, deciding bool, part func() test) test {
	tests := []test{part()}
	for p.take(separator) {
		tests = append(tests, part())
	}
	return func(current jsontext.Value) (bool, error) {
		decided := false
		for _, t := range tests {
			result, err := t(current)
			if err != nil {
				return false, err
			}
			decided = decided || result == deciding
		}
		return decided == deciding, nil
	}
}

func (p *parser) term() test {
	negated := p.take("!")
	var inner test
	if p.take("(") {
		if p.depth++; p.depth > maxDepth {
			p.fail("more than %d levels of parentheses", maxDepth)
		}
		inner = p.either()
		p.expect(")")
		p.depth--
	} else {
		inner = p.comparison(negated)
	}
	return func(current jsontext.Value) (bool, error) {
		result, err := inner(current)
		return result != negated, err
	}
}

func (p *parser) comparison(negated bool) test {
	if !p.take("@") {
		p.fail("expected a field such as @.id")
	}
	field := p.path()
	holds, takesNull := func(jsontext.Value) bool { return true }, false
	if found := p.match(operator); found != nil && negated {
		p.fail("put a comparison that follows ! in parentheses")
	} else if found != nil {
		holds, takesNull = p.relation(strings.ToLower(found[0]))
	}
	return func(current jsontext.Value) (bool, error) {
		value := field.find(current)
		if value == nil || value.Kind() == 'n' && !takesNull {
			return false, ErrMissing
		}
		return holds(value), nil
	}
}

var orders = map[string][]int{"<": {-1}, "<=": {-1, 0}, ">": {1}, ">=": {0, 1}}

// relation reads what follows an operator.
func (p *parser) relation(op string) (holds func(jsontext.Value) bool, takesNull bool) {
	var options []jsontext.Value
	switch op {
	case "<", "<=", ">", ">=":
		bound, wanted := p.literal(), orders[op]
		return func(value jsontext.Value) bool {
			order, ok := compare(value, bound)
			return ok && slices.Contains(wanted, order)
		}, false
	case "=~":
		return p.pattern(), false
	case "==", "!=":
		options = append(options, p.literal())
	case "in", "nin":
		p.expect("[")
		for more := true; more; more = p.take(",") {
			options = append(options, p.literal())
		}
		p.expect("]")
	default:
		p.fail("the operator %.40s is not supported; there are ==, !=, <, <=, >, >=, =~, in and nin", op)
	}
	return func(value jsontext.Value) bool {
		return slices.ContainsFunc(options, func(option jsontext.Value) bool { return equal(value, option) }) == (op == "==" || op == "in")
	}, slices.ContainsFunc(options, func(option jsontext.Value) bool { return option.Kind() == 'n' })
}

func (p *parser) literal() jsontext.Value {
	switch found := p.match(literal); {
	case found == nil:
		p.fail("expected a quoted string, a number, true, false or null")
		return nil
	case found[0][0] == '\'', found[0][0] == '"':
		return jsondoc.AppendString(nil, p.unquote(found[0]))
	default:
		return jsontext.Value(found[0])
	}
}

// pattern must match the whole of a value's text, or of any element's.
func (p *parser) pattern() func(jsontext.Value) bool {
	found := p.match(pattern)
	if found == nil {
		p.fail("expected a pattern such as /a.*/, with no flags but i, m and s")
		return nil
	}
	source, flags := found[1], found[2]
	if flags != "" {
		source = "(?" + flags + ")" + source
	}
	compiled, err := regex.Compile(source)
	if err != nil {
		p.fail("%v", err)
	}
	matches := func(value jsontext.Value) bool {
		if kind := value.Kind(); kind == '{' || kind == '[' || kind == 'n' {
			return compiled.Matches("")
		}
		return compiled.Matches(string(jsondoc.Text(value)))
	}
	return func(value jsontext.Value) bool {
		if value.Kind() == '[' {
			return slices.ContainsFunc(elements(value), matches)
		}
		return matches(value)
	}
}
