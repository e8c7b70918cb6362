package parquet

import (
	"errors"
	"fmt"
	"math"

	"github.com/parquet-go/parquet-go"

	"github.com/nekton/nekton/internal/jsondoc"
	"github.com/nekton/nekton/internal/schema"
)

// Row is one parsed document. It is meant to be used again and again, by one
// goroutine, and points into the document.
type Row struct {
	types  *Types
	schema *schema.Schema // the latest, which saves asking types again
	root   *declared
	pins   Pins

	tape   []token         // every value in document order, a container before its members
	cells  []parquet.Value // the values and nulls by column, once fitted
	places []int           // a stack of scratch space for place
}

// token is one JSON value, typed and converted.
type token struct {
	dataType
	null     bool
	inferred bool // the type comes from the JSON alone
	huge     bool // an integer beyond 64 bits, held as a double
	name     []byte
	value    parquet.Value
	declared *declared
	end      int // where the next sibling is on the tape
	slot     int // the field that it fills in its parent's layout, or -1
}

var (
	errTooDeep  = fmt.Errorf("the record is nested deeper than the limit of %d levels", MaxDepth)
	errTooLarge = fmt.Errorf("the record has more than the limit of %d values", maxCells)
)

// NewRow returns a Row that reads schemas through t.
func (t *Types) NewRow() *Row { return &Row{types: t} }

// Parse reads an object. Its schema may be nil, partial or stale: a value that
// its declared type cannot hold exactly is typed as plain JSON.
func (r *Row) Parse(doc []byte, s *schema.Schema) error {
	if s != r.schema {
		r.schema, r.root = s, nil
		if s != nil {
			r.root = r.types.roots.Get(s)
		}
	}
	r.tape = append(r.tape[:0], token{dataType: dataType{kind: kindRecord}})
	return jsondoc.Read(doc, func(in *jsondoc.Reader) error { return r.parseMembers(in, 0, r.root, 1) })
}

// Has reports whether a top-level field is present and not null.
func (r *Row) Has(name string) bool {
	for at := 1; at < len(r.tape); at = r.tape[at].end {
		if v := &r.tape[at]; !v.null && string(v.name) == name {
			return true
		}
	}
	return false
}

// MayBeRounded reports whether a top-level field is a DOUBLE so large that its
// neighbouring integers share it.
func (r *Row) MayBeRounded(name string) bool {
	for at := 1; at < len(r.tape); at = r.tape[at].end {
		if v := &r.tape[at]; string(v.name) == name {
			return !v.null && v.kind == kindDouble && math.Abs(v.value.Double()) >= 1<<53
		}
	}
	return false
}

// Records counts the row and the records inside it. Each can get a null for a
// column that it lacks.
func (r *Row) Records() (n int) {
	for i := range r.tape {
		if r.tape[i].kind == kindRecord {
			n++
		}
	}
	return n
}

// Spare estimates how much of a layout the row leaves unused, in the unit of Union.Size.
func (r *Row) Spare(l *Layout) int {
	return l.columns + l.nameBytes/nameBytesPerColumn - (len(r.tape) - 1)
}

// StringLongerThan returns the name of a field whose string has more than limit bytes.
func (r *Row) StringLongerThan(limit int) (name []byte, found bool) {
	for at := 1; at < len(r.tape); at = r.tape[at].end {
		if v := &r.tape[at]; v.kind == kindString && len(v.value.ByteArray()) > limit {
			return v.name, true
		}
	}
	return nil, false
}

func (r *Row) parseValue(in *jsondoc.Reader, name []byte, d *declared, depth int) error {
	at := len(r.tape)
	if at > maxCells {
		return errTooLarge
	}
	next := in.PeekKind()
	if next == 'n' && d != nil && d.fallback != nil {
		if err := in.SkipValue(); err != nil {
			return err
		}
		return jsondoc.Read(d.fallback, func(in *jsondoc.Reader) error { return r.parseValue(in, name, d, depth) })
	}
	r.tape = append(r.tape, token{})
	v := &r.tape[at]
	v.name, v.declared, v.end = name, d, at+1
	if (next == '{' || next == '[') && (d == nil || d.source != schema.Union) {
		switch {
		case next == '[':
			v.kind = kindList
		case d.is(kindMap):
			v.kind = kindMap
		default:
			v.kind = kindRecord
		}
		if d != nil && d.pinned {
			return v.errPinned(next)
		}
		if !d.is(v.kind) {
			d, v.declared = nil, nil
		}
		return r.parseMembers(in, at, d, depth+1)
	}

	text, err := in.Raw()
	if err != nil {
		return err
	}
	return v.setScalar(text, next)
}

// parseMembers fills the record, list or map that is last on the tape.
func (r *Row) parseMembers(in *jsondoc.Reader, at int, d *declared, depth int) (err error) {
	if depth > MaxDepth {
		return errTooDeep
	}
	var item *declared
	var fields map[string]*declared
	if d != nil {
		item, fields = d.item, d.fields
	}
	switch r.tape[at].kind {
	case kindList:
		err = in.Array(func() error { return r.parseValue(in, nil, item, depth) })
	case kindMap:
		err = in.Fields(func(key []byte) error { return r.parseValue(in, key, item, depth) })
	default:
		err = in.Fields(func(name []byte) error {
			if len(name) == 0 {
				return errors.New("a field has an empty name")
			}
			if at == 0 && r.pins != nil {
				if pinned := r.pins[string(name)]; pinned != nil {
					return r.parseValue(in, name, pinned, depth)
				}
			}
			return r.parseValue(in, name, fields[string(name)], depth)
		})
	}
	r.tape[at].end = len(r.tape)
	return err
}
