package schema

import (
	"errors"
	"strconv"
	"strings"
	"time"
)

const timeLayout = "15:04:05.999999999"

// AppendTemporal appends t as a payload holds a date, time or timestamp of
// this kind, quotes included. Digits finer than the kind are cut. A year outside
// 0000 to 9999 has a sign, as in ISO 8601.
func (k Kind) AppendTemporal(dst []byte, t time.Time) []byte {
	t, dst = t.UTC(), append(dst, '"')
	switch {
	case k == Date:
		dst = appendDate(dst, t)
	case k.IsTimeOfDay():
		dst = appendClock(dst, t, k.resolution())
	default:
		dst = append(appendClock(append(appendDate(dst, t), 'T'), t, k.resolution()), 'Z')
	}
	return append(dst, '"')
}

// appendDate and appendClock are several times as fast as a layout.
func appendDate(dst []byte, t time.Time) []byte {
	year, month, day := t.Date()
	switch {
	case year < 0:
		return t.AppendFormat(dst, time.DateOnly)
	case year > 9999:
		return t.AppendFormat(append(dst, '+'), time.DateOnly)
	}
	dst = append(dst, time.DateOnly...)
	date := dst[len(dst)-len(time.DateOnly):]
	putPair(date, 0, uint(year)/100)
	putPair(date, 2, uint(year)%100)
	putPair(date, 5, uint(month))
	putPair(date, 8, uint(day))
	return dst
}

func appendClock(dst []byte, t time.Time, resolution time.Duration) []byte {
	dst = append(dst, time.TimeOnly...)
	clock, second := dst[len(dst)-len(time.TimeOnly):], uint(t.Unix()%secondsPerDay+secondsPerDay)%secondsPerDay
	putPair(clock, 0, second/3600)
	putPair(clock, 3, second/60%60)
	putPair(clock, 6, second%60)
	nanos := uint(t.Nanosecond())
	if nanos < uint(resolution) {
		return dst
	}
	dst = appendTriple(append(dst, '.'), nanos/1e6)
	if resolution < time.Millisecond {
		dst = appendTriple(dst, nanos/1e3%1e3)
	}
	if resolution < time.Microsecond {
		dst = appendTriple(dst, nanos%1e3)
	}
	for dst[len(dst)-1] == '0' {
		dst = dst[:len(dst)-1]
	}
	return dst
}

func putPair(text []byte, at int, n uint) { text[at], text[at+1] = '0'+byte(n/10), '0'+byte(n%10) }

func appendTriple(dst []byte, n uint) []byte {
	return append(dst, '0'+byte(n/100), '0'+byte(n/10%10), '0'+byte(n%10))
}

// ParseTemporal reads what AppendTemporal wrote, without the quotes. A time
// lands on 1970-01-01.
func (k Kind) ParseTemporal(text string) (time.Time, error) {
	text, years := inFourDigitYears(text)
	t, err := time.Parse(k.layout(), text)
	if err != nil {
		// The library's error would quote the value.
		return time.Time{}, errors.New("the text is not a " + string(k))
	}
	if k.IsTimeOfDay() {
		years = 1970
	}
	if years != 0 {
		t = t.AddDate(years, 0, 0)
	}
	return t.UTC(), nil
}

// inFourDigitYears moves a signed year by whole 400-year cycles of the calendar,
// to where time.Parse can read it, and returns how far to move it back.
func inFourDigitYears(text string) (moved string, years int) {
	if text == "" || text[0] != '+' && text[0] != '-' {
		return text, 0
	}
	end := 1 + strings.IndexByte(text[1:], '-')
	year, err := strconv.ParseInt(text[:end], 10, 32)
	if err != nil {
		return text, 0
	}
	near := 2000 + int(year%400)
	return strconv.Itoa(near) + text[end:], int(year) - near
}

// IsTimeOfDay reports whether k is a time without a date.
func (k Kind) IsTimeOfDay() bool { return k == TimeMillis || k == TimeMicros || k == timeNanos }

// IsTemporal reports whether k is a date, a time or a timestamp.
func (k Kind) IsTemporal() bool {
	return k.resolution() != 0
}

func (k Kind) layout() string {
	switch k {
	case Date:
		return time.DateOnly
	case TimeMillis, TimeMicros, timeNanos:
		return timeLayout
	default:
		return time.RFC3339Nano
	}
}

func (k Kind) resolution() time.Duration {
	switch k {
	case Date:
		return 24 * time.Hour
	case TimeMillis, TimestampMillis:
		return time.Millisecond
	case TimeMicros, TimestampMicros:
		return time.Microsecond
	case timeNanos, TimestampNanos:
		return time.Nanosecond
	default:
		return 0
	}
}
