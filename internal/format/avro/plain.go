package avro

import "encoding/binary"

// isPlain reports whether text is ASCII that JSON need not escape. Strings are
// most of a record, so it looks at eight bytes at a time.
func isPlain(text []byte) bool {
	const ones, highBits = 0x0101010101010101, 0x8080808080808080
	for ; len(text) >= 8; text = text[8:] {
		word := binary.LittleEndian.Uint64(text)
		// Among ASCII bytes, a subtraction borrows only from one that is too small.
		control, quote, backslash := word-' '*ones, (word^'"'*ones)-ones, (word^'\\'*ones)-ones
		if (word|control|quote|backslash)&highBits != 0 {
			return false
		}
	}
	for _, c := range text {
		if c < ' ' || c >= 0x80 || c == '"' || c == '\\' {
			return false
		}
	}
	return true
}
