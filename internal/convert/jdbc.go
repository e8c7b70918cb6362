package convert

import (
	"regexp"
	"slices"
	"strings"

	"github.com/nekton/nekton/internal/convert/yamlout"
)

const (
	confluentJDBCClass = "io.confluent.connect.jdbc.JdbcSinkConnector"
	debeziumJDBCClass  = "io.debezium.connector.jdbc.JdbcSinkConnector"
)

func isJDBCSink(class string) bool {
	return namesClass(class, confluentJDBCClass, "Connector") || namesClass(class, debeziumJDBCClass, "Connector")
}

// jdbcSink is the configuration of Confluent's or Debezium's JDBC sink.
type jdbcSink struct {
	scope
	debezium bool
}

// either reads a key by the name that this connector has for it.
func (j jdbcSink) either(confluent string, debezium ...string) setting {
	if j.debezium {
		return j.get(debezium...)
	}
	return j.get(confluent)
}

func (c *conversion) jdbcSink(class setting) jdbcSink {
	c.ownKeys = []string{"connection.*", "date.*", "db.*", "dialect.*", "jdbc.*", "pk.*", "primary.key.*", "auto.*", "insert.*", "delete.*", "table.*", "collection.*", "column.*", "field.*", "fields.*", "quote.*", "schema.evolution", "timestamp.*", "hibernate.*"}
	j := jdbcSink{scope: c.in(c.config, ""), debezium: class.is(debeziumJDBCClass)}
	if !j.debezium && !class.is(confluentJDBCClass) { // both have this short name
		j.debezium = j.has("primary.key.mode", "connection.username", "schema.evolution", "collection.name.format")
		c.report.assume("%s is %s, to judge by its keys.", class.key, map[bool]string{false: confluentJDBCClass, true: debeziumJDBCClass}[j.debezium])
	}
	return j
}

func (j jdbcSink) convert(chain []transform, records *recordShape) sink {
	c := j.c
	driver, connection := j.connection()
	keys, fromKafkaKey := j.keys()
	lowerCase := !j.quotes() && driver == "postgres"

	processors := []node{j.unwrap(chain), j.tombstones(fromKafkaKey), j.fieldFilter(keys, fromKafkaKey)}
	if fromKafkaKey && records.key.holds == holdsString && !records.key.sometimesJSON {
		processors = append(processors, component("connect_cast", "key.converter", field("part", yamlout.String("key")),
			field("spec", yamlout.List(yamlout.String("string"))), field("read_as", yamlout.String(holdsString))).Because("The key is text, even where it looks like a number."))
	}
	if lowerCase {
		processors = append(processors, component("lowercase_keys", classKey).Because("PostgreSQL folded the connector's unquoted names to lower case."))
		if fromKafkaKey {
			c.report.check("A key column that nekton creates keeps the letter case that it has in the Kafka key. One that exists is found in any case.")
		}
	}
	if records.value.holds != holdsJSON {
		c.in(c.config, "").get("value.converter").refuse("gives no fields, and sql_upsert writes a column for each field of a JSON object")
	}
	create, evolve := j.evolution()
	j.otherKeys()
	return sink{
		processors: processors,
		output: component("sql_upsert", classKey, slices.Concat(connection, []node{
			field("table", j.table(lowerCase)),
			field("primary_keys", keys.list()),
			enabled("merge_kafka_key", fromKafkaKey),
			field("create_tables", create),
			field("add_columns", evolve),
			j.either("db.timezone", "use.time.zone", "database.time_zone").as("time_zone"),
		})...),
	}
}

// keys returns the key columns, and whether their values are in the Kafka key.
func (j jdbcSink) keys() (names setting, fromKafkaKey bool) {
	insertMode, keyMode := j.get("insert.mode"), j.either("pk.mode", "primary.key.mode")
	names = j.either("pk.fields", "primary.key.fields")
	inserts := insertMode.oneOf("insert", "upsert", "update")
	if inserts == "update" {
		insertMode.refuse("update is not supported, since nekton inserts a row that is missing; use upsert")
	}
	switch mode := keyMode.oneOf("none", "kafka", "record_key", "record_value", "record_header"); mode {
	case "kafka", "record_header":
		keyMode.refuse("%s is not supported; put those values into fields with InsertField or a mapping, and use record_value", mode)
	case "record_key", "record_value":
		if mode == "record_value" && len(names.names()) == 0 {
			names.refuse("must name the key columns; a key of all the value's fields is not supported")
		}
		if inserts != "upsert" {
			j.c.report.check("%s: a record whose key exists now updates that row. The connector failed on it.", insertMode.key)
		}
		return names, mode == "record_key"
	default:
		if inserts == "upsert" {
			keyMode.refuse("must be record_key or record_value, since insert.mode is upsert")
		}
		j.c.report.check("Rows are appended to a table without a primary key, or with one that the server numbers. Any other table is upserted into.")
	}
	return names.ignoreIf(true, "no key mode reads it"), false
}

// unwrap stands for Debezium's sink, which reads change events by itself.
func (j jdbcSink) unwrap(chain []transform) node {
	if !j.debezium || slices.ContainsFunc(chain, func(t transform) bool { return t.processor == "connect_extract_new_record_state" }) {
		return node{}
	}
	return component("connect_extract_new_record_state", classKey, field("delete_handling_mode", yamlout.String("none")),
		field("drop_tombstones", yamlout.Bool(false)), field("on_unavailable", yamlout.String("omit"))).
		Because("Debezium's sink unwrapped change events by itself, and took tombstones for deletes.")
}

func (j jdbcSink) tombstones(fromKafkaKey bool) node {
	deletes := j.get("delete.enabled")
	if deletes.isTrue() {
		if !fromKafkaKey {
			deletes.refuse("needs the key mode record_key")
		}
		return node{}
	}
	j.c.report.check("Tombstones are dropped, since %s is not true. To have them delete rows, remove connect_filter.", deletes.key)
	return component("connect_filter", deletes.key, section("predicate", field("type", yamlout.String("record_is_tombstone")))).Because("Deletes were not enabled.")
}

// fieldFilter keeps the key columns, as both connectors do.
func (j jdbcSink) fieldFilter(keys setting, fromKafkaKey bool) node {
	include, exclude := j.either("fields.whitelist", "field.include.list"), setting{c: j.c}
	if j.debezium {
		exclude = j.get("field.exclude.list")
		for _, list := range []setting{include, exclude} {
			if !list.hasReference() && strings.Contains(list.value, ":") {
				list.refuse("a field for one topic only, as in topic:field, is not supported; use ReplaceField with a predicate")
			}
		}
	}
	if !include.present() && !exclude.present() {
		return node{}
	}
	for _, key := range keys.names() {
		if !fromKafkaKey && include.present() && !slices.Contains(include.names(), key) {
			include = include.with(include.value + "," + key)
		}
	}
	return component("connect_replace_field", include.key, field("include", include.list()), field("exclude", exclude.list()),
		field("replace_null_with_default", yamlout.Bool(false))).Because("The fields that the connector wrote.")
}

func (j jdbcSink) quotes() bool {
	if j.debezium {
		return j.get("quote.identifiers").isTrue()
	}
	return j.get("quote.sql.identifiers").oneOf("always", "never") != "never"
}

func (j jdbcSink) evolution() (create, evolve node) {
	if !j.debezium {
		return j.get("auto.create").boolean(), j.get("auto.evolve").boolean()
	}
	on := onlyIf(j.get("schema.evolution").oneOf("none", "basic") == "basic", yamlout.Bool(true))
	return on, on
}

var tablePlaceholder = regexp.MustCompile(`\$\{[\w.]+\}`)

func (j jdbcSink) table(lowerCase bool) node {
	format := j.either("table.name.format", "collection.name.format", "table.name.format")
	if !format.present() {
		format = format.with("${topic}")
	}
	topic := "@kafka_topic"
	if j.debezium {
		topic += `.replace_all(".", "_")`
	}
	if lowerCase {
		topic += ".lowercase()"
	}
	if !j.debezium && strings.Contains(format.value, "${topic}") {
		j.c.report.check("%s: a dot in a topic's name separates schema from table, and a name with two dots is refused. RegexRouter can shorten it.", format.key)
	}
	var parts []yamlout.Part
	for i, text := range strings.Split(format.value, "${topic}") {
		if i > 0 {
			parts = append(parts, yamlout.Part{Literal: "${! " + topic + " }"})
		}
		if other := tablePlaceholder.FindString(text); other != "" {
			format.refuse("%s is not supported; only ${topic} is", other)
		}
		for _, part := range format.with(text).parts() {
			if lowerCase {
				part.Literal = strings.ToLower(part.Literal)
			}
			parts = append(parts, part)
		}
	}
	return format.own(yamlout.Text(parts...))
}

func (j jdbcSink) otherKeys() {
	j.ignore("a batch of the input is one transaction", "batch.size", "use.reduction.buffer", "dialect.postgres.unnest.insert.enabled")
	j.ignore("nekton waits for the database, however long", "max.retries", "retry.backoff.ms", "connection.attempts", "connection.backoff.ms",
		"flush.max.retries", "flush.retry.delay.ms", "connection.restart.on.errors")
	j.ignore("nekton has its own pool; see max_connections", "connection.pool.*", "connection.provider")
	j.ignore("nekton writes to any table that takes an upsert", "table.types")
	j.ignore("it is for another database", "mssql.*", "dialect.sqlserver.*")
	j.ignore("nekton's errors never quote a value", "trim.sensitive.log")
	j.refuse("nekton does not truncate tables", "truncate.enabled")
	j.refuse("use TimestampConverter on those fields", "timestamp.fields.list")
	j.requireDefault("date.timezone", "nekton never moves a date into another zone", "UTC")
	if zone := j.either("db.timezone", "use.time.zone", "database.time_zone"); !j.debezium && zone.present() && !zone.is("UTC", "Etc/UTC", "GMT") && !j.has("date.timezone") {
		j.c.report.check("%s: nekton never moves a date into another zone. West of UTC the connector may have stored the day before, so compare a date column.", zone.key)
	}
	j.requireDefault("date.calendar.system", "nekton counts all dates by the Gregorian calendar; remove this if no date is before 1583", "PROLEPTIC_GREGORIAN")
	j.requireDefault("jdbc.credentials.provider.class", "nekton runs no Java classes; use connection.user and connection.password", "DefaultJdbcCredentialsProvider")
	j.requireDefault("replace.null.with.default", "nekton writes null as null; the converter's own replace.null.with.default fills in defaults", "false")
	j.requireDefault("column.naming.strategy", "nekton runs no Java classes; use ReplaceField", "DefaultColumnNamingStrategy")
	for _, key := range []string{"table.naming.strategy", "collection.naming.strategy"} {
		j.requireDefault(key, "nekton runs no Java classes; use RegexRouter", "DefaultTableNamingStrategy", "DefaultCollectionNamingStrategy")
	}
}
