package template

import (
	"errors"
	"fmt"
	"strconv"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/nekton/nekton/internal/jsondoc"
	"github.com/nekton/nekton/internal/schema"
	"github.com/nekton/nekton/internal/schema/typed"
)

// Part is a record's key or value.
type Part struct {
	Data   []byte // nil for null
	JSON   bool   // Data is a JSON document, and not text or bytes
	Schema *schema.Schema
	// AsInConnect allows the dates and times that Connect takes for integers or strings.
	AsInConnect bool
}

// step is one move down a path.
type step struct {
	source string // as the template has it
	name   string // for an index, its digits
	index  int    // negative for a name
}

// textAt returns the stringable leaf at the end of a path.
func (p Part) textAt(steps []step) ([]byte, error) {
	if p.Data == nil {
		return nil, errors.New("the record has none (it is null)")
	}
	if !p.JSON {
		return validText(p.Data)
	}
	node, nodeType := jsontext.Value(p.Data), p.Schema
	var err error
	if len(steps) == 0 {
		node, err = typed.Document(p.Data)
	}
	for _, s := range steps {
		if node, nodeType, err = s.descend(node, nodeType); err != nil {
			break
		}
	}
	if err != nil {
		return nil, err
	}
	nodeType = typed.Branch(nodeType, node)
	if p.AsInConnect && node.Kind() == '"' && nodeType.OrUnknown().Kind.IsTemporal() {
		switch unit, logical := typed.InConnect(nodeType); {
		case unit == schema.String:
			return jsondoc.Text(node), nil
		case !logical:
			count, err := unit.ParseCount(node, 64)
			return strconv.AppendInt(nil, count, 10), err
		}
	}
	return leafText(node, nodeType)
}

func (s step) descend(parent jsontext.Value, parentType *schema.Schema) (child jsontext.Value, childType *schema.Schema, err error) {
	parentType = typed.Branch(parentType, parent)
	err = jsondoc.Read(parent, func(r *jsondoc.Reader) error {
		take := func(wanted bool) error {
			value, err := r.Raw()
			if wanted {
				child = value
			}
			return err
		}
		kind, position := r.PeekKind(), -1
		switch {
		case kind == '[' && s.index >= 0:
			return r.Array(func() error { position++; return take(position == s.index) })
		case kind == '{' && (s.index < 0 || parentType.Is(schema.Map)): // a map's keys may be integers
			return r.Object(func(name jsontext.Value) error { return take(string(jsondoc.Text(name)) == s.name) })
		}
		if err := r.SkipValue(); err != nil {
			return err
		}
		return fmt.Errorf("%s cannot be taken from %s", s.source, jsondoc.Describe(kind))
	})
	if err == nil && child == nil {
		err = fmt.Errorf("%s is missing", s.source)
	}
	return child, typed.Child(parentType, s.name), err
}

func leafText(leaf jsontext.Value, leafType *schema.Schema) ([]byte, error) {
	what := jsondoc.Describe(leaf.Kind())
	switch leaf.Kind() {
	case 't', 'f':
		return leaf, nil
	case '"':
		if data, ok := typed.Binary(leaf, leafType); ok {
			return validText(data)
		}
		if leafType == nil || !leafType.Kind.IsTemporal() {
			return jsondoc.Text(leaf), nil
		}
		what = "a " + string(leafType.Kind)
	case '0':
		switch {
		case leafType.Is(schema.Float32, schema.Float64, schema.Decimal):
			what = "a " + string(leafType.Kind)
		case !typed.IsInteger(leaf):
			what = "a float"
		default:
			return leaf, nil
		}
	}
	return nil, fmt.Errorf("it is %s; only a string, an integer, a boolean or UTF-8 bytes can be part of a name", what)
}

func validText(data []byte) ([]byte, error) {
	if !utf8.Valid(data) {
		return nil, errors.New("it is not valid UTF-8")
	}
	return data, nil
}
