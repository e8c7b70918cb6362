package lucene

import (
	"fmt"
	"math"
	"strings"
	"time"
)

const fullLayout = "2006-01-02T15:04:05"

// dateSpan reads each end as the whole period it names, so [2024-01 TO 2024-03] includes March.
func dateSpan(f *field, lower, upper bound) (span, error) {
	s := span{kind: integers, lo: math.MinInt64, hi: math.MaxInt64}
	loStart, loEnd, loOK := parsePeriod(lower.text)
	hiStart, hiEnd, hiOK := parsePeriod(upper.text)
	if !loOK && !lower.open || !hiOK && !upper.open {
		return s, fmt.Errorf(`field %q %w date; write 2024, 2024-01, 2024-01-31 or, in quotes, "2024-01-31T10:00:00Z"`, f.name, errWrongType)
	}
	if !lower.open {
		if s.lo = loEnd.UnixMicro(); lower.inclusive {
			s.lo = loStart.UnixMicro()
		}
	}
	if !upper.open {
		if s.hi = hiStart.UnixMicro() - 1; upper.inclusive {
			s.hi = hiEnd.UnixMicro() - 1
		}
	}
	return s, nil
}

// parsePeriod reads an ISO 8601 date or time of any precision, in UTC unless it has a zone.
// It returns its first instant and the first one after it.
func parsePeriod(text string) (start, end time.Time, ok bool) {
	const dateLength = len(time.DateOnly)
	length, zoneLayout := len(text), ""
	if length > dateLength {
		text = strings.ToUpper(strings.Replace(text, " ", "T", 1))
		if zone := strings.IndexAny(text[min(dateLength, len(text)):], "Z+-"); zone >= 0 {
			length = dateLength + zone
			zoneLayout = zoneLayouts[len(text)-length]
		}
	}
	start, err := time.Parse(fullLayout[:min(length, len(fullLayout))]+zoneLayout, text)
	switch {
	case err != nil:
	case length == len("2006"):
		return start, start.AddDate(1, 0, 0), true
	case length == len("2006-01"):
		return start, start.AddDate(0, 1, 0), true
	case length > len(fullLayout):
		return start, start.Add(time.Microsecond), true
	case periods[length] > 0:
		return start, start.Add(periods[length]), true
	}
	return start, start, false
}

// Both by length of text.
var (
	zoneLayouts = map[int]string{len("Z"): "Z07", len("+01"): "Z07", len("+0100"): "Z0700", len("+01:00"): "Z07:00"}
	periods     = map[int]time.Duration{
		len("2006-01-02"):       24 * time.Hour,
		len("2006-01-02T15"):    time.Hour,
		len("2006-01-02T15:04"): time.Minute,
		len(fullLayout):         time.Second,
	}
)
