package connect

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/jsondoc"
	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/record"
	"github.com/nekton/nekton/internal/schema"
)

func init() { register("connect_insert_field", insertFieldSpec(), newInsertField) }

func insertFieldSpec() *service.ConfigSpec {
	nameOf := func(field, what string) *service.ConfigField {
		return service.NewStringField(field).Description("The name of a field for " + what + ".").Optional()
	}
	return newSpec("InsertField", "Adds fields that hold the record's topic, partition, offset or timestamp, or fixed text.",
		"A name that ends in `!` is required in the schema; any other, with or without a final `?`, is optional. If the field exists, it is replaced in plain JSON, and the message fails if it has a schema. Tombstones and null keys pass unchanged.").
		Fields(
			plugin.PartField(),
			nameOf("topic_field", "the topic, as earlier routers left it"),
			nameOf("partition_field", "the partition"),
			nameOf("offset_field", "the offset"),
			nameOf("timestamp_field", "the record's time: a timestamp if there is a schema, and otherwise epoch milliseconds"),
			nameOf("static_field", "`static_value`"),
			service.NewStringField("static_value").Description("The text to put in `static_field`.").Optional(),
			defaultsField(),
		).
		Example("Note the origin", "", example(`
    - connect_insert_field:
        topic_field: source_topic!
        static_field: source_system
        static_value: wms`))
}

// insertion is one field to add. Its value is nil if the message lacks the metadata.
type insertion struct {
	name   string
	schema *schema.Schema
	value  func(rec *record.Record, typed bool) jsontext.Value
}

func newInsertField(c plugin.Config) plugin.InPlace {
	insertions := readInsertions(c)
	derive := ifKnown(func(s *schema.Schema) (*schema.Schema, error) {
		fields := slices.Clone(s.Fields)
		for _, in := range insertions {
			field := schema.Field{Name: in.name, Schema: in.schema}
			if s.Partial && in.schema.Is(schema.TimestampMillis) {
				field.Schema = ofKind(schema.Int64, in.schema)
			}
			fields = append(fields, field)
		}
		return rebuilt(s, fields)
	})
	return rewriteObject(readSource(c), func(rec *record.Record, o *object) (err error) {
		typed := isComplete(o.schema)
		for _, in := range insertions {
			switch value := in.value(rec, typed); {
			case value != nil:
				o.set(in.name, value)
			case typed && in.schema.Optional:
				o.set(in.name, null)
			case typed:
				return fmt.Errorf("field %q is required, but the message lacks the Kafka metadata for it", in.name)
			}
		}
		o.schema, err = derive(o.schema)
		return err
	})
}

func readInsertions(c plugin.Config) (insertions []insertion) {
	add := func(field string, kind schema.Kind, value func(*record.Record, bool) jsontext.Value) {
		if !c.Has(field) {
			return
		}
		name, required := strings.CutSuffix(c.NonBlank(field), "!")
		if !required {
			name = strings.TrimSuffix(name, "?")
		}
		insertions = append(insertions, insertion{name, &schema.Schema{Kind: kind, Optional: !required}, value})
	}
	static := jsondoc.AppendString(nil, c.String("static_value"))
	add("topic_field", schema.String, topicValue)
	add("partition_field", schema.Int32, func(rec *record.Record, _ bool) jsontext.Value { return positionValue(rec.Partition) })
	add("offset_field", schema.Int64, func(rec *record.Record, _ bool) jsontext.Value { return positionValue(rec.Offset) })
	add("timestamp_field", schema.TimestampMillis, timestampValue)
	add("static_field", schema.String, func(*record.Record, bool) jsontext.Value { return static })

	if c.Has("static_field") && !c.Has("static_value") {
		c.Failf("static_value", "is needed with static_field")
	}
	if len(insertions) == 0 {
		c.Failf("static_field", "is needed unless topic_field, partition_field, offset_field or timestamp_field is set")
	}
	return insertions
}

func topicValue(rec *record.Record, _ bool) jsontext.Value {
	if topic := rec.Topic; topic != "" {
		return jsondoc.AppendString(nil, topic)
	}
	return nil
}

func positionValue(n int64) jsontext.Value {
	if n == record.Unknown {
		return nil
	}
	return strconv.AppendInt(nil, n, 10)
}

func timestampValue(rec *record.Record, typed bool) jsontext.Value {
	switch millis, ok := timestampOf(rec); {
	case !ok:
		return nil
	case typed:
		return schema.TimestampMillis.AppendEpoch(nil, millis)
	default:
		return strconv.AppendInt(nil, millis, 10)
	}
}

// timestampOf returns the record's time. Kafka marks a record without one by -1.
func timestampOf(rec *record.Record) (millis int64, ok bool) {
	return rec.Timestamp, rec.Timestamp >= 0
}
