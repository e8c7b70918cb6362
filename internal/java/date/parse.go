package date

import (
	"fmt"
	"strings"
	"time"
	"unicode/utf8"
)

// Parse reads text, all of which must match. Its errors never quote the text.
func (p *Pattern) Parse(text string) (time.Time, error) {
	t, rest, err := p.parse(text)
	if err == nil && strings.TrimSpace(rest) != "" {
		return time.Time{}, fmt.Errorf("more text follows the pattern's end, at position %d", position(text, rest))
	}
	return t, err
}

// ParsePrefix is Parse that ignores whatever follows the pattern, as Java does.
func (p *Pattern) ParsePrefix(text string) (time.Time, error) {
	t, _, err := p.parse(text)
	return t, err
}

func (p *Pattern) parse(text string) (t time.Time, rest string, err error) {
	s := scanner{rest: text, centuryStart: p.centuryStart, countsMillis: p.countsMillis}
	for _, e := range p.elements {
		before := s.rest
		if !s.element(e) {
			return time.Time{}, "", fmt.Errorf("expected %s at position %d", e.expectation(), position(text, before))
		}
	}
	t, err = s.fields.resolve()
	return t, s.rest, err
}

func position(text, rest string) int {
	return utf8.RuneCountInString(text[:len(text)-len(rest)]) + 1
}

func (e element) expectation() string {
	if e.letter == 0 {
		return fmt.Sprintf("%q", e.literal)
	}
	run := strings.Repeat(string(e.letter), e.count)
	if r := ranges[e.letter]; e.isNumber() && e.letter != 'S' {
		return fmt.Sprintf("%s (%d to %d)", run, r.least, r.most)
	}
	return run
}

const maxYear = 999_999

// ranges says, for each numeric letter, which field it sets and to what.
var ranges = [...]struct {
	field       field
	least, most int
}{
	'y': {year, 0, maxYear}, 'Y': {weekYear, 0, maxYear}, 'M': {month, 1, 12}, 'L': {month, 1, 12},
	'w': {weekOfYear, 1, 53}, 'W': {weekOfMonth, 1, 6}, 'F': {weekdayInMonth, 1, 5},
	'D': {dayOfYear, 1, 366}, 'd': {dayOfMonth, 1, 31}, 'u': {weekday, 1, 7},
	'H': {hourOfDay, 0, 23}, 'k': {hourOfDay, 1, 24}, 'K': {hourOfHalfDay, 0, 11}, 'h': {hourOfHalfDay, 1, 12},
	'm': {minute, 0, 59}, 's': {second, 0, 59}, 'z': {},
}

// scanner consumes text into fields. Its methods report whether the text matched.
type scanner struct {
	rest         string
	fields       fields
	centuryStart int
	countsMillis bool
}

func (s *scanner) element(e element) bool {
	if e.letter == 0 {
		return s.take(e.literal)
	}
	s.rest = strings.TrimLeft(s.rest, " \t")
	if e.isNumber() {
		return s.number(e)
	}
	switch e.letter {
	case 'G':
		return s.name(era, eras, 0)
	case 'a':
		return s.name(halfDay, halfDays, 0)
	case 'M', 'L':
		return s.name(month, months, 1)
	case 'E':
		return s.name(weekday, weekdays, 0)
	case 'X':
		return s.isoZone(e.count)
	default:
		return s.generalZone()
	}
}

func (s *scanner) number(e element) bool {
	most := len(s.rest)
	if e.abuts {
		most = e.count
	}
	digits := s.digits(most)
	if digits == "" {
		return false
	}
	if e.letter == 'S' && s.countsMillis && len(digits) <= len("999") {
		s.fields.set(nanosecond, value(digits)*int(time.Millisecond))
		return true
	}
	if e.letter == 'S' {
		digits = digits[:min(len(digits), nanoDigits)]
		nanos := value(digits)
		for range nanoDigits - len(digits) {
			nanos *= 10
		}
		s.fields.set(nanosecond, nanos)
		return true
	}
	n, r := value(digits), ranges[e.letter]
	if (r.field == year || r.field == weekYear) && e.count <= 2 && len(digits) == 2 {
		n = s.centuryStart + (n+100-s.centuryStart%100)%100
	}
	s.fields.set(r.field, n)
	return r.least <= n && n <= r.most
}

// name reads a full or short name, and sets f to its index counted from first.
func (s *scanner) name(f field, names []string, first int) bool {
	for i, name := range names {
		if s.takeAnyCase(name) || s.takeAnyCase(name[:min(len(name), shortName)]) {
			s.fields.set(f, first+i)
			return true
		}
	}
	return false
}

// isoZone reads Z, or +01, +0100 or +01:00 for one, two or three pattern letters.
func (s *scanner) isoZone(count int) bool {
	if s.take("Z") {
		return true
	}
	sign, hours, minutes := s.sign(), s.digits(2), "00"
	if count == 3 && !s.take(":") {
		return false
	}
	if count > 1 {
		minutes = s.digits(2)
	}
	return len(hours) == 2 && s.offset(sign, hours, minutes)
}

// generalZone reads +0100, GMT+1:00 or a name.
func (s *scanner) generalZone() bool {
	if sign := s.sign(); sign != 0 {
		return s.offset(sign, s.digits(2), s.digits(2))
	}
	if s.takeAnyCase("GMT") {
		sign := s.sign()
		if sign == 0 {
			return true
		}
		hours := s.digits(2)
		return s.take(":") && s.offset(sign, hours, s.digits(2))
	}
	for _, zone := range zones {
		if s.takeAnyCase(zone.long) || s.takeAnyCase(zone.short) {
			s.fields.set(minutesEast, zone.minutesEast)
			return true
		}
	}
	return false
}

func (s *scanner) offset(sign int, hours, minutes string) bool {
	s.fields.set(minutesEast, sign*(value(hours)*60+value(minutes)))
	return sign != 0 && hours != "" && len(minutes) == 2 && value(hours) < 24 && value(minutes) < 60
}

func (s *scanner) sign() int {
	switch {
	case s.take("+"):
		return 1
	case s.take("-"):
		return -1
	}
	return 0
}

func (s *scanner) digits(most int) (digits string) {
	n := 0
	for n < min(most, len(s.rest)) && '0' <= s.rest[n] && s.rest[n] <= '9' {
		n++
	}
	digits, s.rest = s.rest[:n], s.rest[n:]
	return digits
}

func (s *scanner) take(prefix string) (found bool) {
	s.rest, found = strings.CutPrefix(s.rest, prefix)
	return found
}

func (s *scanner) takeAnyCase(prefix string) bool {
	if len(s.rest) < len(prefix) || !strings.EqualFold(s.rest[:len(prefix)], prefix) {
		return false
	}
	s.rest = s.rest[len(prefix):]
	return true
}

// value stops growing once it is above every field's range, so it cannot overflow.
func value(digits string) int {
	var n int64
	for _, digit := range []byte(digits) {
		n = min(n*10+int64(digit-'0'), 1e9)
	}
	return int(n)
}
