package schema

import (
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/nekton/nekton/internal/jsondoc"
)

const secondsPerDay = 24 * 60 * 60

// AppendEpoch appends the payload form of a temporal value that Avro and Connect
// hold as n days, milliseconds and so on. A time outside one day, as MySQL
// allows, has no such form and stays a number.
func (k Kind) AppendEpoch(dst []byte, n int64) []byte {
	unit := k.resolution()
	switch {
	case k == Date && n == int64(int32(n)):
		return k.AppendTemporal(dst, time.Unix(n*secondsPerDay, 0))
	case k == Date, k.IsTimeOfDay() && (n < 0 || n >= int64(24*time.Hour/unit)):
		return strconv.AppendInt(dst, n, 10)
	}
	return k.AppendTemporal(dst, FromUnix(n, unit))
}

// ParseEpoch undoes AppendEpoch, given the text without quotes. Digits finer
// than the kind are cut.
func (k Kind) ParseEpoch(text string) (int64, error) {
	t, err := k.ParseTemporal(text)
	if err != nil {
		return 0, err
	}
	return k.epochOf(t)
}

// parseEpochValue is ParseEpoch for a JSON string, with a short way for a timestamp in UTC.
func (k Kind) parseEpochValue(value jsontext.Value) (int64, error) {
	const timeAt = len(`"2020-01-31`)
	if zoneAt := len(value) - len(`Z"`); zoneAt > timeAt && value[timeAt] == 'T' && value[zoneAt] == 'Z' && k.layout() == time.RFC3339Nano {
		if t, ok := ParseDateTime(value[1:zoneAt]); ok {
			return k.epochOf(t)
		}
	}
	return k.ParseEpoch(string(jsondoc.Text(value)))
}

func (k Kind) epochOf(t time.Time) (int64, error) {
	if k == Date {
		return t.Unix() / secondsPerDay, nil
	}
	n, ok := ToUnix(t, k.resolution())
	if !ok {
		return 0, fmt.Errorf("the value is out of range for a %s", k)
	}
	return n, nil
}

// FromUnix returns the time n units after 1970. The unit divides a second.
func FromUnix(n int64, unit time.Duration) time.Time {
	switch unit { // dividing by a constant is several times as fast
	case time.Millisecond:
		return time.UnixMilli(n)
	case time.Microsecond:
		return time.UnixMicro(n)
	}
	perSecond := int64(time.Second / unit)
	return time.Unix(n/perSecond, n%perSecond*int64(unit))
}

// ToUnix undoes FromUnix, rounding down, unless the count needs over 64 bits.
func ToUnix(t time.Time, unit time.Duration) (n int64, ok bool) {
	switch near := max(t.Unix(), -t.Unix()) < 1<<40; { // as in FromUnix
	case near && unit == time.Millisecond:
		return t.UnixMilli(), true
	case near && unit == time.Microsecond:
		return t.UnixMicro(), true
	}
	perSecond := int64(time.Second / unit)
	seconds, fraction := t.Unix(), int64(t.Nanosecond())/int64(unit)
	if seconds < 0 && fraction > 0 {
		seconds, fraction = seconds+1, fraction-perSecond // both now point away from zero
	}
	if fraction >= 0 && seconds > (math.MaxInt64-fraction)/perSecond || fraction <= 0 && seconds < (math.MinInt64-fraction)/perSecond {
		return 0, false
	}
	return seconds*perSecond + fraction, true
}
