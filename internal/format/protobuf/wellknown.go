package protobuf

import (
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"

	"github.com/nekton/nekton/internal/schema"
)

// wellKnown is a message type that reads as something other than its fields.
type wellKnown struct {
	schema schema.Schema
	append func([]byte, protoreflect.Message, schema.Kind) ([]byte, error)
	// fields is checked, since a schema may declare a type of its own by this name.
	fields []protoreflect.Kind
}

const (
	int32Kind = protoreflect.Int32Kind
	int64Kind = protoreflect.Int64Kind
)

// wellKnownAs returns how m reads, unless it is an ordinary message or a wrapper.
func wellKnownAs(m protoreflect.MessageDescriptor) (known wellKnown, ok bool) {
	type kinds = []protoreflect.Kind
	switch m.FullName() {
	case "google.protobuf.Timestamp":
		known = wellKnown{schema.Schema{Kind: schema.TimestampNanos}, appendTimestamp, kinds{int64Kind, int32Kind}}
	case "google.type.Date":
		known = wellKnown{schema.Schema{Kind: schema.Date}, appendDate, kinds{int32Kind, int32Kind, int32Kind}}
	case "google.type.TimeOfDay":
		known = wellKnown{schema.Schema{Kind: schema.TimeMicros}, appendTimeOfDay, kinds{int32Kind, int32Kind, int32Kind, int32Kind}}
	case "confluent.type.Decimal":
		variable := schema.Schema{Kind: schema.Any, Name: schema.VariableScaleDecimal}
		known = wellKnown{variable, appendDecimal, kinds{protoreflect.BytesKind, protoreflect.Uint32Kind, int32Kind}}
	case "google.protobuf.Duration", "google.protobuf.FieldMask":
		return wellKnown{schema: schema.Schema{Kind: schema.String}, append: appendCanonical}, isStandard(m)
	case "google.protobuf.Struct", "google.protobuf.Value", "google.protobuf.ListValue":
		return wellKnown{schema: schema.Schema{Kind: schema.Any}, append: appendDynamic}, isStandard(m)
	default:
		return known, false
	}
	return known, hasFields(m, known.fields)
}

func hasFields(m protoreflect.MessageDescriptor, kinds []protoreflect.Kind) bool {
	for i, kind := range kinds {
		if f := m.Fields().ByNumber(protoreflect.FieldNumber(i + 1)); f == nil || f.Kind() != kind || f.IsList() {
			return false
		}
	}
	return m.Fields().Len() == len(kinds)
}

// isStandard reports whether m comes from the library's own google/protobuf files.
func isStandard(m protoreflect.MessageDescriptor) bool {
	standard, err := protoregistry.GlobalFiles.FindDescriptorByName(m.FullName())
	return err == nil && standard == m
}

func isWrapper(m protoreflect.MessageDescriptor) bool {
	return m.ParentFile().Path() == "google/protobuf/wrappers.proto" && isStandard(m)
}

func field(m protoreflect.Message, number protoreflect.FieldNumber) protoreflect.Value {
	return m.Get(m.Descriptor().Fields().ByNumber(number))
}

func appendTimestamp(dst []byte, m protoreflect.Message, kind schema.Kind) ([]byte, error) {
	const firstSecond, lastSecond = -62135596800, 253402300799
	seconds, nanos := field(m, 1).Int(), field(m, 2).Int()
	if seconds < firstSecond || seconds > lastSecond {
		return nil, errors.New("the Timestamp is outside the years 1 to 9999")
	}
	return kind.AppendTemporal(dst, time.Unix(seconds, nanos)), nil
}

// errIncomplete keeps the fields of a value that is not a whole one, such as a birthday without a year.
var errIncomplete = errors.New("not a whole date or time")

func appendDate(dst []byte, m protoreflect.Message, _ schema.Kind) ([]byte, error) {
	year, month, day := int(field(m, 1).Int()), time.Month(field(m, 2).Int()), int(field(m, 3).Int())
	t := time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
	if year < 1 || t.Month() != month || t.Day() != day {
		return nil, errIncomplete
	}
	return schema.Date.AppendTemporal(dst, t), nil
}

func appendTimeOfDay(dst []byte, m protoreflect.Message, kind schema.Kind) ([]byte, error) {
	hour, minute, second, nanos := int(field(m, 1).Int()), int(field(m, 2).Int()), int(field(m, 3).Int()), int(field(m, 4).Int())
	t := time.Date(1970, time.January, 1, hour, minute, second, nanos, time.UTC)
	if t.Hour() != hour || t.Minute() != minute || t.Second() != second || t.Nanosecond() != nanos {
		return nil, errIncomplete
	}
	if kind == schema.TimeMillis {
		return kind.AppendTemporal(dst, t), nil
	}
	return t.AppendFormat(dst, `"15:04:05.999999999"`), nil
}

func appendDecimal(dst []byte, m protoreflect.Message, _ schema.Kind) ([]byte, error) {
	return schema.AppendDecimal(dst, field(m, 1).Bytes(), int(field(m, 3).Int()))
}

// appendCanonical uses Protobuf's own JSON form.
func appendCanonical(dst []byte, m protoreflect.Message, _ schema.Kind) ([]byte, error) {
	text, err := protojson.Marshal(m.Interface())
	if err != nil { // the library's error may quote the value
		return nil, fmt.Errorf("the %s has no JSON form", m.Descriptor().FullName())
	}
	return jsontext.AppendFormat(dst, text) // protojson varies its spacing on purpose
}
