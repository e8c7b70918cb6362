//go:build integration

package sql

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/tests/internal/harness"
	"github.com/nekton/nekton/tests/internal/java"
	"github.com/nekton/nekton/tests/internal/kafkatest"
	"github.com/nekton/nekton/tests/internal/sqltest"
)

const (
	benchRows   = 100_000 // in a round: half are new, and half update those of the round before
	benchRounds = 5       // after one that warms up
	benchBatch  = 3000    // Confluent's batch.size
)

// BenchmarkAgainstJDBC has nekton and a Java loop each upsert a topic of one partition.
// They take turns, so that both meet the same load. It reports the median round.
func BenchmarkAgainstJDBC(b *testing.B) {
	classpath := java.Compile(b, java.Classpath(b, "org.apache.kafka:kafka-clients:"+kafkatest.Version, "com.fasterxml.jackson.core:jackson-databind:2.19.0",
		"org.postgresql:postgresql:42.7.13", "com.mysql:mysql-connector-j:8.4.0"), "testdata/UpsertLoop.java")
	for name, start := range servers {
		b.Run(name, func(b *testing.B) {
			server, kafka := start(b), kafkatest.StartFake(b)
			ours, theirs := newContender(b, server, kafka, "nekton"), newContender(b, server, kafka, "jdbc")
			ours.process = harness.PipelineYAML(b, fmt.Sprintf(`
input: {kafka: {seed_brokers: [%q], topics: [nekton], consumer_group: nekton, commit_period: 20ms, batching: {count: %d}}}
output: {sql_upsert: {driver: %s, dsn: %q, table: orders}}`, kafka.Address, benchBatch, server.Driver, ours.DSN()))
			url, upsert := jdbcUpsert(theirs.Database)
			theirs.process = harness.Start(b, java.Command(classpath, "-XX:+UseParallelGC", "UpsertLoop", kafka.Address, "jdbc", strconv.Itoa(benchBatch), url, upsert))
			for round := range benchRounds + 1 {
				ours.run(b, round)
				theirs.run(b, round)
			}
			const digest = `SELECT count(*), sum(customer), sum(total), max(placed), sum(length(note)) FROM orders`
			require.Equal(b, theirs.Run(digest), ours.Run(digest))
			for _, c := range []*contender{ours, theirs} {
				b.ReportMetric(benchRows/median(c.elapsed).Seconds(), c.topic+"-rows/s")
				b.ReportMetric(float64(median(c.cpu).Microseconds())/benchRows, c.topic+"-CPU-µs/row")
			}
		})
	}
}

func jdbcUpsert(db sqltest.Database) (url, sql string) {
	url = "://" + db.Address() + "/" + db.Name + "?user=" + sqltest.User + "&password=" + sqltest.Password
	assignment := "%s = excluded.%[1]s"
	sql = "INSERT INTO orders VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE SET "
	if db.Driver == "mysql" {
		url, assignment = "jdbc:mysql"+url+"&rewriteBatchedStatements=true", "%s = VALUES(%[1]s)"
		sql = "INSERT INTO orders VALUES (?, ?, ?, ?, ?, ?, ?) ON DUPLICATE KEY UPDATE "
	} else {
		url = "jdbc:postgresql" + url + "&reWriteBatchedInserts=true&gssEncMode=disable"
	}
	var assignments []string
	for _, column := range []string{"customer", "state", "total", "placed", "paid", "note"} {
		assignments = append(assignments, fmt.Sprintf(assignment, column))
	}
	return url, sql + strings.Join(assignments, ", ")
}

type contender struct {
	sqltest.Database
	kafka        kafkatest.Fake
	topic        string // and group
	process      *harness.Process
	elapsed, cpu []time.Duration
}

func newContender(b *testing.B, server *sqltest.Server, kafka kafkatest.Fake, topic string) *contender {
	db := server.NewDatabase(b)
	db.Run(`CREATE TABLE orders (id bigint PRIMARY KEY, customer int, state varchar(10), total decimal(12,2), placed ` +
		map[string]string{"postgres": "timestamp(6)", "mysql": "datetime(6)"}[db.Driver] + `, paid boolean, note varchar(100))`)
	kafka.CreateTopic(topic, 1)
	return &contender{Database: db, kafka: kafka, topic: topic}
}

// run keeps the process stopped while the round's rows are produced.
func (c *contender) run(b *testing.B, round int) {
	rows := make([]string, benchRows)
	for i := range rows {
		id := round*benchRows/2 + i
		rows[i] = fmt.Sprintf(`{"id":%d,"customer":%d,"state":"round %d","total":%d.%02d,"placed":"2020-01-31T10:00:%02d.%06dZ","paid":%t,"note":"Leave parcel %[1]d with the neighbour if nobody is in"}`,
			id, id%9973, round, id%5000, i%100, i%60, i, i%2 == 0)
	}
	require.NoError(b, c.process.Cmd.Process.Signal(syscall.SIGSTOP))
	c.kafka.ProduceValues(c.topic, rows...)
	began, used := time.Now(), c.process.CPUTime()
	require.NoError(b, c.process.Cmd.Process.Signal(syscall.SIGCONT))
	harness.Until(b, c.topic+" has written the round", func() bool {
		require.True(b, c.process.Running())
		return c.kafka.Committed(c.topic, c.topic) == (round+1)*benchRows
	})
	if round > 0 {
		c.elapsed, c.cpu = append(c.elapsed, time.Since(began)), append(c.cpu, c.process.CPUTime()-used)
	}
}

func median(durations []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(durations))[len(durations)/2]
}
