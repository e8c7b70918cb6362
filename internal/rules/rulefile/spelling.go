package rulefile

import (
	"bytes"
	"regexp"
	"unicode"
	"unicode/utf8"
)

// escape is one character in the double quotes of JSON or YAML.
var escape = regexp.MustCompile(`^(?:\\u[dD][89abAB]..\\u....|\\u....|\\U........|\\x..|\\[^\r\n])`)

// spelling finds in source the character that holds byte n of a string or, past its end,
// the last one. The source starts where the string does, with its quote or the header of
// its block. This steps over whatever is not the next character, and so needs no rules
// for indentation.
func spelling(source []byte, text string, n int) Span {
	start, at, quote := 0, 0, source[0]
	switch quote {
	case '"', '\'':
		at = 1
	case '|', '>':
		at = bytes.IndexByte(source, '\n') + 1
	}
	for i, wanted := range text {
		if i > n {
			break
		}
		for matched := false; !matched && at < len(source); {
			r, size := utf8.DecodeRune(source[at:])
			matched = r == wanted || unicode.IsSpace(r) && unicode.IsSpace(wanted)
			switch {
			case quote == '"' && r == '\\':
				escaped := escape.Find(source[at:]) // nil where it joins two lines
				matched, size = escaped != nil, max(len(escaped), 1)
			case quote == '\'' && r == '\'':
				size = min(2, len(source)-at)
			}
			start, at = at, at+size
		}
	}
	return Span{start, at}
}
