package convert

import (
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/nekton/nekton/internal/convert/yamlout"
)

// setting is a key that has been read, which may be absent. Its methods refuse
// a value of the wrong form, and then go on as if it were absent.
type setting struct {
	c     *conversion
	entry *entry // nil if absent
	key   string // as the report names it
	value string // trimmed, as Connect does
}

// given reports whether the key is there, even if blank.
func (s setting) given() bool { return s.entry != nil }

func (s setting) present() bool { return s.value != "" }

func (s setting) with(value string) setting {
	s.value = value
	return s
}

func (s setting) is(values ...string) bool {
	return slices.ContainsFunc(values, func(value string) bool { return strings.EqualFold(s.value, value) })
}

func (s setting) refuse(format string, args ...any) {
	s.c.report.refuse(s.key, fmt.Sprintf(format, args...))
}

func (s setting) ignore(reason string) {
	if s.given() {
		s.entry.noEffect = reason
	}
}

// ignoreIf returns an absent setting if the condition holds.
func (s setting) ignoreIf(condition bool, reason string) setting {
	if !condition {
		return s
	}
	s.ignore(reason)
	return setting{c: s.c, key: s.key}
}

const isRequired = "is required"

func (s setting) required() setting {
	if !s.present() {
		s.refuse(isRequired)
	}
	return s
}

// orAssume supplies, and reports, a value that the original requires.
func (s setting) orAssume(value string) setting {
	if s.present() {
		return s
	}
	s.c.report.assume("%s is %s, since it is absent.", s.key, value)
	return s.with(value)
}

// literal refuses a reference. It is for a value that decides which components the
// pipeline has, and so cannot wait for an environment variable.
func (s setting) literal() setting {
	if s.hasReference() {
		s.refuse("decides which components the pipeline has, so no variable can stand for it; write its value in")
		return s.with("")
	}
	return s
}

// names splits a list at its commas.
func (s setting) names() (names []string) {
	for rest, more := s.value, true; more; {
		var name string
		if name, rest, more = cutOutsideReferences(rest, ','); strings.TrimSpace(name) != "" {
			names = append(names, strings.TrimSpace(name))
		}
	}
	return names
}

// oneOf returns the option that the value spells in any case, or "".
func (s setting) oneOf(options ...string) string {
	s = s.literal()
	if i := slices.IndexFunc(options, func(option string) bool { return s.is(option) }); i >= 0 {
		return options[i]
	}
	if s.present() {
		s.refuse("%.40q is not one of %s", s.value, strings.Join(options, ", "))
	}
	return ""
}

func (s setting) isTrue() bool { return s.oneOf("true", "false") == "true" }

func (s setting) isFalse() bool { return s.oneOf("true", "false") == "false" }

// Tools that hold numbers as floats write 30000.0 and 1e+06.
var decimal = regexp.MustCompile(`^\+?\d{1,30}(?:\.\d{1,30})?(?:[eE]\+?\d{1,2})?$`)

// integer returns the value as a whole number, unless it is absent or a reference.
func (s setting) integer() (n int64, ok bool) {
	if !s.present() || s.hasReference() {
		return 0, false
	}
	if decimal.MatchString(s.value) {
		if exact, _ := new(big.Rat).SetString(s.value); exact.IsInt() && exact.Num().IsInt64() {
			return exact.Num().Int64(), true
		}
	}
	s.refuse("%.40q is not a whole number of 0 or more", s.value)
	return 0, false
}

// own records this setting's key in a node, so that an error in the node names the key.
func (s setting) own(n node) node {
	n.Origin = s.key
	return n
}

// as is a field of the pipeline that holds this setting's text.
func (s setting) as(key string) node { return field(key, s.text()) }

func (s setting) text() node { return s.own(onlyIf(s.present(), yamlout.Text(s.parts()...))) }

// textOrEmpty is for a key whose empty value differs from its default.
func (s setting) textOrEmpty() node { return s.own(onlyIf(s.given(), yamlout.Text(s.parts()...))) }

func (s setting) list() node {
	var items []node
	for _, name := range s.names() {
		items = append(items, s.with(name).text())
	}
	return s.own(yamlout.List(items...))
}

func (s setting) choice(options ...string) node {
	if s.hasReference() {
		return s.runtimeChoice(options...)
	}
	return s.with(s.oneOf(options...)).text()
}

func (s setting) boolean() node {
	if s.hasReference() {
		return s.own(yamlout.Plain(s.wholeVariable()))
	}
	value := s.oneOf("true", "false")
	return s.own(onlyIf(value != "", yamlout.Bool(value == "true")))
}

func (s setting) number() node {
	if s.hasReference() {
		return s.own(yamlout.Plain(s.wholeVariable()))
	}
	n, ok := s.integer()
	return s.own(onlyIf(ok, yamlout.Int(n)))
}

// millis is a duration.
func (s setting) millis() node {
	if s.hasReference() {
		return s.with(s.value + "ms").text()
	}
	n, ok := s.integer()
	return s.own(onlyIf(ok, duration(time.Duration(min(n, forever.Milliseconds()))*time.Millisecond)))
}

// timeout is a duration for which Java reads 0 as no limit.
func (s setting) timeout() node {
	return s.ignoreIf(s.is("0"), "nekton always has a time limit, so its default applies").millis()
}

// forever is long enough to stand for Long.MAX_VALUE, and to be added to a time.
const forever = 100 * 365 * 24 * time.Hour

func duration(d time.Duration) node {
	if d%time.Second == 0 {
		return yamlout.String(strconv.FormatInt(int64(d/time.Second), 10) + "s")
	}
	return yamlout.String(d.String())
}
