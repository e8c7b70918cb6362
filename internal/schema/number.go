package schema

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/big"
	"math/bits"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/nekton/nekton/internal/jsondoc"
)

// MaxDecimalDigits bounds a decimal's digits and its scale.
const MaxDecimalDigits = 4096

var errHugeDecimal = fmt.Errorf("the decimal is past the limit of %d digits", MaxDecimalDigits)

// AppendDecimal appends the exact number that Avro and Connect hold as a
// big-endian two's-complement integer and a scale.
func AppendDecimal(dst, unscaled []byte, scale int) ([]byte, error) {
	if len(unscaled) > MaxDecimalDigits/2 || scale > MaxDecimalDigits || scale < -MaxDecimalDigits {
		return nil, errHugeDecimal
	}
	var buffer [40]byte
	digits := appendTwosComplement(buffer[:0], unscaled)
	if digits[0] == '-' {
		dst, digits = append(dst, '-'), digits[1:]
	}
	switch whole := len(digits) - scale; {
	case scale <= 0 && digits[0] == '0':
		return append(dst, '0'), nil
	case scale <= 0:
		return appendZeros(append(dst, digits...), -scale), nil
	case whole <= 0:
		return append(appendZeros(append(dst, "0."...), -whole), digits...), nil
	default:
		return append(append(append(dst, digits[:whole]...), '.'), digits[whole:]...), nil
	}
}

func appendTwosComplement(dst, data []byte) []byte {
	negative := len(data) > 0 && data[0] >= 0x80
	if len(data) > 8 {
		n := new(big.Int).SetBytes(data)
		if negative {
			n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(data))))
		}
		return n.Append(dst, 10)
	}
	var n int64
	if negative {
		n = -1
	}
	for _, b := range data {
		n = n<<8 | int64(b)
	}
	return strconv.AppendInt(dst, n, 10)
}

func appendZeros(dst []byte, count int) []byte {
	for range count {
		dst = append(dst, '0')
	}
	return dst
}

// ParseDecimal undoes AppendDecimal for a decimal of this precision and scale,
// given a valid JSON value. It never rounds.
func (s *Schema) ParseDecimal(value jsontext.Value) (unscaled []byte, err error) {
	n, err := parseNumber(value)
	if err != nil {
		return nil, err
	}
	return n.unscaled(s.Precision, s.Scale)
}

// ParseVariableDecimal is ParseDecimal at the scale that the number is written in.
func ParseVariableDecimal(value jsontext.Value) (unscaled []byte, scale int, err error) {
	n, err := parseNumber(value)
	if err != nil {
		return nil, 0, err
	}
	unscaled, err = n.unscaled(0, n.scale)
	return unscaled, n.scale, err
}

// number is a JSON number taken apart: digits over ten to the power of scale.
type number struct {
	scale    int
	digits   string // no leading zeros, so empty for zero
	negative bool
}

func parseNumber(value jsontext.Value) (number, error) {
	if value.Kind() != '0' {
		return number{}, Expected("a number", value.Kind())
	}
	text, negative := strings.CutPrefix(string(value), "-")
	exponent := 0
	if i := strings.IndexAny(text, "eE"); i >= 0 {
		parsed, err := strconv.ParseInt(text[i+1:], 10, 16)
		if err != nil {
			return number{}, errHugeDecimal
		}
		text, exponent = text[:i], int(parsed)
	}
	whole, fraction, _ := strings.Cut(text, ".")
	n := number{len(fraction) - exponent, strings.TrimLeft(whole+fraction, "0"), negative}
	if max(len(n.digits), n.scale, -n.scale) > MaxDecimalDigits {
		return number{}, errHugeDecimal
	}
	return n, nil
}

// rescaled returns the signed digits at another scale. It never rounds.
func (n number) rescaled(scale int) (digits string, exact bool) {
	switch cut := n.scale - scale; {
	case n.digits == "":
		return "0", true
	case cut <= 0:
		digits = n.digits + strings.Repeat("0", -cut)
	case cut <= len(n.digits)-len(strings.TrimRight(n.digits, "0")):
		digits = n.digits[:len(n.digits)-cut]
	default:
		return "", false
	}
	if n.negative {
		digits = "-" + digits
	}
	return digits, true
}

// unscaled returns the fewest bytes of two's complement. A precision of 0 is no limit.
func (n number) unscaled(precision, scale int) ([]byte, error) {
	if scale > MaxDecimalDigits {
		return nil, errHugeDecimal
	}
	digits, exact := n.rescaled(scale)
	if !exact {
		return nil, fmt.Errorf("the number has more decimal places than the scale of %d", scale)
	}
	if precision > 0 && len(strings.TrimPrefix(digits, "-")) > precision {
		return nil, fmt.Errorf("the number has more digits than the precision of %d", precision)
	}
	return twosComplement(digits), nil
}

func twosComplement(digits string) []byte {
	if small, err := strconv.ParseInt(digits, 10, 64); err == nil {
		size := bits.Len64(uint64(small^small>>63))/8 + 1
		return binary.BigEndian.AppendUint64(make([]byte, 0, 8), uint64(small))[8-size:]
	}
	value, _ := new(big.Int).SetString(digits, 10)
	negative := value.Sign() < 0
	if negative {
		value.Not(value)
	}
	data := value.FillBytes(make([]byte, value.BitLen()/8+1))
	if negative {
		for i := range data {
			data[i] = ^data[i]
		}
	}
	return data
}

// ParseInt reads a valid JSON value as an integer of so many bits, even if it is
// written as 1.0 or 1e3.
func ParseInt(value jsontext.Value, bits int) (int64, error) {
	if n, err := ParseDigits(value, bits); err == nil {
		return n, nil
	}
	exact, err := parseNumber(value)
	if err != nil {
		return 0, err
	}
	digits, _ := exact.rescaled(0)
	n, err := strconv.ParseInt(digits, 10, bits)
	if err != nil {
		return 0, fmt.Errorf("the number is not an integer of %d bits", bits)
	}
	return n, nil
}

// Bits returns the width of an integer or floating-point kind.
func (k Kind) Bits() int {
	switch k {
	case Int8:
		return 8
	case Int16:
		return 16
	case Int32, Float32:
		return 32
	default:
		return 64
	}
}

// AppendFloat appends the shortest number that reads back as f. What JSON lacks
// becomes the string "NaN", "Infinity" or "-Infinity".
func AppendFloat(dst []byte, f float64, bits int) []byte {
	switch size := math.Abs(f); {
	case math.IsNaN(f):
		return append(dst, `"NaN"`...)
	case math.IsInf(f, 1):
		return append(dst, `"Infinity"`...)
	case math.IsInf(f, -1):
		return append(dst, `"-Infinity"`...)
	case size != 0 && (size < 1e-6 || size >= 1e21):
		return strconv.AppendFloat(dst, f, 'e', -1, bits)
	default:
		return strconv.AppendFloat(dst, f, 'f', -1, bits)
	}
}

// ParseFloat undoes AppendFloat, given a valid JSON value.
func ParseFloat(value jsontext.Value, bits int) (float64, error) {
	text := jsondoc.Text(value)
	if value.Kind() != '0' && string(text) != "NaN" && string(bytes.TrimPrefix(text, []byte("-"))) != "Infinity" {
		return 0, Expected("a number", value.Kind())
	}
	f, err := strconv.ParseFloat(string(text), bits)
	if err != nil {
		return 0, errors.New("the number is too large for a floating-point type")
	}
	return f, nil
}
