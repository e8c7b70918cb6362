package analysis

import (
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// A class is a character's part in word breaking. The punctuation is that of Unicode 6.3,
// which Lucene 7 uses: later versions join some words that existing rules expect apart.
type class uint8

const (
	other class = iota
	letter
	hebrew
	digit
	katakana
	ideograph    // Han and Hiragana
	unspaced     // Thai and its neighbours
	unspacedMark // a mark that can also begin such a run
	mark
	connector
	midLetter
	midDigit
	midBoth
	apostrophe
	doubleQuote
	classCount
)

// listedClasses holds the characters whose class does not follow from category and script.
var listedClasses = []struct {
	class class
	runes string
}{
	{apostrophe, "'"},
	{doubleQuote, `"`},
	{midBoth, ".\u2018\u2019\u2024\ufe52\uff07\uff0e"},
	{midLetter, ":\u00b7\u02d7\u0387\u05f4\u2027\ufe13\ufe55\uff1a"},
	{midDigit, ",;\u037e\u0589\u060c\u060d\u066c\u07f8\u2044\ufe10\ufe14\ufe50\ufe54\uff0c\uff1b"},
	{digit, "\u066b"},
	{letter, "\u05f3\u1885\u1886\u3005\u303b"},
	{katakana, "\u3031\u3032\u3033\u3034\u3035\u309b\u309c\u30a0\u30fc\uff70"},
	{unspacedMark, "\u19b0\u19b1\u19b2\u19b3\u19b4\u19b5\u19b6\u19b7\u19b8\u19b9\u19ba\u19bb\u19bc\u19bd\u19be\u19bf\u19c0\u19c8\u19c9"},
	{mark, "\u1a7f\u1cf2\u1cf3\uff9e\uff9f"},
	{other, "\u200b\u3006"},
}

var unspacedScripts = []*unicode.RangeTable{
	unicode.Thai, unicode.Lao, unicode.Myanmar, unicode.Khmer,
	unicode.Tai_Le, unicode.New_Tai_Lue, unicode.Tai_Tham, unicode.Tai_Viet,
}

var asciiClasses = func() (classes [utf8.RuneSelf]class) {
	for r := range classes {
		classes[r] = deriveClass(rune(r))
	}
	return classes
}()

// commonClasses covers the Basic Multilingual Plane. It is built on first use, which
// spares start-up, and programs that see only ASCII, the work.
var commonClasses = sync.OnceValue(func() *[1 << 16]class {
	var classes [1 << 16]class
	for r := range classes {
		classes[r] = deriveClass(rune(r))
	}
	return &classes
})

func classOf(r rune) class {
	if r < 1<<16 {
		return commonClasses()[r]
	}
	return deriveClass(r)
}

func deriveClass(r rune) class {
	for _, listed := range listedClasses {
		if strings.ContainsRune(listed.runes, r) {
			return listed.class
		}
	}
	switch {
	case unicode.IsDigit(r):
		return digit
	case unicode.IsMark(r) && unicode.In(r, unspacedScripts...):
		return unspacedMark
	case unicode.In(r, unicode.M, unicode.Cf):
		return mark
	case unicode.Is(unicode.Pc, r):
		return connector
	case unicode.In(r, unicode.Han, unicode.Hiragana):
		return ideograph
	case unicode.Is(unicode.Katakana, r):
		return katakana
	case unicode.In(r, unspacedScripts...):
		return unspacedClass(r)
	case unicode.IsLetter(r) && unicode.Is(unicode.Hebrew, r):
		return hebrew
	case unicode.In(r, unicode.L, unicode.Nl), 'Ⓐ' <= r && r <= 'ⓩ':
		return letter
	}
	return other
}

func unspacedClass(r rune) class {
	const signs = "\u109e\u109f\u19da\u19de\u19df\uaa77\uaa78\uaa79\uaade\uaadf"
	if unicode.IsLetter(r) || strings.ContainsRune(signs, r) || '\u1aa0' <= r && r <= '\u1aad' {
		return unspaced
	}
	return other
}
