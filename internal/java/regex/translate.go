package regex

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

const maxPatternBytes = 64 << 10

// translator reads a Java pattern from left to right and writes Go's. Each
// literal is written afresh, so that nothing gains a meaning that only Go gives it.
type translator struct {
	pattern string
	rest    string
	out     strings.Builder

	quoted      bool // between \Q and \E
	repeatable  bool // a quantifier may follow
	ignoresCase bool // (?i) appears somewhere in the pattern
	beyondASCII bool // the pattern has a literal beyond ASCII
	groupNames  []string
}

func translate(pattern string) (string, error) {
	if len(pattern) > maxPatternBytes {
		return "", fmt.Errorf("the pattern has %d bytes; the limit is %d", len(pattern), maxPatternBytes)
	}
	t := &translator{pattern: pattern, rest: pattern}
	for t.skipQuoteMarks(); t.rest != ""; t.skipQuoteMarks() {
		before := pattern[:len(pattern)-len(t.rest)]
		if err := t.element(); err != nil {
			return "", fmt.Errorf("at position %d: %w", len([]rune(before))+1, err)
		}
	}
	if t.ignoresCase && t.beyondASCII {
		return "", errors.New("(?i) cannot be used with characters beyond ASCII, whose case Go and Java fold differently")
	}
	return t.out.String(), nil
}

func unsupported(what string) error {
	return fmt.Errorf("%s has no equivalent in Go's regular expressions", what)
}

func (t *translator) element() error {
	if t.quoted {
		t.atom(t.literal(t.next()))
		return nil
	}
	switch c := t.next(); c {
	case '\\':
		return t.escapedElement()
	case '[':
		return t.class()
	case '(':
		return t.group()
	case '*', '+', '?':
		return t.quantifier(string(c))
	case '{':
		return t.counted()
	case '|':
		t.opening("|")
	case '.', '^', '$', ')':
		t.atom(string(c))
	default:
		t.atom(t.literal(c))
	}
	return nil
}

func (t *translator) atom(source string) {
	t.out.WriteString(source)
	t.repeatable = true
}

func (t *translator) opening(source string) {
	t.out.WriteString(source)
	t.repeatable = false
}

func (t *translator) quantifier(source string) error {
	if !t.repeatable {
		return errors.New("there is nothing for this quantifier to repeat")
	}
	if t.skipQuoteMarks(); !t.quoted && t.take("+") {
		return unsupported("a possessive quantifier")
	}
	if !t.quoted && t.take("?") {
		source += "?"
	}
	t.opening(source)
	return nil
}

var bounds = regexp.MustCompile(`^0*(\d+)(?:(,)0*(\d+)|(,))?\}`)

// counted drops leading zeros, with which Go would read the braces as text.
func (t *translator) counted() error {
	found := t.takeMatch(bounds)
	if found == nil {
		return errors.New(`"{" must start a count such as {2} or {2,5}; write \{ for the character`)
	}
	return t.quantifier("{" + strings.Join(found[1:], "") + "}")
}

var (
	groupName  = regexp.MustCompile(`^<([a-zA-Z][a-zA-Z0-9]*)>`)
	groupFlags = regexp.MustCompile(`^([idmsuxUc]*)(?:-([idmsuxUc]*))?([:)])`)
)

func (t *translator) group() error {
	switch {
	case !t.take("?"):
		t.opening("(")
		return nil
	case t.take("="), t.take("!"):
		return unsupported("lookahead")
	case t.take("<="), t.take("<!"):
		return unsupported("lookbehind")
	case t.take(">"):
		return unsupported("an atomic group")
	}
	if found := t.takeMatch(groupName); found != nil {
		if slices.Contains(t.groupNames, found[1]) {
			return fmt.Errorf("two groups are named %q", found[1])
		}
		t.groupNames = append(t.groupNames, found[1])
		t.opening("(?P" + found[0])
		return nil
	}
	if found := t.takeMatch(groupFlags); found != nil {
		return t.flags(found[1], found[2], found[3])
	}
	return errors.New(`"(?" must be followed by ":", flags, or a name of letters and digits in <>`)
}

// flags keeps only i. The flags d, m, s and u change nothing on printable ASCII.
func (t *translator) flags(on, off, end string) error {
	if i := strings.IndexAny(on, "xUc"); i >= 0 {
		return unsupported("the flag " + on[i:i+1])
	}
	switch {
	case strings.Contains(off, "i"):
		t.opening("(?-i" + end)
	case strings.Contains(on, "i"):
		t.ignoresCase = true
		t.opening("(?i" + end)
	case end == ":":
		t.opening("(?:")
	default:
		t.opening("")
	}
	return nil
}

func (t *translator) class() error {
	start := "["
	if t.take("^") {
		start = "[^"
	}
	members, err := t.members(0)
	t.atom(start + members + "]")
	return err
}

// members reads up to a class's closing bracket. A nested class is a union in
// Java, so its members join the others.
func (t *translator) members(depth int) (string, error) {
	const maxDepth = 100
	var members strings.Builder
	for t.skipQuoteMarks(); t.rest != "" && depth < maxDepth; t.skipQuoteMarks() {
		var member string
		var err error
		switch {
		case t.quoted:
			member, err = t.member()
		case members.Len() > 0 && t.take("]"):
			return members.String(), nil
		case t.take("&&"):
			err = unsupported("the intersection of classes (&&)")
		case t.take("[^"):
			err = unsupported("a negated class inside a class")
		case t.take("["):
			member, err = t.members(depth + 1)
		default:
			member, err = t.member()
		}
		if err != nil {
			return "", err
		}
		members.WriteString(member)
	}
	return "", errors.New("the class is never closed, or is nested too deeply")
}

// member reads a character, a range or a named class.
func (t *translator) member() (string, error) {
	low, named, err := t.characterOrClass()
	if err != nil || named != "" {
		return named, err
	}
	t.skipQuoteMarks()
	atDash := t.rest
	if t.quoted || !t.take("-") {
		return t.classLiteral(low), nil
	}
	if t.skipQuoteMarks(); t.rest == "" || !t.quoted && (t.rest[0] == ']' || t.rest[0] == '[') {
		t.rest, t.quoted = atDash, false
		return t.classLiteral(low), nil
	}
	high, named, err := t.characterOrClass()
	if err == nil && (named != "" || high < low) {
		err = errors.New("a range must run from one character to a later one")
	}
	return t.classLiteral(low) + "-" + t.classLiteral(high), err
}

func (t *translator) characterOrClass() (c rune, named string, err error) {
	if c = t.next(); c == '\\' && !t.quoted {
		return t.escape()
	}
	return c, "", nil
}

func (t *translator) literal(c rune) string {
	t.beyondASCII = t.beyondASCII || c > unicode.MaxASCII
	if c < ' ' || c > '~' {
		return `\x{` + strconv.FormatInt(int64(c), 16) + "}"
	}
	return regexp.QuoteMeta(string(c))
}

func (t *translator) classLiteral(c rune) string {
	if c == '-' {
		return `\-`
	}
	return t.literal(c)
}
