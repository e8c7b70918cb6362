package lucene

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

type tokenKind uint8

const (
	tokEnd     tokenKind = iota
	tokInvalid           // text says what is wrong
	tokAnd
	tokOr
	tokNot
	tokPlus
	tokMinus
	tokOpen
	tokClose
	tokColon
	tokBoost
	tokTilde
	tokTerm
	tokSign // +, - or ! before a space, which Lucene reads as a word
	tokPrefix
	tokWildcard
	tokRegexp
	tokQuoted
	tokRangeOpen
	tokRangeClose
	tokRangeEnd
	tokRangeQuoted
)

type token struct {
	kind   tokenKind
	text   string
	offset int
}

func (t token) stretch() stretch { return stretch{t.offset, t.offset + len(t.text)} }

const (
	spaces   = " \t\n\r\u3000"
	endsTerm = spaces + `!():^[]"{}~/`
)

var (
	boostPattern = regexp.MustCompile(`^\^[0-9]+(\.[0-9]+)?`)
	operators    = map[string]tokenKind{"AND": tokAnd, "&&": tokAnd, "OR": tokOr, "||": tokOr, "NOT": tokNot}
	punctuation  = map[byte]tokenKind{
		'+': tokPlus, '-': tokMinus, '!': tokNot, '(': tokOpen, ')': tokClose, ':': tokColon,
		'[': tokRangeOpen, '{': tokRangeOpen, ']': tokRangeClose, '}': tokRangeClose,
	}
)

// lex splits a query into tokens. The last is always tokEnd or tokInvalid.
func lex(source string) []token {
	var tokens []token
	inRange := false
	for offset := 0; ; {
		offset += skippedSpace(source[offset:], inRange)
		if offset == len(source) {
			return append(tokens, token{tokEnd, "", offset})
		}
		next := nextToken
		if inRange {
			next = nextRangeToken
		}
		kind, text := next(source[offset:])
		tokens = append(tokens, token{kind, text, offset})
		if kind == tokInvalid {
			return tokens
		}
		inRange = kind == tokRangeOpen || inRange && kind != tokRangeClose
		offset += len(text)
	}
}

// skippedSpace measures leading white space. Inside a range only a plain space separates:
// Lucene takes any other for part of the end that it touches.
func skippedSpace(text string, inRange bool) (skipped int) {
	for {
		r, size := utf8.DecodeRuneInString(text[skipped:])
		if !strings.ContainsRune(spaces, r) || inRange && r != ' ' && rangeEndLength(text[skipped:]) > size {
			return skipped
		}
		skipped += size
	}
}

func nextToken(text string) (tokenKind, string) {
	if kind, ok := punctuation[text[0]]; ok {
		following, _ := utf8.DecodeRuneInString(text[1:])
		if (kind == tokPlus || kind == tokMinus || kind == tokNot) && strings.ContainsRune(spaces, following) {
			kind = tokSign
		}
		return kind, text[:1]
	}
	switch text[0] {
	case '^':
		if boost := boostPattern.FindString(text); boost != "" {
			return tokBoost, boost
		}
		return tokInvalid, `"^" needs a number after it; write \^ for the character`
	case '~':
		return tokTilde, text[:1+lengthBefore(text[1:], endsTerm+"*?")]
	case '"':
		if n := 1 + lengthBefore(text[1:], `"`); n < len(text) && text[n] == '"' {
			return tokQuoted, text[:n+1]
		}
		return tokInvalid, `this quote is never closed; write \" for the character`
	case '/':
		if n := delimitedLength(text); n > 0 {
			return tokRegexp, text[:n]
		}
		return tokInvalid, `"/" starts a regular expression that never ends; write \/ for the character`
	}
	return nextWord(text)
}

func nextWord(text string) (tokenKind, string) {
	word := text[:lengthBefore(text, endsTerm)]
	literal := lengthBefore(word, "*?")
	switch kind, isOperator := operators[word]; {
	case word == "":
		return tokInvalid, `the query ends with a backslash; write \\ for the character`
	case isOperator:
		return kind, word
	case literal == len(word):
		return tokTerm, word
	case literal > 0 && word[literal:] == "*":
		return tokPrefix, word
	}
	return tokWildcard, word
}

func nextRangeToken(text string) (tokenKind, string) {
	bare := rangeEndLength(text)
	if bare == 0 {
		return tokRangeClose, text[:1]
	}
	if text[0] == '"' {
		if n := delimitedLength(text); n > 2 && n >= bare {
			return tokRangeQuoted, text[:n]
		}
	}
	return tokRangeEnd, text[:bare]
}

func rangeEndLength(text string) int {
	if n := strings.IndexAny(text, " ]}"); n >= 0 {
		return n
	}
	return len(text)
}

// lengthBefore measures the text before the first unescaped stop, or a final lone backslash.
func lengthBefore(text, stops string) int {
	escaped := false
	for i, r := range text {
		if !escaped && (strings.ContainsRune(stops, r) || r == '\\' && i == len(text)-1) {
			return i
		}
		escaped = !escaped && r == '\\'
	}
	return len(text)
}

// delimitedLength measures text up to the repeat of its first byte, or returns 0. A repeat
// after a backslash ends it only if no later one does.
func delimitedLength(text string) (length int) {
	for i := 1; i < len(text); i++ {
		if text[i] == text[0] {
			length = i + 1
			if text[i-1] != '\\' {
				break
			}
		}
	}
	return length
}

// unescape resolves backslashes, including \uXXXX.
func unescape(text string) (string, error) {
	if !strings.Contains(text, `\`) {
		return text, nil
	}
	var units []uint16
	for runes := []rune(text); len(runes) > 0; {
		switch {
		case runes[0] != '\\':
			units, runes = utf16.AppendRune(units, runes[0]), runes[1:]
		case len(runes) == 1:
			return "", errors.New(`a value ends with a backslash; write \\ for the character`)
		case runes[1] != 'u':
			units, runes = utf16.AppendRune(units, runes[1]), runes[2:]
		default:
			unit, err := strconv.ParseUint(string(runes[2:min(6, len(runes))]), 16, 16)
			if err != nil || len(runes) < 6 {
				return "", errors.New(`\u needs four hexadecimal digits; write \\ for a backslash`)
			}
			units, runes = append(units, uint16(unit)), runes[6:]
		}
	}
	return string(utf16.Decode(units)), nil
}
