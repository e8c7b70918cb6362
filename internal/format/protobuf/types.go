package protobuf

import (
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/nekton/nekton/internal/schema"
)

// types holds the type of each message, and writes messages as those types.
type types struct {
	model      schema.Model
	byName     map[protoreflect.FullName]*schema.Schema
	mapEntries map[protoreflect.FullName]bool
}

var scalarKinds = map[protoreflect.Kind]schema.Kind{
	protoreflect.BoolKind: schema.Boolean, protoreflect.StringKind: schema.String, protoreflect.BytesKind: schema.Bytes,
	protoreflect.FloatKind: schema.Float32, protoreflect.DoubleKind: schema.Float64,
	protoreflect.Int32Kind: schema.Int32, protoreflect.Sint32Kind: schema.Int32, protoreflect.Sfixed32Kind: schema.Int32,
	protoreflect.Int64Kind: schema.Int64, protoreflect.Sint64Kind: schema.Int64, protoreflect.Sfixed64Kind: schema.Int64,
	protoreflect.Uint32Kind: schema.Int64, protoreflect.Fixed32Kind: schema.Int64,
}

func (t *types) addAll(messages protoreflect.MessageDescriptors) {
	for i := range messages.Len() {
		t.message(messages.Get(i))
		t.addAll(messages.Get(i).Messages())
	}
}

func (t *types) message(m protoreflect.MessageDescriptor) *schema.Schema {
	if s, ok := t.byName[m.FullName()]; ok {
		return s
	}
	s := new(schema.Schema)
	t.byName[m.FullName()] = s
	fields := m.Fields()
	switch known, isKnown := t.wellKnownAs(m); {
	case isKnown:
		*s = known.schema
	case isWrapper(m):
		*s = *t.single(fields.Get(0))
	case t.model.Connect:
		*s = schema.Schema{Kind: schema.Record, Name: string(m.FullName())}
		t.connectFields(s, m)
	default:
		// Allocated first: a recursive reference copies this record while its fields are
		// still being read, and must share them.
		*s = schema.Schema{Kind: schema.Record, Name: string(m.FullName()), Fields: make([]schema.Field, fields.Len())}
		for i := range s.Fields {
			s.Fields[i] = schema.Field{Name: string(fields.Get(i).Name()), Schema: t.field(fields.Get(i))}
		}
	}
	return s
}

func (t *types) field(f protoreflect.FieldDescriptor) *schema.Schema {
	switch {
	case f.IsMap():
		return schema.MapOf(t.single(f.MapKey()), t.refined(t.single(f.MapValue()), f.MapValue()))
	case t.isEntryList(f):
		key, value := f.Message().Fields().Get(0), f.Message().Fields().Get(1)
		return schema.MapOf(t.refined(t.single(key), key), t.refined(t.single(value), value))
	case f.IsList():
		return &schema.Schema{Kind: schema.Array, Items: t.refined(t.single(f), f)}
	default:
		return t.refined(t.single(f), f).WithOptional(f.HasPresence() && f.Cardinality() != protoreflect.Required)
	}
}

func (t *types) single(f protoreflect.FieldDescriptor) *schema.Schema {
	switch {
	case f.Message() != nil:
		return t.message(f.Message())
	case f.Enum() != nil:
		s := &schema.Schema{Kind: schema.Enum, Name: string(f.Enum().FullName())}
		for i := range f.Enum().Values().Len() {
			s.Symbols = append(s.Symbols, string(f.Enum().Values().Get(i).Name()))
		}
		return s
	case f.Kind() == protoreflect.Uint64Kind, f.Kind() == protoreflect.Fixed64Kind:
		if t.model.Connect {
			return &schema.Schema{Kind: schema.Int64}
		}
		return &schema.Schema{Kind: schema.Decimal, Precision: len("18446744073709551615")}
	default:
		return &schema.Schema{Kind: scalarKinds[f.Kind()]}
	}
}
