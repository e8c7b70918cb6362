package connect

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/format/debezium"
	"github.com/nekton/nekton/internal/jsondoc"
	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/record"
	"github.com/nekton/nekton/internal/schema"
	"github.com/nekton/nekton/processors/internal/warn"
)

func init() { registerWarning("connect_extract_new_record_state", debeziumSpec(), newUnwrapper) }

func debeziumSpec() *service.ConfigSpec {
	const references = " Each is `name` or `struct.name`, with `:new_name` to rename it. A bare name is looked for in `source`, except `op` and `ts_ms`, `ts_us` and `ts_ns` in the event, and `id`, `total_order` and `data_collection_order` in `transaction`."
	return newSpec("io.debezium.transforms.ExtractNewRecordState", "Turns a Debezium change event into the row that it carries.",
		"The row is the event's `after`. An event is a value whose schema's name ends in `.Envelope`, or plain JSON with an `op` and a `before` or `after`. Other JSON values, such as heartbeats, pass unchanged. An event with neither row, such as a truncation, is dropped, with a warning for each table. Deletes and tombstones follow `delete_tombstone_handling_mode`. The result has [its table and key](../records.md#metadata) in metadata.").
		Fields(deletionFields()...).
		Fields(
			service.NewStringListField("add_fields").Description("Facts about the event to add to the row."+references).
				Example([]string{"op", "table", "source.ts_ms:changed_at"}).Default([]string{}),
			service.NewStringField("add_fields_prefix").Description("What goes before each added field's name.").Default("__"),
			service.NewStringListField("add_headers").Description("Facts about the event to add as headers, named as in `add_fields`. A tombstone that is kept gets only `op`, as `d`.").Default([]string{}),
			service.NewStringField("add_headers_prefix").Description("What goes before each added header's name.").Default("__"),
			service.NewStringField("route_by_field").Description("A string column whose value, unless it is null or blank, becomes the topic.").Default(""),
		).
		Fields(columnDropFields()...).
		Fields(unavailableFields()...).
		Fields(
			service.NewBoolField("replace_null_with_default").Description("Whether null columns take their schema's default when deletes are rewritten.").Default(true),
			service.NewBoolField("compat").Description("Passes events without a schema unchanged, as Debezium does.").Default(false),
			readAsField(),
		).
		Example("Soft deletes", "Keeps deleted rows, and notes the operation and table in each.", example(`
    - connect_extract_new_record_state:
        delete_tombstone_handling_mode: rewrite
        add_fields: [op, table]`))
}

const deletedColumn = "__deleted"

type unwrapper struct {
	deletion
	fields, headers []reference
	routeBy         string
	dropper         *columnDropper
	tables          *tableNamer
	defaults        bool
	unavailable     unavailableColumns
	warnings        *warn.Once
	opaque          bool // a value without a schema is text or bytes, and so no event
	needsSchema     bool
	rowSchemas      map[string]derivation // from the event's, for "before" and "after"
}

func newUnwrapper(c plugin.Config, warnings *warn.Once) *unwrapper {
	u := &unwrapper{
		deletion:    readDeletion(c),
		fields:      readReferences(c, "add_fields"),
		headers:     readReferences(c, "add_headers"),
		routeBy:     strings.TrimSpace(c.String("route_by_field")),
		dropper:     readColumnDropper(c),
		tables:      newTableNamer(warnings),
		unavailable: readUnavailable(c, warnings),
		warnings:    warnings,
		opaque:      slices.Contains([]encoding{asString, asBytes}, readSource(c).encoding),
		defaults:    c.Bool("replace_null_with_default"),
		needsSchema: c.Bool("compat"),
	}
	u.rowSchemas = map[string]derivation{"before": u.rowSchema("before"), "after": u.rowSchema("after")}
	return u
}

func (u *unwrapper) Process(_ context.Context, rec *record.Record, out []*record.Record) ([]*record.Record, error) {
	value, err := source{part: record.Value}.unchecked(rec)
	switch {
	case err != nil:
		return nil, err
	case value.isNull() && u.keepTombstones:
		rec.AddHeaders(tombstoneHeaders(u.headers)...)
		u.tables.nameTombstone(rec)
		return append(out, rec), nil
	case value.isNull():
		return out, nil
	case u.opaque && value.schema == nil:
		return append(out, rec), nil
	case value.json.Kind() != '{', value.schema.Is(schema.Map):
		return append(out, rec), jsondoc.Validate(value.json)
	}
	envelope, err := value.object()
	if err != nil || !u.isEvent(envelope) {
		return append(out, rec), err
	}

	image, key := "after", u.tables.nameEvent(rec, envelope)
	if envelope.get(image).isNull() {
		image = "before"
		if envelope.get(image).isNull() {
			table := cmp.Or(rec.MetaText(record.MetaTable), rec.Topic)
			u.warnings.Warnf(table, "An event of %.200q has no row, as when the table is truncated, and is dropped. The output keeps the rows that it has.", table)
			return out, nil
		}
		if u.tables.noteDelete(rec); u.deletes == dropDeletes {
			return out, nil
		}
		if u.deletes == tombstoneDeletes {
			setDeletedKey(rec, key, envelope.get(image))
		}
	}
	return append(out, rec), u.unwrap(rec, &event{envelope, map[string]*object{}}, image)
}

func (u *unwrapper) isEvent(o *object) bool {
	if isComplete(o.schema) && o.schema.Name != "" {
		return strings.HasSuffix(o.schema.Name, ".Envelope")
	}
	return !u.needsSchema && o.get("op").json.Kind() == '"' && (o.has("before") || o.has("after") || debezium.IsBareTruncation(o.members))
}

func (u *unwrapper) unwrap(rec *record.Record, e *event, image string) error {
	row := e.get(image)
	if row.json.Kind() != '{' {
		return fmt.Errorf("expected an object in %q, found %s", image, jsondoc.Describe(row.json.Kind()))
	}
	headers, err := e.headers(u.headers)
	if err != nil {
		return err
	}
	if _, moved := rec.Header(debezium.OldKeyHeader); image == "after" && (moved || string(e.get("op").json) == `"u"`) {
		if row, err = u.unavailable.apply(rec, row); err != nil {
			return err
		}
	}
	rec.AddHeaders(headers...)
	if err := u.route(rec, row); err != nil {
		return err
	}
	if image == "before" && u.deletes == tombstoneDeletes {
		row = datum{json: null}
	} else if row, err = u.extend(row, e, image); err != nil {
		return err
	}
	row.store(record.Value, rec)
	return u.dropper.apply(rec)
}

func (u *unwrapper) route(rec *record.Record, row datum) error {
	if u.routeBy == "" {
		return nil
	}
	column, err := row.field(u.routeBy)
	switch column = column.orDefault(); {
	case err != nil:
		return fmt.Errorf("route_by_field: %w", err)
	case column.isNull():
	case column.kind() != schema.String:
		return fmt.Errorf("route_by_field: %q is of type %s, not a string", u.routeBy, column.kind())
	case len(bytes.TrimSpace(column.text())) > 0:
		rec.Topic = string(column.text())
	}
	return nil
}

// extend returns the row with the columns that are added to it.
func (u *unwrapper) extend(row datum, e *event, image string) (datum, error) {
	s, err := u.rowSchemas[image](e.schema)
	if err != nil || u.deletes != rewriteDeletes && len(u.fields) == 0 {
		return datum{row.json, s}, err
	}
	o, err := row.object()
	if err != nil {
		return row, err
	}
	if u.deletes == rewriteDeletes {
		if u.defaults {
			o.fillDefaults()
		}
		o.set(deletedColumn, jsondoc.AppendString(nil, strconv.FormatBool(image == "before")))
	}
	for _, ref := range u.fields {
		fact, exists, err := e.lookUp(ref)
		if err != nil {
			return row, err
		} else if exists {
			o.set(ref.as, fact.json)
		}
	}
	o.schema = s
	return o.datum(), nil
}

func (u *unwrapper) rowSchema(image string) derivation {
	return ifKnown(func(envelope *schema.Schema) (*schema.Schema, error) {
		row := envelope.Field(image)
		if !row.Is(schema.Record) {
			return nil, nil
		}
		fields := slices.Clone(row.Fields)
		if u.deletes == rewriteDeletes {
			fields = append(fields, schema.Field{Name: deletedColumn, Schema: optionalString})
		}
		for _, ref := range u.fields {
			if declared := ref.schemaIn(envelope); declared != nil {
				added := *declared
				added.Optional, added.Default = true, ""
				fields = append(fields, schema.Field{Name: ref.as, Schema: &added})
			}
		}
		return rebuilt(row, fields)
	})
}
