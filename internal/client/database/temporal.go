package database

import (
	"bytes"
	"errors"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/nekton/nekton/internal/jsondoc"
	"github.com/nekton/nekton/internal/schema"
)

var errNoTime = errors.New("expected a date or a timestamp as in ISO 8601, such as 2020-01-31T10:00:00Z")

// isWallClock reports whether a timestamp's Z is only how payloads write it.
func isWallClock(s *schema.Schema) bool {
	return s != nil && (s.Local || strings.HasPrefix(s.Name, "io.debezium.time.") && !s.IsZonedTimestamp())
}

// encodeTemporal reads the text itself, since a server would guess at 01/02/03 or
// "now", and would drop an offset that the column cannot hold.
func (c *Column) encodeTemporal(value jsontext.Value, s *schema.Schema, zone *time.Location) ([]byte, error) {
	if value[0] != '"' {
		return nil, errors.New("expected text, found " + jsondoc.Describe(value.Kind()) + "; connect_timestamp_converter turns an epoch count into a timestamp")
	}
	text := jsondoc.Text(value)
	if infinity := s.OrUnknown().Kind.Infinity(text); infinity != "" {
		if text = []byte(infinity); c.driver != Postgres {
			return nil, errors.New("the date or timestamp is infinite, which MySQL cannot hold")
		}
	}
	if c.class == classTime || c.driver == Postgres && bytes.EqualFold(bytes.TrimPrefix(text, []byte("-")), []byte("infinity")) {
		return text, nil
	}
	t, zoned, err := parseTimestamp(text)
	if err != nil {
		return nil, err
	}
	if zoned && c.class != classInstant && !isWallClock(s) {
		t = t.In(zone)
	}
	era := ""
	if t.Year() < 1 && c.driver == Postgres {
		era = " BC"
	}
	year, encoded := t.Year(), make([]byte, 0, 32)
	if era != "" {
		year = 1 - year
	}
	// RFC 3339 is the one layout that package time writes quickly.
	if year == t.Year() && 0 <= year && year <= 9999 {
		_, offset := t.Zone()
		encoded = t.Add(time.Duration(offset)*time.Second).UTC().Truncate(time.Microsecond).AppendFormat(encoded, time.RFC3339Nano)
		encoded[len(time.DateOnly)], encoded = ' ', encoded[:len(encoded)-1]
	} else {
		encoded = t.AppendFormat(time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC).AppendFormat(encoded, "2006"), "-01-02 15:04:05.999999")
	}
	if c.class == classDate {
		encoded = encoded[:bytes.IndexByte(encoded, ' ')]
	}
	return append(encoded, era...), nil
}

// parseTimestamp returns a time in UTC, and whether the text gave a zone.
func parseTimestamp(given []byte) (t time.Time, zoned bool, err error) {
	if bytes.HasSuffix(given, []byte("Z")) && t.UnmarshalText(given) == nil { // the usual form, which needs no copy
		return t, true, nil
	}
	text := strings.Replace(string(given), " ", "T", 1)
	if !strings.Contains(text, "T") {
		t, err = schema.Date.ParseTemporal(text)
	} else if t, err = schema.TimestampNanos.ParseTemporal(text); err == nil {
		return t, true, nil
	} else if t, err = schema.TimestampNanos.ParseTemporal(text + ":00"); err == nil { // an offset such as +02
		return t, true, nil
	} else {
		t, err = schema.TimestampNanos.ParseTemporal(text + "Z")
	}
	if err != nil {
		return t, false, errNoTime
	}
	return t, false, nil
}
