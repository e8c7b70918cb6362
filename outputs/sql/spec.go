// Package sql registers the output that keeps tables in PostgreSQL, MySQL or
// MariaDB in step with a stream of changes.
package sql

import (
	"strings"
	"time"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/client/database"
	"github.com/nekton/nekton/internal/format/debezium"
	"github.com/nekton/nekton/internal/plugin"
)

func init() {
	plugin.RegisterOutput("sql_upsert", spec(), plugin.LintWith(readConfig), newSink)
	plugin.RegisterOutputProbe("sql_upsert", newProbe)
}

func spec() *service.ConfigSpec {
	return service.NewConfigSpec().
		Categories("Services").
		Summary("Upserts and deletes rows in PostgreSQL, MySQL or MariaDB.").
		Description("A JSON object is an upsert by its key, and a tombstone is a delete. A column that a record leaves out stays as it is. A batch is one transaction. [SQL databases](../sql.md) describes keys, names and types.\n\n"+
			"A record is bad if an earlier step failed on it, it lacks its key, or it violates a type or a constraint. A server that is away or read-only is waited for, however long. Refused credentials, a missing right or a missing table stop the pipeline.").
		Fields(
			service.NewStringEnumField("driver", string(database.Postgres), string(database.MySQL)).
				Description("The kind of server. `mysql` also serves MariaDB."),
			service.NewStringField("dsn").
				Description("Where the database is, and the account to use.").
				Example("postgres://nekton@localhost:5432/shop").Example("nekton@tcp(localhost:3306)/shop").Secret(),
			service.NewStringField("username").Description("The user, if not the DSN's.").Default(""),
			service.NewStringField("password").Description("The password, if not the DSN's. Here it needs no escaping.").Default("").Secret(),
			service.NewInterpolatedStringField("table").
				Description("The table, as `table` or `schema.table`.").Example("orders").Example("${! @nekton_table }"),
			service.NewStringListField("primary_keys").
				Description("The columns that tell a row. The table needs a primary key or a unique index on exactly these. By default they are the table's primary key, and a table without one is appended to.").Default([]string{}),
			service.NewBoolField("source_primary_keys").
				Description("Take each record's key columns from its `nekton_primary_keys` metadata, as the source table declares them.").Default(false),
			service.NewBoolField("create_tables").
				Description("Create a missing table, and its schema, from the first record for it.").Default(false),
			service.NewBoolField("add_columns").
				Description("Add a column for a field that the table lacks. If false, a record with such a field is bad.").Default(false),
			service.NewTLSToggledField("tls").
				Description("TLS to the server. If enabled, it replaces what the DSN says about TLS."),
			plugin.TrustStoreField("tls"),
			plugin.KeyStoreField("tls"),
			service.NewBoolField("merge_kafka_key").
				Description("Take a row's key columns from the Kafka key, as a delete's are, and not from the value. Without `primary_keys`, all the key's fields are key columns.").Default(false).Advanced(),
			service.NewStringField("unavailable_value").
				Description("Debezium's `unavailable.value.placeholder`, which stands for a large value that has not changed. A column that holds it counts as left out. If empty, no value is special.").Default(debezium.DefaultPlaceholder).Advanced(),
			service.NewStringField("time_zone").
				Description("The zone in which an instant is written to a column that has none, such as `timestamp` in PostgreSQL or `datetime` in MySQL.").Example("Europe/Berlin").Default("UTC").Advanced(),
			service.NewIntField("max_connections").
				Description("How many connections to open at most. Each writes one partition's batch at a time.").Default(8).Advanced(),
			service.NewDurationField("timeout").
				Description("How long a transaction may take before it is given up and sent again.").Default("60s").Advanced(),
		).
		Example("A topic of rows", "Keeps a table in step with a compacted topic.", `
input:
  kafka:
    seed_brokers: [localhost:9092]
    topics: [orders]
    consumer_group: orders-to-postgres
output:
  sql_upsert:
    driver: postgres
    dsn: postgres://nekton@localhost:5432/shop
    table: orders
    primary_keys: [id]
    create_tables: true
`)
}

type config struct {
	driver       database.Driver
	client       *database.Client
	table        *plugin.Interpolation
	primaryKeys  []string
	sourceKeys   bool
	mergeKey     bool
	createTables bool
	addColumns   bool
	zone         *time.Location
	unavailable  debezium.Placeholder // nil for none
}

func readConfig(c plugin.Config) *config {
	conf := &config{
		driver:       plugin.Enum(c, "driver", database.Postgres, database.MySQL),
		table:        c.Interpolation("table"),
		primaryKeys:  c.Names("primary_keys"),
		sourceKeys:   c.Bool("source_primary_keys"),
		mergeKey:     c.Bool("merge_kafka_key"),
		createTables: c.Bool("create_tables"),
		addColumns:   c.Bool("add_columns"),
	}
	var err error
	conf.zone, err = time.LoadLocation(c.NonBlank("time_zone"))
	c.Check("time_zone", err)
	if text := c.String("unavailable_value"); text != "" {
		conf.unavailable, err = debezium.NewPlaceholder(text)
		c.Check("unavailable_value", err)
	}
	server := database.Config{
		Driver: conf.driver, DSN: c.NonBlank("dsn"), User: c.String("username"), Password: c.String("password"), TLS: c.TLS("tls"),
		MaxConnections: c.Int("max_connections", 1), Timeout: c.Duration("timeout", time.Millisecond),
	}
	if strings.HasPrefix(server.DSN, "jdbc:") {
		c.Failf("dsn", "is a JDBC URL; docs/sql.md shows the DSN for each driver")
	}
	conf.client, err = database.New(server)
	c.Check("dsn", err)
	if conf.sourceKeys && len(conf.primaryKeys) > 0 {
		c.Failf("primary_keys", "cannot go with source_primary_keys")
	}
	if conf.table != nil {
		if text, static := conf.table.Static(); static {
			_, err = conf.driver.ParseName(text)
			c.Check("table", err)
		}
	}
	return conf
}
