package connect

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/record"
	"github.com/nekton/nekton/internal/schema"
)

func columnDropFields() []*service.ConfigField {
	return []*service.ConfigField{
		service.NewStringField("drop_fields_header_name").
			Description("A header that lists columns to remove from the row, as a JSON array of names.").Default(""),
		service.NewBoolField("drop_fields_from_key").Description("Whether to remove those columns from the key too.").Default(false),
		service.NewBoolField("drop_fields_keep_schema_compatible").Description("Whether to keep the listed columns that the schema requires.").Default(true),
	}
}

// columnDropper removes the columns that each record's own header lists.
type columnDropper struct {
	header       string
	parts        []record.Part
	keepRequired bool
	narrowed     *lru.Cache[narrowing, *schema.Schema]
}

type narrowing struct {
	schema *schema.Schema
	list   string
}

func readColumnDropper(c plugin.Config) *columnDropper {
	const cacheSize = 1024
	d := &columnDropper{
		header:       strings.TrimSpace(c.String("drop_fields_header_name")),
		parts:        []record.Part{record.Value},
		keepRequired: c.Bool("drop_fields_keep_schema_compatible"),
	}
	if c.Bool("drop_fields_from_key") {
		d.parts = append(d.parts, record.Key)
	}
	d.narrowed, _ = lru.New[narrowing, *schema.Schema](cacheSize) // fails only for a size below 1
	return d
}

func (d *columnDropper) apply(rec *record.Record) error {
	if d.header == "" {
		return nil
	}
	list, _ := rec.Header(d.header)
	if list == nil {
		return nil
	}
	var names []string
	if json.Unmarshal(list, &names) != nil {
		return fmt.Errorf("header %q is not a JSON array of names", d.header)
	}
	for _, part := range d.parts {
		o, err := source{part: part, defaults: true}.objectOrNull(rec)
		if err != nil {
			return err
		}
		if o != nil && d.narrow(o, names, string(list)) {
			o.datum().store(part, rec)
		}
	}
	return nil
}

func (d *columnDropper) narrow(o *object, names []string, list string) (changed bool) {
	if d.keepRequired && isComplete(o.schema) {
		names = slices.DeleteFunc(slices.Clone(names), func(name string) bool {
			field := o.schema.Field(name)
			return field == nil || !field.Optional
		})
	}
	o.remove(names)
	if key := (narrowing{o.schema, list}); o.schema != nil {
		var known bool
		if o.schema, known = d.narrowed.Get(key); !known {
			o.schema, _ = without(key.schema, names) // removing fields makes no name repeat
			d.narrowed.Add(key, o.schema)
		}
	}
	return len(names) > 0
}
