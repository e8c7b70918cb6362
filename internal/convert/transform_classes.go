package convert

import (
	"regexp"
	"strings"
)

// transformClass is a transform that nekton has a processor for. Each option's
// field is its key in snake case.
type transformClass struct {
	class, processor string
	// parted classes have the variants $Key and $Value.
	parted  bool
	options []transformOption
}

type transformOption struct {
	keys     []string // the current name, then older ones
	read     func(setting) node
	required bool
}

func optional(key string, read func(setting) node, older ...string) transformOption {
	return transformOption{keys: append([]string{key}, older...), read: read}
}

func needed(key string, read func(setting) node) transformOption {
	return transformOption{keys: []string{key}, read: read, required: true}
}

func oneOf(options ...string) func(setting) node {
	return func(s setting) node { return s.choice(options...) }
}

// pairs is a list of NAME:VALUE, without stray spaces around the colons.
func pairs(s setting) node { return s.with(spacedColon.ReplaceAllString(s.value, ":")).list() }

const (
	stock     = "org.apache.kafka.connect.transforms."
	qlik      = "com.michelin.kafka.connect.transforms.qlik.replicate."
	confluent = "io.confluent.connect.transforms."
	debezium  = "io.debezium.transforms."
)

var (
	spacedColon  = regexp.MustCompile(`\s*:\s*`)
	nullDefaults = optional("replace.null.with.default", setting.boolean)

	timestampOptions = []transformOption{
		optional("field", setting.text),
		needed("target.type", oneOf("unix", "string", "Date", "Time", "Timestamp")),
		optional("format", setting.text),
		optional("unix.precision", oneOf("seconds", "milliseconds", "microseconds", "nanoseconds")),
		nullDefaults,
	}
	debeziumOptions = []transformOption{
		optional("delete.tombstone.handling.mode", oneOf("drop", "tombstone", "delete-to-tombstone", "rewrite", "rewrite-with-tombstone")),
		optional("delete.handling.mode", oneOf("drop", "none", "rewrite")),
		optional("drop.tombstones", setting.boolean),
		optional("add.fields", pairs),
		optional("add.fields.prefix", setting.textOrEmpty),
		optional("add.headers", pairs),
		optional("add.headers.prefix", setting.textOrEmpty),
		optional("route.by.field", setting.text),
		optional("drop.fields.header.name", setting.text),
		optional("drop.fields.from.key", setting.boolean),
		optional("drop.fields.keep.schema.compatible", setting.boolean),
		nullDefaults,
	}
	tableRouterOptions = []transformOption{
		needed("topic.regex", setting.text), needed("topic.replacement", setting.text),
		optional("key.enforce.uniqueness", setting.boolean), optional("key.field.name", setting.text),
		optional("key.field.regex", setting.text), optional("key.field.replacement", setting.text),
		optional("schema.name.adjustment.mode", oneOf("none", "avro")),
	}
)

var transformClasses = []transformClass{
	{stock + "InsertField", "connect_insert_field", true, []transformOption{
		optional("topic.field", setting.text), optional("partition.field", setting.text), optional("offset.field", setting.text),
		optional("timestamp.field", setting.text), optional("static.field", setting.text), optional("static.value", setting.textOrEmpty), nullDefaults,
	}},
	{stock + "ReplaceField", "connect_replace_field", true, []transformOption{
		optional("exclude", setting.list, "blacklist"), optional("include", setting.list, "whitelist"), optional("renames", pairs), nullDefaults,
	}},
	{stock + "MaskField", "connect_mask_field", true, []transformOption{needed("fields", setting.list), optional("replacement", setting.textOrEmpty), nullDefaults}},
	{stock + "Cast", "connect_cast", true, []transformOption{needed("spec", pairs), nullDefaults}},
	{stock + "Flatten", "connect_flatten", true, []transformOption{optional("delimiter", setting.textOrEmpty)}},
	{stock + "ExtractField", "connect_extract_field", true, []transformOption{
		needed("field", setting.text), optional("field.syntax.version", oneOf("V1", "V2")), nullDefaults,
	}},
	{stock + "HoistField", "connect_hoist_field", true, []transformOption{needed("field", setting.text)}},
	{stock + "ValueToKey", "connect_value_to_key", false, []transformOption{needed("fields", setting.list), nullDefaults}},
	{stock + "TimestampConverter", "connect_timestamp_converter", true, timestampOptions},
	{stock + "RegexRouter", "connect_regex_router", false, []transformOption{needed("regex", setting.text), needed("replacement", setting.textOrEmpty)}},
	{stock + "TimestampRouter", "connect_timestamp_router", false, []transformOption{
		optional("topic.format", setting.text), optional("timestamp.format", setting.text),
	}},
	{stock + "InsertHeader", "connect_insert_header", false, []transformOption{needed("header", setting.text), needed("value.literal", setting.textOrEmpty)}},
	{stock + "DropHeaders", "connect_drop_headers", false, []transformOption{needed("headers", setting.list)}},
	{stock + "HeaderFrom", "connect_header_from", true, []transformOption{
		needed("fields", setting.list), needed("headers", setting.list), needed("operation", oneOf("copy", "move")), nullDefaults,
	}},
	{stock + "SetSchemaMetadata", "connect_set_schema_metadata", true, []transformOption{
		optional("schema.name", setting.text), optional("schema.version", setting.number), nullDefaults,
	}},
	{stock + "Filter", "connect_filter", false, nil},
	{debezium + "ExtractNewRecordState", "connect_extract_new_record_state", false, debeziumOptions},
	{debezium + "UnwrapFromEnvelope", "connect_extract_new_record_state", false, debeziumOptions},
	{debezium + "ByLogicalTableRouter", "connect_logical_table_router", false, tableRouterOptions},
	{debezium + "ToLogicalTopicRouter", "connect_logical_table_router", false, tableRouterOptions},
	{confluent + "Filter", "connect_jsonpath_filter", true, []transformOption{
		needed("filter.condition", setting.text), needed("filter.type", oneOf("include", "exclude")),
		optional("missing.or.null.behavior", oneOf("fail", "include", "exclude")),
	}},
	{confluent + "TombstoneHandler", "connect_tombstone_handler", false, []transformOption{optional("behavior", oneOf("ignore", "warn", "fail"))}},
	{qlik + "ExtractNewRecordState", "qlik_extract_new_record_state", false, []transformOption{
		optional("delete.mode", oneOf("apply", "skip", "soft")), optional("add.fields", setting.list), optional("add.headers", setting.list),
	}},
	{qlik + "ReplicateTimestampConverter", "qlik_timestamp_converter", true, timestampOptions},
}

// findTransform returns the class that a name stands for, and the part that it
// works on. Only Kafka's own may go without their package.
func findTransform(name string) (class transformClass, part string, found bool) {
	name, variant, _ := strings.Cut(name, "$")
	part = strings.ToLower(strings.TrimPrefix(variant, "$")) // Compose and Helm double the $
	for _, class := range transformClasses {
		if strings.EqualFold(name, class.class) || strings.EqualFold(stock+name, class.class) {
			return class, part, class.parted && (part == "key" || part == "value") || !class.parted && part == ""
		}
	}
	return transformClass{}, part, false
}
