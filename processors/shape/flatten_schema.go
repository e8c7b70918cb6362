package shape

import (
	"fmt"
	"slices"

	"github.com/nekton/nekton/internal/jsondoc"
	"github.com/nekton/nekton/internal/schema"
)

// maxDeclaredFields stops a small schema that reuses its records from
// unfolding into billions of columns.
const maxDeclaredFields = 100_000

// flatPlan is what flatten derives from one schema.
type flatPlan struct {
	outline *outline
	schema  *schema.Schema
	err     error
}

func (f *flattener) plan(s *schema.Schema) flatPlan {
	root := outlines{}.of(s)
	if !root.isRecord {
		return flatPlan{} // the payload decides
	}
	flat := &schema.Schema{Kind: schema.Record, Name: s.Name, Version: s.Version, Doc: s.Doc, Parameters: s.Parameters}
	walk := leafWalk{flattener: f, visit: func(column []byte, leaf *schema.Schema) error {
		flat.Fields = append(flat.Fields, schema.Field{Name: string(column), Schema: leaf})
		return nil
	}}
	err := walk.fields(root, nil)
	flat.Partial = walk.partial
	return flatPlan{outline: root, schema: flat, err: err}
}

// leaves visits the columns that o declares at and below column.
func (f *flattener) leaves(o *outline, column []byte, visit func([]byte, *schema.Schema) error) error {
	if o == nil {
		return nil
	}
	walk := leafWalk{flattener: f, visit: visit}
	return walk.value(o, column)
}

type leafWalk struct {
	*flattener
	visit   func(column []byte, leaf *schema.Schema) error
	inside  []*outline
	visited int
	partial bool // a payload may have columns that were not visited
}

func (w *leafWalk) value(o *outline, column []byte) error {
	if w.visited++; w.visited > maxDeclaredFields {
		return fmt.Errorf("the schema unfolds to more than the limit of %d fields", maxDeclaredFields)
	}
	if leaf := w.columnType(o.others); leaf != nil {
		w.partial = w.partial || leaf.Kind == schema.Any
		if err := w.visit(column, leaf); err != nil {
			return err
		}
	}
	if !o.isRecord {
		return nil
	}
	return w.fields(o, column)
}

func (w *leafWalk) fields(o *outline, prefix []byte) error {
	recursive := slices.Contains(w.inside, o)
	w.partial = w.partial || o.partial || recursive
	if recursive {
		return nil
	}
	w.inside = append(w.inside, o)
	for _, name := range o.names {
		if err := w.value(o.fields[name], appendSegment(prefix, []byte(name))); err != nil {
			return err
		}
	}
	w.inside = w.inside[:len(w.inside)-1]
	return nil
}

// columnType returns the type of a column that holds these types, or nil if
// there is no such column.
func (f *flattener) columnType(types []*schema.Schema) *schema.Schema {
	var branches []*schema.Schema
	for _, s := range types {
		switch {
		case !s.Is(schema.Array, schema.Map):
			branches = append(branches, s)
		case f.discard:
		case s.Default == "" || s.Default == "null":
			branches = append(branches, optionalString)
		default:
			branches = append(branches, &schema.Schema{Kind: schema.String, Default: string(jsondoc.AppendString(nil, s.Default))})
		}
	}
	switch len(branches) {
	case 0:
		return nil
	case 1:
		return branches[0].WithOptional(true)
	default:
		return &schema.Schema{Kind: schema.Union, Optional: true, Branches: branches}
	}
}
