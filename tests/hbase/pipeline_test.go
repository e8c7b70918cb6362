package hbase

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/internal/client/hbase/standin"
	"github.com/nekton/nekton/tests/internal/harness"
	"github.com/nekton/nekton/tests/internal/kafkatest"
)

// startShipped runs config/cdc_to_hbase.yaml on a new topic that holds these
// records. The group has the topic's name.
func startShipped(t *testing.T, kafka *kafkatest.Cluster, zooKeeper, topic, onError string, records ...string) *harness.Process {
	kafka.CreateTopic(topic, 1)
	kafka.CreateTopic(topic+".dead", 1)
	kafka.ProduceValues(topic, records...)
	return harness.Pipeline(t, harness.Path("config/cdc_to_hbase.yaml"), "KAFKA_BROKERS="+kafka.Address, "HBASE_ZOOKEEPER_QUORUM="+zooKeeper,
		"SOURCE_TOPIC="+topic, "CONSUMER_GROUP="+topic, "DEAD_LETTER_TOPIC="+topic+".dead", "ON_ERROR="+onError)
}

// checkOnError puts a record without its key column between two good ones.
func checkOnError(t *testing.T, kafka *kafkatest.Cluster, zooKeeper string, scan func(table string) rows) {
	const cause = `primary key "name" is missing`
	for _, policy := range []string{"stop", "skip", "dead_letter"} {
		table := "on_error_" + policy
		keyless := dml(table, avro("name:string", "note:string"), "I", `{"note":"private"}`, "name")
		p := startShipped(t, kafka, zooKeeper, table, policy, named(table, "first"), keyless, named(table, "last"))
		if policy == "stop" {
			assert.Equal(t, 1, p.Wait())
			assert.Contains(t, strings.ReplaceAll(p.Output(), `\"`, `"`), cause)
			assert.Equal(t, 1, kafka.Committed(table, table))
			assert.Equal(t, namedRows("first"), scan(table))
		} else {
			kafka.WaitForGroup(table, table)
			assert.Zero(t, p.Stop())
			assert.Equal(t, namedRows("first", "last"), scan(table))
		}
		assert.NotContains(t, p.Output(), "private")
		if letters := kafkatest.Values(kafka.Records(table + ".dead")); policy == "dead_letter" {
			assert.Equal(t, []string{keyless}, letters)
		} else {
			assert.Empty(t, letters)
		}
	}
}

func startStandIn(t *testing.T, options standin.Options) *standin.Cluster {
	cluster, err := standin.Start(options)
	require.NoError(t, err)
	t.Cleanup(cluster.Close)
	return cluster
}

func TestManualRecords(t *testing.T) {
	t.Parallel()
	kafka, cluster := kafkatest.StartFake(t), startStandIn(t, standin.Options{})
	p := startShipped(t, kafka.Cluster, cluster.ZooKeeper, "records", "stop", manualDDL, manualDML)
	kafka.WaitForGroup("records", "records")
	assert.Equal(t, []string{"GGTEST:TESTANOTHER", "GGTEST_EMPLOYEE", "nekton_clock"}, cluster.Tables())
	assert.Equal(t, scott, cluster.Rows("GGTEST_EMPLOYEE"))
	assert.Positive(t, p.Metric("nekton_hbase_write_seconds_count"))
	assert.Zero(t, p.Stop())
}

func TestBadRecordFollowsOnError(t *testing.T) {
	t.Parallel()
	cluster := startStandIn(t, standin.Options{})
	checkOnError(t, kafkatest.StartFake(t).Cluster, cluster.ZooKeeper, cluster.Rows)
}

func TestFatalErrorsStopEvenUnderSkip(t *testing.T) {
	t.Parallel()
	kafka := kafkatest.StartFake(t)
	for cause, options := range map[string]standin.Options{"Kerberos": {Kerberos: true}, "lacks the column family": {}} {
		cluster, topic := startStandIn(t, options), strings.Fields(cause)[0]
		cluster.CreateTable("people", "other")
		p := startShipped(t, kafka.Cluster, cluster.ZooKeeper, topic, "skip", named("people", "private"))
		assert.Equal(t, 1, p.Wait())
		assert.Contains(t, p.Output(), cause)
		assert.NotContains(t, p.Output(), "private")
		assert.Zero(t, kafka.Committed(topic, topic))
	}
}

func TestDemo(t *testing.T) {
	t.Parallel()
	demo := harness.Run(t, nil, "demo", "hbase")
	require.Zero(t, demo.Wait())
	for _, line := range []string{
		`1001 +cdc:id +0x00000000000003e9`, `1001 +cdc:note +leave at the door`, `1001 +cdc:status +paid`, `2003 +cdc:note +gift`, `because .*primary key "id"`,
	} {
		assert.Regexp(t, line, demo.Stdout.String())
	}
	assert.NotRegexp(t, `100[23] +cdc:`, demo.Stdout.String())
}
