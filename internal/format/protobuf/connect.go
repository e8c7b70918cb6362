package protobuf

import (
	"strconv"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/nekton/nekton/internal/jsondoc"
	"github.com/nekton/nekton/internal/schema"
)

// This file has what Confluent's ProtobufConverter makes of Protobuf, where that
// differs from nekton's own model.

const unionPrefix = "io.confluent.connect.protobuf.Union."

// realOneofs leaves out those that stand for proto3's optional, which come last.
func realOneofs(m protoreflect.MessageDescriptor) (count int) {
	for count < m.Oneofs().Len() && !m.Oneofs().Get(count).IsSynthetic() {
		count++
	}
	return count
}

func inOneof(f protoreflect.FieldDescriptor) bool {
	return f.ContainingOneof() != nil && !f.ContainingOneof().IsSynthetic()
}

// connectFields gives s a struct for each oneof, and then the other fields. All are optional.
func (t *types) connectFields(s *schema.Schema, m protoreflect.MessageDescriptor) {
	var others []protoreflect.FieldDescriptor
	for i := range m.Fields().Len() {
		if f := m.Fields().Get(i); !inOneof(f) {
			others = append(others, f)
		}
	}
	oneofs := realOneofs(m)
	s.Fields = make([]schema.Field, oneofs+len(others))
	for i := range oneofs {
		oneof := m.Oneofs().Get(i)
		branches := make([]schema.Field, oneof.Fields().Len())
		for j := range branches {
			branches[j] = schema.Field{Name: string(oneof.Fields().Get(j).Name()), Schema: t.field(oneof.Fields().Get(j))}
		}
		name := string(oneof.Name())
		if !t.model.BareOneofNames {
			name += "_" + strconv.Itoa(i)
		}
		s.Fields[i] = schema.Field{Name: name, Schema: schema.ConnectUnion(unionPrefix+string(oneof.Name()), branches).WithOptional(true)}
	}
	for i, f := range others {
		s.Fields[oneofs+i] = schema.Field{Name: string(f.Name()), Schema: t.field(f).WithOptional(true)}
	}
}

// appendStruct writes the fields that connectFields lists.
func (t *types) appendStruct(dst []byte, m protoreflect.Message) (_ []byte, err error) {
	descriptor := m.Descriptor()
	dst = append(dst, '{')
	count := realOneofs(descriptor)
	for i, union := range t.byName[descriptor.FullName()].Fields[:count] {
		dst = append(jsondoc.AppendString(separate(dst, i), union.Name), ':')
		f := m.WhichOneof(descriptor.Oneofs().Get(i))
		if f == nil {
			dst = append(dst, "null"...)
			continue
		}
		dst, err = union.Schema.AppendBranch(dst, union.Schema.FieldIndex([]byte(f.Name()), 0), func(dst []byte) ([]byte, error) {
			return t.appendSingle(dst, f, m.Get(f))
		})
		if err != nil {
			return nil, schema.InField(union.Name, err)
		}
	}
	for i := range descriptor.Fields().Len() {
		if f := descriptor.Fields().Get(i); !inOneof(f) {
			nullable := f.HasOptionalKeyword() || f.Kind() == protoreflect.MessageKind
			if dst, err = t.appendField(separate(dst, count), m, f, nullable); err != nil {
				return nil, err
			}
			count++
		}
	}
	return append(dst, '}'), nil
}

// isEntryList reports whether a repeated message reads as a map. The converter goes by
// names alone.
func (t *types) isEntryList(f protoreflect.FieldDescriptor) bool {
	entry := f.Message()
	if !f.IsList() || entry == nil || entry.Fields().Len() != 2 {
		return false
	}
	key, value := entry.Fields().Get(0), entry.Fields().Get(1)
	return (t.mapEntries[entry.FullName()] || t.model.Connect && strings.HasSuffix(string(entry.Name()), "Entry")) &&
		key.Name() == "key" && value.Name() == "value" && key.Cardinality() != protoreflect.Repeated && value.Cardinality() != protoreflect.Repeated
}

// wellKnownAs is the function of that name in t's model. Connect's times stop at
// milliseconds, and it knows neither durations nor field masks.
func (t *types) wellKnownAs(m protoreflect.MessageDescriptor) (wellKnown, bool) {
	known, ok := wellKnownAs(m)
	if !ok || !t.model.Connect {
		return known, ok
	}
	switch known.schema.Kind {
	case schema.TimestampNanos:
		known.schema.Kind = schema.TimestampMillis
	case schema.TimeMicros:
		known.schema.Kind = schema.TimeMillis
	case schema.String:
		return known, false
	}
	return known, true
}
