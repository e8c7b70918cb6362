package pattern

import "unicode/utf8"

// Wildcard compiles literal pieces joined by wildcards: marks[i], * or ?, follows pieces[i].
func Wildcard(pieces []string, marks []byte) (*Automaton, error) {
	length := len(marks)
	for _, piece := range pieces {
		length += utf8.RuneCountInString(piece)
	}
	if length > maxLength {
		return nil, errTooLong
	}
	b := newBuilder()
	var parts []*expr
	for i, piece := range pieces {
		parts = append(parts, b.literal(piece))
		switch {
		case i == len(marks):
		case marks[i] == '*':
			parts = append(parts, b.anything)
		default:
			parts = append(parts, b.anyChar)
		}
	}
	return b.compile(b.sequence(parts))
}
