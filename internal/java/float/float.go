// Package float prints floating-point numbers as Java does.
package float

import (
	"math"
	"math/big"
	"math/bits"
	"strconv"
	"strings"
)

// Append lays a float of 32 or 64 bits out as Java does. Its digits are
// the fewest that identify it, or else those of Java 17 and earlier.
func Append(dst []byte, f float64, width int, java17 bool) []byte {
	if math.IsNaN(f) {
		return append(dst, "NaN"...)
	}
	if math.Signbit(f) {
		dst, f = append(dst, '-'), -f
	}
	var digits string
	var power int // of the first digit
	switch {
	case math.IsInf(f, 0):
		return append(dst, "Infinity"...)
	case f == 0:
		return append(dst, "0.0"...)
	case java17:
		digits, power = java17Digits(f, width)
	default:
		mantissa, exponent, _ := strings.Cut(strconv.FormatFloat(f, 'e', -1, width), "e")
		digits = strings.Replace(mantissa, ".", "", 1)
		power, _ = strconv.Atoi(exponent)
	}

	whole, suffix := power+1, ""
	switch {
	case power < -3 || power >= 7:
		whole, suffix = 1, "E"+strconv.Itoa(power)
	case power < 0:
		whole, digits = 1, strings.Repeat("0", -power)+digits
	}
	digits += strings.Repeat("0", max(0, whole+1-len(digits)))
	return append(dst, digits[:whole]+"."+digits[whole:]+suffix...)
}

// java17Digits gives the digits of a positive number, oddities included, since
// existing row keys have them.
func java17Digits(f float64, width int) (digits string, power int) {
	fraction, exponent := math.Frexp(f)
	fraction, exponent = 2*fraction, exponent-1
	precision := min(53, exponent+1075) // fewer bits in a subnormal
	if width == 32 {
		precision = min(24, exponent+150)
	}

	// A whole number that fits a long is printed exactly, less the last digits
	// where those are far below its precision.
	if f == math.Trunc(f) && exponent < 63 {
		unit := uint64(math.Pow10(int(float64(max(0, exponent-precision-1)) * math.Log10(2))))
		digits = strconv.FormatUint((uint64(f)+unit/2)/unit*unit, 10)
		return strings.TrimRight(digits, "0"), len(digits) - 1
	}

	// Estimate the power of ten with a linear approximation of the logarithm, as Java
	// does. It is at most one too high.
	power = int(math.Floor(float64((fraction-1.5)*0.289529654) + 0.176091259 + float64(float64(exponent)*0.301029995663981)))
	d := newDivision(fraction, exponent, precision, power)
	number, count := new(big.Int), 0
	for done := false; !done; count++ {
		number.Mul(number, ten).Add(number, d.nextDigit())
		if count == 0 && number.Sign() == 0 && !d.nearAbove {
			power, count = power-1, -1
		}
		// With an exponent, there are at least two digits.
		done = (d.nearBelow || d.nearAbove) && (d.steps > 1 || power >= -3 && power < 8)
	}
	if d.roundsUp(number.Bit(0) == 1) {
		number.Add(number, big.NewInt(1))
	}
	digits = number.String()
	power += len(digits) - count
	return digits[:min(len(digits), count)], power
}

var ten = big.NewInt(10)

// division yields the decimal digits of rest/unit, and says when they have come
// within margin of it.
type division struct {
	rest, unit, margin   *big.Int
	nearBelow, nearAbove bool
	steps                int
	// width is the size in bits of the integers that Java uses for this number, whose
	// overflow must be reproduced. It is 0 where Java uses big integers.
	width uint
}

func newDivision(fraction float64, exponent, precision, power int) *division {
	mantissa := uint64(math.Ldexp(fraction, 52))
	mantissa >>= bits.TrailingZeros64(mantissa)
	length := bits.Len64(mantissa)

	restTwos, marginTwos := exponent-length+1-power, exponent-precision-power
	if mantissa == 1 { // below a power of two, floats lie twice as close
		marginTwos--
	}
	unitTwos := max(0, -marginTwos)
	fives := func(n int) *big.Int { return new(big.Int).Exp(big.NewInt(5), big.NewInt(int64(max(0, n))), nil) }
	shifted := func(n *big.Int, twos int) *big.Int { return n.Lsh(n, uint(twos)) }
	d := &division{rest: shifted(fives(-power), restTwos+unitTwos), unit: shifted(fives(power), unitTwos), margin: shifted(fives(-power), marginTwos+unitTwos)}
	d.rest.Mul(d.rest, new(big.Int).SetUint64(mantissa))

	restBits := length + restTwos + unitTwos
	if power < 0 {
		restBits += fives(-power).BitLen()
	}
	for _, width := range []int{64, 32} {
		if max(restBits, unitTwos+1+fives(max(0, power)+1).BitLen()) < width {
			d.width = uint(width)
		}
	}
	return d
}

func (d *division) nextDigit() *big.Int {
	digit, _ := new(big.Int).QuoRem(d.rest, d.unit, d.rest)
	d.rest.Mul(d.rest, ten)
	d.wrap(d.margin.Mul(d.margin, ten))
	d.steps++
	above := d.wrap(new(big.Int).Add(d.rest, d.margin)).Cmp(new(big.Int).Mul(d.unit, ten))
	overflowed := d.steps > 1 && d.margin.Sign() <= 0
	d.nearBelow = overflowed || d.rest.Cmp(d.margin) < 0
	d.nearAbove = overflowed || above > 0 || above == 0 && d.width == 0
	return digit
}

func (d *division) roundsUp(odd bool) bool {
	pastHalf := d.rest.Cmp(new(big.Int).Mul(d.unit, big.NewInt(5)))
	return d.nearAbove && (!d.nearBelow || pastHalf > 0 || pastHalf == 0 && odd)
}

func (d *division) wrap(n *big.Int) *big.Int {
	if d.width == 0 {
		return n
	}
	low := new(big.Int).And(n, new(big.Int).SetUint64(math.MaxUint64)).Uint64()
	return n.SetInt64(int64(low<<(64-d.width)) >> (64 - d.width))
}
