package connect

import (
	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/schema"
)

func init() { register("connect_hoist_field", hoistFieldSpec(), newHoistField) }

func hoistFieldSpec() *service.ConfigSpec {
	return newSpec("HoistField", "Wraps the key or the value in an object with one field.",
		"As in Connect, null is wrapped too, so a tombstone stops being one unless a predicate lets it pass.").
		Fields(
			plugin.PartField(),
			service.NewStringField("field").Description("The name of the field."),
			readAsField(),
		).
		Example("Lines of text", "`started` becomes `{\"line\":\"started\"}`.", example(`
    - connect_hoist_field:
        field: line
        read_as: string`))
}

func newHoistField(c plugin.Config) plugin.InPlace {
	name := c.NonBlank("field")
	derive := ifKnown(func(s *schema.Schema) (*schema.Schema, error) {
		return &schema.Schema{Kind: schema.Record, Fields: []schema.Field{{Name: name, Schema: s}}, Partial: s.Partial}, nil
	})
	return rewriteWhole(readSource(c), func(d datum) (datum, error) {
		s, err := derive(d.schema)
		wrapper := object{schema: s}
		wrapper.set(name, d.json)
		return wrapper.datum(), err
	})
}
