package protobuf

import (
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/nekton/nekton/internal/jsondoc"
	"github.com/nekton/nekton/internal/schema"
)

func (t *types) appendMessage(dst []byte, m protoreflect.Message) (_ []byte, err error) {
	if known, ok := t.wellKnownAs(m.Descriptor()); ok {
		out, err := known.append(dst, m, known.schema.Kind)
		if errors.Is(err, errIncomplete) {
			return t.appendFields(dst, m)
		}
		return out, err
	}
	if isWrapper(m.Descriptor()) {
		f := m.Descriptor().Fields().Get(0)
		return t.appendSingle(dst, f, m.Get(f))
	}
	if t.model.Connect {
		return t.appendStruct(dst, m)
	}
	return t.appendFields(dst, m)
}

func (t *types) appendFields(dst []byte, m protoreflect.Message) (_ []byte, err error) {
	dst = append(dst, '{')
	fields := m.Descriptor().Fields()
	for i := 0; i < fields.Len() && err == nil; i++ {
		f := fields.Get(i)
		dst, err = t.appendField(separate(dst, i), m, f, f.HasPresence() && !f.HasDefault())
	}
	return append(dst, '}'), err
}

// appendField writes a member of an object. A nullable one is null if it is unset.
func (t *types) appendField(dst []byte, m protoreflect.Message, f protoreflect.FieldDescriptor, nullable bool) (_ []byte, err error) {
	switch dst = append(jsondoc.AppendString(dst, f.Name()), ':'); {
	case len(dst) > jsondoc.MaxBytes:
		return nil, schema.ErrTooLarge
	case f.IsMap():
		dst, err = t.appendMap(dst, f, m.Get(f).Map())
	case t.isEntryList(f):
		dst, err = t.appendEntries(dst, f, m.Get(f).List())
	case f.IsList():
		dst, err = t.appendList(dst, f, m.Get(f).List())
	case nullable && !m.Has(f):
		dst = append(dst, "null"...)
	default:
		dst, err = t.appendSingle(dst, f, m.Get(f))
	}
	if err != nil {
		return nil, schema.InField(string(f.Name()), err)
	}
	return dst, nil
}

// appendEntries writes a list of entries as appendMap would. The last with a key wins.
func (t *types) appendEntries(dst []byte, f protoreflect.FieldDescriptor, list protoreflect.List) (_ []byte, err error) {
	key, value := f.Message().Fields().Get(0), f.Message().Fields().Get(1)
	values := make(map[string]protoreflect.Value, list.Len())
	for i := range list.Len() {
		entry := list.Get(i).Message()
		name, err := t.appendSingle(nil, key, entry.Get(key))
		if err != nil {
			return nil, err
		}
		values[string(jsondoc.Text(name))] = entry.Get(value)
	}
	dst = append(dst, '{')
	for i, name := range slices.Sorted(maps.Keys(values)) {
		if dst, err = t.appendSingle(append(jsondoc.AppendString(separate(dst, i), name), ':'), value, values[name]); err != nil {
			return nil, err
		}
	}
	return append(dst, '}'), nil
}

func (t *types) appendList(dst []byte, f protoreflect.FieldDescriptor, list protoreflect.List) (_ []byte, err error) {
	dst = append(dst, '[')
	for i := 0; i < list.Len() && err == nil; i++ {
		dst, err = t.appendSingle(separate(dst, i), f, list.Get(i))
	}
	return append(dst, ']'), err
}

// appendMap sorts the keys, so that one message always gives the same JSON.
func (t *types) appendMap(dst []byte, f protoreflect.FieldDescriptor, entries protoreflect.Map) (_ []byte, err error) {
	var keys []protoreflect.MapKey
	for key := range entries.Range {
		keys = append(keys, key)
	}
	slices.SortFunc(keys, func(a, b protoreflect.MapKey) int { return strings.Compare(a.String(), b.String()) })
	dst = append(dst, '{')
	for i := 0; i < len(keys) && err == nil; i++ {
		dst = append(jsondoc.AppendString(separate(dst, i), keys[i].String()), ':')
		dst, err = t.appendSingle(dst, f.MapValue(), entries.Get(keys[i]))
	}
	return append(dst, '}'), err
}

func (t *types) appendSingle(dst []byte, f protoreflect.FieldDescriptor, v protoreflect.Value) (_ []byte, err error) {
	switch f.Kind() {
	case protoreflect.MessageKind, protoreflect.GroupKind:
		return t.appendMessage(dst, v.Message())
	case protoreflect.EnumKind:
		if symbol := f.Enum().Values().ByNumber(v.Enum()); symbol != nil {
			return jsondoc.AppendString(dst, symbol.Name()), nil
		}
		if t.model.Connect { // the name that Java makes up
			return jsondoc.AppendString(dst, "UNKNOWN_ENUM_VALUE_"+string(f.Enum().Name())+"_"+strconv.Itoa(int(v.Enum()))), nil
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
		if t.model.Connect { // Java has no unsigned long
			return strconv.AppendInt(dst, int64(v.Uint()), 10), nil
		}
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
