package connect

import (
	"context"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/record"
	"github.com/nekton/nekton/internal/schema"
)

func init() {
	register("connect_insert_header", insertHeaderSpec(), newInsertHeader)
	register("connect_drop_headers", dropHeadersSpec(), newDropHeaders)
	register("connect_header_from", headerFromSpec(), newHeaderFrom)
}

func insertHeaderSpec() *service.ConfigSpec {
	return newSpec("InsertHeader", "Adds a header with a fixed value.",
		"It goes after the record's other headers, which stay even if they have the same name. Tombstones get it too.").
		Fields(
			service.NewStringField("header").Description("The header's name."),
			service.NewStringField("value_literal").Description("Its value, exactly as written."),
		).
		Example("Name the application", "", example(`
    - connect_insert_header:
        header: app.id
        value_literal: billing`))
}

func newInsertHeader(c plugin.Config) plugin.InPlace {
	header := record.Header{Key: c.NonBlank("header"), Value: []byte(c.String("value_literal"))}
	return func(_ context.Context, rec *record.Record) error {
		rec.AddHeaders(header)
		return nil
	}
}

func dropHeadersSpec() *service.ConfigSpec {
	return newSpec("DropHeaders", "Removes headers by name.", "Every header of each name goes, from tombstones too.").
		Field(service.NewStringListField("headers").Description("The names, which are case-sensitive.")).
		Example("Drop tracing", "", example(`
    - connect_drop_headers:
        headers: [traceparent, tracestate]`))
}

func newDropHeaders(c plugin.Config) plugin.InPlace {
	dropped := setOf(requiredNames(c, "headers"))
	return func(_ context.Context, rec *record.Record) error {
		rec.Headers = rec.HeadersWithout(func(h record.Header) bool { return dropped[h.Key] })
		return nil
	}
}

func headerFromSpec() *service.ConfigSpec {
	return newSpec("HeaderFrom", "Copies or moves top-level fields to headers.",
		"A header holds the field's text, or JSON for an array or an object. A null field gives a null header, and so does an absent one in plain JSON. A field that the schema lacks fails the message. So does a tombstone or a null key, as in Connect.").
		Fields(
			plugin.PartField(),
			service.NewStringListField("fields").Description("The fields to take."),
			service.NewStringListField("headers").Description("The header for each field, in the same order."),
			service.NewStringEnumField("operation", "copy", "move").Description("Whether the fields stay or are removed."),
			defaultsField(),
		).
		Example("Move the tenant", "", example(`
    - connect_header_from:
        fields: [tenant_id]
        headers: [tenant]
        operation: move`))
}

func newHeaderFrom(c plugin.Config) plugin.InPlace {
	src, fields, names := readSource(c), requiredNames(c, "fields"), requiredNames(c, "headers")
	if len(names) != len(fields) {
		c.Failf("headers", "lists %d names for %d fields", len(names), len(fields))
	}
	move := plugin.Enum(c, "operation", "copy", "move") == "move"
	derive := ifKnown(func(s *schema.Schema) (*schema.Schema, error) { return without(s, fields) })
	return func(_ context.Context, rec *record.Record) error {
		o, err := src.object(rec)
		if err != nil {
			return err
		}
		headers := make([]record.Header, len(fields))
		for i, field := range fields {
			if err := requireField(o.schema, field); err != nil {
				return err
			}
			headers[i] = record.Header{Key: names[i], Value: o.get(field).text()}
		}
		if move {
			if o.schema, err = derive(o.schema); err != nil {
				return err
			}
			o.remove(fields)
			o.datum().store(src.part, rec)
		}
		rec.AddHeaders(headers...)
		return nil
	}
}
