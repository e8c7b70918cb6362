// Package debezium runs Debezium's PostgreSQL connector in a Kafka Connect worker.
package debezium

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/tests/internal/harness"
	"github.com/nekton/nekton/tests/internal/java"
	"github.com/nekton/nekton/tests/internal/kafkatest"
	"github.com/nekton/nekton/tests/internal/sqltest"
)

// Version is the Debezium whose connector runs.
const Version = "3.7.1.Final"

// Connector captures a database. A table's changes go to the topic
// PREFIX.SCHEMA.TABLE, with one partition unless it exists, as JSON with
// Connect's schemas.
type Connector struct {
	Database sqltest.Database
	// Prefix starts the topics' names. It also names the replication slot, so it
	// holds only lower-case letters, digits and underscores.
	Prefix string
	// Settings are further lines of the connector's properties, which win.
	Settings []string
}

// Start returns once each connector has taken its snapshot and is streaming. Kafka
// may be real or in-process. For a table that does not exist yet, create the topic
// yourself. The worker stops when the test ends.
func Start(t testing.TB, kafka *kafkatest.Cluster, connectors ...Connector) *harness.Process {
	t.Helper()
	worker := kafkatest.Worker{
		Properties: fmt.Sprintf("bootstrap.servers=%s\nkey.converter=%[2]s\nvalue.converter=%[2]s", kafka.Address, "org.apache.kafka.connect.json.JsonConverter"),
		// Naming Kafka's libraries keeps Debezium's newer ones out of the worker.
		Classpath: java.Classpath(t, "org.apache.kafka:connect-api:"+kafkatest.Version, "org.apache.kafka:kafka-clients:"+kafkatest.Version,
			"io.debezium:debezium-connector-postgres:"+Version),
		JVM: []string{"-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"},
	}
	for _, c := range connectors {
		worker.Connectors = append(worker.Connectors, c.properties())
		c.createTopics(t, kafka)
	}
	process := kafkatest.StartWorker(t, worker)
	for _, c := range connectors {
		harness.Until(t, "Debezium streams "+c.Prefix, func() bool {
			require.NotContains(t, process.Output(), "Task is being killed")
			return len(c.Database.Run(fmt.Sprintf(`SELECT 1 FROM pg_replication_slots JOIN pg_stat_replication ON pid = active_pid
				WHERE slot_name = '%s' AND state = 'streaming'`, c.Prefix))) > 0
		})
	}
	return process
}

// createTopics stands in for Connect's topic.creation, which fails on the in-process broker's answers.
func (c Connector) createTopics(t testing.TB, kafka *kafkatest.Cluster) {
	topics := []string{c.Prefix + ".transaction", "__debezium-heartbeat." + c.Prefix}
	for _, table := range c.Database.Run(`SELECT schemaname || '.' || relname FROM pg_stat_user_tables`) {
		topics = append(topics, c.Prefix+"."+table)
	}
	_, err := kafka.Admin.CreateTopics(t.Context(), 1, 1, nil, topics...) // a topic that exists is no error here
	require.NoError(t, err)
}

func (c Connector) properties() string {
	return fmt.Sprintf(`name=%[1]s
connector.class=io.debezium.connector.postgresql.PostgresConnector
topic.prefix=%[1]s
slot.name=%[1]s
publication.name=%[1]s
plugin.name=pgoutput
database.hostname=%s
database.port=%s
database.user=%s
database.password=%s
database.dbname=%s
driver.gssEncMode=disable
poll.interval.ms=20
%s
`, c.Prefix, c.Database.Host, c.Database.Port, sqltest.User, sqltest.Password, c.Database.Name, strings.Join(c.Settings, "\n"))
}
