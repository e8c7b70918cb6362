package lucene

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

// A numberKind is a set of values that compare with each other. All are held as int64:
// floats in an encoding that keeps their order, and dates as integer microseconds.
type numberKind uint8

const (
	integers numberKind = iota
	floats
	numberKinds
)

// sides is a set of the two directions beyond the range of int64. It records that a
// field holds integers out there, or that a query's range extends there.
type sides uint8

const (
	below sides = 1 << iota
	above
)

// A span is the numbers from lo to hi, both included.
type span struct {
	kind   numberKind
	lo, hi int64
	beyond sides
}

// A number is a value from a query.
type number struct {
	isInteger, isFloat bool // Java can read it as a long, as a double
	integer            int64
	float              float64
}

// numberRanges compiles a range of numbers or dates. It returns nil if the field's type is
// inferred and an end is not a number.
func (b *Builder) numberRanges(f *field, lower, upper bound) (query, error) {
	if f.declared == Date {
		s, err := dateSpan(f, lower, upper)
		if err != nil {
			return nil, err
		}
		return newNumberRange(f, s, lower, upper), nil
	}
	lo, hi := parseNumber(lower), parseNumber(upper)
	bothIntegers := lo.isInteger && hi.isInteger
	if !bothIntegers && (!lo.isFloat || !hi.isFloat) {
		if f.declared == inferred {
			return nil, nil
		}
		return nil, fmt.Errorf("field %q %w %s, and this value is not a number", f.name, errWrongType, f.declared)
	}
	if f.looseFloats {
		lo.float, hi.float = unsignedZero(lo.float), unsignedZero(hi.float)
	}
	asIntegers := newNumberRange(f, integerSpan(lower, upper, lo, hi), lower, upper)
	asFloats := newNumberRange(f, floatSpan(lower, upper, lo.float, hi.float), lower, upper)
	switch {
	case f.declared == Integer:
		return asIntegers, nil
	case f.declared == Float, f.looseFloats && asIntegers.impossible != "":
		return asFloats, nil
	case f.looseFloats:
		return join(Optional, asIntegers, asFloats), nil
	case b.options.Compat && bothIntegers:
		return withStrays(asIntegers, asFloats), nil
	case b.options.Compat:
		return withStrays(asFloats, asIntegers), nil
	case bothIntegers:
		return asIntegers, nil
	}
	return asFloats, nil
}

func anyNumber(f *field) query {
	open := bound{open: true, inclusive: true}
	anyInteger := newNumberRange(f, span{integers, math.MinInt64, math.MaxInt64, below | above}, open, open)
	anyFloat := newNumberRange(f, span{floats, math.MinInt64, math.MaxInt64, 0}, open, open)
	switch f.declared {
	case Integer, Date:
		return anyInteger
	case Float:
		return anyFloat
	}
	return join(Optional, anyInteger, anyFloat)
}

func newNumberRange(f *field, s span, lower, upper bound) *numberRange {
	noun := f.noun(s.kind)
	r := &numberRange{leaf{field: f, wants: "the " + noun + " " + lower.text}, s}
	if lower != upper || lower.open {
		r.wants = "any " + noun + " in " + describeRange(lower, upper, strings.TrimSpace)
	}
	if s.lo > s.hi && s.beyond == 0 {
		r.impossible = emptyRange
	}
	return r
}

func integerSpan(lower, upper bound, lo, hi number) span {
	s := span{kind: integers, lo: math.MinInt64, hi: math.MaxInt64}
	loOK, hiOK := true, true
	if lower.open {
		s.beyond |= below
	} else {
		s.lo, loOK = lo.nearestInteger(+1, lower.inclusive)
	}
	if upper.open {
		s.beyond |= above
	} else {
		s.hi, hiOK = hi.nearestInteger(-1, upper.inclusive)
	}
	if !loOK || !hiOK {
		s.lo, s.hi = 1, 0
	}
	return s
}

// nearestInteger returns the first int64 met when moving from n in a direction, +1 or -1.
func (n number) nearestInteger(direction int64, inclusive bool) (int64, bool) {
	i := n.integer
	if !n.isInteger {
		rounded := math.Floor(n.float)
		if direction > 0 {
			rounded = math.Ceil(n.float)
		}
		switch {
		case math.IsNaN(rounded):
			return 0, false
		case rounded >= 1<<63:
			return math.MaxInt64, direction < 0
		case rounded < -1<<63:
			return math.MinInt64, direction > 0
		}
		i, inclusive = int64(rounded), inclusive || rounded != n.float
	}
	if inclusive {
		return i, true
	}
	next := i + direction
	return next, next > i == (direction > 0)
}

func floatSpan(lower, upper bound, lo, hi float64) span {
	s := span{kind: floats, lo: ordered(lo), hi: ordered(hi)}
	if lower.open {
		s.lo = ordered(math.Inf(-1))
	} else if !lower.inclusive && lo < math.Inf(1) {
		s.lo++
	}
	if upper.open {
		s.hi = ordered(math.Inf(1))
	} else if !upper.inclusive && hi > math.Inf(-1) {
		s.hi--
	}
	return s
}

// ordered maps floats to integers in Java's order: -0 is below 0, and NaN above infinity.
func ordered(f float64) int64 { return flipNegative(int64(math.Float64bits(f))) }

func unordered(n int64) float64 { return math.Float64frombits(uint64(flipNegative(n))) }

func flipNegative(bits int64) int64 { return bits ^ (bits>>63)&math.MaxInt64 }

func unsignedZero(f float64) float64 {
	if f == 0 {
		return 0
	}
	return f
}

// parseNumber reads a bound as Java would. An open end goes with either type.
func parseNumber(b bound) number {
	if b.open {
		return number{isInteger: true, isFloat: true}
	}
	f, isFloat := parseDouble(b.text)
	i, err := strconv.ParseInt(strings.Map(asciiDigit, b.text), 10, 64)
	if err == nil && !isFloat {
		f = float64(i)
	}
	return number{isInteger: err == nil, isFloat: isFloat, integer: i, float: f}
}

// asciiDigit converts the digits of other scripts, which Java's longs accept. Unicode
// places each script's digits in a row from zero.
func asciiDigit(r rune) rune {
	if r > unicode.MaxASCII && r <= math.MaxUint16 && unicode.IsDigit(r) {
		zero := r
		for unicode.IsDigit(zero - 1) {
			zero--
		}
		return '0' + (r-zero)%10
	}
	return r
}

var javaDouble = regexp.MustCompile(`^[\x00- ]*(?:([+-]?(?:NaN|Infinity))|` +
	`([+-]?(?:(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?|0[xX](?:[[:xdigit:]]+\.?[[:xdigit:]]*|\.[[:xdigit:]]+)[pP][+-]?\d+))[fFdD]?)[\x00- ]*$`)

func parseDouble(text string) (float64, bool) {
	parts := javaDouble.FindStringSubmatch(text)
	if parts == nil {
		return 0, false
	}
	if strings.HasSuffix(parts[1], "NaN") {
		return math.NaN(), true
	}
	f, _ := strconv.ParseFloat(parts[1]+parts[2], 64) // too large a value is infinity, as in Java
	return f, true
}
