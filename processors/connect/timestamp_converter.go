package connect

import (
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/record"
	"github.com/nekton/nekton/internal/schema"
	"github.com/nekton/nekton/internal/schema/timeconv"
	"github.com/nekton/nekton/processors/internal/timestamp"
)

func init() {
	registerDated("connect_timestamp_converter", timestampConverterSpec(), "format", newTimestampConverter)
}

func timestampConverterSpec() *service.ConfigSpec {
	return newSpec("TimestampConverter", "Converts a date or time between text, an epoch number and real date, time and timestamp types.",
		"As in Connect, `Time` and `Timestamp` hold milliseconds, an epoch number loses finer digits and is rounded towards 1970, and text after the end of `format` is ignored. The new type is recorded in the schema, even for plain JSON, where an absent field becomes null. Tombstones and nulls pass unchanged.").
		Field(service.NewStringField("field").Description("The top-level field to convert. If empty, the whole key or value is converted.").Default("")).
		Fields(timestamp.ConfigFields(timestamp.Milliseconds)...).
		Field(readAsField()).
		Example("Text to epoch milliseconds", "", example(`
    - connect_timestamp_converter:
        field: shipped_at
        format: yyyy-MM-dd'T'HH:mm:ss.SSSXXX
        target_type: unix`))
}

func newTimestampConverter(c plugin.Config) plugin.InPlace {
	src, name := readSource(c), strings.TrimSpace(c.String("field"))
	options := timestamp.ReadOptions(c)
	options.Millis, options.IgnoreTail, options.TowardsEpoch = true, true, true
	converter := timeconv.New(options)
	convert := func(d datum) (jsontext.Value, error) { return converter.Append(nil, d.json, d.schema) }

	if name == "" {
		types := schema.NewCache(func(s *schema.Schema) *schema.Schema { return ofKind(converter.Kind(), s) })
		return rewriteWhole(src, func(d datum) (datum, error) {
			if d.isNull() {
				return d, nil
			}
			value, err := convert(d)
			if err != nil {
				return d, fmt.Errorf("the %s: %w", src.part, err)
			}
			return datum{value, types.Get(d.schema)}, nil
		})
	}
	types := schema.NewCache(func(s *schema.Schema) *schema.Schema {
		return retyped(s, name, ofKind(converter.Kind(), s.Field(name)))
	})
	return rewriteObject(src, func(_ *record.Record, o *object) error {
		err := o.update(name, convert)
		o.schema = types.Get(o.schema)
		return err
	})
}
