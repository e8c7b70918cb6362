// Package jsondoc reads JSON payloads in place with jsontext, within nekton's
// limits, and with errors that never quote the payload.
package jsondoc

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

// The limits on every JSON payload.
const (
	MaxBytes = 64 << 20
	MaxDepth = 512
)

// Reader is a jsontext decoder over one document. What its own methods return
// points into the document, and so outlives the next read. Names may repeat.
type Reader struct {
	jsontext.Decoder
	source bytes.Buffer
	doc    []byte
}

var (
	readers       = sync.Pool{New: func() any { return new(Reader) }}
	allowRepeats  = jsontext.AllowDuplicateNames(true)
	byteOrderMark = []byte("\xef\xbb\xbf")
)

// Read calls read, which must consume the one value that doc holds.
func Read(doc []byte, read func(*Reader) error) error {
	doc = TrimBOM(doc)
	if err := checkLimits(doc); err != nil {
		return err
	}
	r := readers.Get().(*Reader)
	r.open(doc)
	err := read(r)
	if err == nil && len(bytes.TrimLeft(doc[r.InputOffset():], " \t\r\n")) > 0 {
		err = fmt.Errorf("invalid JSON: more follows the value, after byte %d", r.InputOffset())
	}
	r.open(nil)
	readers.Put(r)
	if err != nil {
		return withoutPayload(err)
	}
	return nil
}

// Validate reports what is wrong with doc, if anything.
func Validate(doc []byte) error {
	return Read(doc, (*Reader).SkipValue)
}

// TrimBOM removes a leading UTF-8 byte order mark.
func TrimBOM(doc []byte) []byte {
	return bytes.TrimPrefix(doc, byteOrderMark)
}

func (r *Reader) open(doc []byte) {
	r.doc = doc
	r.source = *bytes.NewBuffer(doc)
	r.Reset(&r.source, allowRepeats)
}

// Raw consumes the next value and returns its text.
func (r *Reader) Raw() (jsontext.Value, error) {
	value, err := r.ReadValue()
	if err != nil {
		return nil, err
	}
	end := int(r.InputOffset())
	return r.doc[end-len(value) : end : end], nil
}

// Object consumes an object. For each member it passes the name, as Text reads
// it, to visit, which must consume the value.
func (r *Reader) Object(visit func(name jsontext.Value) error) error {
	return r.container('{', '}', func() error {
		name, err := r.Raw()
		if err != nil {
			return err
		}
		return visit(name)
	})
}

// Array consumes an array, calling visit to consume each element.
func (r *Reader) Array(visit func() error) error {
	return r.container('[', ']', visit)
}

func (r *Reader) container(start, end jsontext.Kind, visit func() error) error {
	if found := r.PeekKind(); found != start {
		if err := r.SkipValue(); err != nil {
			return err
		}
		return fmt.Errorf("expected %s, found %s", Describe(start), Describe(found))
	}
	if _, err := r.ReadToken(); err != nil {
		return err
	}
	for r.PeekKind() != end {
		if err := visit(); err != nil {
			return err
		}
	}
	_, err := r.ReadToken()
	return err
}

func checkLimits(doc []byte) error {
	switch {
	case len(doc) == 0:
		return errors.New("expected JSON, found nothing")
	case len(doc) > MaxBytes:
		return fmt.Errorf("the JSON has %d bytes; the limit is %d MiB", len(doc), MaxBytes>>20)
	case tooDeep(doc):
		return fmt.Errorf("the JSON is nested deeper than the limit of %d levels", MaxDepth)
	}
	return nil
}

func tooDeep(doc []byte) bool {
	if len(doc) <= MaxDepth || bytes.Count(doc, []byte{'{'})+bytes.Count(doc, []byte{'['}) <= MaxDepth {
		return false
	}
	depth, inString := 0, false
	for i := 0; i < len(doc) && depth <= MaxDepth; i++ {
		switch c := doc[i]; {
		case c == '"':
			inString = !inString
		case inString:
			if c == '\\' {
				i++
			}
		case c == '{', c == '[':
			depth++
		case c == '}', c == ']':
			depth--
		}
	}
	return depth > MaxDepth
}

// withoutPayload replaces jsontext's errors, which quote the text they met.
func withoutPayload(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("invalid JSON: it ends too early")
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return fmt.Errorf("invalid JSON at byte %d", syntax.ByteOffset)
	}
	return err
}
