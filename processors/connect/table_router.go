package connect

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/hotcache"
	"github.com/nekton/nekton/internal/jsondoc"
	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/record"
	"github.com/nekton/nekton/internal/schema"
)

func init() { register("connect_logical_table_router", tableRouterSpec(), newTableRouter) }

func tableRouterSpec() *service.ConfigSpec {
	return newSpec("io.debezium.transforms.ByLogicalTableRouter", "Gives several tables one topic, and keeps their keys apart.",
		"A record is changed only if all of its topic matches. Its key, unless null, must then be an object. The schemas of the key and of a change event are named after the new topic."+routerNote).
		Fields(
			service.NewStringField("topic_regex").Description("A Java regular expression."),
			service.NewStringField("topic_replacement").Description("The new topic, written as for `connect_regex_router`."),
			service.NewBoolField("key_enforce_uniqueness").Description("Whether to add a field to the key that tells the tables apart.").Default(true),
			service.NewStringField("key_field_name").Description("That field's name.").Default("__dbz__physicalTableIdentifier"),
			service.NewStringField("key_field_regex").Description("The field holds the old topic. If all of that matches this expression, it holds `key_field_replacement` instead.").Default(""),
			service.NewStringField("key_field_replacement").Description("What the field then holds, with `$1` for a group.").Default(""),
			service.NewStringEnumField("schema_name_adjustment_mode", "none", "avro").
				Description("With `avro`, each character that Avro forbids in a schema's name becomes an underscore.").Default("none").Advanced(),
		).
		Example("Join shards", "", example(`
    - connect_logical_table_router:
        topic_regex: '(.*)\.orders_shard\d+'
        topic_replacement: $1.orders`))
}

type tableRouter struct {
	route, identify renamer
	keyField        string // empty for none
	avroNames       bool
	schemas         *hotcache.Cache[routedSchema, *schema.Schema]
}

type routedSchema struct {
	old   *schema.Schema
	part  record.Part
	topic string
}

func newTableRouter(c plugin.Config) plugin.InPlace {
	const cacheSize = 4096
	c.NonBlank("topic_replacement")
	r := &tableRouter{
		route:     readRenamer(c, "topic_regex", "topic_replacement"),
		identify:  func(topic string) (string, bool) { return topic, false },
		avroNames: plugin.Enum(c, "schema_name_adjustment_mode", "none", "avro") == "avro",
		schemas:   hotcache.New[routedSchema, *schema.Schema](cacheSize),
	}
	if c.Bool("key_enforce_uniqueness") {
		r.keyField = c.NonBlank("key_field_name")
	}
	if strings.TrimSpace(c.String("key_field_regex")) != "" {
		c.NonBlank("key_field_replacement")
		r.identify = readRenamer(c, "key_field_regex", "key_field_replacement")
	}
	return r.process
}

func (r *tableRouter) process(_ context.Context, rec *record.Record) error {
	topic, matches := r.route(rec.Topic)
	if !matches || topic == "" {
		return nil
	}
	key, err := source{part: record.Key}.objectOrNull(rec)
	if err != nil {
		return err
	}
	if key != nil {
		if r.keyField != "" {
			if key.has(r.keyField) {
				return fmt.Errorf("the key already has a field %q; choose another key_field_name", r.keyField)
			}
			identifier, _ := r.identify(rec.Topic)
			key.set(r.keyField, jsondoc.AppendString(nil, identifier))
		}
		if key.schema != nil {
			key.schema = r.schemaFor(routedSchema{key.schema, record.Key, topic})
		}
		key.datum().store(record.Key, rec)
	}
	if s := rec.ValueSchema; isComplete(s) && strings.HasSuffix(s.Name, ".Envelope") {
		rec.ValueSchema = r.schemaFor(routedSchema{s, record.Value, topic})
	}
	rec.Topic = topic
	return nil
}

func (r *tableRouter) schemaFor(routed routedSchema) *schema.Schema {
	if s, known := r.schemas.Get(routed); known {
		return s
	}
	if routed.part == record.Key {
		key := r.renamed(routed.old, routed.topic+".Key")
		if r.keyField != "" {
			key.Fields = append(key.Fields, schema.Field{Name: r.keyField, Schema: &schema.Schema{Kind: schema.String}})
		}
		return r.schemas.Add(routed, key)
	}
	envelope := r.renamed(routed.old, routed.topic+".Envelope")
	var row *schema.Schema // one for both, since Avro allows a name only once
	for i, field := range envelope.Fields {
		if (field.Name == "before" || field.Name == "after") && field.Schema.Is(schema.Record) {
			if row == nil {
				row = r.renamed(field.Schema, routed.topic+".Value")
			}
			envelope.Fields[i].Schema = row
		}
	}
	return r.schemas.Add(routed, envelope)
}

var notInAvroName = regexp.MustCompile(`^\.|[^\w.]`)

func (r *tableRouter) renamed(s *schema.Schema, name string) *schema.Schema {
	if r.avroNames {
		if name = notInAvroName.ReplaceAllString(name, "_"); '0' <= name[0] && name[0] <= '9' {
			name = "_" + name
		}
	}
	changed := *s
	changed.Name, changed.Fields = name, slices.Clone(s.Fields)
	return &changed
}
