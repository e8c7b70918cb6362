package shape

import (
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/jsondoc"
	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/schema"
)

func init() {
	plugin.RegisterPure("flatten", flattenSpec(), newFlattener)
}

func flattenSpec() *service.ConfigSpec {
	return service.NewConfigSpec().
		Categories("Mapping").
		Summary("Turns nested objects into one level of columns.").
		Description("A column's name is its path joined with `_`, and every character outside `A-Za-z0-9` becomes `_`: `{\"a\":{\"b-c\":1}}` gives `a_b_c`. "+
			"A nested `#text`, as decoded XML has, takes its parent's name. "+
			"Arrays, maps that the schema declares and empty objects are collections, and become JSON text.\n\n"+
			"A null gives a column only if the schema declares it, and a null record gives a null for each of its leaves. Every column of the new schema is optional.\n\n"+
			"Tombstones pass. A message fails if it is not a JSON object, has an empty name, or has two paths that give the same column.").
		Field(service.NewBoolField("discard_collections").
			Description("Leave collections out, instead of writing them as JSON text.").Default(false)).
		Example("Columns for a table", "`{\"id\":1,\"ship\":{\"city\":\"Oslo\"},\"tags\":[\"a\"]}` becomes `{\"id\":1,\"ship_city\":\"Oslo\",\"tags\":\"[\\\"a\\\"]\"}`.", `
pipeline:
  processors:
    - flatten: {}
`)
}

type flattener struct {
	discard bool
	plans   *schema.Cache[flatPlan]
}

func newFlattener(c plugin.Config) plugin.InPlace {
	f := &flattener{discard: c.Bool("discard_collections")}
	f.plans = schema.NewCache(f.plan)
	return rewriter(f.flatten)
}

func (f *flattener) flatten(payload []byte, declared *schema.Schema) ([]byte, *schema.Schema, error) {
	var plan flatPlan
	if declared != nil {
		if plan = f.plans.Get(declared); plan.err != nil {
			return nil, nil, plan.err
		}
	}
	const typicalColumns, typicalName = 32, 64
	row := flatRow{
		flattener: f,
		out:       append(make([]byte, 0, len(payload)+len(payload)/4), '{'),
		names:     make([][]byte, 0, typicalColumns),
	}
	err := jsondoc.Read(payload, func(r *jsondoc.Reader) error {
		_, err := row.members(r, make([]byte, 0, typicalName), plan.outline)
		return err
	})
	if err != nil {
		return nil, nil, err
	}
	if name := repeated(row.names); name != nil {
		return nil, nil, fmt.Errorf("two fields give the column %.100q; rename one of them first", name)
	}
	return append(row.out, '}'), plan.schema, nil
}

// flatRow is one record on its way to being flat.
type flatRow struct {
	*flattener
	out   []byte
	names [][]byte
}

func (row *flatRow) members(r *jsondoc.Reader, prefix []byte, o *outline) (count int, err error) {
	err = r.Object(func(quoted jsontext.Value) error {
		count++
		name := jsondoc.Text(quoted)
		if len(name) == 0 {
			return errors.New("a field has an empty name")
		}
		return row.value(r, appendSegment(prefix, name), o.member(name))
	})
	return count, err
}

func (row *flatRow) value(r *jsondoc.Reader, column []byte, o *outline) error {
	if r.PeekKind() == '{' && !o.isMap() {
		count, err := row.members(r, column, o)
		if declared := o != nil && o.isRecord && !o.partial; err != nil || count > 0 || declared {
			return err
		}
		return row.collection(column, []byte("{}"))
	}
	value, err := r.Raw()
	if err != nil {
		return err
	}
	switch value.Kind() {
	case '{', '[':
		return row.collection(column, value)
	case 'n':
		return row.leaves(o, column, func(leaf []byte, _ *schema.Schema) error { return row.add(leaf, value) })
	default:
		return row.add(column, value)
	}
}

func (row *flatRow) collection(column, value []byte) error {
	if row.discard {
		return nil
	}
	err := row.add(column, nil)
	row.out = jsondoc.AppendString(row.out, compact(value))
	return err
}

func (row *flatRow) add(column, value []byte) error {
	// A long name is repeated in every column below it.
	if len(row.out) > jsondoc.MaxBytes {
		return fmt.Errorf("the flat record is larger than the limit of %d MiB", jsondoc.MaxBytes>>20)
	}
	out := append(append(separate(row.out), '"'), column...)
	row.names = append(row.names, out[len(out)-len(column):])
	row.out = append(append(out, '"', ':'), value...)
	return nil
}

// ownText is where an XML element with attributes keeps its text. That shares a
// column with the text of the same element without them.
const ownText = "#text"

// appendSegment extends a column's name by a field's, which is valid UTF-8.
func appendSegment(column, name []byte) []byte {
	if len(column) > 0 {
		if string(name) == ownText {
			return column
		}
		column = append(column, '_')
	}
	for _, c := range name {
		switch {
		case 'a' <= c && c <= 'z', 'A' <= c && c <= 'Z', '0' <= c && c <= '9':
			column = append(column, c)
		case utf8.RuneStart(c):
			column = append(column, '_')
		}
	}
	return column
}
