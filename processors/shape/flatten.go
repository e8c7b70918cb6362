package shape

import (
	"bytes"
	"errors"
	"unicode/utf8"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/format/connect"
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
			"Tombstones pass. A message fails if it is not a JSON object, has an empty name, or has two paths that give the same column. "+
			"Each column repeats the names above it, so a small record can grow by far. The limits are 64 MiB for the flat record, and 100,000 fields and 64 MiB of column names for its schema.").
		Field(service.NewBoolField("discard_collections").
			Description("Leave collections out, instead of writing them as JSON text.").Default(false)).
		Fields(jsonTextFields()...).
		Example("Columns for a table", "`{\"id\":1,\"ship\":{\"city\":\"Oslo\"},\"tags\":[\"a\"]}` becomes `{\"id\":1,\"ship_city\":\"Oslo\",\"tags\":\"[\\\"a\\\"]\"}`.", `
pipeline:
  processors:
    - flatten: {}
`)
}

type flattener struct {
	discard     bool
	connectText *connect.PlainWriter // nil without compat
	plans       *schema.Cache[flatPlan]
}

func newFlattener(c plugin.Config) plugin.InPlace {
	f := &flattener{discard: c.Bool("discard_collections"), connectText: readJSONText(c)}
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
	flat, twice, err := jsondoc.Flatten(len(payload), func(out *jsondoc.Flat) error {
		row := flatRow{flattener: f, Flat: out}
		return jsondoc.Read(payload, func(r *jsondoc.Reader) error {
			_, err := row.members(r, plan.outline)
			return err
		})
	})
	if twice != nil {
		err = sameColumn(flat, twice, plan.schema)
	}
	if err != nil {
		return nil, nil, err
	}
	return flat, plan.schema, nil
}

func sameColumn(flat, name []byte, declared *schema.Schema) error {
	var places []int
	columns, _ := jsondoc.Members(nil, flat) // it was just written
	for i, column := range columns {
		if bytes.Equal(jsondoc.Text(column.Name), name) {
			places = append(places, i+1)
		}
	}
	column := fault.Name(name, places[0], declared.Field(string(name)) != nil)
	return fault.Errorf("two fields give the column %v, the later as column #%d; rename one of them first", column, places[1])
}

// flatRow is one record on its way to being flat.
type flatRow struct {
	*flattener
	*jsondoc.Flat
	text []byte // room for a collection's text
}

func (row *flatRow) members(r *jsondoc.Reader, o *outline) (count int, err error) {
	prefix := len(row.Name)
	err = r.Fields(func(name []byte) error {
		if count++; len(name) == 0 {
			return errors.New("a field has an empty name")
		}
		row.Name = appendSegment(row.Name[:prefix], name)
		return row.value(r, o.member(name))
	})
	return count, err
}

func (row *flatRow) value(r *jsondoc.Reader, o *outline) error {
	if r.PeekKind() == '{' && !o.isMap() {
		count, err := row.members(r, o)
		if declared := o != nil && o.isRecord && !o.partial; err != nil || count > 0 || declared {
			return err
		}
		return row.collection([]byte("{}"), nil)
	}
	value, err := r.Raw()
	switch kind := value.Kind(); {
	case err != nil:
		return err
	case kind == '{', kind == '[':
		return row.collection(value, o)
	case kind != 'n':
		return row.Add(value)
	case o == nil:
		return nil
	}
	nulls := leafWalk{flattener: row.flattener, column: &row.Name, visit: func(*schema.Schema) error { return row.Add(value) }}
	return nulls.value(o)
}

func (row *flatRow) collection(value []byte, o *outline) (err error) {
	if row.discard {
		return nil
	}
	if row.connectText == nil {
		value = compact(value)
	} else if value, err = row.connectText.Append(make([]byte, 0, len(value)), value, o.collection()); err != nil {
		return err
	}
	row.text = jsondoc.AppendString(row.text[:0], value)
	return row.Add(row.text)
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
