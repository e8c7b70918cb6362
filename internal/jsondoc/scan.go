package jsondoc

import (
	"encoding/binary"
	"math/bits"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"
)

// The scan functions accept what jsontext accepts, which a fuzz target pins.
// They cost less because they have the whole document and keep no state. Each
// takes where something starts, and returns where it ends or where it goes wrong.

type outcome uint8

const (
	valid outcome = iota
	invalid
	tooDeep
)

func scanValue(doc []byte, at, levelsLeft int) (int, outcome) {
	switch byteAt(doc, at) {
	case '"':
		return scanString(doc, at)
	case '{':
		return scanContainer(doc, at, levelsLeft, '}')
	case '[':
		return scanContainer(doc, at, levelsLeft, ']')
	case 't':
		return scanWord(doc, at, "true")
	case 'f':
		return scanWord(doc, at, "false")
	case 'n':
		return scanWord(doc, at, "null")
	default:
		return scanNumber(doc, at)
	}
}

func scanContainer(doc []byte, at, levelsLeft int, closing byte) (int, outcome) {
	if levelsLeft == 0 {
		return at, tooDeep
	}
	if at = skipSpace(doc, at+1); byteAt(doc, at) == closing {
		return at + 1, valid
	}
	for ; ; at = skipSpace(doc, at+1) {
		var found outcome
		if closing == '}' {
			for _, end := scanSimpleMember(doc, at); end > 0; _, end = scanSimpleMember(doc, at) {
				if at = end + 1; doc[end] == '}' {
					return at, valid
				}
			}
			at = skipSpace(doc, at)
			if at, found = scanString(doc, at); found != valid {
				return at, found
			}
			if at = skipSpace(doc, at); byteAt(doc, at) != ':' {
				return at, invalid
			}
			at = skipSpace(doc, at+1)
		}
		if at, found = scanValue(doc, at, levelsLeft-1); found != valid {
			return at, found
		}
		switch at = skipSpace(doc, at); byteAt(doc, at) {
		case ',':
		case closing:
			return at + 1, valid
		default:
			return at, invalid
		}
	}
}

// scanSimpleMember passes over the commonest kind of member in one go: no spaces,
// no escapes, and text or a whole number as its value. It returns where the colon
// is, and the comma or brace that follows. For any other member, end is 0.
func scanSimpleMember(doc []byte, at int) (colon, end int) {
	colon = skipPlain(doc, at+1) + 1
	if colon+2 >= len(doc) || doc[at] != '"' || doc[colon-1] != '"' || doc[colon] != ':' {
		return 0, 0
	}
	switch first := doc[colon+1]; {
	case first == '"':
		if end = skipPlain(doc, colon+2); byteAt(doc, end) != '"' {
			return 0, 0
		}
		end++
	case first != '0' && isDigit(first):
		end = skipDigits(doc, colon+2)
	default:
		return 0, 0
	}
	if next := byteAt(doc, end); next != ',' && next != '}' {
		return 0, 0
	}
	return colon, end
}

// skipDigits goes eight bytes at a time. It may stop early near the document's end.
func skipDigits(doc []byte, at int) int {
	const each = 0x0101010101010101
	for ; at+8 <= len(doc); at += 8 {
		word := binary.LittleEndian.Uint64(doc[at:at+8]) ^ each*'0' // a digit is now 0 to 9
		if found := (word + each*(0x80-10) | word) & (each * 0x80); found != 0 {
			return at + bits.TrailingZeros64(found)>>3
		}
	}
	return at
}

func scanString(doc []byte, at int) (int, outcome) {
	if byteAt(doc, at) != '"' {
		return at, invalid
	}
	for at++; ; {
		at = skipPlain(doc, at)
		switch c := byteAt(doc, at); {
		case c == '"':
			return at + 1, valid
		case c == '\\':
			end, found := scanEscape(doc, at)
			if at = end; found != valid {
				return at, found
			}
		case c < ' ':
			return at, invalid
		default:
			r, size := utf8.DecodeRune(doc[at:])
			if r == utf8.RuneError && size == 1 {
				return at, invalid
			}
			at += size
		}
	}
}

// skipPlain goes eight bytes at a time up to a quote, a backslash, a control
// character or one beyond ASCII. It may stop early near the document's end.
func skipPlain(doc []byte, at int) int {
	const each = 0x0101010101010101
	for ; at+8 <= len(doc); at += 8 {
		word := binary.LittleEndian.Uint64(doc[at : at+8])
		// Each term sets the top bit of the first byte that it looks for.
		quote, backslash, control := (word^each*'"')-each, (word^each*'\\')-each, word-each*' '
		if found := (quote | backslash | control | word) & (each * 0x80); found != 0 {
			return at + bits.TrailingZeros64(found)>>3
		}
	}
	return at
}

func scanEscape(doc []byte, at int) (int, outcome) {
	const width = len(`\uFFFF`)
	switch byteAt(doc, at+1) {
	case '"', '\\', '/', 'b', 'f', 'n', 'r', 't':
		return at + 2, valid
	}
	unit := func(at int) rune {
		if at+width <= len(doc) && doc[at] == '\\' && doc[at+1] == 'u' {
			if n, err := strconv.ParseUint(string(doc[at+2:at+width]), 16, 16); err == nil {
				return rune(n)
			}
		}
		return -1
	}
	switch first := unit(at); {
	case first >= 0 && !utf16.IsSurrogate(first):
		return at + width, valid
	case utf16.DecodeRune(first, unit(at+width)) != utf8.RuneError:
		return at + 2*width, valid
	}
	return at, invalid
}

func scanNumber(doc []byte, at int) (int, outcome) {
	if byteAt(doc, at) == '-' {
		at++
	}
	found := valid
	if byteAt(doc, at) == '0' {
		at++
	} else {
		at, found = scanDigits(doc, at)
	}
	if found == valid && byteAt(doc, at) == '.' {
		at, found = scanDigits(doc, at+1)
	}
	if c := byteAt(doc, at); found == valid && (c == 'e' || c == 'E') {
		if sign := byteAt(doc, at+1); sign == '+' || sign == '-' {
			at++
		}
		at, found = scanDigits(doc, at+1)
	}
	return at, found
}

func scanDigits(doc []byte, start int) (int, outcome) {
	at := skipDigits(doc, start)
	for at < len(doc) && isDigit(doc[at]) {
		at++
	}
	if at == start {
		return at, invalid
	}
	return at, valid
}

func scanWord(doc []byte, at int, word string) (int, outcome) {
	for i := range len(word) {
		if byteAt(doc, at+i) != word[i] {
			return at + i, invalid
		}
	}
	return at + len(word), valid
}

func skipSpace(doc []byte, at int) int {
	for at < len(doc) && doc[at] <= ' ' && (doc[at] == ' ' || doc[at] == '\n' || doc[at] == '\r' || doc[at] == '\t') {
		at++
	}
	return at
}

// byteAt reads past the end as 0, which is valid nowhere.
func byteAt(doc []byte, at int) byte {
	if uint(at) < uint(len(doc)) {
		return doc[at]
	}
	return 0
}

func isDigit(c byte) bool { return c-'0' <= 9 }
