package avro

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/nekton/nekton/internal/jsondoc"
	"github.com/nekton/nekton/internal/schema"
)

// maxEmptyItems bounds the array items that take no bytes, such as nulls. Every
// other item needs a byte of its own, so the data's length bounds those.
const maxEmptyItems = 1 << 16

var errCutOff = errors.New("the Avro data is cut off")

// Decode appends data as JSON. With replaceNull, a null field takes its default.
func (c *Codec) Decode(dst, data []byte, replaceNull bool) ([]byte, error) {
	d := newDecoder(dst, data)
	d.replaceNull = replaceNull
	switch err := d.value(c.root); {
	case err != nil:
		return nil, err
	case d.left() > 0:
		return nil, fmt.Errorf("%d bytes follow the Avro data; it was written with another schema", d.left())
	case len(d.out) > jsondoc.MaxBytes:
		return nil, schema.ErrTooLarge
	}
	return d.out, nil
}

type decoder struct {
	data, out   []byte
	offset      int // in data
	depth       int
	itemsLeft   int64
	replaceNull bool
	spelling    spelling
}

func newDecoder(dst, data []byte) decoder {
	return decoder{data: data, out: dst, itemsLeft: int64(len(data)) + maxEmptyItems}
}

func (d *decoder) left() int { return len(d.data) - d.offset }

func (d *decoder) value(n *node) error {
	switch n.wire {
	case wireNull:
		d.out = append(d.out, "null"...)
		return nil
	case wireBoolean:
		b, err := d.index(2, 0)
		d.out = strconv.AppendBool(d.out, b == 1)
		return err
	case wireInt, wireLong:
		return d.integer(n)
	case wireFloat, wireDouble:
		return d.float(n)
	case wireString:
		return d.string(n.epoch != "" && d.spelling == payloadSpelling)
	case wireBytes, wireFixed:
		return d.bytes(n)
	case wireEnum:
		i, err := d.index(len(n.meaning.Symbols), 1)
		if err == nil {
			d.out = jsondoc.AppendString(d.out, n.meaning.Symbols[i])
		}
		return err
	case wireUnion:
		i, err := d.index(len(n.branches), 1)
		if err != nil {
			return err
		}
		if i > 0 && d.spelling == avroSpelling {
			return errors.New("before Avro 1.12, a default must be of a union's first branch")
		}
		if n.members != nil && n.branches[i].wire != wireNull {
			return d.branch(n, i)
		}
		return d.value(n.branches[i])
	default:
		return d.container(n)
	}
}

func (d *decoder) integer(n *node) error {
	value, err := d.long()
	switch {
	case err != nil:
		return err
	case n.wire == wireInt && value != int64(int32(value)):
		return errors.New("an Avro int has more than 32 bits")
	case n.epoch != "" && d.spelling == payloadSpelling:
		d.out = n.epoch.AppendEpoch(d.out, value)
	default:
		d.out = strconv.AppendInt(d.out, value, 10)
	}
	return nil
}

func (d *decoder) float(n *node) error {
	bits := n.meaning.Kind.Bits()
	data, err := d.take(int64(bits / 8))
	switch {
	case err != nil:
		return err
	case bits == 32:
		d.out = schema.AppendFloat(d.out, float64(math.Float32frombits(binary.LittleEndian.Uint32(data))), bits)
	default:
		d.out = schema.AppendFloat(d.out, math.Float64frombits(binary.LittleEndian.Uint64(data)), bits)
	}
	return nil
}

func (d *decoder) string(isTimestamp bool) error {
	text, err := d.sized()
	if err != nil {
		return err
	}
	if isTimestamp {
		if d.out, isTimestamp = schema.AppendInUTC(d.out, text); isTimestamp {
			return nil
		}
	}
	if isPlain(text) {
		d.out = append(d.out, '"')
		d.out = append(d.out, text...)
		d.out = append(d.out, '"')
	} else if d.out, err = jsontext.AppendQuote(d.out, text); err != nil {
		return errors.New("an Avro string is not UTF-8")
	}
	return nil
}

func (d *decoder) bytes(n *node) (err error) {
	var data []byte
	if n.wire == wireFixed {
		data, err = d.take(int64(n.meaning.Size))
	} else {
		data, err = d.sized()
	}
	switch {
	case err != nil:
	case d.spelling == avroSpelling:
		d.out = appendLatin1(d.out, data)
	case n.meaning.Kind == schema.Decimal:
		d.out, err = schema.AppendDecimal(d.out, data, n.meaning.Scale)
	default:
		d.out = schema.AppendBytes(d.out, data)
	}
	return err
}

func (d *decoder) container(n *node) (err error) {
	if n.isVariableDecimal() && d.spelling == payloadSpelling {
		return d.variableDecimal()
	}
	if d.depth++; d.depth > jsondoc.MaxDepth {
		return schema.ErrTooDeep
	}
	// Every member is written after a comma, and the first comma becomes the bracket.
	start, brackets := len(d.out), "{}"
	if n.wire == wireArray && !n.entries {
		brackets = "[]"
	}
	if n.wire == wireRecord {
		err = d.fields(n)
	} else {
		err = d.blocks(n)
	}
	switch {
	case err != nil:
		return err
	case len(d.out) > jsondoc.MaxBytes:
		return schema.ErrTooLarge
	case len(d.out) == start:
		d.out = append(d.out, brackets...)
	default:
		d.out[start] = brackets[0]
		d.out = append(d.out, brackets[1])
	}
	d.depth--
	return nil
}

func (d *decoder) fields(n *node) error {
	for i := range n.fields {
		f := &n.fields[i]
		d.out = append(d.out, f.prefix...)
		start := len(d.out)
		if err := d.value(f.node); err != nil {
			return schema.InField(f.name, err)
		}
		if d.replaceNull && f.fallback != "" && d.out[start] == 'n' {
			d.out = append(d.out[:start], f.fallback...)
		}
	}
	return nil
}

// blocks reads the items of an array or the entries of a map.
func (d *decoder) blocks(n *node) error {
	for {
		count, err := d.blockCount(n)
		if err != nil || count == 0 {
			return err
		}
		for range count {
			if err := d.item(n); err != nil {
				return err
			}
		}
	}
}

func (d *decoder) blockCount(n *node) (int64, error) {
	count, err := d.long()
	if err == nil && count < 0 {
		count = -count
		_, err = d.long() // the block's size, which only helps to skip it
	}
	if err == nil && (count < 0 || count > d.itemsLeft) {
		return 0, fmt.Errorf("an Avro %s declares more items than the data can hold", wireNames[n.wire])
	}
	d.itemsLeft -= count
	return count, err
}

func (d *decoder) item(n *node) error {
	if len(d.out) > jsondoc.MaxBytes {
		return schema.ErrTooLarge
	}
	d.out = append(d.out, ',')
	if n.entries {
		return d.entry(n.items)
	}
	if n.wire == wireMap {
		if err := d.string(false); err != nil {
			return err
		}
		d.out = append(d.out, ':')
	}
	return d.value(n.items)
}

func (d *decoder) variableDecimal() error {
	scale, err := d.long()
	if err != nil {
		return err
	}
	unscaled, err := d.sized()
	if err == nil {
		d.out, err = schema.AppendDecimal(d.out, unscaled, int(scale))
	}
	return err
}

// index reads one of count choices. signBits is 1 for an enum or a union, whose index
// Avro writes in zigzag form, and 0 for a boolean.
func (d *decoder) index(count int, signBits uint64) (int, error) {
	n, err := d.unsigned()
	if err == nil && (n&signBits != 0 || n>>signBits >= uint64(count)) {
		return 0, errors.New("an Avro boolean, enum or union has a choice that its schema lacks")
	}
	return int(n >> signBits), err
}

func (d *decoder) long() (int64, error) {
	n, err := d.unsigned()
	return int64(n>>1) ^ -int64(n&1), err
}

func (d *decoder) unsigned() (uint64, error) {
	if d.offset < len(d.data) && d.data[d.offset] < 0x80 { // most are lengths and choices, of one byte
		d.offset++
		return uint64(d.data[d.offset-1]), nil
	}
	n, size := binary.Uvarint(d.data[d.offset:])
	switch {
	case size == 0:
		return 0, errCutOff
	case size < 0:
		return 0, errors.New("an Avro long has more than 64 bits")
	}
	d.offset += size
	return n, nil
}

func (d *decoder) sized() ([]byte, error) {
	size, err := d.long()
	if err != nil {
		return nil, err
	}
	return d.take(size)
}

func (d *decoder) take(size int64) ([]byte, error) {
	switch {
	case size < 0:
		return nil, errors.New("an Avro length is negative")
	case size > int64(d.left()):
		return nil, fmt.Errorf("%w: a value needs %d bytes, and %d are left", errCutOff, size, d.left())
	}
	d.offset += int(size)
	return d.data[d.offset-int(size) : d.offset], nil
}
