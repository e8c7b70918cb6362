package connect

import (
	"fmt"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/schema"
)

func init() { register("connect_set_schema_metadata", setSchemaMetadataSpec(), newSetSchemaMetadata) }

func setSchemaMetadataSpec() *service.ConfigSpec {
	return newSpec("SetSchemaMetadata", "Sets the name or the version of the key's or the value's schema.",
		"A message without a schema fails. Tombstones and null keys pass unchanged.").
		Fields(
			plugin.PartField(),
			service.NewStringField("schema_name").Description("The full name, dots included.").Optional(),
			service.NewIntField("schema_version").Description("The version.").Optional(),
			defaultsField(),
			readAsField(),
		).
		Example("Name the record", "", example(`
    - connect_set_schema_metadata:
        schema_name: com.example.Order
        schema_version: 2`))
}

func newSetSchemaMetadata(c plugin.Config) plugin.InPlace {
	src, name, version := readSource(c), c.String("schema_name"), c.Int("schema_version", 0)
	setsName, setsVersion := c.Has("schema_name"), c.Has("schema_version")
	if !setsName && !setsVersion {
		c.Failf("schema_name", "is needed unless schema_version is set")
	}
	renamed := schema.NewCache(func(s *schema.Schema) *schema.Schema {
		changed := *s
		if setsName {
			changed.Name = name
		}
		if setsVersion {
			changed.Version = version
		}
		return &changed
	})
	return rewriteWhole(src, func(d datum) (datum, error) {
		switch {
		case d.isNull():
			return d, nil
		case d.schema == nil:
			return d, fmt.Errorf("the %s has no schema; decode it with schema_decode first", src.part)
		case src.defaults && d.kind() == schema.Record:
			o, err := d.object()
			if err != nil {
				return d, err
			}
			o.fillDefaults()
			d = o.datum()
		}
		return datum{d.json, renamed.Get(d.schema)}, nil
	})
}
