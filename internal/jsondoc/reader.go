// Package jsondoc reads JSON payloads in place, strictly, within nekton's
// limits, and with errors that never quote the payload.
package jsondoc

import (
	"errors"
	"fmt"
	"regexp"
	"sync"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// The limits on every JSON payload.
const (
	MaxBytes = 64 << 20
	MaxDepth = 512
)

// Reader walks one document. What it returns points into the document, and so
// outlives the next read. Names may repeat.
type Reader struct {
	doc   []byte
	at    int
	depth int
}

const byteOrderMark = "\xef\xbb\xbf"

var (
	readers         = sync.Pool{New: func() any { return new(Reader) }}
	surrogateEscape = regexp.MustCompile(`^\\u[dD][89a-fA-F][0-9a-fA-F]{2}`)
	errTooDeep      = fmt.Errorf("the JSON is nested deeper than the limit of %d levels", MaxDepth)
)

// Read calls read, which must consume the one value that doc holds.
func Read(doc []byte, read func(*Reader) error) error {
	r := readers.Get().(*Reader)
	err := r.Begin(doc)
	if err == nil {
		err = r.End(read(r))
	}
	*r = Reader{}
	readers.Put(r)
	return err
}

// Begin and End do what Read does around its call, for a Reader that can stay on
// the caller's stack.
func (r *Reader) Begin(doc []byte) error {
	switch r.doc = TrimBOM(doc); {
	case len(r.doc) == 0:
		return errors.New("expected JSON, found nothing")
	case len(r.doc) > MaxBytes:
		return fmt.Errorf("the JSON has %d bytes; the limit is %d MiB", len(r.doc), MaxBytes>>20)
	}
	return nil
}

// End returns the error of reading the value, or else one for whatever follows it.
func (r *Reader) End(err error) error {
	if err == nil && skipSpace(r.doc, r.at) < len(r.doc) {
		return fmt.Errorf("invalid JSON: more follows the value, after byte %d", r.at)
	}
	return err
}

// Validate reports what is wrong with doc, if anything.
func Validate(doc []byte) error {
	return Read(doc, (*Reader).SkipValue)
}

// TrimBOM removes a leading UTF-8 byte order mark.
func TrimBOM(doc []byte) []byte {
	if len(doc) >= len(byteOrderMark) && string(doc[:len(byteOrderMark)]) == byteOrderMark {
		return doc[len(byteOrderMark):]
	}
	return doc
}

// InputOffset returns where the value that was just consumed ends.
func (r *Reader) InputOffset() int64 { return int64(r.at) }

// PeekKind returns the kind of the next value, or 0 if none can start there.
func (r *Reader) PeekKind() jsontext.Kind {
	switch c := r.peek(); {
	case c == '{', c == '[', c == '"', c == 't', c == 'f', c == 'n':
		return jsontext.Kind(c)
	case c == '-', isDigit(c):
		return '0'
	}
	return 0
}

// Raw consumes the next value and returns its text.
func (r *Reader) Raw() (jsontext.Value, error) {
	start := skipSpace(r.doc, r.at)
	end, found := scanValue(r.doc, start, MaxDepth-r.depth)
	r.at = end
	switch found {
	case valid:
		return r.doc[start:end:end], nil
	case tooDeep:
		return nil, errTooDeep
	}
	return nil, r.syntaxError()
}

// SkipValue consumes the next value.
func (r *Reader) SkipValue() error {
	_, err := r.Raw()
	return err
}

// Object consumes an object. For each member it passes the name, as Text reads
// it, to visit, which must consume the value.
func (r *Reader) Object(visit func(name jsontext.Value) error) error {
	more, err := r.open('{', '}')
	for ; more; more, err = r.next('}') {
		name, _, err := r.name()
		if err == nil {
			err = visit(name)
		}
		if err != nil {
			return err
		}
	}
	return err
}

// Fields is Object for a caller that wants each name's Text, which it finds faster.
func (r *Reader) Fields(visit func(name []byte) error) error {
	more, err := r.open('{', '}')
	for ; more; more, err = r.next('}') {
		name, plain, err := r.name()
		if plain {
			err = visit(name[1 : len(name)-1 : len(name)-1])
		} else if err == nil {
			err = visit(Text(name))
		}
		if err != nil {
			return err
		}
	}
	return err
}

// Values is Fields for a caller that wants each value as Raw returns it, which it
// finds faster.
func (r *Reader) Values(visit func(name []byte, value jsontext.Value) error) error {
	more, err := r.open('{', '}')
	for doc := r.doc; more; more, err = r.next('}') {
		var name, value []byte
		if colon, end := scanSimpleMember(doc, r.at); end > 0 {
			name, value, r.at = doc[r.at+1:colon-1:colon-1], doc[colon+1:end:end], end
		} else if name, _, err = r.name(); err == nil {
			name = Text(name)
			value, err = r.Raw()
		}
		if err == nil {
			err = visit(name, value)
		}
		if err != nil {
			return err
		}
	}
	return err
}

// name consumes a member's name and colon. A plain one has no escapes.
func (r *Reader) name() (name jsontext.Value, plain bool, err error) {
	doc, start := r.doc, skipSpace(r.doc, r.at)
	if end := skipPlain(doc, start+1) + 1; end < len(doc) && doc[start] == '"' && doc[end-1] == '"' && doc[end] == ':' {
		r.at = end + 1
		return doc[start:end:end], true, nil
	}
	end, found := scanString(doc, start)
	if r.at = end; found != valid || r.peek() != ':' {
		return nil, false, r.syntaxError()
	}
	r.at++
	return doc[start:end:end], false, nil
}

// Array consumes an array, calling visit to consume each element.
func (r *Reader) Array(visit func() error) error {
	more, err := r.open('[', ']')
	for ; more; more, err = r.next(']') {
		if err := visit(); err != nil {
			return err
		}
	}
	return err
}

// open enters a container, and reports whether it holds anything.
func (r *Reader) open(opening, closing byte) (more bool, err error) {
	if r.peek() != opening {
		found := r.PeekKind()
		if err := r.SkipValue(); err != nil {
			return false, err
		}
		return false, fmt.Errorf("expected %s, found %s", Describe(jsontext.Kind(opening)), Describe(found))
	}
	if r.depth == MaxDepth {
		return false, errTooDeep
	}
	r.at++
	r.depth++
	if r.peek() == closing {
		return r.next(closing)
	}
	return true, nil
}

// next consumes a comma, or leaves the container.
func (r *Reader) next(closing byte) (more bool, err error) {
	if byteAt(r.doc, r.at) == ',' {
		r.at++
		return true, nil
	}
	switch r.peek() {
	case ',':
		more = true
	case closing:
		r.depth--
	default:
		return false, r.syntaxError()
	}
	r.at++
	return more, nil
}

// peek moves to the next byte that is not a space, and returns it.
func (r *Reader) peek() byte {
	r.at = skipSpace(r.doc, r.at)
	return byteAt(r.doc, r.at)
}

func (r *Reader) syntaxError() error {
	if r.at >= len(r.doc) {
		return errors.New("invalid JSON: it ends too early")
	}
	cause, rest := "", r.doc[r.at:]
	switch c, size := utf8.DecodeRune(rest); {
	case c == utf8.RuneError && size == 1:
		cause = ": it is not UTF-8 text"
	case c == 0:
		cause = ": it has a zero byte, so it is binary or UTF-16, and not UTF-8 text"
	case surrogateEscape.Match(rest):
		cause = ": an escape is half of a surrogate pair"
	}
	return fmt.Errorf("invalid JSON at byte %d%s", r.at, cause)
}
