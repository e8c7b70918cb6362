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
	// The names are measured first, so that none is allocated for a schema that is refused.
	var column []byte
	nameBytes := 0
	walk := leafWalk{flattener: f, column: &column, visit: func(*schema.Schema) error {
		if nameBytes += len(column); nameBytes > jsondoc.MaxBytes {
			return fmt.Errorf("the schema's column names pass the limit of %d MiB", jsondoc.MaxBytes>>20)
		}
		return nil
	}}
	if err := walk.fields(root); err != nil {
		return flatPlan{err: err}
	}
	flat := &schema.Schema{Kind: schema.Record, Name: s.Name, Version: s.Version, Doc: s.Doc, Parameters: s.Parameters, Partial: walk.partial}
	column = column[:0]
	walk = leafWalk{flattener: f, column: &column, visit: func(leaf *schema.Schema) error {
		flat.Fields = append(flat.Fields, schema.Field{Name: string(column), Schema: leaf})
		return nil
	}}
	return flatPlan{outline: root, schema: flat, err: walk.fields(root)}
}

// leafWalk visits the columns that an outline declares.
type leafWalk struct {
	*flattener
	column  *[]byte // holds each column's name while it is visited
	visit   func(leaf *schema.Schema) error
	inside  []*outline
	visited int
	partial bool // a payload may have columns that were not visited
}

func (w *leafWalk) value(o *outline) error {
	if w.visited++; w.visited > maxDeclaredFields {
		return fmt.Errorf("the schema unfolds to more than the limit of %d fields", maxDeclaredFields)
	}
	if leaf := w.columnType(o.others); leaf != nil {
		w.partial = w.partial || leaf.Kind == schema.Any
		if err := w.visit(leaf); err != nil {
			return err
		}
	}
	if !o.isRecord {
		return nil
	}
	return w.fields(o)
}

func (w *leafWalk) fields(o *outline) error {
	recursive := slices.Contains(w.inside, o)
	w.partial = w.partial || o.partial || recursive
	if recursive {
		return nil
	}
	w.inside = append(w.inside, o)
	prefix := len(*w.column)
	for _, name := range o.names {
		*w.column = appendSegment((*w.column)[:prefix], []byte(name))
		if err := w.value(o.fields[name]); err != nil {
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
			text := []byte(s.Default)
			if f.connectText != nil {
				text, _ = f.connectText.Append(nil, text, s) // a default is valid JSON
			}
			branches = append(branches, &schema.Schema{Kind: schema.String, Default: string(jsondoc.AppendString(nil, text))})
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
