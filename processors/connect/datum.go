package connect

import (
	"errors"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/nekton/nekton/internal/jsondoc"
	"github.com/nekton/nekton/internal/record"
	"github.com/nekton/nekton/internal/schema"
)

var null = jsontext.Value("null")

// datum is a JSON value with its schema, which may be nil.
type datum struct {
	json   jsontext.Value
	schema *schema.Schema
}

func (d datum) isNull() bool { return string(d.json) == "null" }

func (d datum) orDefault() datum {
	if d.isNull() && d.schema != nil && d.schema.Default != "" {
		d.json = jsontext.Value(d.schema.Default)
	}
	return d
}

// store makes d the message's key or value.
func (d datum) store(part record.Part, rec *record.Record) {
	switch {
	case d.isNull():
		d = datum{}
	case d.schema == nil && d.json.Kind() == '"':
		d.schema = optionalString // tells an output that the quotes are not part of the text
	}
	part.Set(rec, d.json, d.schema)
}

func (d datum) object() (*object, error) {
	const typicalFields = 16
	members, err := jsondoc.Members(make([]jsondoc.Member, 0, typicalFields), d.json)
	if err != nil {
		return nil, err
	}
	s, err := recordSchema(d.schema)
	return &object{members, s}, err
}

// recordSchema returns the schema of what proved to be an object, if it says
// anything about the fields.
func recordSchema(s *schema.Schema) (*schema.Schema, error) {
	switch {
	case s.Is(schema.Record):
		return s, nil
	case s.Is(schema.Map):
		return nil, errors.New("expected a record, but the schema says map")
	}
	return nil, nil
}

// object is what Connect holds as a Struct if it has a schema, and as a Map if
// not. A name may repeat, as in JSON: the last is read, and all are changed.
type object struct {
	members []jsondoc.Member
	schema  *schema.Schema // a record, or nil
}

func (o *object) has(name string) bool { return jsondoc.Find(o.members, name) != nil }

// get returns a field, which is null if it is absent.
func (o *object) get(name string) datum {
	if value := jsondoc.Find(o.members, name); value != nil {
		return datum{value, o.schema.Field(name)}
	}
	return datum{null, o.schema.Field(name)}
}

// set replaces a field's value, or adds the field at the end.
func (o *object) set(name string, value jsontext.Value) {
	found := false
	for i, m := range o.members {
		if string(jsondoc.Text(m.Name)) == name {
			o.members[i].Value, found = value, true
		}
	}
	if !found {
		o.members = append(o.members, jsondoc.Member{Name: jsondoc.AppendString(nil, name), Value: value})
	}
}

// update replaces a field with what change makes of it, unless it is null. As
// in Connect, an absent field appears as null if there is no schema to forbid it.
func (o *object) update(name string, change func(datum) (jsontext.Value, error)) error {
	field := o.get(name)
	switch {
	case !field.isNull():
		value, err := change(field)
		if err != nil {
			return inField(name, err)
		}
		o.set(name, value)
	case !isComplete(o.schema) || o.has(name):
		o.set(name, null)
	}
	return nil
}

func (o *object) remove(names []string) {
	o.members = slices.DeleteFunc(o.members, func(m jsondoc.Member) bool {
		return slices.Contains(names, string(jsondoc.Text(m.Name)))
	})
}

func (o *object) fillDefaults() {
	if o.schema == nil {
		return
	}
	for i, m := range o.members {
		if m.Value.Kind() == 'n' {
			o.members[i].Value = datum{null, fieldAt(o.schema, i, jsondoc.Text(m.Name))}.orDefault().json
		}
	}
}

func (o *object) datum() datum {
	size := len("{}")
	for _, m := range o.members {
		size += len(m.Name) + len(m.Value) + len(":,")
	}
	return datum{jsondoc.AppendObject(make([]byte, 0, size), o.members), o.schema}
}
