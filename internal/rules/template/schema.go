package template

import (
	"slices"
	"strconv"

	"github.com/nekton/nekton/internal/jsondoc"
	"github.com/nekton/nekton/internal/schema"
)

// Schema returns what is known of the result, given the document's schema, so that a copied
// timestamp is still a timestamp. It is nil if nothing is known.
func (t *Template) Schema(document *schema.Schema) *schema.Schema {
	return t.schemaOf(t.root, []*schema.Schema{document})
}

// schemaOf takes the schemas of the current value and those that enclose it, innermost last.
func (t *Template) schemaOf(p part, scopes []*schema.Schema) *schema.Schema {
	switch p := p.(type) {
	case copied:
		return t.schemaAt(p.path, scopes)
	case *text:
		return &schema.Schema{Kind: schema.String}
	case *object:
		return t.objectSchema(p, scopes)
	case *loop:
		var element *schema.Schema
		if over := t.schemaAt(p.over, scopes); over.Is(schema.Array) {
			element = over.Items
		}
		body := t.schemaOf(p.body, append(slices.Clip(scopes), element))
		if body == nil || p.flatten {
			return body
		}
		return &schema.Schema{Kind: schema.Array, Items: body}
	}
	return nil
}

func (t *Template) objectSchema(o *object, scopes []*schema.Schema) *schema.Schema {
	record := &schema.Schema{Kind: schema.Record}
	for i, key := range o.keys {
		value := t.schemaOf(o.values[i], scopes)
		if value == nil || len(key.paths) > 0 {
			record.Partial = true
			continue
		}
		name := jsondoc.Text([]byte(`"` + string(key.literals[0]) + `"`))
		record.Fields = append(record.Fields, schema.Field{Name: string(name), Schema: value})
	}
	if len(record.Fields) == 0 {
		return nil
	}
	return record
}

func (t *Template) schemaAt(p *path, scopes []*schema.Schema) *schema.Schema {
	level, steps := len(scopes)-1, p.steps
	switch {
	case p.fallback != nil && p.fallback.Kind() != 'n':
		return nil // the default may be of another type
	case p.reads != noPart:
		return nil
	case len(p.moves) > 0 && scopes[level].Field(steps[0]) == nil:
		for _, m := range p.moves {
			switch {
			case m == toRoot:
				level = 0
			case level == 0:
				return nil
			case m == toIndex:
				return &schema.Schema{Kind: schema.Int64}
			default:
				level--
			}
		}
		steps = steps[len(p.moves):]
	case t.options.SearchEnclosing && !p.anchored && len(steps) > 0:
		for level > 0 && scopes[level].Is(schema.Record) && !scopes[level].Partial && scopes[level].Field(steps[0]) == nil {
			level--
		}
	}
	s := scopes[level]
	for _, step := range steps {
		if _, err := strconv.Atoi(step); s.Is(schema.Map) || s.Is(schema.Array) && err == nil {
			s = s.Items
		} else {
			s = s.Field(step)
		}
	}
	if s != nil && p.fallback != nil {
		return s.WithOptional(true)
	}
	return s
}
