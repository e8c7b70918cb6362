package connect

import (
	"context"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/record"
	"github.com/nekton/nekton/internal/schema"
)

func init() { register("connect_value_to_key", valueToKeySpec(), newValueToKey) }

func valueToKeySpec() *service.ConfigSpec {
	return newSpec("ValueToKey", "Replaces the key with an object made of some of the value's fields.",
		"In plain JSON an absent field gives null. A field that the schema lacks fails the message. So does a tombstone, as in Connect.").
		Fields(
			service.NewStringListField("fields").Description("The top-level fields to copy, in the order that the key gets them."),
			defaultsField(),
		).
		Example("Key by a column", "The second step turns `{\"id\":7}` into `7`.", example(`
    - connect_value_to_key:
        fields: [id]
    - connect_extract_field:
        part: key
        field: id`))
}

func newValueToKey(c plugin.Config) plugin.InPlace {
	src, names := readSource(c), requiredNames(c, "fields")
	derive := ifKnown(func(s *schema.Schema) (*schema.Schema, error) {
		var fields []schema.Field
		for _, name := range names {
			if err := requireField(s, name); err != nil {
				return nil, err
			}
			if field := s.Field(name); field != nil {
				fields = append(fields, schema.Field{Name: name, Schema: field})
			}
		}
		return rebuilt(&schema.Schema{Kind: schema.Record, Partial: s.Partial}, fields)
	})
	return func(_ context.Context, rec *record.Record) error {
		value, err := src.object(rec)
		if err != nil {
			return err
		}
		var key object
		if key.schema, err = derive(value.schema); err != nil {
			return err
		}
		for _, name := range names {
			key.set(name, value.get(name).json)
		}
		key.datum().store(record.Key, rec)
		return nil
	}
}
