//go:build integration

package debezium

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/tests/internal/debezium"
	"github.com/nekton/nekton/tests/internal/harness"
	"github.com/nekton/nekton/tests/internal/kafkatest"
	"github.com/nekton/nekton/tests/internal/sqltest"
)

const (
	normalize = `[cdc_normalize: {format: debezium}]`
	// The mapping shows what a sink finds in metadata.
	unwrap = `[schema_decode: {format: connect_json}, connect_extract_new_record_state: {on_unavailable: omit},
  mapping: 'root = if @kafka_tombstone_message == true { "delete %s %v %s".format(@nekton_table, @nekton_primary_keys, @nekton_deleted_key) }']`
)

func TestIntegrationPostgres(t *testing.T) {
	kafka, db := kafkatest.StartFake(t).Cluster, sqltest.StartPostgres(t).NewDatabase(t)
	var declared, literals []string
	for i, c := range columns {
		declared, literals = append(declared, fmt.Sprintf("c%d %s", i, c.sqlType)), append(literals, c.literal)
	}
	toast, err := os.ReadFile("testdata/toast.sql")
	require.NoError(t, err)
	db.Run(fmt.Sprintf(`CREATE EXTENSION hstore; CREATE EXTENSION ltree; CREATE EXTENSION citext; CREATE TYPE mood AS ENUM ('calm');
		CREATE TABLE types (id int PRIMARY KEY, %s); INSERT INTO types VALUES (1, %s);
		CREATE TABLE items (id int PRIMARY KEY, name text); %s`, strings.Join(declared, ", "), strings.Join(literals, ", "), toast))

	worker := debezium.Start(t, kafka, debezium.Connector{Database: db, Prefix: "shop",
		Settings: []string{"skipped.operations=none", "provide.transaction.metadata=true", "heartbeat.interval.ms=100"}})
	db.Run(fmt.Sprintf(`INSERT INTO types VALUES (2, %s); INSERT INTO types VALUES (3);
		UPDATE toast SET n = 1; UPDATE toast SET id = 2;
		INSERT INTO items VALUES (1, 'a'); UPDATE items SET id = 2; TRUNCATE items;`, strings.Join(literals, ", ")))
	for topic, events := range map[string]int{"shop.public.types": 3, "shop.public.toast": 5, "shop.public.items": 5, "shop.transaction": 2, "__debezium-heartbeat.shop": 1} {
		kafka.WaitForRecords(topic, events)
	}
	worker.Kill()

	t.Run("types", func(t *testing.T) {
		rows, cells := through(t, kafka, "shop.public.types", unwrap, 0), changes(t, through(t, kafka, "shop.public.types", normalize, 0))
		require.Len(t, rows, 3)
		require.Len(t, cells, 3)
		for n, how := range []string{"snapshot", "stream", "null"} {
			var row map[string]json.RawMessage
			require.NoError(t, json.Unmarshal([]byte(rows[n]), &row))
			for i, c := range columns {
				if how == "null" {
					c.row, c.cell = "null", ""
				}
				name := fmt.Sprint("c", i)
				assert.Equal(t, c.row, string(row[name]), "%s of %s in a row", how, c.sqlType)
				assert.Equal(t, cmp.Or(c.cell, c.row), string(cells[n].Change[name]), "%s of %s in a cell", how, c.sqlType)
			}
		}
	})
	// The insert under the new key lacks the large columns. For cdc_normalize it is a bad record.
	t.Run("TOAST", func(t *testing.T) {
		const updated = `{"id":1,"n":1,"timestamp_list":null,"float8_list":null}` // Debezium has no placeholder for those types
		rows := through(t, kafka, "shop.public.toast", unwrap, 0)
		assert.Equal(t, []string{updated, `delete public.toast [id] {"id":1}`, strings.Replace(updated, `"id":1`, `"id":2`, 1)}, rows[1:])
		assert.Equal(t, []string{`U public.toast {"float8_list":null,"id":1,"n":1,"timestamp_list":null}`, `D public.toast {"id":1}`},
			summaries(t, through(t, kafka, "shop.public.toast", normalize, 1))[1:])
	})
	t.Run("key change and truncation", func(t *testing.T) {
		assert.Equal(t, []string{`{"id":1,"name":"a"}`, `delete public.items [id] {"id":1}`, `{"id":2,"name":"a"}`}, through(t, kafka, "shop.public.items", unwrap, 0))
		assert.Equal(t, []string{`I public.items {"id":1,"name":"a"}`, `D public.items {"id":1}`, `I public.items {"id":2,"name":"a"}`},
			summaries(t, through(t, kafka, "shop.public.items", normalize, 1)))
	})
	t.Run("housekeeping", func(t *testing.T) {
		assert.Empty(t, through(t, kafka, "shop.transaction", normalize, 0))
		assert.Empty(t, through(t, kafka, "__debezium-heartbeat.shop", normalize, 0))
	})
}

var runs int

// through runs a topic through processors, and returns the values that come out.
func through(t *testing.T, kafka *kafkatest.Cluster, topic, processors string, badRecords int) []string {
	t.Helper()
	runs++
	kafka, name := kafka.For(t), fmt.Sprint("run", runs)
	kafka.CreateTopic(name, 1)
	kafka.CreateTopic(name+"-dead", 1)
	nekton := harness.PipelineYAML(t, fmt.Sprintf(`
input: {kafka: {seed_brokers: [%q], topics: [%s], consumer_group: %s, on_error: dead_letter, dead_letter_topic: %[3]s-dead}}
pipeline: {processors: %s}
output: {kafka: {seed_brokers: [%[1]q], topic: %[3]s}}`, kafka.Address, topic, name, processors))
	harness.Until(t, "the topic is read", func() bool {
		require.True(t, nekton.Running())
		return kafka.Committed(name, topic) == kafka.Count(topic)
	})
	require.Zero(t, nekton.Stop())
	require.Equal(t, badRecords, kafka.Count(name+"-dead"))
	return kafkatest.Values(kafka.Records(name))
}

type change struct {
	Op     string `json:"op_type"`
	Table  string
	Change map[string]json.RawMessage
}

func changes(t *testing.T, values []string) []change {
	parsed := make([]change, len(values))
	for i, value := range values {
		require.NoError(t, json.Unmarshal([]byte(value), &parsed[i]))
	}
	return parsed
}

func summaries(t *testing.T, values []string) (lines []string) {
	for _, c := range changes(t, values) {
		cells, err := json.Marshal(c.Change)
		require.NoError(t, err)
		lines = append(lines, fmt.Sprintf("%s %s %s", c.Op, c.Table, cells))
	}
	return lines
}
