// Package qlikdecode registers qlik_decode. It stands apart from package qlik,
// which needs neither Kafka nor Avro.
package qlikdecode

import (
	"slices"
	"strings"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/client/kafka"
	"github.com/nekton/nekton/internal/client/schemaregistry"
	"github.com/nekton/nekton/internal/format/qlik"
	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/processors/internal/registry"
)

func init() {
	plugin.RegisterProcessor("qlik_decode", spec(), plugin.LintWith(readConfig), func(c plugin.Config, res *service.Resources) (plugin.Processor, error) {
		return newDecoder(readConfig(c), res.Logger()), nil
	})
}

func spec() *service.ConfigSpec {
	return service.NewConfigSpec().
		Categories("Parsing").
		Summary("Reads a Qlik Replicate message in any of its encodings, and gives each column its type at the source.").
		Description("It reads JSON and Avro, bare or in the `atMSG` envelope. The result is a bare JSON event with `data`, `beforeData` and `headers`, its types in `nekton_schema`, and the metadata `nekton_table` and `nekton_primary_keys`. Tombstones pass unchanged.\n\n"+
			"Types and keys come from Replicate's metadata messages, in `metadata.topic` or among the data, where they are dropped once read. A record whose metadata has not arrived waits for it. A value that its column's type cannot hold makes a bad record. [Qlik Replicate](../qlik.md) explains the endpoint's settings.").
		Fields(
			service.NewObjectField("metadata", slices.Concat([]*service.ConfigField{
				service.NewStringField("topic").Description("The topic, which is read from its start with no consumer group. If blank, there is none.").Default(""),
				kafka.BrokersField().Default([]string{}),
			}, kafka.SecurityFields())...).Description("Where Replicate publishes its metadata messages."),
			registry.Field("The schema registry, if Replicate publishes its schemas there."),
			service.NewStringAnnotatedEnumField("zero_dates", map[string]string{
				string(qlik.ZeroDatesFail):             "The record is bad.",
				string(qlik.ZeroDatesAsNull):           "The value becomes null.",
				string(qlik.ZeroDatesAsNullExceptKeys): "The same, but in a key column it becomes 0001-01-01, since a database's key cannot be null.",
			}).Description("What `0000-00-00`, `00000000` or blanks become in a DATE or DATETIME column.").Default(string(qlik.ZeroDatesFail)),
			service.NewInterpolatedStringField("table").
				Description("The table, as `SCHEMA.TABLE`, of an event that does not name its own. If empty, the envelope's schema id or the topic's name says.").
				Example(`SAPSR3.${! @kafka_topic.trim_prefix("sap.") }`).Default("").Advanced(),
			service.NewObjectField("layout",
				service.NewStringField("data").Description("The section with the row. If empty, every field that is nothing else is a column.").Default("data"),
				service.NewStringField("before_data").Description("The section with the row before the change.").Default("beforeData"),
				service.NewStringField("headers").Description("The section with the headers. If empty, they stand at the top level.").Default("headers"),
				service.NewStringField("schema").Description("The field that names the source's schema. If empty, there is none.").Default("schema"),
				service.NewStringField("table").Description("The field that names the table. If empty, there is none.").Default("table"),
				service.NewStringField("separator").Description("What stands between the names of a flattened section and of its member.").Default("_"),
				service.NewStringMapField("header_names").Description("The new names of renamed headers, by their usual ones.").Example(map[string]string{"operation": "op"}).Default(map[string]any{}),
			).Description("The names in a customised message format. Each section may be an object, or be flattened as in `headers_operation`.").Advanced(),
		).
		Example("A task with a metadata topic", "Gives typed rows of every table.", `
pipeline:
  processors:
    - qlik_decode:
        metadata: {topic: sap-metadata, seed_brokers: [localhost:9092]}
        zero_dates: as_null
    - qlik_extract_new_record_state: {}
`)
}

type config struct {
	topic     string // empty without a metadata topic
	cluster   kafka.Cluster
	registry  *schemaregistry.Client // nil without one
	layout    qlik.Layout
	table     *plugin.Interpolation
	zeroDates qlik.ZeroDates
}

func readConfig(c plugin.Config) config {
	metadata := c.In("metadata")
	conf := config{
		topic:     strings.TrimSpace(metadata.String("topic")),
		layout:    readLayout(c.In("layout")),
		table:     c.Interpolation("table"),
		zeroDates: plugin.Enum(c, "zero_dates", qlik.ZeroDatesFail, qlik.ZeroDatesAsNull, qlik.ZeroDatesAsNullExceptKeys),
	}
	if conf.topic != "" {
		conf.cluster = kafka.Read(metadata)
	} else if metadata.String("topic") == "" && len(metadata.Names("seed_brokers")) > 0 {
		metadata.Failf("topic", "is required with seed_brokers")
	}
	if strings.TrimSpace(c.In("registry").String("url")) != "" {
		conf.registry = registry.Read(c)
	}
	return conf
}

func readLayout(c plugin.Config) qlik.Layout {
	name := func(field string) string { return strings.TrimSpace(c.String(field)) }
	l := qlik.Layout{
		Data: name("data"), Before: c.NonBlank("before_data"), Headers: name("headers"),
		Schema: name("schema"), Table: name("table"), Separator: c.String("separator"), Renamed: map[string]string{},
	}
	if l.Before == l.Data || l.Before == l.Headers || l.Data == l.Headers && l.Data != "" {
		c.Failf("data", "must differ from before_data and headers, and those from each other")
	}
	for standard, renamed := range plugin.Field(c, "header_names", c.Parsed.FieldStringMap) {
		if !slices.Contains(qlik.HeaderNames[:], standard) {
			c.Failf("header_names", "%q is not a Qlik header; names are case-sensitive: %s", standard, strings.Join(qlik.HeaderNames[:], ", "))
		}
		if l.Renamed[renamed] != "" {
			c.Failf("header_names", "two headers are named %q", renamed)
		}
		l.Renamed[renamed] = standard
	}
	return l
}
