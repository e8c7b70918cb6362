package template

import (
	"bytes"
	"math"
	"slices"
	"strconv"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/nekton/nekton/internal/jsondoc"
)

// wideObject is the number of members from which a map finds one faster than a search.
const wideObject = 32

// Document is a JSON value that is taken apart only as far as templates look into it.
// Several templates may render one, but not at the same time.
type Document struct {
	name, raw []byte // name is set for the members of an object
	parts     []Document
	byName    map[string]*Document
	all       *[]Document // holds the parts of the whole document, and of its parts
	opened    bool
	compacted bool
}

var spareParts = sync.Pool{New: func() any { return new([]Document) }}

// NewDocument wraps JSON that is known to be valid. It is never changed.
func NewDocument(json []byte) *Document {
	return &Document{raw: bytes.TrimSpace(json), all: spareParts.Get().(*[]Document)}
}

// Release lets the next Document use this one's memory. Results stay valid.
func (d *Document) Release() {
	clear(*d.all)
	*d.all = (*d.all)[:0]
	spareParts.Put(d.all)
}

func (d *Document) kind() jsontext.Kind { return jsontext.Value(d.raw).Kind() }

func (d *Document) isContainer() bool { return d.kind() == '{' || d.kind() == '[' }

// children returns the elements of an array or the members of an object.
func (d *Document) children() []Document {
	if d.opened || !d.isContainer() {
		return d.parts
	}
	d.opened = true
	first := len(*d.all)
	add := func(name []byte, raw jsontext.Value) {
		*d.all = append(*d.all, Document{name: name, raw: raw, all: d.all, compacted: d.compacted})
	}
	_ = jsondoc.Read(d.raw, func(r *jsondoc.Reader) error { // cannot fail on valid JSON
		if d.kind() == '{' {
			return r.Values(func(name []byte, raw jsontext.Value) error {
				add(name, raw)
				return nil
			})
		}
		return r.Array(func() error {
			raw, err := r.Raw()
			add(nil, raw)
			return err
		})
	})
	d.parts = slices.Clip((*d.all)[first:])
	return d.parts
}

// child returns the last member with a name, the element at an index, or nil.
func (d *Document) child(step string) *Document {
	parts := d.children()
	switch {
	case d.kind() == '[':
		if i, err := strconv.Atoi(step); err == nil && 0 <= i && i < len(parts) && strconv.Itoa(i) == step {
			return &parts[i]
		}
	case len(parts) >= wideObject:
		if d.byName == nil {
			d.byName = make(map[string]*Document, len(parts))
			for i := range parts {
				d.byName[string(parts[i].name)] = &parts[i]
			}
		}
		return d.byName[step]
	default:
		for i := len(parts) - 1; i >= 0; i-- {
			if string(parts[i].name) == step {
				return &parts[i]
			}
		}
	}
	return nil
}

// distinctMembers gives a repeated name its last value, in its first place.
func (d *Document) distinctMembers() []Document {
	var members []Document
	seen := map[string]bool{}
	for _, m := range d.children() {
		if name := string(m.name); !seen[name] {
			seen[name] = true
			members = append(members, *d.child(name))
		}
	}
	return members
}

// compact returns the value without white space between its tokens.
func (d *Document) compact() []byte {
	if !d.compacted && d.isContainer() && slices.ContainsFunc(d.raw, func(b byte) bool { return b <= ' ' }) {
		value := jsontext.Value(d.raw).Clone()
		_ = value.Compact() // cannot fail on valid JSON
		d.raw = value
	}
	d.compacted = true
	return d.raw
}

// appendText appends the value as kafka-transform writes it into a string.
func (d *Document) appendText(dst []byte) []byte {
	if d.kind() == '"' {
		return append(dst, jsondoc.Text(d.raw)...)
	}
	return d.appendJavaJSON(dst)
}

func (d *Document) appendJavaJSON(dst []byte) []byte {
	switch d.kind() {
	case '"':
		return jsondoc.AppendString(dst, jsondoc.Text(d.raw))
	case '0':
		return appendJavaNumber(dst, d.raw)
	case '[':
		dst = append(dst, '[')
		for i := range d.children() {
			dst = d.parts[i].appendJavaJSON(appendComma(dst, i))
		}
		return append(dst, ']')
	case '{':
		dst = append(dst, '{')
		for i, m := range d.distinctMembers() {
			dst = m.appendJavaJSON(append(jsondoc.AppendString(appendComma(dst, i), m.name), ':'))
		}
		return append(dst, '}')
	}
	return append(dst, d.raw...)
}

func appendComma(dst []byte, index int) []byte {
	if index > 0 {
		return append(dst, ',')
	}
	return dst
}

// appendJavaNumber writes integers in full, and floats as Java's Double.toString does.
func appendJavaNumber(dst, number []byte) []byte {
	if string(number) == "-0" {
		return append(dst, '0')
	}
	if !bytes.ContainsAny(number, ".eE") {
		return append(dst, number...)
	}
	f, _ := strconv.ParseFloat(string(number), 64) // too large a value is infinity
	if math.Signbit(f) {
		dst, f = append(dst, '-'), -f
	}
	if math.IsInf(f, 0) {
		return append(dst, "Infinity"...)
	}
	format := byte('E')
	if f == 0 || 1e-3 <= f && f < 1e7 {
		format = 'f'
	}
	var buffer [32]byte
	digits, exponent, hasExponent := bytes.Cut(strconv.AppendFloat(buffer[:0], f, format, -1, 64), []byte("E"))
	if dst = append(dst, digits...); !bytes.Contains(digits, []byte(".")) {
		dst = append(dst, ".0"...)
	}
	if hasExponent {
		power, _ := strconv.Atoi(string(exponent))
		dst = strconv.AppendInt(append(dst, 'E'), int64(power), 10)
	}
	return dst
}
