package jsonschema

import (
	"github.com/go-json-experiment/json/jsontext"

	"github.com/nekton/nekton/internal/jsondoc"
	"github.com/nekton/nekton/internal/schema"
)

// Normalize returns doc with timestamps in UTC and Connect's epoch counts as
// text. With replaceNull, a null takes its default. All else stays as it is.
func Normalize(doc []byte, s *schema.Schema, replaceNull bool) ([]byte, error) {
	n := normalizer{out: make([]byte, 0, len(doc)), replaceNull: replaceNull}
	if err := jsondoc.Read(doc, func(r *jsondoc.Reader) error { return n.value(s, r) }); err != nil {
		return nil, err
	}
	return n.out, nil
}

type normalizer struct {
	out         []byte
	replaceNull bool
}

func (n *normalizer) value(s *schema.Schema, r *jsondoc.Reader) error {
	switch kind := r.PeekKind(); {
	case len(n.out) > jsondoc.MaxBytes:
		return schema.ErrTooLarge
	case kind == '{' && s.Is(schema.Record, schema.Map):
		return n.object(s, r)
	case kind == '[' && s.Is(schema.Array):
		return n.array(s, r)
	}
	value, err := r.Raw()
	if err == nil {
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
