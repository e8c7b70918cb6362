package qlik

import (
	"encoding/hex"
	"errors"
	"math/bits"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/nekton/nekton/internal/jsondoc"
	"github.com/nekton/nekton/internal/schema"
)

// Mask marks columns. It is one big-endian number, whose lowest bit is the first column.
type Mask []byte

// ordinalParameter is on a column's type if its ordinal is not its place in the row.
const ordinalParameter = "qlik.ordinal"

// ReadMask reads a mask header, in room if that is large enough. The result is
// empty if the event has no mask.
func ReadMask(room []byte, value jsontext.Value, declared *schema.Schema) (Mask, error) {
	if value == nil || value.Kind() == 'n' {
		return nil, nil
	}
	if declared.Is(schema.Bytes, schema.Fixed) {
		return schema.ParseBytes(value)
	}
	digits := jsondoc.Text(value)
	if len(digits)%2 == 1 {
		digits = append([]byte{'0'}, digits...)
	}
	mask, err := hex.AppendDecode(room[:0], digits)
	if err != nil || value.Kind() != '"' {
		return nil, errors.New("expected hexadecimal text")
	}
	return mask, nil
}

// Leading counts the columns that are marked from the first on, without a gap.
func (m Mask) Leading() (n int) {
	for i := len(m) - 1; i >= 0 && n%8 == 0 && n/8 == len(m)-1-i; i-- {
		n += bits.TrailingZeros8(^m[i])
	}
	return n
}

// Has reports whether the column at this place in a row is marked. The row's
// schema, which may be nil, knows the place better if it lists every column.
func (m Mask) Has(name []byte, place int, row *schema.Schema) bool {
	if row != nil && !row.Partial {
		if at := row.FieldIndex(name, place); at >= 0 {
			place = at
			if text, ok := row.Fields[at].Schema.OrUnknown().Parameters[ordinalParameter]; ok {
				ordinal, _ := strconv.Atoi(text)
				place = max(ordinal-1, 0)
			}
		}
	}
	return place/8 < len(m) && m[len(m)-1-place/8]>>(place%8)&1 == 1
}
