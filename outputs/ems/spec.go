// Package ems registers the output that uploads Parquet files to Celonis EMS.
package ems

import (
	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/client/http/tunnel"
	"github.com/nekton/nekton/internal/plugin"
)

func init() {
	plugin.RegisterOutput("ems", spec(), lint, newSink)
}

func spec() *service.ConfigSpec {
	return service.NewConfigSpec().
		Categories("Services").
		Summary("Uploads records to Celonis EMS tables as Parquet files.").
		Description("Each batch becomes a file for each table, or several if it outgrows `max_file_bytes` or its columns change, and is acknowledged once EMS has accepted them all. So the input's `batching` sets how many records a file holds and how long they wait.\n\n"+
			"Column types come from the record's schema, or else from its JSON. EMS wants flat rows: put `flatten` before this output if records are nested.\n\n"+
			"Tombstones are acknowledged and not uploaded, since EMS cannot delete. A record is bad if an earlier step failed on it, it is not a JSON object, it lacks a primary key, or a column's name is empty, starts with a digit or belongs to a column that this output adds.").
		Fields(tableFields()...).
		Fields(columnFields()...).
		Fields(fileFields()...).
		Fields(failureFields()...).
		Fields(networkFields()...).
		Example("Upserts", "Uploads a file for each partition every 50,000 records or 30 seconds.", `
input:
  kafka:
    seed_brokers: [localhost:9092]
    topics: [orders]
    consumer_group: orders-to-ems
    batching:
      count: 50000
      period: 30s
pipeline:
  processors:
    - flatten: {}
output:
  ems:
    endpoint: ${EMS_ENDPOINT}
    authorization: |-
      AppKey ${EMS_APP_KEY}
    table: orders
    primary_keys: [order_id]
    error_policy: retry
`)
}

func tableFields() []*service.ConfigField {
	return []*service.ConfigField{
		service.NewStringField("endpoint").
			Description("The data pool's URL. Plain `http://` is allowed only to loopback.").
			Example("https://TEAM.REALM.celonis.cloud/continuous-batch-processing/api/v1/POOL/items"),
		service.NewStringField("authorization").
			Description("`AppKey` and an application key, or `Bearer` and an API key. Double quotes and outer spaces are removed. Required without `oauth`.").Secret().Default(""),
		service.NewObjectField("oauth",
			service.NewStringField("token_url").Description("Where to get tokens. It is reached with `tls` and `proxy`.").Example("https://TEAM.REALM.celonis.cloud/oauth2/token").Default(""),
			service.NewStringField("client_id").Description("The OAuth client's id.").Default(""),
			service.NewStringField("client_secret").Description("Its secret.").Secret().Default(""),
			service.NewStringListField("scopes").Description("The scopes to ask for.").Default([]string{"integration.data-pools"}),
		).Description("OAuth client credentials, in place of `authorization`. A token is renewed before it expires, and once if EMS answers 401."),
		service.NewInterpolatedStringField("table").
			Description("The table to write. EMS creates a missing one from the first file. If it is interpolated, a failed upload holds up only the partitions that feed that table, and is repeated for as long as it fails, unless `error_policy` is `continue`.").
			Example("orders").Example("${! @nekton_table }"),
		service.NewStringListField("primary_keys").
			Description("The columns that identify a row, by their final, case-sensitive names. With none, EMS takes all columns together as the key.").Default([]string{}),
		service.NewBoolField("source_primary_keys").
			Description("Take each record's primary keys from its metadata `nekton_primary_keys`. A record without that has those of `primary_keys`, and is bad if there are none.").Default(false),
		service.NewBoolField("allow_null_primary_keys").
			Description("Accept null in a primary key. The column must still be known, from a schema or an earlier record.").Default(false).Advanced(),
		service.NewStringField("order_field").
			Description("The column whose greatest value wins among rows with one key. If empty, the offset is added as `__celonis_order`, which is right while each key stays in one partition. Ignored without primary keys.").Default(""),
		service.NewStringField("connection_id").
			Description("The data connection within the pool.").Default("").Advanced(),
		service.NewStringField("client_id").
			Description("The name that EMS records for this client. If empty, `nekton` and its version.").Default("").Advanced(),
		service.NewIntField("fallback_varchar_length").
			Description("The length of string columns that EMS creates, from 1 to 65000.").Optional().Advanced(),
	}
}

func columnFields() []*service.ConfigField {
	return []*service.ConfigField{
		service.NewBoolField("embed_kafka_metadata").
			Description("Add the columns `kafkaPartition`, `kafkaOffset`, `kafkaTimestamp` and `kafkaPartitionOffset`.").Default(true),
		service.NewStringMapField("column_types").
			Description("The types of columns, by `COLUMN` or `TABLE.COLUMN`, whatever their schema or first value. The types are " + pinnableTypes + ". A value that its type cannot hold makes a bad record.").
			Example(map[string]string{"amount": "double"}).Default(map[string]any{}),
		service.NewBoolField("decimals_to_double").
			Description("Write decimals as DOUBLE. Celonis documents that EMS does not ingest DECIMAL columns. If false, a decimal with no fixed scale is a STRING.").Default(false),
		service.NewStringAnnotatedEnumField("timestamp_precision", map[string]string{
			string(millis): "Round down to milliseconds, the only unit that EMS is known to accept.",
			string(micros): "Keep microseconds, even under `compat`.",
		}).Description("How to write times and timestamps that are finer than a millisecond.").Default(string(millis)).Advanced(),
		service.NewBoolField("compat").
			Description("Match tables that the Celonis connector has filled: microsecond times and all of Debezium's dates and times are plain integers or strings, a null becomes its field's declared default, and a fraction after plain JSON integers starts a DOUBLE file.").Default(false).Advanced(),
	}
}

func fileFields() []*service.ConfigField {
	return []*service.ConfigField{
		service.NewIntField("max_file_bytes").
			Description("No file is larger, unless a single row is.").Default(20_000_000),
		service.NewIntField("row_group_bytes").
			Description("How much data, before compression, ends a Parquet row group. A file's open row group is held in memory.").Default(8 << 20).Advanced(),
		service.NewBoolField("in_memory").
			Description("Build files in memory instead of `tmp_dir`, for a host with no writable disk.").Default(false).Advanced(),
		service.NewStringField("tmp_dir").
			Description("The folder to build files in, created if need be. They have no name there, so not even a crash leaves one behind. If empty, the system's.").Default("").Advanced(),
		service.NewBoolField("keep_files").
			Description("For debugging, keep each file as `TMP_DIR/NAME/TOPIC/PARTITION/LAST_OFFSET.parquet`, where the name is this output's label, or else the table. Nothing removes them. Ignored with `in_memory`.").Default(false).Advanced(),
	}
}

func failureFields() []*service.ConfigField {
	return []*service.ConfigField{
		service.NewStringAnnotatedEnumField("error_policy", map[string]string{
			string(policyThrow):    "Stop at once.",
			string(policyRetry):    "Try again, and stop after `max_retries`.",
			string(policyContinue): "Count the file's records as bad, and skip bad records where the input's `on_error` would stop. This loses data unless `on_error` is `dead_letter`.",
		}).Description("What follows a failed upload to a static `table`. A refused key, proxy password or certificate stops under every policy.").Default(string(policyThrow)),
		service.NewIntField("max_retries").
			Description("How many times `retry` repeats one upload.").Default(10),
		service.NewDurationField("retry_interval").
			Description("The pause before each repeat. A longer `Retry-After` or `x-ratelimit-reset` from EMS, up to an hour, holds back every upload.").Default("1s"),
		service.NewDurationField("timeout").
			Description("How long one upload may take before it counts as failed.").Default("90s").Advanced(),
		service.NewDurationField("batch_timeout").
			Description("How long a batch may take before the output stops, under every policy. With an interpolated `table` it bounds each upload instead. The clock starts again after each pause for a retry or a `Retry-After`.").Default("288s").Advanced(),
	}
}

func networkFields() []*service.ConfigField {
	return []*service.ConfigField{
		service.NewTLSField("tls").Description("A private CA or a client certificate."),
		plugin.TrustStoreField("tls"),
		plugin.KeyStoreField("tls"),
		service.NewObjectField("proxy",
			service.NewStringEnumField("type", string(tunnel.HTTP), string(tunnel.SOCKS5)).Description("The proxy's protocol.").Default(string(tunnel.HTTP)),
			service.NewStringField("host").Description("The proxy's name or address. If empty, there is no proxy.").Default(""),
			service.NewIntField("port").Description("The proxy's port, required with `host`.").Default(0),
			service.NewStringField("username").Description("For Basic or SOCKS5 authentication.").Default(""),
			service.NewStringField("password").Description("Required with `username`.").Secret().Default(""),
		).Description("A proxy that tunnels every connection. `HTTPS_PROXY` and `NO_PROXY` are never read.").Advanced(),
		service.NewObjectField("pool",
			service.NewIntField("max_idle").Description("How many idle connections to keep.").Default(5),
			service.NewDurationField("keep_alive").Description("How long to keep an idle connection.").Default("5m"),
			service.NewBoolField("explicit_close").Description("Send `Connection: close`, and use each connection once.").Default(false),
		).Description("The reuse of connections.").Advanced(),
	}
}
