package connect

import (
	"bytes"
	"strconv"
	"strings"
	"time"

	"github.com/nekton/nekton/internal/jsondoc"
	"github.com/nekton/nekton/internal/schema"
)

// kind returns the type that Connect would give a value that is not null. The
// schema counts only where the payload agrees with it.
func (d datum) kind() schema.Kind {
	s := d.schema.OrUnknown()
	declared := s.Kind
	if s.IsZonedTimestamp() {
		declared = schema.String
	} else if s.IsVariableDecimal() {
		declared = schema.Decimal
	}
	switch d.json.Kind() {
	case '"':
		return stringKind(jsondoc.Text(d.json), declared)
	case '0':
		return numberKind(d.json, declared)
	case '[':
		return schema.Array
	case '{':
		if isComplete(d.schema) {
			return schema.Record
		}
		return schema.Map
	default:
		return schema.Boolean
	}
}

func stringKind(text []byte, declared schema.Kind) schema.Kind {
	switch {
	case declared == schema.Bytes, declared == schema.Fixed:
		return schema.Bytes
	case floatBits[declared] > 0 && isNonFinite(string(text)):
		return declared
	case declared.IsTemporal():
		if _, err := declared.ParseEpoch(string(text)); err == nil {
			return declared
		}
	}
	return schema.String
}

func numberKind(text []byte, declared schema.Kind) schema.Kind {
	switch {
	case floatBits[declared] > 0, declared == schema.Decimal && !bytes.ContainsAny(text, "eE"):
		return declared
	case bytes.ContainsAny(text, ".eE"):
		return schema.Float64
	case integerBits[declared] > 0:
		return declared
	}
	return schema.Int64
}

// isCount reports whether a value of this kind is a time that Connect holds as a
// plain integer: one of Debezium's, or one finer than milliseconds.
func (d datum) isCount(kind schema.Kind) bool {
	return kind.IsTemporal() &&
		(strings.HasPrefix(d.schema.Name, "io.debezium.") || !d.schema.Is(schema.Date, schema.TimeMillis, schema.TimestampMillis))
}

// number returns a value of this numeric or temporal kind. A time counts its
// own unit from 1970.
func (d datum) number(kind schema.Kind) number {
	text := string(jsondoc.Text(d.json))
	if kind.IsTemporal() {
		count, _ := d.schema.EpochKind().ParseEpoch(text) // kind has checked it
		text = strconv.FormatInt(count, 10)
	}
	return number{text, floatBits[kind]}
}

// text returns a value as Connect prints it in a cast or a header, or nil for null.
func (d datum) text() []byte {
	const clock = "15:04:05.000Z"
	if d.isNull() {
		return nil
	}
	switch kind := d.kind(); {
	case isNumeric(kind), d.isCount(kind):
		return []byte(d.number(kind).String())
	case kind == schema.TimeMillis, kind == schema.TimestampMillis:
		t, _ := kind.ParseTemporal(string(jsondoc.Text(d.json))) // kind has checked it
		if kind == schema.TimeMillis {
			return t.AppendFormat(nil, clock)
		} else if t.Equal(t.Truncate(24 * time.Hour)) {
			return t.AppendFormat(nil, time.DateOnly)
		}
		return t.AppendFormat(nil, time.DateOnly+"T"+clock)
	case kind == schema.Array, kind == schema.Map, kind == schema.Record:
		compact := d.json.Clone()
		_ = compact.Compact() // it was read as JSON
		return compact
	}
	return jsondoc.Text(d.json)
}
