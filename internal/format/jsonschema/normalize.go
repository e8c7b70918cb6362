package jsonschema

import (
	"github.com/go-json-experiment/json/jsontext"

	"github.com/nekton/nekton/internal/jsondoc"
	"github.com/nekton/nekton/internal/schema"
)

// Normalize returns doc with timestamps in UTC and Connect's epoch counts and
// decimals in payload form. With replaceNull, a null takes its default. All else stays as it is.
func Normalize(doc []byte, s *schema.Schema, replaceNull bool) ([]byte, error) {
	return NormalizeFor(schema.Model{}, doc, s, replaceNull)
}

// NormalizeFor is Normalize for a schema from ParseFor.
func NormalizeFor(model schema.Model, doc []byte, s *schema.Schema, replaceNull bool) ([]byte, error) {
	n := normalizer{out: make([]byte, 0, len(doc)), replaceNull: replaceNull, connect: model.Connect}
	if err := n.document(s, doc); err != nil {
		return nil, err
	}
	return n.out, nil
}

type normalizer struct {
	out         []byte
	replaceNull bool
	connect     bool
}

func (n *normalizer) document(s *schema.Schema, doc []byte) error {
	return jsondoc.Read(doc, func(r *jsondoc.Reader) error { return n.value(s, r) })
}

func (n *normalizer) value(s *schema.Schema, r *jsondoc.Reader) error {
	switch kind := r.PeekKind(); {
	case len(n.out) > jsondoc.MaxBytes:
		return schema.ErrTooLarge
	case n.connect && kind != 'n' && s.Is(schema.Record) && s.Name == unionName:
		return n.branch(s, r)
	case n.connect && kind == '{' && s.Is(schema.Record):
		return n.structure(s, r)
	case kind == '[' && s.Is(schema.Map) && s.Keys != nil:
		return n.entries(s, r)
	case kind == '{' && s.Is(schema.Record, schema.Map):
		return n.object(s, r)
	case kind == '[' && s.Is(schema.Array):
		return n.array(s, r)
	}
	value, err := r.Raw()
	switch {
	case err != nil:
	case value.Kind() == '"' && s.Is(schema.Decimal):
		var unscaled []byte
		if unscaled, err = schema.ParseBytes(value); err == nil {
			n.out, err = schema.AppendDecimal(n.out, unscaled, s.Scale)
		}
	default:
		n.out = n.appendScalar(s.OrUnknown(), value)
	}
	return err
}

func (n *normalizer) object(s *schema.Schema, r *jsondoc.Reader) error {
	n.out = append(n.out, '{')
	count := 0
	err := r.Object(func(name jsontext.Value) error {
		field := s.Items
		if i := s.FieldIndex(jsondoc.Text(name), count); i >= 0 {
			field = s.Fields[i].Schema
		}
		if count++; count > 1 {
			n.out = append(n.out, ',')
		}
		n.out = append(append(n.out, name...), ':')
		return n.value(field, r)
	})
	n.out = append(n.out, '}')
	return err
}

func (n *normalizer) array(s *schema.Schema, r *jsondoc.Reader) error {
	n.out = append(n.out, '[')
	start := len(n.out)
	err := r.Array(func() error {
		if len(n.out) > start {
			n.out = append(n.out, ',')
		}
		return n.value(s.Items, r)
	})
	n.out = append(n.out, ']')
	return err
}

func (n *normalizer) appendScalar(s *schema.Schema, value jsontext.Value) []byte {
	switch kind := value.Kind(); {
	case kind == 'n' && n.replaceNull && s.Default != "":
		return append(n.out, s.Default...)
	case kind == '"' && s.Kind == schema.TimestampMicros:
		if out, ok := schema.AppendInUTC(n.out, jsondoc.Text(value)); ok {
			return out
		}
	case kind == '0' && s.Kind.IsTemporal():
		logical, _ := schema.LogicalNamed(s.Name)
		if count, err := schema.ParseInt(value, 64); err == nil && (logical.Stored == schema.Int32 || logical.Stored == schema.Int64) {
			return s.EpochKind().AppendEpoch(n.out, count)
		}
	}
	return append(n.out, value...)
}
