package connect

import (
	"context"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/jsondoc"
	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/record"
	"github.com/nekton/nekton/internal/schema"
)

func init() { register("connect_flatten", flattenSpec(), newFlatten) }

func flattenSpec() *service.ConfigSpec {
	return newSpec("Flatten", "Lifts the fields of nested objects to the top level, joining their names.",
		"Arrays stay as they are. With a schema, a null record gives a null for each of its fields, null fields take their defaults, and a map or two fields with the same joined name fail the message. In plain JSON, an empty object vanishes and the later of two such fields wins. Tombstones and null keys pass unchanged.").
		Fields(
			plugin.PartField(),
			service.NewStringField("delimiter").Description("What goes between the names.").Default("."),
		).
		Example("Column names", "`{\"payer\":{\"iban\":\"X\"}}` becomes `{\"payer_iban\":\"X\"}`.", example(`
    - connect_flatten:
        delimiter: _`))
}

// maxFlatFields bounds a schema whose records, by naming each other, multiply.
const maxFlatFields = 100_000

func newFlatten(c plugin.Config) plugin.InPlace {
	src, joiner := readSource(c), delimiter(c.String("delimiter"))
	derive := ifKnown(joiner.flatSchema)
	return func(_ context.Context, rec *record.Record) error {
		d, err := src.unchecked(rec)
		if err != nil || d.isNull() {
			return err
		}
		if d.schema, err = recordSchema(d.schema); err != nil {
			return err
		}
		f := flattener{delimiter: joiner, places: map[string]int{}}
		// The schema comes first, as it is refused if it contains itself.
		if f.flat.schema, err = derive(d.schema); err != nil {
			return err
		}
		if err := f.document("", d); err != nil {
			return fmt.Errorf("the %s: %w", src.part, err)
		}
		f.flat.datum().store(src.part, rec)
		return nil
	}
}

type delimiter string

func (d delimiter) join(prefix, name string) string {
	if prefix == "" {
		return name
	}
	return prefix + string(d) + name
}

// flattener gathers the leaves of one message.
type flattener struct {
	delimiter
	flat      object
	places    map[string]int
	nameBytes int
}

func (f *flattener) document(prefix string, d datum) error {
	return jsondoc.Read(d.json, func(r *jsondoc.Reader) error { return f.object(r, prefix, d.schema) })
}

func (f *flattener) object(r *jsondoc.Reader, prefix string, s *schema.Schema) error {
	place := -1
	return r.Object(func(quoted jsontext.Value) error {
		place++
		text := jsondoc.Text(quoted)
		name, field := f.join(prefix, string(text)), fieldAt(s, place, text)
		if f.nameBytes += len(name); f.nameBytes > jsondoc.MaxBytes {
			return fmt.Errorf("the joined names exceed the limit of %d MiB", jsondoc.MaxBytes>>20)
		}
		if r.PeekKind() == '{' && !field.Is(schema.Union) {
			return f.object(r, name, field)
		}
		value, err := r.Raw()
		if err != nil {
			return err
		}
		d := datum{value, field}.orDefault()
		if d.json.Kind() == '{' && field.Is(schema.Record) {
			return f.document(name, d)
		}
		f.leaf(name, d)
		return nil
	})
}

func (f *flattener) leaf(name string, d datum) {
	if d.isNull() && d.schema.Is(schema.Record) {
		for _, field := range d.schema.Fields {
			f.leaf(f.join(name, field.Name), datum{null, field.Schema})
		}
	} else if place, taken := f.places[name]; taken {
		f.flat.members[place].Value = d.json
	} else {
		f.places[name] = len(f.flat.members)
		f.flat.members = append(f.flat.members, jsondoc.Member{Name: jsondoc.AppendString(nil, name), Value: d.json})
	}
}

func (d delimiter) flatSchema(root *schema.Schema) (*schema.Schema, error) {
	flat, visited := *root, 0
	var leaves []schema.Field
	var visit func(name string, s schema.Schema, depth int) error
	visit = func(name string, s schema.Schema, depth int) error {
		switch visited++; {
		case depth > jsondoc.MaxDepth || visited > maxFlatFields:
			return fmt.Errorf("the schema contains itself, or has more than %d fields", maxFlatFields)
		case s.Kind == schema.Map:
			return inField(name, errors.New("a map cannot be flattened; remove it first, or use the flatten processor"))
		case s.Kind == schema.Any:
			flat.Partial = true
		case s.Kind != schema.Record:
			leaves = append(leaves, schema.Field{Name: name, Schema: &s})
		}
		flat.Partial = flat.Partial || s.Partial
		defaults, _ := jsondoc.Members(nil, []byte(s.Default)) // none unless s is a record with a default
		for _, field := range s.Fields {
			child := *field.Schema
			child.Optional = child.Optional || s.Optional
			if inherited := jsondoc.Find(defaults, field.Name); child.Default == "" && inherited.Kind() != 'n' {
				child.Default = string(inherited)
			}
			if err := visit(d.join(name, field.Name), child, depth+1); err != nil {
				return err
			}
		}
		return nil
	}
	if err := visit("", *root, 0); err != nil {
		return nil, err
	}
	return rebuilt(&flat, leaves)
}
