package pattern

import (
	"bytes"
	"unicode/utf8"
)

// Within reports whether at most edits insertions, deletions, replacements or swaps of
// neighbours turn a into b. It tries each in turn, so edits must be small.
func Within(a, b []byte, edits int) bool {
	if edits == 0 {
		return bytes.Equal(a, b)
	}
	if gap := len(a) - len(b); max(gap, -gap) > edits*utf8.UTFMax {
		return false
	}
	firstA, restA := cutRune(a)
	firstB, restB := cutRune(b)
	for len(a) > 0 && firstA == firstB {
		a, b = restA, restB
		firstA, restA = cutRune(a)
		firstB, restB = cutRune(b)
	}
	if len(a) == 0 || len(b) == 0 {
		return utf8.RuneCount(a)+utf8.RuneCount(b) <= edits
	}
	if Within(restA, restB, edits-1) || Within(restA, b, edits-1) || Within(a, restB, edits-1) {
		return true
	}
	secondA, afterA := cutRune(restA)
	secondB, afterB := cutRune(restB)
	return firstA == secondB && firstB == secondA && Within(afterA, afterB, edits-1)
}

// cutRune returns -1 for empty text.
func cutRune(text []byte) (rune, []byte) {
	if len(text) == 0 {
		return -1, nil
	}
	r, size := utf8.DecodeRune(text)
	return r, text[size:]
}
