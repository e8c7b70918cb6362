// Package date prints and parses dates with the patterns of Java's
// SimpleDateFormat, in UTC and US English.
//
// It departs from Java where Java corrupts data: a run of S is a fraction of a
// second, a field out of range is an error instead of rolling over, and the
// calendar is Gregorian for all years.
package date

import (
	"fmt"
	"strings"
	"time"
)

const letters = "GyYMLwWDdFEuaHkKhmsSzZX"

// Pattern is a compiled pattern, safe for concurrent use.
type Pattern struct {
	source   string
	elements []element
	// A two-digit year falls in the hundred years from this one.
	centuryStart int
	countsMillis bool
}

// element is a run of one pattern letter, or literal text if letter is 0.
type element struct {
	letter  byte
	count   int
	literal string
	// abuts is set if a number follows directly, so that count bounds the digits.
	abuts bool
}

func (e element) isNumber() bool {
	if e.letter == 'M' || e.letter == 'L' {
		return e.count < 3
	}
	return strings.IndexByte("yYwWDdFuHkKhmsS", e.letter) >= 0
}

// Compile checks a pattern. Its error gives the fault's position, from 1.
func Compile(source string) (*Pattern, error) {
	p := &Pattern{source: source, centuryStart: time.Now().Year() - 80}
	chars := []rune(source)
	openQuote := -1
	for i := 0; i < len(chars); i++ {
		switch c := chars[i]; {
		case c == '\'' && i+1 < len(chars) && chars[i+1] == '\'':
			p.addLiteral(c)
			i++
		case c == '\'' && openQuote < 0:
			openQuote = i
		case c == '\'':
			openQuote = -1
		case openQuote >= 0 || !isLetter(c):
			p.addLiteral(c)
		case !strings.ContainsRune(letters, c):
			return nil, fmt.Errorf("%q at position %d is not a pattern letter; put literal text in single quotes", c, i+1)
		default:
			count := 1
			for i+count < len(chars) && chars[i+count] == c {
				count++
			}
			if c == 'X' && count > 3 {
				return nil, fmt.Errorf("the run of X at position %d is too long; use X, XX or XXX", i+1)
			}
			p.addField(element{letter: byte(c), count: count})
			i += count - 1
		}
	}
	if openQuote >= 0 {
		return nil, fmt.Errorf("the quote at position %d is never closed", openQuote+1)
	}
	return p, nil
}

// CountingMilliseconds returns a pattern in which S is a count of milliseconds, as in
// Java. It still reads more than three digits as a fraction, where Java adds seconds.
func (p *Pattern) CountingMilliseconds() *Pattern {
	counting := *p
	counting.countsMillis = true
	return &counting
}

// String returns the pattern as it was written.
func (p *Pattern) String() string { return p.source }

func (p *Pattern) addLiteral(c rune) {
	if n := len(p.elements); n == 0 || p.elements[n-1].letter != 0 {
		p.elements = append(p.elements, element{})
	}
	p.elements[len(p.elements)-1].literal += string(c)
}

func (p *Pattern) addField(e element) {
	if n := len(p.elements); n > 0 {
		p.elements[n-1].abuts = e.isNumber()
	}
	p.elements = append(p.elements, e)
}

func isLetter(c rune) bool { return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' }
