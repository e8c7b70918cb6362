package xml

import (
	"bytes"
	"fmt"
	"regexp"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"
)

// A character reference in or near the range of UTF-16's surrogates.
const nearSurrogate = `&#(?:x0*[dD][89a-fA-F][0-9a-fA-F]{2}|0*5[5-7]\d{3});`

var (
	anyNearSurrogate = regexp.MustCompile(nearSurrogate)
	// In CDATA, comments and processing instructions a reference is only text.
	referenceOrText = regexp.MustCompile(`(?s)<!\[CDATA\[.*?(?:\]\]>|$)|<!--.*?(?:-->|$)|<\?.*?(?:\?>|$)|(?:` + nearSurrogate + `)+`)
)

// joinSurrogates rewrites, in place, each pair of references that spells one character
// in UTF-16, as some Java writers produce. The library would make U+FFFD of each half.
func joinSurrogates(text []byte) error {
	if !anyNearSurrogate.Match(text) {
		return nil
	}
	for at := 0; ; {
		found := referenceOrText.FindIndex(text[at:])
		if found == nil {
			return nil
		}
		start, end := at+found[0], at+found[1]
		for at = end; start < end && text[start] == '&'; {
			first, size := readReference(text[start:end])
			if utf16.IsSurrogate(first) {
				second, more := readReference(text[start+size : end])
				joined := utf16.DecodeRune(first, second)
				if joined == utf8.RuneError {
					return fmt.Errorf("invalid XML at line %d, column %d: a character reference is half of a surrogate pair",
						1+bytes.Count(text[:start], []byte("\n")), start-bytes.LastIndexByte(text[:start], '\n'))
				}
				size += more
				// Leading zeros keep the length, and so the positions in later errors.
				copy(text[start:], fmt.Sprintf("&#x%0*X;", size-len("&#x;"), joined))
			}
			start += size
		}
	}
}

// readReference reads the first of a run of references that nearSurrogate has matched.
func readReference(run []byte) (r rune, size int) {
	reference, _, _ := bytes.Cut(run, []byte(";"))
	digits, isHex := bytes.CutPrefix(bytes.TrimPrefix(reference, []byte("&#")), []byte("x"))
	base := 10
	if isHex {
		base = 16
	}
	n, _ := strconv.ParseUint(string(digits), base, 16) // 0 at the run's end
	return rune(n), len(reference) + 1
}
