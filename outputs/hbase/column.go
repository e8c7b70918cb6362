package hbase

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/nekton/nekton/internal/java/float"
	"github.com/nekton/nekton/internal/jsondoc"
	"github.com/nekton/nekton/internal/schema"
)

// cellType is one of Avro's primitive types.
type cellType uint8

const (
	unsupported cellType = iota
	nullType
	booleanType
	intType
	longType
	floatType
	doubleType
	stringType
	bytesType
)

var typeNames = [...]string{"", "null", "boolean", "int", "long", "float", "double", "string", "bytes"}

// readType looks through a nullable union or a logical type.
func readType(declared jsontext.Value) cellType {
	switch declared.Kind() {
	case '"':
		return cellType(max(0, slices.Index(typeNames[:], string(jsondoc.Text(declared)))))
	case '{':
		members, _ := jsondoc.Members(nil, declared) // the schema was validated
		if underlying := jsondoc.Find(members, "type"); underlying.Kind() == '"' {
			return readType(underlying)
		}
	case '[':
		var branches []jsontext.Value
		_ = json.Unmarshal(declared, &branches)
		branches = slices.DeleteFunc(branches, func(b jsontext.Value) bool { return b.Kind() != '[' && readType(b) == nullType })
		if len(branches) == 1 && branches[0].Kind() != '[' {
			return readType(branches[0])
		}
	}
	return unsupported
}

type column struct {
	name []byte
	kind cellType
}

func (c column) failed(err error) error { return fmt.Errorf("column %.100q: %w", c.name, err) }

// The NaNs that Java writes. Go's has other bits.
const (
	floatNaN  = 0x7fc00000
	doubleNaN = 0x7ff8000000000000
)

// appendCell appends a value, not null, as Java's Bytes.toBytes would.
func (t cellType) appendCell(dst []byte, value jsontext.Value) ([]byte, error) {
	switch kind := value.Kind(); {
	case t == stringType && kind == '"':
		return append(dst, jsondoc.Text(value)...), nil
	case t == longType:
		n, err := schema.ParseInt(value, 64)
		return binary.BigEndian.AppendUint64(dst, uint64(n)), err
	case t == intType:
		n, err := schema.ParseInt(value, 32)
		return binary.BigEndian.AppendUint32(dst, uint32(n)), err
	case t == doubleType:
		f, err := schema.ParseFloat(value, 64)
		if math.IsNaN(f) {
			return binary.BigEndian.AppendUint64(dst, doubleNaN), nil
		}
		return binary.BigEndian.AppendUint64(dst, math.Float64bits(f)), err
	case t == floatType:
		f, err := schema.ParseFloat(value, 32)
		if math.IsNaN(f) {
			return binary.BigEndian.AppendUint32(dst, floatNaN), nil
		}
		return binary.BigEndian.AppendUint32(dst, math.Float32bits(float32(f))), err
	case t == booleanType && kind == 't':
		return append(dst, 0xff), nil
	case t == booleanType && kind == 'f':
		return append(dst, 0), nil
	case t == bytesType:
		data, err := schema.ParseBytes(value)
		return append(dst, data...), err
	default:
		return dst, schema.Expected("a "+typeNames[t], kind)
	}
}

// appendKeyPart prints a cell as a row key has it.
func (t cellType) appendKeyPart(dst, cell []byte, escaped, java17 bool) []byte {
	switch t {
	case booleanType:
		return strconv.AppendBool(dst, cell[0] != 0)
	case intType:
		return strconv.AppendInt(dst, int64(int32(binary.BigEndian.Uint32(cell))), 10)
	case longType:
		return strconv.AppendInt(dst, int64(binary.BigEndian.Uint64(cell)), 10)
	case floatType:
		return float.Append(dst, float64(math.Float32frombits(binary.BigEndian.Uint32(cell))), 32, java17)
	case doubleType:
		return float.Append(dst, math.Float64frombits(binary.BigEndian.Uint64(cell)), 64, java17)
	case bytesType:
		return hex.AppendEncode(dst, cell)
	}
	if !escaped {
		return append(dst, cell...)
	}
	for _, b := range cell {
		if b == ':' || b == '\\' {
			dst = append(dst, '\\')
		}
		dst = append(dst, b)
	}
	return dst
}
