package avro

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/nekton/nekton/internal/jsondoc"
	"github.com/nekton/nekton/internal/schema"
)

// Encode appends a JSON payload as Avro. It drops no field and rounds no decimal.
func (c *Codec) Encode(dst, doc []byte) ([]byte, error) {
	e := encoder{out: dst, derived: c.derived}
	if err := e.document(c.root, doc); err != nil {
		return nil, err
	}
	return e.out, nil
}

type encoder struct {
	out      []byte
	spelling spelling
	derived  bool
	// reread counts the bytes read again to try a union's branches or to fill in
	// defaults, either of which a recursive schema could make endless.
	reread int
	depth  int
}

var errUndecidable = errors.New("the schema's unions and defaults take too long to match against the record")

func (e *encoder) document(n *node, doc []byte) error {
	const overhead = 64 // so that tiny values count too
	if e.depth > 0 {
		e.reread += len(doc) + overhead
	}
	if e.reread > 4*jsondoc.MaxBytes || e.depth > 2*jsondoc.MaxDepth {
		return errUndecidable
	}
	e.depth++
	err := jsondoc.Read(doc, func(r *jsondoc.Reader) error { return e.value(n, r) })
	e.depth--
	return err
}

func (e *encoder) value(n *node, r *jsondoc.Reader) error {
	switch {
	case n.wire == wireUnion:
		return e.union(n, r)
	case n.wire == wireArray, n.wire == wireMap:
		return e.block(n, r)
	case n.wire == wireRecord && !n.isVariableDecimal():
		return e.record(n, r)
	}
	value, err := r.Raw()
	if err != nil {
		return err
	}
	return e.scalar(n, value)
}

func (e *encoder) union(n *node, r *jsondoc.Reader) error {
	isNull := r.PeekKind() == 'n'
	var few [4]int
	candidates := few[:0]
	for _, i := range n.preferred {
		if (n.branches[i].wire == wireNull) == isNull {
			candidates = append(candidates, i)
		}
	}
	if len(candidates) == 1 {
		e.long(int64(candidates[0]))
		return e.value(n.branches[candidates[0]], r)
	}
	value, err := r.Raw()
	if err != nil {
		return err
	}
	start := len(e.out)
	for _, i := range candidates {
		branch := n.branches[i]
		if branch.epoch != "" && value.Kind() == '0' && e.spelling == payloadSpelling {
			continue // a number belongs to a numeric branch
		}
		e.long(int64(i))
		if err := e.document(branch, value); err == nil || errors.Is(err, errUndecidable) {
			return err
		}
		e.out = e.out[:start]
	}
	return fmt.Errorf("found %s, which fits no branch of the union", jsondoc.Describe(value.Kind()))
}

// block writes an array or a map as one block.
func (e *encoder) block(n *node, r *jsondoc.Reader) (err error) {
	start, count := len(e.out), int64(0)
	item := func() error {
		count++
		return e.value(n.items, r)
	}
	if n.wire == wireArray {
		err = r.Array(item)
	} else {
		err = r.Fields(func(name []byte) error {
			e.sized(name)
			return item()
		})
	}
	if count > 0 {
		var buffer [binary.MaxVarintLen64]byte
		e.out = slices.Insert(e.out, start, binary.AppendVarint(buffer[:0], count)...)
	}
	e.long(0)
	return err
}

// record writes members as they come while they are in the schema's order, and
// sets the others aside until the object ends.
func (e *encoder) record(n *node, r *jsondoc.Reader) error {
	written, guess, place := 0, 0, 0
	var aside []jsontext.Value
	err := r.Fields(func(name []byte) (err error) {
		i := n.meaning.FieldIndex(name, guess)
		guess, place = i+1, place+1
		switch {
		case i < 0:
			err = errors.New("the schema has no such field")
		case i < written:
			err = errors.New("the name appears twice")
		case i == written && aside == nil:
			written++
			err = e.value(n.fields[i].node, r)
		default:
			if aside == nil {
				aside = make([]jsontext.Value, len(n.fields))
			}
			aside[i], err = r.Raw()
		}
		if err != nil {
			return schema.InMember(string(name), place, i >= 0, err)
		}
		return nil
	})
	for i := written; err == nil && i < len(n.fields); i++ {
		if aside != nil && aside[i] != nil {
			err = e.document(n.fields[i].node, aside[i])
		} else {
			err = e.absent(n.fields[i])
		}
		if err != nil {
			return schema.InField(n.meaning.Fields[i].Name, err)
		}
	}
	return err
}

func (e *encoder) absent(f field) error {
	switch {
	case f.fallback != "":
		defer func(was spelling) { e.spelling = was }(e.spelling)
		e.spelling = payloadSpelling
		return e.document(f.node, []byte(f.fallback))
	case f.meaning.Optional:
		return e.document(f.node, []byte("null"))
	default:
		return errors.New("it is missing, and has no default")
	}
}

func (e *encoder) scalar(n *node, value jsontext.Value) error {
	switch kind := value.Kind(); {
	case n.wire == wireInt, n.wire == wireLong:
		return e.integer(n, value)
	case n.wire == wireFloat, n.wire == wireDouble:
		return e.float(n, value)
	case n.wire == wireBytes, n.wire == wireFixed:
		return e.bytes(n, value)
	case n.wire == wireRecord:
		return e.variableDecimal(value)
	case n.wire == wireNull && kind == 'n':
	case n.wire == wireBoolean && kind == 'f':
		e.out = append(e.out, 0)
	case n.wire == wireBoolean && kind == 't':
		e.out = append(e.out, 1)
	case n.wire == wireString && kind == '"':
		e.sized(jsondoc.Text(value))
	case n.wire == wireEnum && kind == '"':
		i := slices.Index(n.meaning.Symbols, string(jsondoc.Text(value)))
		if i < 0 {
			return fmt.Errorf("the text is not a symbol of enum %s", n.name)
		}
		e.long(int64(i))
	default:
		return schema.Expected("Avro's "+wireNames[n.wire], kind)
	}
	return nil
}

func (e *encoder) integer(n *node, value jsontext.Value) (err error) {
	var count int64
	if n.epoch != "" && (value.Kind() == '"' || e.derived) {
		count, err = n.epoch.ParseCount(value, plainKinds[n.wire].Bits())
	} else {
		count, err = schema.ParseInt(value, n.meaning.Kind.Bits())
	}
	e.long(count)
	return err
}

func (e *encoder) float(n *node, value jsontext.Value) error {
	const javaNaN = 0x7ff8 << 48 // Go's own has one more bit set
	f, err := schema.ParseFloat(value, n.meaning.Kind.Bits())
	if math.IsNaN(f) {
		f = math.Float64frombits(javaNaN)
	}
	if n.wire == wireFloat {
		e.out = binary.LittleEndian.AppendUint32(e.out, math.Float32bits(float32(f)))
	} else {
		e.out = binary.LittleEndian.AppendUint64(e.out, math.Float64bits(f))
	}
	return err
}

func (e *encoder) bytes(n *node, value jsontext.Value) (err error) {
	var data []byte
	switch s := n.meaning; {
	case e.spelling == avroSpelling:
		data, err = parseLatin1(value)
	case s.Kind == schema.Decimal:
		data, err = s.ParseDecimal(value)
		if err == nil && len(data) < s.Size {
			sign := byte(int8(data[0]) >> 7)
			data = append(bytes.Repeat([]byte{sign}, s.Size-len(data)), data...)
		}
	default:
		data, err = schema.ParseBytes(value)
	}
	switch {
	case err != nil:
		return err
	case n.wire == wireBytes:
		e.sized(data)
	case len(data) == n.meaning.Size:
		e.out = append(e.out, data...)
	default:
		return fmt.Errorf("the value has %d bytes, and fixed %s holds %d", len(data), n.name, n.meaning.Size)
	}
	return nil
}

func (e *encoder) variableDecimal(value jsontext.Value) error {
	unscaled, scale, err := schema.ParseVariableDecimal(value)
	e.long(int64(scale))
	e.sized(unscaled)
	return err
}

func (e *encoder) long(n int64) { e.out = binary.AppendVarint(e.out, n) }

func (e *encoder) sized(data []byte) {
	e.long(int64(len(data)))
	e.out = append(e.out, data...)
}
