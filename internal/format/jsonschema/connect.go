package jsonschema

import (
	"cmp"
	"errors"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/nekton/nekton/internal/jsondoc"
	"github.com/nekton/nekton/internal/schema"
	"github.com/nekton/nekton/internal/schema/typed"
)

// This file has what Confluent's JsonSchemaConverter makes of JSON Schema, where that
// differs from nekton's own model.

const unionName = "io.confluent.connect.json.OneOf"

// union makes a struct of a choice between several types.
func union(branches []*schema.Schema, optional bool) *schema.Schema {
	fields := make([]schema.Field, len(branches))
	for i, branch := range branches {
		fields[i] = schema.Field{Name: unionName + ".field." + strconv.Itoa(i), Schema: branch}
	}
	return schema.ConnectUnion(unionName, fields).WithOptional(optional)
}

// oneOf reads a choice between several schemas, other than null.
func (p *parser) oneOf(document string, alternatives []jsontext.Value, optional bool) (_ *schema.Schema, err error) {
	branches := make([]*schema.Schema, len(alternatives))
	for i, text := range alternatives {
		if branches[i], err = p.node(document, text); err != nil {
			return nil, err
		}
	}
	return union(branches, optional), nil
}

// oneOfTypes reads a list of several types, other than null.
func (p *parser) oneOfTypes(document string, k keywords, names []string, optional bool) (_ *schema.Schema, err error) {
	branches := make([]*schema.Schema, len(names))
	for i, name := range names {
		k.Type = jsondoc.AppendString(nil, name)
		if branches[i], err = p.typed(document, &k); err != nil {
			return nil, err
		}
	}
	return union(branches, optional), nil
}

// allOf gives one struct the properties of all parts.
func (p *parser) allOf(document string, k keywords) (*schema.Schema, error) {
	parts := k.AllOf
	k.AllOf = nil
	merged, err := p.typed(document, &k)
	for i := 0; err == nil && i < len(parts); i++ {
		var part *schema.Schema
		switch part, err = p.node(document, parts[i]); {
		case err != nil:
		case merged.Kind == schema.Any, merged.Kind == schema.Record && len(merged.Fields) == 0 && part.Kind == schema.Record:
			merged = part
		case merged.Kind == schema.Record && merged.Name != unionName && part.Name != unionName:
			for _, f := range part.Fields {
				merged = merged.WithField(f.Name, f.Schema)
			}
		}
	}
	return merged, err
}

// asMap turns an array of entries into a map. That is how the converter writes a map
// whose keys are optional or are not strings.
func asMap(s *schema.Schema) error {
	key, value := s.Items.Field("key"), s.Items.Field("value")
	if key == nil || value == nil {
		return errors.New("a map's entries must have the properties key and value")
	}
	s.Kind, s.Keys, s.Items = schema.Map, key, value
	return nil
}

// inConnectOrder sorts properties by the index that the converter gave them.
func inConnectOrder(properties []jsondoc.Member) {
	index := func(m jsondoc.Member) int {
		i, _ := strconv.Atoi(string(member(m.Value, "connect.index"))) // there may be none
		return i
	}
	slices.SortStableFunc(properties, func(a, b jsondoc.Member) int { return cmp.Compare(index(a), index(b)) })
}

// structure writes just the declared fields, and all of them.
func (n *normalizer) structure(s *schema.Schema, r *jsondoc.Reader) error {
	values, i := make([]jsontext.Value, len(s.Fields)), -1
	err := r.Fields(func(name []byte) error {
		value, err := r.Raw()
		if i = s.FieldIndex(name, i+1); i >= 0 {
			values[i] = value
		}
		return err
	})
	if err != nil {
		return err
	}
	n.out = append(n.out, '{')
	for i, f := range s.Fields {
		if i > 0 {
			n.out = append(n.out, ',')
		}
		n.out = append(jsondoc.AppendString(n.out, f.Name), ':')
		if values[i] == nil {
			n.out = append(n.out, cmp.Or(f.Schema.Default, "null")...)
		} else if err := n.document(f.Schema, values[i]); err != nil {
			return schema.InField(f.Name, err)
		}
	}
	n.out = append(n.out, '}')
	return nil
}

func (n *normalizer) entries(s *schema.Schema, r *jsondoc.Reader) error {
	n.out = append(n.out, '{')
	first := len(n.out)
	err := r.Array(func() error {
		entry, err := r.Raw()
		if err != nil {
			return err
		}
		members, _ := jsondoc.Members(nil, entry) // anything else has none
		key, value := jsondoc.Find(members, "key"), jsondoc.Find(members, "value")
		if len(members) != 2 || key == nil || value == nil {
			return errors.New("a map's entry is not a key and a value")
		}
		if len(n.out) > first {
			n.out = append(n.out, ',')
		}
		start := len(n.out)
		if err := n.document(s.Keys, key); err != nil {
			return err
		}
		n.out = schema.EndMapKey(n.out, start)
		return n.document(s.Items, value)
	})
	n.out = append(n.out, '}')
	return err
}

// branch puts a value in the first branch of its JSON type, or else in the struct
// that shares the most names with it.
func (n *normalizer) branch(s *schema.Schema, r *jsondoc.Reader) error {
	value, err := r.Raw()
	if err != nil {
		return err
	}
	chosen, best := -1, 0
	for i, f := range s.Fields {
		if holds(f.Schema, value) {
			chosen = i
			break
		}
		if shared := sharedNames(f.Schema, value); shared > best {
			chosen, best = i, shared
		}
	}
	if chosen < 0 {
		return errors.New("found " + jsondoc.Describe(value.Kind()) + ", which fits no branch of the oneOf")
	}
	n.out, err = s.AppendBranch(n.out, chosen, func(dst []byte) ([]byte, error) {
		n.out = dst
		err := n.document(s.Fields[chosen].Schema, value)
		return n.out, err
	})
	return err
}

func holds(s *schema.Schema, value jsontext.Value) bool {
	switch value.Kind() {
	case '0':
		isCount := s.Kind.IsTemporal() || s.Is(schema.Int8, schema.Int16, schema.Int32, schema.Int64)
		return s.Is(schema.Float32, schema.Float64, schema.Any) || isCount && typed.IsInteger(value) || s.Kind == schema.Decimal && !typed.IsInteger(value)
	case '"':
		return s.Is(schema.String, schema.Any)
	case '[':
		return s.Is(schema.Array, schema.Map, schema.Any)
	case '{':
		return s.Is(schema.Map, schema.Any)
	}
	return s.Is(schema.Boolean, schema.Any)
}

func sharedNames(s *schema.Schema, value jsontext.Value) (count int) {
	if !s.Is(schema.Record) || value.Kind() != '{' {
		return 0
	}
	members, _ := jsondoc.Members(nil, value) // it has been read as JSON
	for _, m := range members {
		if field := s.Field(string(jsondoc.Text(m.Name))); field != nil {
			count += 1 + sharedNames(field, m.Value)
		}
	}
	return count
}
