package connect

import (
	"cmp"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/nekton/nekton/internal/jsondoc"
	"github.com/nekton/nekton/internal/schema"
)

// number converts and prints as Java's numbers do, since Connect's users have
// data that was written that way.
type number struct {
	text string // in JSON's syntax, or NaN or a signed Infinity
	bits int    // 32 or 64 for a float, and 0 for an exact number
}

var (
	integerBits = map[schema.Kind]int{schema.Int8: 8, schema.Int16: 16, schema.Int32: 32, schema.Int64: 64}
	floatBits   = map[schema.Kind]int{schema.Float32: 32, schema.Float64: 64}

	decimalSyntax = regexp.MustCompile(`^(?:\+|(-))?0*(\d*)(?:\.|(\.\d+))?([eE][+-]?\d+)?$`)
)

func isNumeric(kind schema.Kind) bool {
	return integerBits[kind] > 0 || floatBits[kind] > 0 || kind == schema.Decimal
}

func isNonFinite(text string) bool {
	return text == "NaN" || text == "Infinity" || text == "-Infinity"
}

// parseDecimal reads what BigDecimal does, which allows "+1", "007" and ".5".
func parseDecimal(text string) (n number, ok bool) {
	found := decimalSyntax.FindStringSubmatch(text)
	if found == nil || !strings.ContainsAny(strings.TrimSuffix(text, found[4]), "0123456789") {
		return n, false
	}
	n.text = found[1] + cmp.Or(found[2], "0") + found[3] + found[4]
	if found[4] != "" {
		n.bits = 64
	}
	return n, true
}

// parseFloat reads what Double.parseDouble does, hexadecimal aside.
func parseFloat(text string) (n number, ok bool) {
	text = strings.TrimFunc(text, func(c rune) bool { return c <= ' ' })
	if named := strings.TrimPrefix(text, "+"); isNonFinite(named) {
		return number{named, 64}, true
	}
	if end := len(text) - 1; end > 0 && strings.IndexByte("dDfF", text[end]) >= 0 {
		text = text[:end]
	}
	return parseDecimal(text)
}

func (n number) float(bits int) float64 {
	f, _ := strconv.ParseFloat(n.text, cmp.Or(n.bits, bits)) // out of range is infinite, as in Java
	return f
}

// integer narrows as a Java cast does: a float is first held within an int or a
// long, and then the low bits are kept.
func (n number) integer(bits int) int64 {
	var wide int64
	if n.bits == 0 {
		digits, _, _ := strings.Cut(n.text, ".")
		digits, negative := strings.CutPrefix(digits, "-")
		for _, digit := range digits {
			wide = wide*10 + int64(digit-'0')
		}
		if negative {
			wide = -wide
		}
	} else {
		largest := int64(math.MaxInt64) >> (64 - max(bits, 32))
		switch f := n.float(64); {
		case f >= float64(largest):
			wide = largest
		case f <= float64(-largest-1):
			wide = -largest - 1
		case !math.IsNaN(f):
			wide = int64(f)
		}
	}
	return wide << (64 - bits) >> (64 - bits)
}

// as returns the number in the payload form of a numeric kind.
func (n number) as(kind schema.Kind) jsontext.Value {
	if bits := integerBits[kind]; bits > 0 {
		return strconv.AppendInt(nil, n.integer(bits), 10)
	}
	text := n.text
	if bits := floatBits[kind]; bits > 0 {
		text = formatFloat(n.float(bits), bits)
	}
	if isNonFinite(text) {
		return jsondoc.AppendString(nil, text)
	}
	return jsontext.Value(text)
}

// String is Java's toString.
func (n number) String() string {
	if n.bits > 0 {
		return formatFloat(n.float(n.bits), n.bits)
	}
	// BigDecimal turns to an exponent below a millionth.
	sign, fraction, small := strings.Cut(n.text, "0.000000")
	if !small || fraction == "" || sign != "" && sign != "-" {
		return n.text
	}
	digits := cmp.Or(strings.TrimLeft(fraction, "0"), "0")
	exponent := len("000000") + len(fraction) - len(digits) + 1
	return sign + strings.TrimSuffix(digits[:1]+"."+digits[1:], ".") + "E-" + strconv.Itoa(exponent)
}

func formatFloat(f float64, bits int) string {
	if bits == 32 {
		f = float64(float32(f))
	}
	withPoint := func(digits string) string {
		if strings.Contains(digits, ".") {
			return digits
		}
		return digits + ".0"
	}
	switch size := math.Abs(f); {
	case math.IsNaN(f):
		return "NaN"
	case math.IsInf(f, 1):
		return "Infinity"
	case math.IsInf(f, -1):
		return "-Infinity"
	case size == 0, 1e-3 <= size && size < 1e7:
		return withPoint(strconv.FormatFloat(f, 'f', -1, bits))
	}
	digits, exponent, _ := strings.Cut(strconv.FormatFloat(f, 'e', -1, bits), "e")
	power, _ := strconv.Atoi(exponent)
	return withPoint(digits) + "E" + strconv.Itoa(power)
}
