package avro

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/nekton/nekton/internal/jsondoc"
	"github.com/nekton/nekton/internal/schema"
)

// Resolve returns data, which writer's schema wrote, as c's schema would have. It
// follows Avro's rules for schema resolution.
func (c *Codec) Resolve(writer *Codec, data []byte) ([]byte, error) {
	r := resolver{newDecoder(nil, data)}
	out, err := r.resolve(make([]byte, 0, len(data)), writer.root, c.root)
	if err == nil && r.left() > 0 {
		return nil, fmt.Errorf("%d bytes follow the Avro data; it was written with another schema", r.left())
	}
	return out, err
}

type resolver struct{ decoder }

// promotions lists what each type can also be read as.
var promotions = map[wireType][]wireType{
	wireInt: {wireLong, wireFloat, wireDouble}, wireLong: {wireFloat, wireDouble}, wireFloat: {wireDouble},
	wireString: {wireBytes}, wireBytes: {wireString},
}

func (r *resolver) resolve(dst []byte, from, to *node) ([]byte, error) {
	if from.wire == wireUnion {
		i, err := r.index(len(from.branches), 1)
		if err != nil {
			return nil, err
		}
		from = from.branches[i]
	}
	if to.wire == wireUnion {
		i := bestBranch(from, to.branches)
		if i < 0 {
			return nil, fmt.Errorf("the union has no branch for the %s that was written", wireNames[from.wire])
		}
		dst, to = binary.AppendVarint(dst, int64(i)), to.branches[i]
	}
	switch {
	case len(dst) > jsondoc.MaxBytes:
		return nil, schema.ErrTooLarge
	case from.wire != to.wire && !slices.Contains(promotions[from.wire], to.wire), from.meaning.Size != to.meaning.Size:
		return nil, fmt.Errorf("the %s that was written cannot be read as this %s", wireNames[from.wire], wireNames[to.wire])
	case from.meaning.Kind == schema.Decimal && to.meaning.Kind == schema.Decimal && from.meaning.Scale != to.meaning.Scale:
		return nil, errors.New("the decimal was written with another scale")
	case from.wire == wireEnum:
		return r.symbol(dst, from, to)
	case from.wire == wireRecord, from.wire == wireArray, from.wire == wireMap:
		if r.depth++; r.depth > jsondoc.MaxDepth {
			return nil, schema.ErrTooDeep
		}
		defer func() { r.depth-- }()
		if from.wire == wireRecord {
			return r.record(dst, from, to)
		}
		return r.items(dst, from, to)
	case from.wire != to.wire && (to.wire == wireFloat || to.wire == wireDouble):
		return r.widen(dst, from, to)
	}
	start := r.offset
	err := r.skip(from)
	return append(dst, r.data[start:r.offset]...), err
}

func (r *resolver) skip(n *node) error {
	r.out = r.out[:0]
	return r.value(n)
}

// bestBranch prefers the same type, then one with the same short name, then a promotion.
func bestBranch(from *node, branches []*node) int {
	short := func(name string) string { return name[strings.LastIndexByte(name, '.')+1:] }
	for _, matches := range []func(*node) bool{
		func(to *node) bool {
			return to.wire == from.wire && (to.name == from.name || slices.Contains(to.aliases, from.name))
		},
		func(to *node) bool { return to.wire == from.wire && short(to.name) == short(from.name) },
		func(to *node) bool { return slices.Contains(promotions[from.wire], to.wire) },
	} {
		if i := slices.IndexFunc(branches, matches); i >= 0 {
			return i
		}
	}
	return -1
}

func (r *resolver) symbol(dst []byte, from, to *node) ([]byte, error) {
	i, err := r.index(len(from.meaning.Symbols), 1)
	if err != nil {
		return nil, err
	}
	for _, symbol := range []string{from.meaning.Symbols[i], to.defaultSymbol} {
		if i := slices.Index(to.meaning.Symbols, symbol); i >= 0 {
			return binary.AppendVarint(dst, int64(i)), nil
		}
	}
	return nil, errors.New("the enum lacks the symbol that was written, and has no default")
}

func (r *resolver) widen(dst []byte, from, to *node) ([]byte, error) {
	if from.wire == wireFloat {
		data, err := r.take(4)
		if err != nil {
			return nil, err
		}
		return binary.LittleEndian.AppendUint64(dst, math.Float64bits(float64(math.Float32frombits(binary.LittleEndian.Uint32(data))))), nil
	}
	n, err := r.long()
	if to.wire == wireFloat {
		return binary.LittleEndian.AppendUint32(dst, math.Float32bits(float32(n))), err
	}
	return binary.LittleEndian.AppendUint64(dst, math.Float64bits(float64(n))), err
}

func (r *resolver) items(dst []byte, from, to *node) ([]byte, error) {
	for {
		count, err := r.blockCount(from)
		if dst = binary.AppendVarint(dst, count); err != nil || count == 0 {
			return dst, err
		}
		for range count {
			if from.wire == wireMap {
				key, err := r.sized()
				if err != nil {
					return nil, err
				}
				dst = append(binary.AppendVarint(dst, int64(len(key))), key...)
			}
			if dst, err = r.resolve(dst, from.items, to.items); err != nil {
				return nil, err
			}
		}
	}
}

func (r *resolver) record(dst []byte, from, to *node) (_ []byte, err error) {
	values, i := make([][]byte, len(to.fields)), -1
	for _, f := range from.fields {
		if i++; i >= len(to.fields) || to.fields[i].name != f.name {
			i = to.fieldFor(f.name)
		}
		if i < 0 {
			err = r.skip(f.node)
		} else {
			values[i], err = r.resolve([]byte{}, f.node, to.fields[i].node)
		}
		if err != nil {
			return nil, schema.InField(f.name, err)
		}
	}
	for i, f := range to.fields {
		if values[i] != nil {
			dst = append(dst, values[i]...)
			continue
		}
		e := encoder{out: dst, spelling: avroSpelling}
		if f.declaredDefault == nil || e.document(f.node, f.declaredDefault) != nil {
			return nil, schema.InField(f.name, errors.New("it was not written, and has no valid default"))
		}
		dst = e.out
	}
	return dst, nil
}

// fieldFor returns the place of the field with this name or alias, or -1.
func (n *node) fieldFor(name string) int {
	if i := slices.IndexFunc(n.fields, func(f field) bool { return f.name == name }); i >= 0 {
		return i
	}
	return slices.IndexFunc(n.fields, func(f field) bool { return slices.Contains(f.formerNames, name) })
}
