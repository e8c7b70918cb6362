package connect

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/nekton/nekton/internal/schema"
)

// declaration is a schema as JsonConverter writes it, in the same order.
type declaration struct {
	Type       string            `json:"type"`
	Items      *declaration      `json:"items,omitzero"`
	Keys       *declaration      `json:"keys,omitzero"`
	Values     *declaration      `json:"values,omitzero"`
	Fields     []*declaration    `json:"fields,omitzero"`
	Optional   bool              `json:"optional"`
	Name       string            `json:"name,omitzero"`
	Version    int               `json:"version,omitzero"`
	Doc        string            `json:"doc,omitzero"`
	Parameters map[string]string `json:"parameters,omitempty"`
	Default    jsontext.Value    `json:"default,omitzero"`
	Field      *string           `json:"field,omitzero"`
}

// typeNames has the kinds that Connect stores.
var typeNames = map[schema.Kind]string{
	schema.Boolean: "boolean", schema.Int8: "int8", schema.Int16: "int16", schema.Int32: "int32", schema.Int64: "int64",
	schema.Float32: "float", schema.Float64: "double", schema.String: "string", schema.Bytes: "bytes",
	schema.Array: "array", schema.Map: "map", schema.Record: "struct",
}

// kinds also has float32 and float64, which Connect's own documentation uses.
var kinds = func() map[string]schema.Kind {
	kinds := map[string]schema.Kind{"float32": schema.Float32, "float64": schema.Float64}
	for kind, name := range typeNames {
		kinds[name] = kind
	}
	return kinds
}()

// stored returns the kind in which Connect holds a value of type s.
func stored(s *schema.Schema) schema.Kind {
	if l, ok := s.Logical(); ok {
		return l.Stored
	}
	switch s.Kind {
	case schema.Fixed:
		return schema.Bytes
	case schema.Enum, schema.Any, schema.Union:
		return schema.String
	}
	return s.Kind
}

func (d *declaration) schema(model schema.Model) (s *schema.Schema, err error) {
	if d == nil {
		return nil, errors.New("a type is missing")
	}
	kind, ok := kinds[d.Type]
	if !ok {
		return nil, errors.New(`"type" is not one of Connect's types`)
	}
	s = &schema.Schema{Kind: kind, Optional: d.Optional, Name: d.Name, Version: d.Version, Doc: d.Doc, Parameters: d.Parameters}
	model.ApplyLogical(s)
	switch s.Kind {
	case schema.Array:
		s.Items, err = d.Items.schema(model)
	case schema.Map:
		var keysErr error
		s.Keys, keysErr = d.Keys.schema(model)
		s.Items, err = d.Values.schema(model)
		if err = cmp.Or(keysErr, err); err == nil {
			s.Keys = schema.MapOf(s.Keys, s.Items).Keys
		}
	case schema.Record:
		s.Fields, err = d.fields(model)
	}
	if err != nil || d.Default == nil || d.Default.Kind() == 'n' {
		return s, err
	}
	fallback, err := transcoder{}.document(nil, s, d.Default)
	if err != nil {
		return nil, fmt.Errorf("its default: %w", err)
	}
	s.Default = string(fallback)
	return s, nil
}

func (d *declaration) fields(model schema.Model) ([]schema.Field, error) {
	fields := make([]schema.Field, len(d.Fields))
	for i, field := range d.Fields {
		if field == nil || field.Field == nil {
			return nil, errors.New(`a member of "fields" has no "field" name`)
		}
		s, err := field.schema(model)
		if err != nil {
			return nil, schema.InField(*field.Field, err)
		}
		fields[i] = schema.Field{Name: *field.Field, Schema: s}
	}
	return fields, nil
}

// maxTypes stops a schema whose records are reused so often that writing each use
// in full, as Connect must, would not end.
const maxTypes = 100_000

type declarer struct {
	inside map[*schema.Field]bool
	types  int
}

// declare returns s in Connect's terms, and the type that this stands for. They
// differ from s where a record contains itself: there it has no fields.
func (w *declarer) declare(s *schema.Schema) (*declaration, *schema.Schema) {
	flat := *s.OrUnknown()
	if w.types++; w.inside[flat.Identity()] || w.types > maxTypes {
		flat.Fields, flat.Default = nil, ""
	}
	d := describe(&flat)
	switch {
	case flat.Kind == schema.Array:
		d.Items, flat.Items = w.declare(flat.Items)
	case flat.Kind == schema.Map:
		d.Keys, flat.Keys = w.declare(cmp.Or(flat.Keys, &schema.Schema{Kind: schema.String}))
		d.Values, flat.Items = w.declare(flat.Items)
	case flat.Kind == schema.Record:
		d.Fields, flat.Fields = w.fields(&flat)
	case flat.IsVariableDecimal():
		d.Fields = []*declaration{{Type: "int32", Field: new("scale")}, {Type: "bytes", Field: new("value")}}
	}
	if flat.Default != "" {
		d.Default, _ = transcoder{encoding: true}.document(nil, &flat, []byte(flat.Default)) // a stale one is dropped
	}
	if d.Default == nil {
		flat.Default = ""
	}
	return d, &flat
}

func (w *declarer) fields(s *schema.Schema) ([]*declaration, []schema.Field) {
	w.inside[s.Identity()] = true
	defer delete(w.inside, s.Identity())
	declared, fields := make([]*declaration, len(s.Fields)), make([]schema.Field, len(s.Fields))
	for i, f := range s.Fields {
		declared[i], fields[i].Schema = w.declare(f.Schema)
		declared[i].Field, fields[i].Name = new(f.Name), f.Name
	}
	return declared, fields
}

// describe declares all of s but its children and its default.
func describe(s *schema.Schema) *declaration {
	d := &declaration{Type: typeNames[stored(s)], Optional: s.Optional, Name: s.Name, Version: s.Version, Doc: s.Doc, Parameters: s.Parameters}
	if l, ok := s.Logical(); ok && l.Name != s.Name {
		d.Name, d.Version = l.Name, 1
	} else if s.HasStaleName() {
		d.Name, d.Version = "", 0
	}
	if s.Kind == schema.Decimal {
		d.Parameters = map[string]string{}
		maps.Copy(d.Parameters, s.Parameters)
		d.Parameters[schema.ScaleParameter] = strconv.Itoa(s.Scale)
		if s.Precision > 0 {
			d.Parameters[schema.PrecisionParameter] = strconv.Itoa(s.Precision)
		}
	}
	return d
}
