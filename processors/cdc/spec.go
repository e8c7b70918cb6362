// Package cdc registers cdc_normalize, which turns the change events of several
// tools into the records that the hbase output applies.
package cdc

import (
	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/format/debezium"
	"github.com/nekton/nekton/internal/plugin"
)

func init() {
	lint := plugin.LintWith(func(c plugin.Config) *normalizer { return newNormalizer(c, nil) })
	plugin.RegisterProcessor("cdc_normalize", spec(), lint, func(c plugin.Config, res *service.Resources) (plugin.Processor, error) {
		return newNormalizer(c, res.Logger()), nil
	})
}

type format string

const (
	formatQlik       format = "qlik"
	formatDebezium   format = "debezium"
	formatGoldenGate format = "goldengate"
)

func spec() *service.ConfigSpec {
	return service.NewConfigSpec().
		Categories("Mapping").
		Summary("Turns Qlik, Debezium and GoldenGate change events into the DDL and DML records of the `hbase` output.").
		Description("An event gives one record, except that an update which changes the key gives a delete and an insert. Columns that the event did not capture are left out, and so stay as they are in HBase. [HBase](../hbase.md#change-events) has the details of each format.\n\n"+
			"Tombstones are dropped, and so are Debezium's heartbeats, transaction markers and logical messages. A message fails if it is not an event of the format, lacks a key column, has a value that does not fit its type, or truncates a table.").
		Fields(
			service.NewStringEnumField("format", string(formatQlik), string(formatDebezium), string(formatGoldenGate)).
				Description("The tool that wrote the events."),
			service.NewInterpolatedStringField("table").
				Description("The table, as `name` or `namespace.name`. If empty, the one that the event names, or else the topic.").
				Example("shop.orders").Example(`shop.${! @kafka_topic.trim_prefix("cdc.") }`).Default(""),
			service.NewBoolField("include_database").
				Description("Name a table of Debezium's `DATABASE.SCHEMA.TABLE`, which keeps the tables of several databases apart, and keep the database in `nekton_table`. If false, two databases that share a table are warned of.").Default(false),
			service.NewStringListField("primary_keys").
				Description("The columns that identify a row. If empty, those that a GoldenGate event lists, or else the fields of the Kafka key, which must then be an object.").Default([]string{}),
			service.NewStringMapField("column_types").
				Description("Cell types by column: `boolean`, `int`, `long`, `float`, `double`, `string` or `bytes`. Other columns take their type from the event's schema, and are strings if it has none.").
				Example(map[string]string{"id": "long", "total": "double"}).Default(map[string]any{}),
			service.NewBoolField("skip_truncates").
				Description("Drop an event that truncates its table, which leaves the rows in HBase. If false, it is a bad record.").Default(false),
			service.NewBoolField("allow_incomplete_key_changes").
				Description("Move a row to its new key even if the event withholds some of its columns, which are then lost. If false, such an event is a bad record.").Default(false).Advanced(),
			service.NewStringField("unavailable_value").
				Description("Debezium's `unavailable.value.placeholder`, which stands for a column that has not changed.").Default(debezium.DefaultPlaceholder).Advanced(),
			service.NewObjectField("op_types",
				service.NewStringField("insert").Description("The formatter's `insertOpKey`.").Default("I"),
				service.NewStringField("update").Description("The formatter's `updateOpKey`.").Default("U"),
				service.NewStringField("delete").Description("The formatter's `deleteOpKey`.").Default("D"),
				service.NewStringField("truncate").Description("The formatter's `truncateOpKey`.").Default("T"),
			).Description("How GoldenGate spells `op_type`.").Advanced(),
		).
		Example("Qlik", "Qlik's JSON has no types, so the numeric columns are named.", `
pipeline:
  processors:
    - cdc_normalize:
        format: qlik
        table: shop.orders
        primary_keys: [id]
        column_types: {id: long, total: double}
`)
}
