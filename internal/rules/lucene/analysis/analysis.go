// Package analysis turns text into the words that queries search.
package analysis

import (
	"bytes"
	"fmt"
	"strings"
)

// Analyzer is a way of splitting text into words.
type Analyzer uint8

const (
	// Standard splits at Unicode word boundaries, removes accents and lower-cases.
	Standard Analyzer = iota
	// Whitespace splits at white space and changes nothing.
	Whitespace
	// Keyword keeps the whole text as one word.
	Keyword
)

// Parse returns the analyzer with the given name, in any letter case.
func Parse(name string) (Analyzer, error) {
	switch strings.ToLower(name) {
	case "standard":
		return Standard, nil
	case "whitespace":
		return Whitespace, nil
	case "keyword":
		return Keyword, nil
	}
	return 0, fmt.Errorf("unknown analyzer %q; use standard, whitespace or keyword", name)
}

// Append adds the words of text to w.
func (a Analyzer) Append(w *Words, text []byte) {
	switch a {
	case Standard:
		for word, rest := nextWord(text); word != nil; word, rest = nextWord(rest) {
			w.text = appendFolded(w.text, word)
			w.ends = append(w.ends, len(w.text))
		}
	case Whitespace:
		for word := range bytes.FieldsSeq(text) {
			w.add(word)
		}
	case Keyword:
		w.add(text)
	}
}

// Split returns the words of text.
func (a Analyzer) Split(text string) []string {
	var w Words
	a.Append(&w, []byte(text))
	return w.Strings()
}

// Normalize treats the characters of text as those of a word, without splitting it.
func (a Analyzer) Normalize(text string) string {
	if a != Standard {
		return text
	}
	return string(appendFolded(nil, []byte(text)))
}

// Words is a list of words in one reusable buffer.
type Words struct {
	text []byte
	ends []int
}

// Len returns the number of words.
func (w *Words) Len() int { return len(w.ends) }

// At returns word i, which is valid until Reset.
func (w *Words) At(i int) []byte {
	if i == 0 {
		return w.text[:w.ends[0]]
	}
	return w.text[w.ends[i-1]:w.ends[i]]
}

// Strings returns a copy of the words.
func (w *Words) Strings() []string {
	words := make([]string, w.Len())
	for i := range words {
		words[i] = string(w.At(i))
	}
	return words
}

// Reset empties the list and keeps its memory.
func (w *Words) Reset() { w.text, w.ends = w.text[:0], w.ends[:0] }

func (w *Words) add(word []byte) {
	w.text = append(w.text, word...)
	w.ends = append(w.ends, len(w.text))
}
