// Package textfile turns a user's text file into UTF-8. A byte order mark selects
// UTF-8 or UTF-16, and is removed. Without one the file must be UTF-8: a wrong
// guess at another encoding would change passwords and names without a word.
//
// It is not for payloads, which are never transcoded.
package textfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Error is the place, counted from 1, at which a file stops being text. It never
// quotes the file.
type Error struct{ Line, Column int }

func (e Error) Error() string {
	return fmt.Sprintf("line %d, column %d: this is not UTF-8 text; save the file as UTF-8", e.Line, e.Column)
}

// Decode returns the text of a whole file.
func Decode(data []byte) ([]byte, error) { return decode(data, transform.Nop) }

// DecodeLatin1 is Decode for a format that prescribes Latin-1 where there is no mark.
func DecodeLatin1(data []byte) ([]byte, error) { return decode(data, charmap.ISO8859_1.NewDecoder()) }

// NewReader is Decode for a stream. It yields the text before a fault, then the error.
func NewReader(r io.Reader) io.Reader { return transform.NewReader(r, decoder(transform.Nop)) }

func decode(data []byte, unmarked transform.Transformer) ([]byte, error) {
	text, _, err := transform.Bytes(decoder(unmarked), data)
	if err != nil {
		return nil, err
	}
	return text, nil
}

func decoder(unmarked transform.Transformer) transform.Transformer {
	return transform.Chain(unicode.BOMOverride(unmarked), new(validator))
}

// validator copies UTF-8 and counts lines and columns, to say where it stops being
// valid. It also stops at NUL, which is how UTF-16 without a mark looks in UTF-8.
type validator struct {
	line, column int // from 0; a column is a character
	afterCR      bool
}

func (v *validator) Reset() { *v = validator{} }

func (v *validator) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	src, _, hasNUL := bytes.Cut(src, []byte{0})
	written, read, err = encoding.UTF8Validator.Transform(dst, src, atEOF || hasNUL)
	for _, b := range src[:read] {
		switch {
		case b == '\n' && v.afterCR:
		case b == '\n', b == '\r':
			v.line, v.column = v.line+1, 0
		case utf8.RuneStart(b):
			v.column++
		}
		v.afterCR = b == '\r'
	}
	if errors.Is(err, encoding.ErrInvalidUTF8) || err == nil && hasNUL {
		err = Error{Line: v.line + 1, Column: v.column + 1}
	}
	return written, read, err
}
