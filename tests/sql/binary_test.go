//go:build integration

package sql

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/nekton/nekton/tests/internal/harness"
	"github.com/nekton/nekton/tests/internal/kafkatest"
	"github.com/nekton/nekton/tests/internal/sqltest"
)

func (w world) environment(more ...string) []string {
	return append(more, "SQL_DRIVER="+w.Driver, "SQL_DSN="+w.DSN())
}

func check(w world) {
	w.Run(`CREATE TABLE t (id int PRIMARY KEY, n int NOT NULL, arrival serial)`)
	kafka := kafkatest.StartFake(w.t)
	for topic, value := range map[string]string{"good": `{"id":1,"n":1}`, "bad": `{"id":1,"n":"` + secret + `"}`, "wide": `{"id":1,"n":1,"more":"x"}`} {
		kafka.CreateTopic(topic, 1)
		kafka.ProduceValues(topic, value)
	}
	kafka.CreateTopic("empty", 1)
	reader, appender := w.account("reader", "SELECT"), w.account("appender", "SELECT, INSERT, UPDATE")
	for _, c := range []struct {
		topic, dsn, fields, says string
		status                   int
	}{
		{"good", w.DSN(), "table: t", `takes upserts by "id"`, 0},
		{"empty", w.DSN(), "table: t", `takes upserts by "id"`, 0},
		{"good", appender, "table: t", "a tombstone would stop the pipeline", 0},
		{"good", w.DSN(), "table: made, create_tables: true", `create table "made"`, 0},
		{"wide", w.DSN(), "table: t, add_columns: true", `create columns ["more"]`, 0},
		{"bad", w.DSN(), "table: t", `column "n"`, 1},
		{"good", w.DSN(), "table: made", "does not exist", 1},
		{"good", reader, "table: t", "denied", 1},
		{"empty", reader, "table: t", "denied", 1},
		{"good", w.DSNAs(sqltest.User, "wrong"), "table: t", "password", 1},
	} {
		p := harness.Run(w.t, nil, "check", harness.WriteFile(w.t, "pipeline.yaml", fmt.Sprintf(
			"input: {kafka: {seed_brokers: [%q], topics: [%s], consumer_group: g}}\noutput: {sql_upsert: {driver: %s, dsn: %q, %s}}",
			kafka.Address, c.topic, w.Driver, c.dsn, c.fields)))
		assert.Equal(w.t, c.status, p.Wait(), p.Output())
		assert.Contains(w.t, strings.Join(strings.Fields(p.Output()), " "), c.says)
		assert.NotContains(w.t, p.Output(), sqltest.Password)
	}
	w.expect(`INSERT INTO t (id, n) VALUES (7, 7); SELECT * FROM t`, "7|7|1") // no row, no column, and no serial number used
	_, err := w.Try(`SELECT * FROM made`)
	assert.Error(w.t, err)
}

func manual(w world) {
	page, err := os.ReadFile(harness.Path("docs/sql.md"))
	require.NoError(w.t, err)
	block := func(language string) string {
		return regexp.MustCompile("(?s)```" + language + "\n(.*?)```").FindStringSubmatch(string(page))[1]
	}
	dir := filepath.Dir(harness.WriteFile(w.t, "try.yaml", block("yaml")+"http: {enabled: false}\n"))
	require.NoError(w.t, os.Symlink(harness.Binary(w.t), filepath.Join(dir, "nekton")))
	cmd := exec.Command("sh", "-c", block("sh"))
	cmd.Dir, cmd.Env = dir, append(os.Environ(), w.environment("PATH="+dir+":"+os.Getenv("PATH"))...)
	require.Zero(w.t, harness.Start(w.t, cmd).Wait())
	w.expect(`SELECT * FROM orders`, "1|tea|paid")
}

func qlikTask(w world) {
	kafka := kafkatest.StartFake(w.t)
	kafka.CreateTopic("sap-metadata", 1)
	kafka.CreateTopic("sap.VBAK", 1)
	kafka.ProduceValues("sap-metadata", `{"lineage":{"schema":"sap","table":"VBAK"},"tableStructure":{"tableColumns":{
		"VBELN":{"ordinal":1,"type":"STRING","primaryKeyPosition":1},"NETWR":{"ordinal":2,"type":"NUMERIC","precision":15,"scale":2},"NOTE":{"ordinal":3,"type":"STRING"}}}}`)
	event := func(headers, data string) string {
		return `{"schema":"sap","table":"VBAK","headers":{` + headers + `},"data":` + data + `}`
	}
	const second, third = `{"VBELN":"02","NETWR":"2","NOTE":"moved"}`, `{"VBELN":"03","NETWR":"3","NOTE":null}`
	kafka.ProduceValues("sap.VBAK",
		event(`"operation":"REFRESH"`, `{"VBELN":"01","NETWR":"1","NOTE":"kept"}`), event(`"operation":"INSERT"`, second), event(`"operation":"INSERT"`, third),
		event(`"operation":"UPDATE","columnMask":"03"`, `{"VBELN":"01","NETWR":"12.5","NOTE":null}`),
		event(`"operation":"UPDATE"`, `{"VBELN":"04","NETWR":"2","NOTE":"moved"},"beforeData":`+second), event(`"operation":"DELETE"`, third))
	p := harness.Pipeline(w.t, harness.Path("config/qlik_to_postgres.yaml"), w.environment("KAFKA_BROKERS="+kafka.Address)...)
	w.waitForGroup(p, kafka.Cluster, "sap-to-postgres", "sap.VBAK")
	w.expect(`SELECT * FROM sap."VBAK" ORDER BY 1`, "01|12.50|kept", "04|2.00|moved")
}

func (w world) waitForGroup(p *harness.Process, kafka *kafkatest.Cluster, group, topic string) {
	harness.Until(w.t, "all is committed", func() bool {
		require.True(w.t, p.Running())
		return kafka.Committed(group, topic) == kafka.Count(topic)
	})
}

func converted(w world) {
	kafka := kafkatest.StartFake(w.t)
	kafka.CreateTopic("Orders", 1)
	kafka.Produce("Orders",
		&kgo.Record{Key: []byte("1"), Value: []byte(`{"Item":"tea","card":"4111"}`)},
		&kgo.Record{Key: []byte("2"), Value: []byte(`{"Item":"jam"}`)}, &kgo.Record{Key: []byte("2")})
	conversion := harness.Run(w.t, nil, "convert", "--brokers", kafka.Address, harness.WriteFile(w.t, "sink.properties", fmt.Sprintf(`name=orders
connector.class=io.confluent.connect.jdbc.JdbcSinkConnector
topics=Orders
key.converter=org.apache.kafka.connect.storage.StringConverter
value.converter=org.apache.kafka.connect.json.JsonConverter
value.converter.schemas.enable=false
connection.url=jdbc:%s://%s/%s
connection.user=%s
connection.password=%s
insert.mode=upsert
pk.mode=record_key
pk.fields=id
delete.enabled=true
auto.create=true
fields.whitelist=Item
table.name.format=copy_${topic}
quote.sql.identifiers=never
`, w.either("postgresql", "mariadb"), w.Address(), w.Name, sqltest.User, sqltest.Password)))
	require.Zero(w.t, conversion.Wait())
	assert.NotContains(w.t, conversion.Output(), sqltest.Password)
	p := harness.PipelineYAML(w.t, conversion.Stdout.String(), "SQL_PASSWORD="+sqltest.Password)
	w.waitForGroup(p, kafka.Cluster, "connect-orders", "Orders")
	w.expect(`SELECT * FROM copy_Orders`, "tea|1")
}
