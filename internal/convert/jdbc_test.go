package convert

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

const (
	confluentJDBC = common + `connector.class=io.confluent.connect.jdbc.JdbcSinkConnector
connection.url=jdbc:postgresql://db.invalid:5432/shop
connection.user=app
connection.password=hunter2
insert.mode=upsert
pk.mode=record_key
pk.fields=id
delete.enabled=true
`
	debeziumJDBC = common + `connector.class=io.debezium.connector.jdbc.JdbcSinkConnector
connection.url=jdbc:postgresql://db.invalid/shop
connection.username=app
connection.password=hunter2
insert.mode=upsert
primary.key.mode=record_key
delete.enabled=true
`
)

func TestJDBCSinks(t *testing.T) {
	const out = "output.sql_upsert."
	const textKey = "{connect_cast: {part: key, spec: [string], read_as: string}}"
	withURL := func(url, driver, dsn string) example {
		return example{config: confluentJDBC + "connection.url=" + url, want: map[string]string{out + "driver": driver, out + "dsn": dsn}}
	}
	checkAll(t, map[string]example{
		"Confluent": {
			config: confluentJDBC + "auto.create=true\nauto.evolve=true\ntable.name.format=Copy_${topic}\ndb.timezone=Europe/Oslo\nbatch.size=3000",
			want: map[string]string{
				"input.kafka.consumer_group": "connect-n", "pipeline.processors": "[" + textKey + "]",
				out + "dsn": "postgres://db.invalid:5432/shop", out + "username": "app", out + "password": "${SQL_PASSWORD}",
				out + "table": "Copy_${! @kafka_topic }", out + "primary_keys": "[id]", out + "merge_kafka_key": "true",
				out + "create_tables": "true", out + "add_columns": "true", out + "time_zone": "Europe/Oslo",
			},
			report: []string{"never moves a date"},
		},
		"keys in the value, a whitelist and no quotes": {
			config: confluentJDBC + "pk.mode=record_value\ndelete.enabled=false\nfields.whitelist=a, b\nquote.sql.identifiers=never\ntable.name.format=Copy_${topic}",
			want: map[string]string{
				"pipeline.processors": `[{connect_filter: {predicate: {type: record_is_tombstone}}},
					{connect_replace_field: {include: [a, b, id], replace_null_with_default: false}}, {lowercase_keys: {}}]`,
				out + "table": "copy_${! @kafka_topic.lowercase() }", out + "merge_kafka_key": "~",
			},
			report: []string{"Tombstones are dropped"},
		},
		"Debezium": {
			config: debeziumJDBC + "schema.evolution=basic\nquote.identifiers=true\nuse.time.zone=UTC",
			want: map[string]string{
				"pipeline.processors": "[{connect_extract_new_record_state: {delete_handling_mode: none, drop_tombstones: false, on_unavailable: omit}}, " + textKey + "]",
				out + "table":         `${! @kafka_topic.replace_all(".", "_") }`, out + "primary_keys": "~", out + "add_columns": "true", out + "time_zone": "UTC",
			},
		},
		"Debezium's own logical types": {
			config: debeziumJDBC + "value.converter.schemas.enable=true",
			want:   map[string]string{"pipeline.processors.0.schema_decode.format": "connect_json", "pipeline.processors.0.schema_decode.compat": "~"},
		},
		"PostgreSQL's parameters": withURL("jdbc:postgresql://a.invalid,b.invalid:5433/shop?ssl=true&currentSchema=s&password=hunter2&reWriteBatchedInserts=true",
			"postgres", "postgres://a.invalid,b.invalid:5433/shop?search_path=s&sslmode=verify-full"),
		"MySQL":   withURL("jdbc:mysql://db.invalid/shop?sslMode=VERIFY_IDENTITY&serverTimezone=UTC", "mysql", "tcp(db.invalid)/shop?tls=true"),
		"MariaDB": withURL("jdbc:mariadb://db.invalid:3307/shop?useSSL=false&user=x&password=hunter2", "mysql", "tcp(db.invalid:3307)/shop?tls=false"),
		"a URL in a variable": {
			config: confluentJDBC + "connection.url=${file:/s:url}\ndialect.name=MySqlDatabaseDialect",
			want:   map[string]string{out + "driver": "mysql", out + "dsn": "${SQL_DSN}"},
		},
	})
}

func TestJDBCRefusals(t *testing.T) {
	for config, want := range map[string]string{
		confluentJDBC + "connection.url=jdbc:oracle:thin:app/hunter2@db:1521/x":     "oracle is not supported",
		confluentJDBC + "connection.url=jdbc:mysql://app:hunter2@db/x":              "only the form",
		confluentJDBC + "connection.url=jdbc:postgresql://db/x?sslpassword=hunter2": "sslpassword",
		confluentJDBC + "connection.url=${file:/s:url}":                             "dialect.name",
		confluentJDBC + "insert.mode=update":                                        "update is not supported",
		confluentJDBC + "pk.mode=kafka":                                             "kafka is not supported",
		confluentJDBC + "pk.mode=none":                                              "must be record_key or record_value",
		confluentJDBC + "pk.mode=record_value":                                      "needs the key mode record_key",
		confluentJDBC + "db.timezone=Mars/Olympus":                                  "db.timezone",
		confluentJDBC + "pk.field=id":                                               "pk.field",
		confluentJDBC + "date.calendar.system=LEGACY":                               "Gregorian",
		confluentJDBC + "jdbc.credentials.provider.class=com.example.Vault":         "no Java classes",
		debeziumJDBC + "primary.key.mode=record_header":                             "record_header is not supported",
		debeziumJDBC + "truncate.enabled=true":                                      "does not truncate",
		debeziumJDBC + "collection.name.format=${source.table}":                     "${source.table} is not supported",
		debeziumJDBC + "field.exclude.list=t:card":                                  "topic:field",
	} {
		_, findings := example{config: config, report: []string{want}}.convert(t)
		assert.True(t, findings.Refused(), want)
	}
}
