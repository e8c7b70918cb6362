package schema

import (
	"errors"
	"time"
)

const timeLayout = "15:04:05.999999999"

// AppendTemporal appends t as a payload holds a date, time or timestamp of
// this kind, quotes included. Digits finer than the kind are cut.
func (k Kind) AppendTemporal(dst []byte, t time.Time) []byte {
	dst = append(dst, '"')
	dst = t.UTC().Truncate(k.resolution()).AppendFormat(dst, k.layout())
	return append(dst, '"')
}

// ParseTemporal reads what AppendTemporal wrote, without the quotes. A time
// lands on 1970-01-01.
func (k Kind) ParseTemporal(text string) (time.Time, error) {
	t, err := time.Parse(k.layout(), text)
	if err != nil {
		// The library's error would quote the value.
		return time.Time{}, errors.New("the text is not a " + string(k))
	}
	if k == TimeMillis || k == TimeMicros {
		t = t.AddDate(1970, 0, 0)
	}
	return t.UTC(), nil
}

// IsTemporal reports whether k is a date, a time or a timestamp.
func (k Kind) IsTemporal() bool {
	return k.resolution() != 0
}

func (k Kind) layout() string {
	switch k {
	case Date:
		return time.DateOnly
	case TimeMillis, TimeMicros:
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
	case TimestampNanos:
		return time.Nanosecond
	default:
		return 0
	}
}
