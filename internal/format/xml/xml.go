// Package xml turns an XML document into a JSON object of strings. It reads
// nothing but the document, and expands no entities but XML's own five.
package xml

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/nekton/nekton/internal/jsondoc"
)

const (
	// MaxDepth keeps the result within JSON's limit, as a level may add an array too.
	MaxDepth = jsondoc.MaxDepth / 2
	// textField holds the text of an element that also has attributes or children.
	textField      = "#text"
	schemaInstance = "http://www.w3.org/2001/XMLSchema-instance"
)

// Decode returns the root element's attributes and children as an object.
func Decode(doc []byte) ([]byte, error) {
	if len(doc) > jsondoc.MaxBytes {
		return nil, fmt.Errorf("the XML has %d bytes; the limit is %d MiB", len(doc), jsondoc.MaxBytes>>20)
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), doc)
	if err != nil {
		return nil, fmt.Errorf("invalid XML: %w", err)
	}
	hadMark := !bytes.Equal(text, doc)
	if hadMark && lostUTF16(doc, text) {
		return nil, errors.New("invalid XML: its UTF-16 is cut off, or has half of a surrogate pair")
	}
	if err := joinSurrogates(text); err != nil {
		return nil, err
	}
	d := newDecoder(text, hadMark)
	root, err := readDocument(d)
	if err == nil {
		return root.appendObject(make([]byte, 0, len(doc))), nil
	}
	if bytes.HasPrefix(bytes.TrimSpace(text), []byte("{")) {
		return nil, errors.New("expected XML; this looks like plain JSON, which needs no decoding")
	}
	line, column := d.InputPos()
	return nil, fmt.Errorf("invalid XML at line %d, column %d: %w", line, column, cause(err))
}

// fault is a cause of our own, which is known not to quote the document.
type fault string

func (f fault) Error() string { return string(f) }

func cause(err error) fault {
	if own, ok := errors.AsType[fault](err); ok {
		return own
	}
	for hint, cause := range map[string]fault{
		"unexpected EOF":           "it ends too early",
		"invalid character entity": "an entity is unknown; those that a DOCTYPE declares are never expanded",
		"element <":                "an end tag does not match its start tag",
		"invalid UTF-8":            "the text is not UTF-8, and declares no other encoding",
	} {
		if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok && strings.HasPrefix(syntax.Msg, hint) {
			return cause
		}
	}
	return "it is not well-formed"
}

// replacement is what a decoder writes for bytes that it cannot read.
var replacement = []byte("\uFFFD")

// lostUTF16 reports whether text, which was decoded from doc, has replacements that doc lacks.
func lostUTF16(doc, text []byte) bool {
	own, isUTF16 := map[byte]string{0xFE: "\xFF\xFD", 0xFF: "\xFD\xFF"}[doc[0]]
	return isUTF16 && bytes.Count(text, replacement) > bytes.Count(doc, []byte(own))
}

var version11 = regexp.MustCompile(`^\s*<\?xml\s+version=["']1\.(1)`)

// newDecoder reads text in the encoding that it declares, unless it had a byte
// order mark, which takes precedence (RFC 7303). It may change text.
func newDecoder(text []byte, hadMark bool) *xml.Decoder {
	if found := version11.FindSubmatchIndex(text); found != nil {
		text[found[2]] = '0' // the library reads only 1.0, which differs in control characters
	}
	d := xml.NewDecoder(bytes.NewReader(text))
	d.CharsetReader = func(label string, input io.Reader) (io.Reader, error) {
		// A declaration of UTF-16 that could be read as UTF-8 is left over from
		// before the document was transcoded.
		if hadMark || strings.HasPrefix(strings.ToLower(label), "utf-16") {
			return input, nil
		}
		encoding, err := htmlindex.Get(label)
		if err != nil {
			return nil, fault("its declared encoding is unknown")
		}
		if encoding == unicode.UTF8 {
			return input, nil
		}
		decoded, err := io.ReadAll(encoding.NewDecoder().Reader(input))
		if err != nil || bytes.Contains(decoded, replacement) {
			return nil, fault("the text is not in its declared encoding")
		}
		return bytes.NewReader(decoded), nil
	}
	return d
}

func readDocument(d *xml.Decoder) (root *element, err error) {
	for {
		token, err := d.Token()
		switch {
		case errors.Is(err, io.EOF) && root == nil:
			return nil, fault("there is no root element")
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, err
		}
		switch token := token.(type) {
		case xml.CharData:
			if len(bytes.TrimSpace(token)) > 0 {
				return nil, fault("there is text outside the root element")
			}
		case xml.StartElement:
			if root != nil {
				return nil, fault("there is a second root element")
			}
			if root, err = readElement(d, token, 1); err != nil {
				return nil, err
			}
		}
	}
}

func readElement(d *xml.Decoder, start xml.StartElement, depth int) (*element, error) {
	if depth > MaxDepth {
		return nil, fault(fmt.Sprintf("it is nested deeper than the limit of %d levels", MaxDepth))
	}
	e := new(element)
	if err := e.addAttributes(start.Attr); err != nil {
		return nil, err
	}
	for {
		token, err := d.Token()
		if err != nil {
			return nil, err
		}
		switch token := token.(type) {
		case xml.CharData:
			e.text = append(e.text, token...)
		case xml.StartElement:
			child, err := readElement(d, token, depth+1)
			if err != nil {
				return nil, err
			}
			e.add(token.Name.Local, child)
		case xml.EndElement:
			return e, nil
		}
	}
}
