package parquet

import (
	"bytes"
	"encoding/base64"
	"errors"
	"math"
	"math/big"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/parquet-go/parquet-go"

	"github.com/nekton/nekton/internal/jsondoc"
	"github.com/nekton/nekton/internal/schema"
)

func (v *token) setScalar(text jsontext.Value, is jsontext.Kind) error {
	if is == 'n' {
		v.null = true
		return nil
	}
	if d := v.declared; d != nil {
		var ok bool
		if d.finite != "" && is == '"' && d.finite.Infinity(text[1:len(text)-1]) != "" {
			return errors.New("a date or a timestamp is infinite, which Parquet cannot hold")
		}
		if v.value, ok = d.convert(text, is); ok {
			v.dataType = d.dataType
			return nil
		}
		if d.pinned {
			return v.setPinned(text)
		}
		if err := d.checkRange(text); err != nil {
			return err
		}
	}

	v.inferred = true
	switch is {
	case '"':
		v.kind, v.value = kindString, parquet.ByteArrayValue(jsondoc.Text(text))
	case '0':
		return v.setNumber(text)
	default:
		v.kind, v.value = kindBoolean, parquet.BooleanValue(is == 't')
	}
	return nil
}

func (v *token) setNumber(text []byte) error {
	if isInteger(text) {
		n, err := schema.ParseDigits(text, 64)
		if v.huge = err != nil; !v.huge {
			v.kind, v.value = kindInt64, parquet.Int64Value(n)
			return nil
		}
	}
	f, err := strconv.ParseFloat(string(text), 64)
	if err != nil {
		return errors.New("a number is too large for a DOUBLE")
	}
	v.kind, v.value = kindDouble, parquet.DoubleValue(f)
	return nil
}

// checkRange refuses a value that its source allows and its column cannot hold.
// Typed as plain JSON, it would change the column's type.
func (t dataType) checkRange(text []byte) error {
	switch t.kind {
	case kindTimeMillis, kindTimeMicros:
		if n, err := schema.ParseDigits(text, 64); err == nil && (n < 0 || n >= (24*time.Hour).Milliseconds()) {
			return errors.New("a time lies outside one day, which a Parquet TIME cannot hold")
		}
	case kindTimestampMillis, kindTimestampMicros:
		if string(text) == `"infinity"` || string(text) == `"-infinity"` { // PostgreSQL's
			return errors.New("a timestamp is infinite, which a Parquet TIMESTAMP cannot hold")
		}
	}
	return nil
}

func isInteger(number []byte) bool {
	for _, c := range number {
		if c == '.' || c == 'e' || c == 'E' {
			return false
		}
	}
	return true
}

// convert returns a value that is not null in the declared type, if it is one.
func (d *declared) convert(text jsontext.Value, is jsontext.Kind) (value parquet.Value, ok bool) {
	switch d.source {
	case schema.String, schema.UUID, schema.Enum, schema.Union:
		return parquet.ByteArrayValue(jsondoc.Text(text)), is == '"' || d.source == schema.Union
	case schema.Boolean:
		return parquet.BooleanValue(is == 't'), is == 't' || is == 'f'
	case schema.Int8, schema.Int16, schema.Int32, schema.Int64:
		n, err := schema.ParseDigits(text, 64)
		value, ok = d.integer(n)
		return value, ok && err == nil
	case schema.Float32:
		f, ok := parseFloat(text, is, 32)
		return parquet.FloatValue(float32(f)), ok
	case schema.Float64:
		f, ok := parseFloat(text, is, 64)
		return parquet.DoubleValue(f), ok
	case schema.Bytes, schema.Fixed:
		raw, err := base64.StdEncoding.AppendDecode(nil, jsondoc.Text(text))
		return parquet.ByteArrayValue(raw), is == '"' && err == nil
	case schema.Decimal:
		if is == '0' {
			return d.decimal(text)
		}
	default:
		if d.source.IsTemporal() && (is == '"' || d.kind == kindInt32 || d.kind == kindInt64) {
			n, err := d.source.ParseCount(text, 64)
			value, ok = d.integer(n)
			return value, ok && err == nil
		}
	}
	return value, false
}

func (t dataType) integer(n int64) (value parquet.Value, fits bool) {
	if t.kind == kindInt32 || t.kind == kindDate || t.kind == kindTimeMillis {
		return parquet.Int32Value(int32(n)), n == int64(int32(n))
	}
	return parquet.Int64Value(n), true
}

// JSON has no numbers for these, so a payload holds them as strings.
var nonFinite = map[string]float64{"NaN": math.NaN(), "Infinity": math.Inf(1), "-Infinity": math.Inf(-1)}

func parseFloat(text jsontext.Value, is jsontext.Kind, bits int) (f float64, ok bool) {
	if is == '"' {
		f, ok = nonFinite[string(jsondoc.Text(text))]
		return f, ok
	}
	f, err := strconv.ParseFloat(string(text), bits)
	return f, err == nil
}

// decimal returns a number's unscaled value in big-endian two's complement.
func (t dataType) decimal(number []byte) (value parquet.Value, exact bool) {
	number, negative := bytes.CutPrefix(number, []byte("-"))
	shift := int(t.scale)
	if e := bytes.IndexAny(number, "eE"); e >= 0 {
		exponent, err := strconv.ParseInt(string(number[e+1:]), 10, 24)
		if err != nil {
			return value, false
		}
		number, shift = number[:e], shift+int(exponent)
	}
	whole, fraction, _ := bytes.Cut(number, []byte("."))
	var space [undeclaredPrecision]byte
	all := bytes.TrimLeft(append(append(space[:0], whole...), fraction...), "0")
	digits := bytes.TrimRight(all, "0")
	if len(digits) == 0 {
		return parquet.ByteArrayValue([]byte{0}), true
	}
	shift += len(all) - len(digits) - len(fraction)
	if shift < 0 || len(digits)+shift > int(t.precision) {
		return value, false
	}
	for range shift {
		digits = append(digits, '0')
	}
	return parquet.ByteArrayValue(t.twosComplement(digits, negative)), true
}

// twosComplement encodes decimal digits that are not zero.
func (t dataType) twosComplement(digits []byte, negative bool) []byte {
	var n big.Int
	if small, err := strconv.ParseUint(string(digits), 10, 64); err == nil {
		n.SetUint64(small)
	} else {
		n.SetString(string(digits), 10)
	}
	if negative {
		n.Sub(&n, one) // -n is n-1 with every bit flipped
	}
	size := n.BitLen()/8 + 1
	if t.precision > 38 {
		size = (size + 7) / 8 * 8 // DuckDB misreads so wide a decimal unless it fills whole words
	}
	encoded := n.FillBytes(make([]byte, size))
	if negative {
		for i := range encoded {
			encoded[i] = ^encoded[i]
		}
	}
	return encoded
}

var one = big.NewInt(1)
