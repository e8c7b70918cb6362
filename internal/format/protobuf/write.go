package protobuf

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/nekton/nekton/internal/jsondoc"
	"github.com/nekton/nekton/internal/schema"
)

func appendMessage(dst []byte, m protoreflect.Message) (_ []byte, err error) {
	if known, ok := wellKnownAs(m.Descriptor()); ok {
		return known.append(dst, m)
	}
	if isWrapper(m.Descriptor()) {
		f := m.Descriptor().Fields().Get(0)
		return appendSingle(dst, f, m.Get(f))
	}
	return appendFields(dst, m)
}

func appendFields(dst []byte, m protoreflect.Message) (_ []byte, err error) {
	dst = append(dst, '{')
	fields := m.Descriptor().Fields()
	for i := range fields.Len() {
		f := fields.Get(i)
		dst = append(jsondoc.AppendString(separate(dst, i), f.Name()), ':')
		switch {
		case len(dst) > jsondoc.MaxBytes:
			return nil, schema.ErrTooLarge
		case f.IsMap():
			dst, err = appendMap(dst, f, m.Get(f).Map())
		case f.IsList():
			dst, err = appendList(dst, f, m.Get(f).List())
		case f.HasPresence() && !m.Has(f) && !f.HasDefault():
			dst = append(dst, "null"...)
		default:
			dst, err = appendSingle(dst, f, m.Get(f))
		}
		if err != nil {
			return nil, schema.InField(string(f.Name()), err)
		}
	}
	return append(dst, '}'), nil
}

func appendList(dst []byte, f protoreflect.FieldDescriptor, list protoreflect.List) (_ []byte, err error) {
	dst = append(dst, '[')
	for i := 0; i < list.Len() && err == nil; i++ {
		dst, err = appendSingle(separate(dst, i), f, list.Get(i))
	}
	return append(dst, ']'), err
}

// appendMap sorts the keys, so that one message always gives the same JSON.
func appendMap(dst []byte, f protoreflect.FieldDescriptor, entries protoreflect.Map) (_ []byte, err error) {
	var keys []protoreflect.MapKey
	for key := range entries.Range {
		keys = append(keys, key)
	}
	slices.SortFunc(keys, func(a, b protoreflect.MapKey) int { return strings.Compare(a.String(), b.String()) })
	dst = append(dst, '{')
	for i := 0; i < len(keys) && err == nil; i++ {
		dst = append(jsondoc.AppendString(separate(dst, i), keys[i].String()), ':')
		dst, err = appendSingle(dst, f.MapValue(), entries.Get(keys[i]))
	}
	return append(dst, '}'), err
}

func appendSingle(dst []byte, f protoreflect.FieldDescriptor, v protoreflect.Value) (_ []byte, err error) {
	switch f.Kind() {
	case protoreflect.MessageKind, protoreflect.GroupKind:
		return appendMessage(dst, v.Message())
	case protoreflect.EnumKind:
		if symbol := f.Enum().Values().ByNumber(v.Enum()); symbol != nil {
			return jsondoc.AppendString(dst, symbol.Name()), nil
		}
		return strconv.AppendInt(dst, int64(v.Enum()), 10), nil
	case protoreflect.StringKind:
		if dst, err = jsontext.AppendQuote(dst, v.String()); err != nil {
			return nil, errors.New("the string is not UTF-8")
		}
		return dst, nil
	case protoreflect.BytesKind:
		return schema.AppendBytes(dst, v.Bytes()), nil
	case protoreflect.BoolKind:
		return strconv.AppendBool(dst, v.Bool()), nil
	case protoreflect.FloatKind, protoreflect.DoubleKind:
		return schema.AppendFloat(dst, v.Float(), scalarKinds[f.Kind()].Bits()), nil
	case protoreflect.Uint32Kind, protoreflect.Fixed32Kind, protoreflect.Uint64Kind, protoreflect.Fixed64Kind:
		return strconv.AppendUint(dst, v.Uint(), 10), nil
	default:
		return strconv.AppendInt(dst, v.Int(), 10), nil
	}
}

func separate(dst []byte, index int) []byte {
	if index > 0 {
		return append(dst, ',')
	}
	return dst
}
