package timeconv

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/nekton/nekton/internal/jsondoc"
	"github.com/nekton/nekton/internal/schema"
)

// maxSeconds keeps a count of seconds within what any timestamp kind can hold.
const maxSeconds = (1<<63 - 1) / 1000

// Append appends one JSON value in the target type. Its schema may be nil.
func (c *Converter) Append(dst []byte, value jsontext.Value, s *schema.Schema) ([]byte, error) {
	if value.Kind() == 'n' && c.ReplaceNull && s != nil && s.Default != "" {
		value = jsontext.Value(s.Default)
	}
	if value.Kind() == 'n' {
		return append(dst, value...), nil
	}
	t, err := c.read(value, s)
	if err != nil {
		return nil, err
	}
	return c.write(dst, t)
}

func (c *Converter) read(value jsontext.Value, s *schema.Schema) (time.Time, error) {
	const expected = "expected text, a 64-bit integer, a date or a time"
	switch kind := value.Kind(); {
	case kind == '0' && s.Is(schema.Int8, schema.Int16, schema.Int32, schema.Float32, schema.Float64, schema.Decimal),
		kind == '"' && s.Is(schema.Bytes, schema.Fixed):
		return time.Time{}, fmt.Errorf("%s, but its schema says %s", expected, s.Kind)
	case kind == '0':
		n, err := schema.ParseDigits(value, 64)
		if err != nil {
			return time.Time{}, errors.New(expected + ", found another kind of number")
		}
		if c.ReadUnit == time.Second && (n > maxSeconds || n < -maxSeconds) {
			return time.Time{}, errors.New("the number is out of range for seconds; check unix_precision")
		}
		if c.TowardsEpoch && c.ReadUnit < time.Millisecond {
			n -= n % int64(time.Millisecond/c.ReadUnit)
		}
		return schema.FromUnix(n, c.ReadUnit), nil
	case kind == '"':
		return c.parse(jsondoc.Text(value), s)
	default:
		return time.Time{}, fmt.Errorf("%s, found %s", expected, jsondoc.Describe(kind))
	}
}

func (c *Converter) parse(text []byte, s *schema.Schema) (time.Time, error) {
	if c.Format == nil && (s == nil || s.Kind == schema.String) {
		if t, ok := schema.ParseDateTime(text); ok {
			return t, nil
		}
	}
	if s != nil && s.Kind.IsTemporal() {
		if t, err := s.Kind.ParseTemporal(string(text)); err == nil {
			return t, nil
		}
	}
	if c.Format == nil {
		return parseCommon(string(text))
	}
	var t time.Time
	var err error
	if c.IgnoreTail {
		t, err = c.Format.ParsePrefix(string(text))
	} else {
		t, err = c.Format.Parse(string(text))
	}
	if err != nil {
		return t, fmt.Errorf("the text does not match format %q: %w", c.Format, err)
	}
	return t, nil
}

// parseCommon reads the ISO 8601 spellings, with T or a space, in UTC unless
// they carry an offset.
func parseCommon(text string) (time.Time, error) {
	const dateEnd = len(time.DateOnly)
	text = strings.TrimSpace(text)
	var buffer [len(time.RFC3339Nano)]byte
	kind, iso := schema.TimestampNanos, append(buffer[:0], text...)
	switch {
	case strings.IndexByte(text, ':') == 2:
		kind = schema.TimeMicros
	case len(text) <= dateEnd:
		kind = schema.Date
	case !hasZone(text):
		iso = append(iso, 'Z')
	}
	if kind == schema.TimestampNanos && iso[dateEnd] == ' ' {
		iso[dateEnd] = 'T'
	}
	t, err := kind.ParseTemporal(string(iso))
	if err != nil {
		return t, errors.New("the text is not a valid date or time like 2020-01-31, 10:00:00 or 2020-01-31 10:00:00.123456; for other spellings, set format")
	}
	return t, nil
}

// hasZone looks at the end of a text that is longer than a date.
func hasZone(text string) bool {
	sign := text[len(text)-len("+01:00")]
	return text[len(text)-1] == 'Z' || sign == '+' || sign == '-'
}

func (c *Converter) write(out []byte, t time.Time) ([]byte, error) {
	switch c.Target {
	case String:
		var text [64]byte
		return jsondoc.AppendString(out, c.Format.Append(text[:0], t)), nil
	case Unix:
		n, ok := schema.ToUnix(t, c.WriteUnit)
		if !ok {
			return nil, errors.New("the time does not fit a 64-bit integer at this unix_precision")
		}
		if c.TowardsEpoch && n < 0 && t.Nanosecond()%int(c.WriteUnit) != 0 {
			n++
		}
		return strconv.AppendInt(out, n, 10), nil
	default:
		return c.kind.AppendTemporal(out, t), nil
	}
}

// Kind returns the type of a converted value.
func (o Options) Kind() schema.Kind {
	switch {
	case o.Target == String:
		return schema.String
	case o.Target == Unix:
		return schema.Int64
	case o.Target == Date:
		return schema.Date
	case o.Target == Time && o.Millis:
		return schema.TimeMillis
	case o.Target == Time:
		return schema.TimeMicros
	case o.Millis:
		return schema.TimestampMillis
	default:
		return schema.TimestampMicros
	}
}

// retype returns the schema of a converted value, given the one before or nil.
func (c *Converter) retype(s *schema.Schema) *schema.Schema {
	if s == nil {
		return &schema.Schema{Kind: c.kind, Optional: true}
	}
	converted := &schema.Schema{Kind: c.kind, Optional: s.Optional, Doc: s.Doc}
	if s.Default != "" {
		fallback, _ := c.Append(nil, jsontext.Value(s.Default), s) // a default that is no time is dropped
		converted.Default = string(fallback)
	}
	return converted
}
