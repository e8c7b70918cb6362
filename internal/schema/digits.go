package schema

import (
	"strconv"
	"time"
)

// ParseDigits is strconv.ParseInt with a short way for numbers that cannot overflow.
func ParseDigits(text []byte, bits int) (int64, error) {
	if n := digits(text); n >= 0 && n>>(bits-1) == 0 && 0 < len(text) && len(text) <= 18 {
		return n, nil
	}
	return strconv.ParseInt(string(text), 10, bits)
}

// digits returns the value of up to 18 digits, or -1 if there is anything else.
func digits(text []byte) (n int64) {
	for _, c := range text {
		if c -= '0'; c > 9 {
			return -1
		}
		n = n*10 + int64(c)
	}
	return n
}

// pair returns the value of the two digits at a place, or -1.
func pair(text []byte, at int) int {
	tens, ones := text[at]-'0', text[at+1]-'0'
	if tens > 9 || ones > 9 {
		return -1
	}
	return int(tens)*10 + int(ones)
}

// ParseDateTime reads the commonest spelling, 2020-01-31 10:00:00.123 in UTC, by
// position. It leaves all else to a general parser, 29 February included.
func ParseDateTime(text []byte) (t time.Time, ok bool) {
	const whole, nanoDigits = len(time.DateTime), 9
	if len(text) < whole || text[4] != '-' || text[7] != '-' || text[10] != ' ' && text[10] != 'T' || text[13] != ':' || text[16] != ':' {
		return t, false
	}
	nanos := 0
	if fraction := text[whole:]; len(fraction) > 0 {
		if fraction[0] != '.' || len(fraction) == 1 || len(fraction) > 1+nanoDigits {
			return t, false
		}
		nanos = int(digits(fraction[1:])) * nanosPerUnit[len(fraction)-1]
	}
	century, year, month, day := pair(text, 0), pair(text, 2), pair(text, 5), pair(text, 8)
	hour, minute, second := pair(text, 11), pair(text, 14), pair(text, 17)
	if century|year|(month-1)|(day-1)|hour|minute|second|nanos < 0 || month > 12 || day > daysIn[month] || hour > 23 || minute > 59 || second > 59 {
		return t, false
	}
	return time.Date(100*century+year, time.Month(month), day, hour, minute, second, nanos, time.UTC), true
}

var (
	nanosPerUnit = [...]int{1: 1e8, 1e7, 1e6, 1e5, 1e4, 1e3, 100, 10, 1} // by the number of digits
	daysIn       = [...]int{1: 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31}
)
