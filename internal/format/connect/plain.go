package connect

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/nekton/nekton/internal/jsondoc"
	"github.com/nekton/nekton/internal/schema"
	"github.com/nekton/nekton/internal/schema/typed"
)

// ReadPlain returns the JSON that JsonConverter finds in data. It reads nothing as null,
// and allows zeros before a number.
func ReadPlain(data []byte) ([]byte, error) {
	if jsondoc.Validate(data) == nil {
		return data, nil
	}
	if len(bytes.Trim(jsondoc.TrimBOM(data), " \t\r\n")) == 0 {
		return []byte("null"), nil
	}
	data = withoutLeadingZeros(data)
	return data, jsondoc.Validate(data)
}

func withoutLeadingZeros(data []byte) []byte {
	isDigit := func(c byte) bool { return '0' <= c && c <= '9' }
	out := make([]byte, 0, len(data))
	var inString, escaped, inNumber bool
	for i, c := range data {
		switch {
		case inString:
			inString, escaped = escaped || c != '"', !escaped && c == '\\'
		case c == '0' && !inNumber && i+1 < len(data) && isDigit(data[i+1]):
			continue
		default:
			inString = c == '"'
			inNumber = isDigit(c) || inNumber && bytes.IndexByte([]byte(".eE+-"), c) >= 0
		}
		out = append(out, c)
	}
	return out
}

// PlainWriter spells payloads as JsonConverter does without schemas: decimals as base64,
// dates and times as counts, and maps whose keys are not strings as lists of pairs.
type PlainWriter struct {
	// NumericDecimals leaves decimals as numbers.
	NumericDecimals bool
	// Renamed gives some members another name.
	Renamed map[string]string
}

// Append appends doc without white space. What does not fit s, which may be nil,
// stays as it is.
func (w PlainWriter) Append(dst, doc []byte, s *schema.Schema) ([]byte, error) {
	p := plainWalk{w, transcoder{out: dst}}
	err := jsondoc.Read(doc, func(r *jsondoc.Reader) error { return p.write(s, r) })
	return p.out, err
}

type plainWalk struct {
	PlainWriter
	transcoder
}

func (p *plainWalk) write(s *schema.Schema, r *jsondoc.Reader) error {
	switch kind := r.PeekKind(); {
	case len(p.out) > jsondoc.MaxBytes:
		return schema.ErrTooLarge
	case s.Is(schema.Union):
	case kind == '{' && s.Is(schema.Map) && isPaired(s):
		p.out = append(p.out, '[')
		return p.close(']', r.Object(func(name jsontext.Value) error { return p.pair(s, name, r) }))
	case kind == '{':
		p.out = append(p.out, '{')
		return p.close('}', r.Object(func(name jsontext.Value) error {
			p.separate()
			text := string(jsondoc.Text(name))
			if other, ok := p.Renamed[text]; ok {
				name = jsondoc.AppendString(nil, other)
			}
			p.out = append(append(p.out, name...), ':')
			return p.write(typed.Child(s, text), r)
		}))
	case kind == '[':
		p.out = append(p.out, '[')
		return p.close(']', r.Array(func() error {
			p.separate()
			return p.write(typed.Child(s, ""), r)
		}))
	}
	value, err := r.Raw()
	switch {
	case err != nil:
		return err
	case s.Is(schema.Union):
		p.out, err = p.Append(p.out, value, typed.Branch(s, value))
		return err
	case s != nil && (s.Kind.IsTemporal() || !p.NumericDecimals && (s.Kind == schema.Decimal || s.IsVariableDecimal())):
		if out, err := appendEncoded(p.out, s, value); err == nil {
			p.out = out
			return nil
		}
	}
	p.out = append(p.out, value...)
	return nil
}

func (p *plainWalk) pair(s *schema.Schema, name jsontext.Value, r *jsondoc.Reader) (err error) {
	key := name
	if text := jsondoc.Text(name); !s.Keys.Is(schema.Bytes, schema.Fixed) && jsondoc.Validate(text) == nil {
		key = text
	}
	p.separate()
	if p.out, err = p.Append(append(p.out, '['), key, s.Keys); err != nil {
		return err
	}
	p.out = append(p.out, ',')
	return p.close(']', p.write(s.Items, r))
}
