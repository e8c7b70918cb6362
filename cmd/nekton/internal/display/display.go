// Package display puts records and counts into words for a terminal.
package display

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Printable makes a key, value or header safe for a terminal: text as it is, and
// anything else quoted, with escapes. It shows up to limit bytes.
func Printable(data []byte, limit int) string {
	switch {
	case data == nil:
		return "(null)"
	case len(data) == 0:
		return "(empty)"
	}
	text, rest := string(data), ""
	if len(text) > limit {
		for cut := limit; cut > 0 && cut > limit-utf8.UTFMax; cut-- {
			if utf8.RuneStart(text[cut]) {
				limit = cut
				break
			}
		}
		text, rest = text[:limit], fmt.Sprintf("... (%d bytes in all)", len(data))
	}
	if !utf8.ValidString(text) || strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsGraphic(r) }) {
		text = strconv.QuoteToGraphic(text)
	}
	return text + rest
}

// Count returns "1 rule" or "2 rules".
func Count[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// Line puts text on one line, and makes it safe for a terminal.
func Line(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsGraphic(r) }), " ")
}
