package connect

import (
	"errors"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/nekton/nekton/internal/jsondoc"
	"github.com/nekton/nekton/internal/schema"
)

// transcoder turns Connect's spelling of a value into nekton's or, when
// encoding, back. The two differ only in scalars and in maps.
type transcoder struct {
	encoding       bool
	replaceNull    bool
	dropUndeclared bool
	out            []byte
}

func (t transcoder) document(dst []byte, s *schema.Schema, doc []byte) ([]byte, error) {
	t.out = dst
	if err := jsondoc.Read(doc, func(r *jsondoc.Reader) error { return t.value(s, r) }); err != nil {
		return nil, err
	}
	return t.out, nil
}

func (t *transcoder) value(s *schema.Schema, r *jsondoc.Reader) error {
	switch kind := r.PeekKind(); {
	case len(t.out) > jsondoc.MaxBytes:
		return schema.ErrTooLarge
	case kind == 'n':
		if err := r.SkipValue(); err != nil {
			return err
		}
		return t.null(s)
	case s.Kind == schema.Record:
		return t.record(s, r)
	case s.Kind == schema.Array:
		t.out = append(t.out, '[')
		return t.close(']', r.Array(func() error {
			t.separate()
			return t.value(s.Items, r)
		}))
	case s.Kind == schema.Map:
		return t.entries(s, r)
	}
	value, err := r.Raw()
	switch {
	case err != nil:
	case t.encoding:
		t.out, err = appendEncoded(t.out, s, value)
	default:
		t.out, err = appendDecoded(t.out, s, value)
	}
	return err
}

func (t *transcoder) null(s *schema.Schema) error {
	switch {
	case s.Default != "" && !t.encoding && (t.replaceNull || !s.Optional):
		t.out = append(t.out, s.Default...)
	case s.Optional:
		t.out = append(t.out, "null"...)
	default:
		return errors.New("it is null or missing, but not optional")
	}
	return nil
}

func (t *transcoder) record(s *schema.Schema, r *jsondoc.Reader) error {
	t.out = append(t.out, '{')
	seen, guess, place := make([]bool, len(s.Fields)), 0, 0
	err := r.Object(func(quoted jsontext.Value) (err error) {
		name := jsondoc.Text(quoted)
		i := s.FieldIndex(name, guess)
		if i < 0 && t.dropUndeclared {
			return r.SkipValue()
		}
		t.separate()
		t.out = append(append(t.out, quoted...), ':')
		switch place++; {
		case i >= 0:
			seen[i], guess = true, i+1
			err = t.value(s.Fields[i].Schema, r)
		case t.encoding:
			err = errors.New("the schema has no such field")
		default:
			var value jsontext.Value
			value, err = r.Raw()
			t.out = append(t.out, value...)
		}
		if err != nil {
			return schema.InMember(string(name), place, i >= 0, err)
		}
		return nil
	})
	for i := 0; err == nil && i < len(seen); i++ {
		if !seen[i] {
			err = t.absent(s.Fields[i])
		}
	}
	return t.close('}', err)
}

func (t *transcoder) absent(f schema.Field) (err error) {
	t.separate()
	t.out = append(jsondoc.AppendString(t.out, f.Name), ':')
	switch {
	case f.Schema.Default == "":
		err = t.null(f.Schema)
	case t.encoding:
		t.out, err = t.document(t.out, f.Schema, []byte(f.Schema.Default))
	default:
		t.out = append(t.out, f.Schema.Default...)
	}
	if err != nil {
		return schema.InField(f.Name, err)
	}
	return nil
}

// entries handles a map. Unless its keys are strings, Connect writes it as an array
// of pairs, and nekton as an object whose names are the keys' text.
func (t *transcoder) entries(s *schema.Schema, r *jsondoc.Reader) error {
	paired := isPaired(s)
	if paired && t.encoding {
		t.out = append(t.out, '[')
		return t.close(']', r.Object(func(name jsontext.Value) error { return t.encodePair(s, name, r) }))
	}
	t.out = append(t.out, '{')
	if paired {
		return t.close('}', r.Array(func() error { return t.decodePair(s, r) }))
	}
	return t.close('}', r.Object(func(name jsontext.Value) error {
		t.separate()
		t.out = append(append(t.out, name...), ':')
		return t.value(s.Items, r)
	}))
}

func isPaired(s *schema.Schema) bool { return s.Keys != nil && stored(s.Keys) != schema.String }

func (t *transcoder) encodePair(s *schema.Schema, name jsontext.Value, r *jsondoc.Reader) error {
	key, err := t.document(nil, s.Keys, name)
	if err != nil {
		if key, err = t.document(nil, s.Keys, jsondoc.Text(name)); err != nil {
			return errors.New("a map's key does not fit its type")
		}
	}
	t.separate()
	t.out = append(append(append(t.out, '['), key...), ',')
	return t.close(']', t.value(s.Items, r))
}

func (t *transcoder) decodePair(s *schema.Schema, r *jsondoc.Reader) error {
	t.separate()
	count := 0
	err := r.Array(func() error {
		if count++; count > 1 {
			return t.value(s.Items, r)
		}
		start := len(t.out)
		if err := t.value(s.Keys, r); err != nil {
			return err
		}
		t.out = schema.EndMapKey(t.out, start)
		return nil
	})
	if err == nil && count != 2 {
		return errors.New("a map's entry is not a key and a value")
	}
	return err
}

// separate writes a comma, unless a container has just been opened.
func (t *transcoder) separate() {
	if last := t.out[len(t.out)-1]; last != '{' && last != '[' {
		t.out = append(t.out, ',')
	}
}

func (t *transcoder) close(bracket byte, err error) error {
	t.out = append(t.out, bracket)
	return err
}
