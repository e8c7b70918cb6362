package timeconv

import (
	"strconv"
	"time"
)

// parseInt is strconv.ParseInt with a short way for numbers that cannot overflow.
func parseInt(text []byte) (int64, error) {
	if n := digits(text); n >= 0 && 0 < len(text) && len(text) <= 18 {
		return int64(n), nil
	}
	return strconv.ParseInt(string(text), 10, 64)
}

// digits returns the value of up to 18 digits, or -1 if there is anything else.
func digits(text []byte) (n int) {
	for _, c := range text {
		if c -= '0'; c > 9 {
			return -1
		}
		n = n*10 + int(c)
	}
	return n
}

// parseDateTime reads the commonest spelling, 2020-01-31 10:00:00.123 in UTC, by
// position. It leaves all else to parseCommon, 29 February included.
func parseDateTime(text []byte) (t time.Time, ok bool) {
	const whole, nanoDigits = len(time.DateTime), 9
	if len(text) < whole || text[4] != '-' || text[7] != '-' || text[10] != ' ' && text[10] != 'T' || text[13] != ':' || text[16] != ':' {
		return t, false
	}
	nanos := 0
	if fraction := text[whole:]; len(fraction) > 0 {
		if fraction[0] != '.' || len(fraction) == 1 || len(fraction) > 1+nanoDigits {
			return t, false
		}
		nanos = digits(fraction[1:]) * nanosPerUnit[len(fraction)-1]
	}
	year, month, day := digits(text[:4]), digits(text[5:7]), digits(text[8:10])
	hour, minute, second := digits(text[11:13]), digits(text[14:16]), digits(text[17:19])
	if min(year, month-1, day-1, hour, minute, second, nanos) < 0 || month > 12 || day > daysIn[month] || hour > 23 || minute > 59 || second > 59 {
		return t, false
	}
	return time.Date(year, time.Month(month), day, hour, minute, second, nanos, time.UTC), true
}

var (
	nanosPerUnit = [...]int{1: 1e8, 1e7, 1e6, 1e5, 1e4, 1e3, 100, 10, 1} // by the number of digits
	daysIn       = [...]int{1: 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31}
)
