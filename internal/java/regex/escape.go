package regex

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

var (
	anchors  = map[string]string{"A": `\A`, "z": `\z`, "Z": `\z`, "b": `\b`, "B": `\B`}
	controls = map[rune]rune{'a': '\a', 'e': '\x1b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}
	// shorthands are spelt as they may stand between brackets.
	shorthands = map[rune]string{
		'd': `\d`, 'D': `\D`, 'w': `\w`, 'W': `\W`, 's': `\s`, 'S': `\S`, 'h': "[:blank:]", 'H': "[:^blank:]",
	}
	posixClasses = map[string]bool{
		"Lower": true, "Upper": true, "ASCII": true, "Alpha": true, "Digit": true, "Alnum": true, "Punct": true,
		"Graph": true, "Print": true, "Blank": true, "Cntrl": true, "XDigit": true, "Space": true,
	}

	octalCode    = regexp.MustCompile(`^([0-3][0-7]{2}|[0-7]{1,2})`)
	hexCode      = regexp.MustCompile(`^(?:([[:xdigit:]]{2})|\{([[:xdigit:]]+)\})`)
	unicodeCode  = regexp.MustCompile(`^([[:xdigit:]]{4})`)
	propertyName = regexp.MustCompile(`^(?:\{([^}]*)\}|([A-Z]))`)
)

// escapedElement reads what follows a backslash outside a class.
func (t *translator) escapedElement() error {
	if t.take("b{g}") {
		return unsupported(`\b{g}`)
	}
	for letter, anchor := range anchors {
		if t.take(letter) {
			t.atom(anchor)
			return nil
		}
	}
	switch c, named, err := t.escape(); {
	case err != nil:
		return err
	case named == "":
		t.atom(t.literal(c))
	case named[0] == '[':
		t.atom("[" + named + "]")
	default:
		t.atom(named)
	}
	return nil
}

// escape reads what follows a backslash: a character, or else a named class.
func (t *translator) escape() (c rune, named string, err error) {
	if t.rest == "" {
		return 0, "", errors.New("the pattern ends with a backslash")
	}
	switch c = t.next(); {
	case controls[c] != 0:
		c = controls[c]
	case shorthands[c] != "":
		named = shorthands[c]
	case c == 'p', c == 'P':
		named, err = t.property(c)
	case c == '0':
		c, err = t.code(octalCode, 8)
	case c == 'x':
		c, err = t.code(hexCode, 16)
	case c == 'u':
		c, err = t.code(unicodeCode, 16)
	case c == 'k', '1' <= c && c <= '9':
		err = unsupported("a backreference")
	case c <= unicode.MaxASCII && unicode.IsLetter(c):
		err = unsupported(`\` + string(c))
	}
	return c, named, err
}

func (t *translator) code(digits *regexp.Regexp, base int) (rune, error) {
	if found := t.takeMatch(digits); found != nil {
		n, err := strconv.ParseInt(strings.Join(found[1:], ""), base, 32)
		if err == nil && utf8.ValidRune(rune(n)) {
			return rune(n), nil
		}
	}
	return 0, errors.New("the escape is not followed by a character's code")
}

func (t *translator) property(letter rune) (string, error) {
	found := t.takeMatch(propertyName)
	if found == nil {
		return "", fmt.Errorf(`\%c must be followed by a name in braces`, letter)
	}
	name := found[1] + found[2]
	category := strings.TrimPrefix(name, "Is")
	switch {
	case posixClasses[name] && letter == 'p':
		return "[:" + strings.ToLower(name) + ":]", nil
	case posixClasses[name]:
		return "[:^" + strings.ToLower(name) + ":]", nil
	case unicode.Categories[category] != nil && category != "Lt": // under (?i), Java's Lt takes in every cased letter
		return fmt.Sprintf(`\%c{%s}`, letter, category), nil
	}
	return "", unsupported(fmt.Sprintf("the property %q", name))
}

// skipQuoteMarks passes over \Q and \E, which only change how the rest is read.
func (t *translator) skipQuoteMarks() {
	for t.quoted && t.take(`\E`) || !t.quoted && t.take(`\Q`) {
		t.quoted = !t.quoted
	}
}

func (t *translator) next() rune {
	c, size := utf8.DecodeRuneInString(t.rest)
	t.rest = t.rest[size:]
	return c
}

func (t *translator) take(prefix string) (found bool) {
	t.rest, found = strings.CutPrefix(t.rest, prefix)
	return found
}

func (t *translator) takeMatch(start *regexp.Regexp) []string {
	found := start.FindStringSubmatch(t.rest)
	if found != nil {
		t.rest = t.rest[len(found[0]):]
	}
	return found
}
