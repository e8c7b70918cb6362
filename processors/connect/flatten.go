package connect

import (
	"context"
	"errors"
	"fmt"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/jsondoc"
	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/record"
	"github.com/nekton/nekton/internal/schema"
)

func init() { register("connect_flatten", flattenSpec(), newFlatten) }

func flattenSpec() *service.ConfigSpec {
	return newSpec("Flatten", "Lifts the fields of nested objects to the top level, joining their names.",
		"Arrays stay as they are. With a schema, a null record gives a null for each of its fields, null fields take their defaults, and a map or two fields with the same joined name fail the message. In plain JSON, an empty object vanishes and the later of two such fields wins. Tombstones and null keys pass unchanged.\n\n"+
			"Each field repeats the names above it, so a small record can grow by far. The limits are 64 MiB for the flat record, and 100,000 fields and 64 MiB of joined names for its schema.").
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
	derive, escaped := ifKnown(joiner.flatSchema), appendEscaped(nil, string(joiner))
	return func(_ context.Context, rec *record.Record) error {
		d, err := src.unchecked(rec)
		if err != nil || d.isNull() {
			return err
		}
		if d.schema, err = recordSchema(d.schema); err != nil {
			return err
		}
		// The schema comes first, as it is refused if it contains itself.
		flatSchema, err := derive(d.schema)
		if err != nil {
			return err
		}
		flat, twice, err := jsondoc.Flatten(len(d.json), func(out *jsondoc.Flat) error { return flattener{out, escaped}.document(d) })
		if err != nil {
			return fmt.Errorf("the %s: %w", src.part, err)
		}
		if twice != nil {
			flat = lastValues(flat)
		}
		datum{flat, flatSchema}.store(src.part, rec)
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

// flattener writes the leaves of one message.
type flattener struct {
	*jsondoc.Flat
	delimiter []byte // escaped for JSON
}

// enter sets the name to that of a field, below the first prefix bytes of the present one.
func (f flattener) enter(prefix int, field []byte) {
	if f.Name = f.Name[:prefix]; prefix > 0 {
		f.Name = append(f.Name, f.delimiter...)
	}
	f.Name = appendEscaped(f.Name, field)
}

// appendEscaped appends text as a JSON string without the quotes.
func appendEscaped[Text string | []byte](dst []byte, text Text) []byte {
	quoted := jsondoc.AppendString(dst, text)
	return append(quoted[:len(dst)], quoted[len(dst)+1:len(quoted)-1]...)
}

func (f flattener) document(d datum) error {
	return jsondoc.Read(d.json, func(r *jsondoc.Reader) error { return f.object(r, d.schema) })
}

func (f flattener) object(r *jsondoc.Reader, s *schema.Schema) error {
	prefix, place := len(f.Name), -1
	return r.Fields(func(name []byte) error {
		place++
		f.enter(prefix, name)
		field := fieldAt(s, place, name)
		if r.PeekKind() == '{' && !field.Is(schema.Union) {
			return f.object(r, field)
		}
		value, err := r.Raw()
		if err != nil {
			return err
		}
		d := datum{value, field}.orDefault()
		if d.json.Kind() == '{' && field.Is(schema.Record) {
			return f.document(d)
		}
		return f.leaf(d)
	})
}

func (f flattener) leaf(d datum) error {
	if !d.isNull() || !d.schema.Is(schema.Record) {
		return f.Add(d.json)
	}
	prefix := len(f.Name)
	for _, field := range d.schema.Fields {
		f.enter(prefix, []byte(field.Name))
		if err := f.leaf(datum{null, field.Schema}); err != nil {
			return err
		}
	}
	return nil
}

// lastValues keeps each name of an object once, in its first place and with its last value.
func lastValues(flat []byte) []byte {
	members, _ := jsondoc.Members(nil, flat) // it was just written
	kept, places := object{members: members[:0]}, map[string]int{}
	for _, m := range members {
		if place, taken := places[string(m.Name)]; taken {
			kept.members[place].Value = m.Value
		} else {
			places[string(m.Name)], kept.members = len(kept.members), append(kept.members, m)
		}
	}
	return kept.datum().json
}

// measure refuses a schema that is past the limits, before any name is joined.
func (d delimiter) measure(root *schema.Schema) error {
	fields, nameBytes := 0, 0
	var visit func(s *schema.Schema, length, depth int) error
	visit = func(s *schema.Schema, length, depth int) error {
		switch fields, nameBytes = fields+1, nameBytes+length; {
		case depth > jsondoc.MaxDepth || fields > maxFlatFields:
			return fmt.Errorf("the schema contains itself, or has more than %d fields", maxFlatFields)
		case nameBytes > jsondoc.MaxBytes:
			return fmt.Errorf("the schema's joined names pass the limit of %d MiB", jsondoc.MaxBytes>>20)
		}
		for _, field := range s.Fields {
			if err := visit(field.Schema, length+len(d)+len(field.Name), depth+1); err != nil {
				return err
			}
		}
		return nil
	}
	return visit(root, 0, 0)
}

func (d delimiter) flatSchema(root *schema.Schema) (*schema.Schema, error) {
	if err := d.measure(root); err != nil {
		return nil, err
	}
	flat := *root
	var leaves []schema.Field
	var visit func(name string, s schema.Schema) error
	visit = func(name string, s schema.Schema) error {
		switch {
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
			if err := visit(d.join(name, field.Name), child); err != nil {
				return err
			}
		}
		return nil
	}
	if err := visit("", *root); err != nil {
		return nil, err
	}
	return rebuilt(&flat, leaves)
}
