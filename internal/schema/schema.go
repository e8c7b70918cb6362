// Package schema describes the types behind a JSON payload, so that a sink
// can tell a timestamp from a string.
package schema

import "slices"

// Kind is a type's name.
type Kind string

// The kinds. The comments show how logical values read in a payload.
const (
	Any             Kind = "any" // not known: the payload decides
	Boolean         Kind = "boolean"
	Int8            Kind = "int8"
	Int16           Kind = "int16"
	Int32           Kind = "int32"
	Int64           Kind = "int64"
	Float32         Kind = "float32"
	Float64         Kind = "float64"
	String          Kind = "string"
	UUID            Kind = "uuid"
	Enum            Kind = "enum"
	Bytes           Kind = "bytes"            // base64
	Fixed           Kind = "fixed"            // base64
	Decimal         Kind = "decimal"          // an exact number
	Date            Kind = "date"             // "2020-01-31"
	TimeMillis      Kind = "time_millis"      // "10:00:00.123"
	TimeMicros      Kind = "time_micros"      // "10:00:00.123456"
	TimestampMillis Kind = "timestamp_millis" // "2020-01-31T10:00:00.123Z"
	TimestampMicros Kind = "timestamp_micros" // "2020-01-31T10:00:00.123456Z"
	TimestampNanos  Kind = "timestamp_nanos"  // "2020-01-31T10:00:00.123456789Z"
	Array           Kind = "array"
	Map             Kind = "map"
	Record          Kind = "record"
	Union           Kind = "union" // the branch's value, with no wrapper
)

var kinds = []Kind{
	Any, Boolean, Int8, Int16, Int32, Int64, Float32, Float64, String, UUID, Enum, Bytes, Fixed, Decimal,
	Date, TimeMillis, TimeMicros, TimestampMillis, TimestampMicros, TimestampNanos, Array, Map, Record, Union,
}

// Schema is one type. It is shared between messages, so it never changes once
// built. A named record may contain itself: code that walks a schema without a
// payload to guide it must remember the record names that it is inside.
type Schema struct {
	Kind     Kind
	Optional bool   // null is allowed
	Default  string // JSON text in payload form; empty for none

	Name       string // full name, dots included
	Version    int
	Doc        string
	Parameters map[string]string

	Precision int       // Decimal; 0 if undeclared
	Scale     int       // Decimal
	Size      int       // Fixed
	Symbols   []string  // Enum
	Local     bool      // timestamps: a wall-clock reading, shown as if in UTC
	Keys      *Schema   // Map, if its keys stand for something other than strings
	Items     *Schema   // Array elements, Map values
	Branches  []*Schema // Union, without null
	Fields    []Field   // Record
	Partial   bool      // Record: the payload may hold fields that are not listed
}

// Field is a member of a record.
type Field struct {
	Name   string
	Schema *Schema
}

// Field returns the type of a record's field, or nil. A nil schema has no
// fields, so calls chain.
func (s *Schema) Field(name string) *Schema {
	if i := s.index(name); i >= 0 {
		return s.Fields[i].Schema
	}
	return nil
}

// Is reports whether s is known and of one of the kinds.
func (s *Schema) Is(kinds ...Kind) bool {
	return s != nil && slices.Contains(kinds, s.Kind)
}

// WithOptional returns s with null allowed or not.
func (s *Schema) WithOptional(optional bool) *Schema {
	if s.Optional == optional {
		return s
	}
	changed := *s
	changed.Optional = optional
	return &changed
}

// WithField returns the record with a field replaced, or added at the end.
// On a nil schema it starts a partial record.
func (s *Schema) WithField(name string, field *Schema) *Schema {
	changed := Schema{Kind: Record, Partial: true}
	if s.Is(Record) {
		changed = *s
		changed.Fields = slices.Clone(s.Fields)
	}
	if i := changed.index(name); i >= 0 {
		changed.Fields[i].Schema = field
	} else {
		changed.Fields = append(changed.Fields, Field{name, field})
	}
	return &changed
}

func (s *Schema) index(name string) int {
	if s == nil {
		return -1
	}
	for i := range s.Fields {
		if s.Fields[i].Name == name {
			return i
		}
	}
	return -1
}
