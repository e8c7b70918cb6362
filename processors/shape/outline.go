package shape

import "github.com/nekton/nekton/internal/schema"

// outline is a schema arranged for walking a payload: fields are found by
// name, and a union's branches are laid over each other. Nil knows nothing.
type outline struct {
	names    []string // the fields, in their declared order
	fields   map[string]*outline
	isRecord bool
	partial  bool
	elements *outline // of an array
	values   *outline // of a map
	// others are the types that the value may have besides a record.
	others []*schema.Schema
}

// outlines remembers what is drawn, so that a recursive schema becomes a cycle.
type outlines map[*schema.Schema]*outline

func (drawn outlines) of(s *schema.Schema) *outline {
	if s == nil {
		return nil
	}
	o := drawn[s]
	if o == nil {
		o = &outline{fields: map[string]*outline{}}
		drawn[s] = o
		drawn.overlay(o, s)
	}
	return o
}

func (drawn outlines) overlay(o *outline, s *schema.Schema) {
	switch s.Kind {
	case schema.Union:
		for _, branch := range s.Branches {
			drawn.overlay(o, branch)
		}
		return
	case schema.Record:
		o.isRecord, o.partial = true, o.partial || s.Partial
		for _, field := range s.Fields {
			if o.fields[field.Name] == nil {
				o.names = append(o.names, field.Name)
				o.fields[field.Name] = drawn.of(field.Schema)
			}
		}
		return
	case schema.Array:
		o.elements = drawn.of(s.Items)
	case schema.Map:
		o.values = drawn.of(s.Items)
	}
	o.others = append(o.others, s)
}

// isMap reports whether an object's names are data rather than fields.
func (o *outline) isMap() bool { return o != nil && o.values != nil && !o.isRecord }

func (o *outline) member(name []byte) *outline {
	switch {
	case o == nil:
		return nil
	case o.isMap():
		return o.values
	default:
		return o.fields[string(name)]
	}
}

// collection returns the type of a value that is not a record, or nil.
func (o *outline) collection() *schema.Schema {
	switch {
	case o == nil || len(o.others) == 0:
		return nil
	case len(o.others) == 1:
		return o.others[0]
	}
	return &schema.Schema{Kind: schema.Union, Branches: o.others}
}

func (o *outline) element() *outline {
	if o == nil {
		return nil
	}
	return o.elements
}
