package analysis

import (
	"unicode/utf16"
	"unicode/utf8"
)

// maxWordLength is where a word is cut, in UTF-16 units as Java counts them.
const maxWordLength = 255

// A state says what the word so far ends with. From inLetter on, it is a whole word.
type state uint8

const (
	rejected state = iota
	start
	leadingConnector
	letterThenMid
	digitThenMid
	hebrewThenQuote
	inLetter
	inHebrew
	inDigit
	inKatakana
	inConnector
	afterHebrewQuote
	inUnspaced
	afterIdeograph
	stateCount
)

// transitions holds the word rules of UAX #29, with Lucene's two additions: runs of
// scripts written without spaces stay whole, and each ideograph is a word.
var transitions = func() (t [stateCount][classCount]state) {
	for _, s := range []state{start, leadingConnector, inLetter, inHebrew, inDigit, inConnector, afterHebrewQuote} {
		t[s][letter], t[s][hebrew], t[s][digit], t[s][connector] = inLetter, inHebrew, inDigit, inConnector
	}
	for _, s := range []state{start, leadingConnector, inConnector, inKatakana} {
		t[s][katakana] = inKatakana
	}
	t[start][connector], t[leadingConnector][connector] = leadingConnector, leadingConnector
	t[inKatakana][connector] = inConnector

	for _, c := range []class{midLetter, midBoth, apostrophe} {
		t[inLetter][c], t[inHebrew][c] = letterThenMid, letterThenMid
	}
	t[letterThenMid][letter], t[letterThenMid][hebrew] = inLetter, inLetter
	for _, c := range []class{midDigit, midBoth, apostrophe} {
		t[inDigit][c] = digitThenMid
	}
	t[digitThenMid][digit] = inDigit

	t[inHebrew][apostrophe], t[inHebrew][doubleQuote] = afterHebrewQuote, hebrewThenQuote
	t[hebrewThenQuote][hebrew] = afterHebrewQuote

	t[start][ideograph] = afterIdeograph
	t[start][unspaced], t[start][unspacedMark], t[inUnspaced][unspaced] = inUnspaced, inUnspaced, inUnspaced

	for s := leadingConnector; s < stateCount; s++ {
		t[s][mark], t[s][unspacedMark] = s, s
	}
	return t
}()

// nextWord returns the first word of text, or nil, and the text after it.
func nextWord(text []byte) (word, rest []byte) {
	for len(text) > 0 {
		if n := wordLength(text); n > 0 {
			return text[:n], text[n:]
		}
		_, size := utf8.DecodeRune(text)
		text = text[size:]
	}
	return nil, nil
}

// wordLength returns the size in bytes of the longest word at the start of text.
func wordLength(text []byte) (longest int) {
	s := start
	for i, units := 0, 0; i < len(text); {
		if b := text[i]; b < utf8.RuneSelf {
			s = transitions[s][asciiClasses[b]]
			i++
			units++
		} else {
			r, size := utf8.DecodeRune(text[i:])
			s = transitions[s][classOf(r)]
			i += size
			units += utf16.RuneLen(r)
		}
		if s == rejected || units > maxWordLength {
			break
		}
		if s >= inLetter {
			longest = i
		}
	}
	return longest
}

// CanContain reports whether r can be part of a word. It may err towards yes.
func (a Analyzer) CanContain(r rune) bool {
	switch a {
	case Standard:
		return r >= utf8.RuneSelf || asciiClasses[r] != other
	case Whitespace:
		return r != ' '
	default:
		return true
	}
}
