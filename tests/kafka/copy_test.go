package kafka

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/nekton/nekton/tests/internal/harness"
	"github.com/nekton/nekton/tests/internal/kafkatest"
)

func TestCopyChangesNothing(t *testing.T) {
	t.Parallel()
	checkCopy(t, kafkatest.StartFake(t).Cluster)
}

func checkCopy(t *testing.T, k *kafkatest.Cluster) {
	k.CreateTopic("originals", 1)
	k.CreateTopic("copies", 12)
	headers := []kgo.RecordHeader{
		{Key: "a", Value: []byte("1")}, {Key: "b"}, {Key: "a", Value: []byte("2")},
		{Key: "c", Value: []byte{0xFF}}, {Key: "kafka_key", Value: []byte("x")},
		{Key: "nekton_schema", Value: []byte("y")}, {Key: "kafka_tombstone_message", Value: []byte("true")}, {Key: "", Value: []byte{}},
	}
	originals := []*kgo.Record{
		{Key: []byte("order-1"), Value: []byte("null"), Headers: headers},
		{Key: []byte("order-2"), Value: nil},
		{Key: []byte{}, Value: []byte{}, Headers: headers},
		{Key: nil, Value: []byte("\x00\xff"), Headers: headers},
		{Key: []byte{0xFF, 0, 0xFE}, Value: []byte(`{ "b": 1.10, "a": 1e3 }`)},
		{Key: nil, Value: nil},
	}
	start := time.Now().Add(-time.Hour).Truncate(time.Millisecond)
	for i, r := range originals {
		r.Timestamp = start.Add(time.Duration(i) * time.Millisecond)
	}
	k.Produce("originals", originals...)

	p := harness.Pipeline(t, "config/kafka_copy.yaml",
		"KAFKA_BROKERS="+k.Address, "SINK_BROKERS="+k.Address, "SOURCE_TOPIC=originals", "SINK_TOPIC=copies")
	copies := k.WaitForRecords("copies", len(originals))
	require.Zero(t, p.Stop())

	require.Len(t, copies, len(originals))
	partitions := map[int]int32{}
	for _, got := range copies {
		i := int(got.Timestamp.Sub(start).Milliseconds())
		require.Less(t, i, len(originals), "the timestamp changed")
		want := originals[i]
		assert.Equal(t, want.Key, got.Key, "record %d", i)
		assert.Equal(t, want.Value, got.Value, "record %d", i)
		if len(want.Headers)+len(got.Headers) > 0 {
			assert.Equal(t, want.Headers, got.Headers, "record %d", i)
		}
		partitions[i] = got.Partition
	}
	require.Len(t, partitions, len(originals))
	assert.Equal(t, []int32{10, 3, 9}, []int32{partitions[0], partitions[1], partitions[2]})
}

func TestRestartRepeatsNothing(t *testing.T) {
	t.Parallel()
	checkRestart(t, kafkatest.StartFake(t).Cluster)
}

func checkRestart(t *testing.T, k *kafkatest.Cluster) {
	k.CreateTopic("orders.changes", 1)
	k.CreateTopic("orders", 1)
	start := func() *harness.Process {
		return harness.Pipeline(t, "config/qlik_to_kafka.yaml", "KAFKA_BROKERS="+k.Address)
	}
	k.ProduceValues("orders.changes", series(event, 10)...)
	first := start()
	k.WaitForRecords("orders", 10)
	require.Zero(t, first.Stop())
	assert.Equal(t, 10, k.Committed("nekton-orders", "orders.changes"))

	k.ProduceValues("orders.changes", event(10))
	second := start()
	k.WaitForGroup("nekton-orders", "orders.changes")
	require.Zero(t, second.Stop())
	assert.Equal(t, series(row, 11), kafkatest.Values(k.Records("orders")))
}

func TestTopicAndKeyAreInterpolated(t *testing.T) {
	k := startKafka(t, 1)
	k.CreateTopic("eu", 1)
	k.ProduceValues("source", `{"to":"eu","id":7}`, `{"to":"`+secret+`/.."}`, secret, `{"to":"sink","id":""}`)
	p := job{
		brokers: k.Address, input: "on_error: skip", processors: `mutation: 'meta tmp_a = 1'`,
		output: `{kafka: {seed_brokers: ["` + k.Address + `"], topic: "${! this.to }", key: "${! this.id }", exclude_header_prefixes: [tmp_], compression: ZSTD}}`,
	}.start(t)
	k.WaitForGroup(group, "source")

	assert.Equal(t, []byte("7"), k.Records("eu")[0].Key)
	assert.Empty(t, k.Records("eu")[0].Headers)
	assert.Equal(t, []byte{}, k.Records("sink")[0].Key)
	assert.EqualValues(t, 2, p.Metric("nekton_records_skipped"))
	assert.NotContains(t, p.Output(), secret)
}

func TestPatternMatchesWholeNamesButNotTheDeadLetters(t *testing.T) {
	k := startKafka(t, 1)
	for _, topic := range []string{"source.a", "source.dead", "old.source"} {
		k.CreateTopic(topic, 1)
		k.ProduceValues(topic, topic)
	}
	j := job{brokers: k.Address, input: "regexp_topics: true, dead_letter_topic: source.dead"}
	p := harness.PipelineYAML(t, strings.Replace(j.yaml(), "[source]", "['source.*']", 1))
	k.WaitForGroup(group, "source.a")
	require.Zero(t, p.Stop())
	assert.Contains(t, p.Output(), "Assigned partitions map[source:[0] source.a:[0]]")
	assert.Equal(t, []string{"source.a"}, kafkatest.Values(k.Records("sink")))
}

func TestLatestIsCommittedSoThatARestartSkipsNothing(t *testing.T) {
	k := startKafka(t, 1)
	k.ProduceValues("source", "old")
	j := job{brokers: k.Address, input: "start_offset: latest"}
	first := j.start(t)
	k.WaitForGroup(group, "source")
	require.Zero(t, first.Stop())

	k.ProduceValues("source", "while down")
	j.start(t)
	assert.Equal(t, []string{"while down"}, kafkatest.Values(k.WaitForRecords("sink", 1)))
}

func TestStartOffsetCommittedNeedsAnOffset(t *testing.T) {
	k := startKafka(t, 1)
	p := job{brokers: k.Address, input: "start_offset: committed"}.start(t)
	assert.Equal(t, 1, p.Wait())
	assert.Contains(t, p.Output(), "has no offset")
}

func TestReadCommittedLeavesOutAbortedRecords(t *testing.T) {
	k := startKafka(t, 1)
	writer := k.Client(kgo.TransactionalID("writer"), kgo.DefaultProduceTopic("source"))
	for _, value := range []string{"aborted", "committed"} {
		require.NoError(t, writer.BeginTransaction())
		require.NoError(t, writer.ProduceSync(t.Context(), kgo.StringRecord(value)).FirstErr())
		require.NoError(t, writer.EndTransaction(t.Context(), value == "committed"))
	}
	job{brokers: k.Address, input: "read_committed: true"}.start(t)
	assert.Equal(t, []string{"committed"}, kafkatest.Values(k.WaitForRecords("sink", 1)))
}

func TestThePositionPassesTransactionMarkers(t *testing.T) {
	for _, input := range []string{"read_committed: false", "read_committed: true"} {
		t.Run(input, func(t *testing.T) {
			k := startKafka(t, 1)
			var down atomic.Bool
			var refused atomic.Int64
			sink := startHTTPSink(t, func(*http.Request, string) int {
				if down.Load() {
					refused.Add(1)
					return http.StatusServiceUnavailable
				}
				return http.StatusOK
			})
			p := job{brokers: k.Address, input: input, output: sink.output("/")}.start(t)
			writer := k.Client(kgo.TransactionalID("writer"), kgo.DefaultProduceTopic("source"))
			write := func(value string) {
				require.NoError(t, writer.BeginTransaction())
				require.NoError(t, writer.ProduceSync(t.Context(), kgo.StringRecord(value)).FirstErr())
			}
			catchesUp := func(end int) {
				harness.Until(t, "the marker is committed", func() bool { return k.Committed(group, "source") == end })
				assert.Zero(t, p.Metric("nekton_kafka_lag"))
			}
			write("aborted")
			require.NoError(t, writer.EndTransaction(t.Context(), kgo.TryAbort))
			catchesUp(2)

			down.Store(true)
			write("late")
			require.NoError(t, writer.EndTransaction(t.Context(), kgo.TryCommit))
			harness.Until(t, "the record holds up its marker", func() bool { return refused.Load() > 5 && p.Metric("nekton_kafka_lag") == 2 })
			assert.Equal(t, 2, k.Committed(group, "source"))
			down.Store(false)
			catchesUp(4)
			assert.Subset(t, []string{"aborted", "late"}, sink.bodies())
			assert.Contains(t, sink.bodies(), "late")
		})
	}
}

func TestBatchesAreCut(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ input, firstSize string }{
		"by count":  {"batching: {count: 4, period: 1h}", "4"},
		"by size":   {"batching: {byte_size: 250, period: 1h}", "3"},
		"by period": {"batching: {count: 100, period: 200ms}", "10"},
		"by budget": {"batching: {count: 0, period: 1h}, max_buffered_bytes: 2000", "10"},
	} {
		t.Run(name, func(t *testing.T) {
			k := startKafka(t, 1)
			k.ProduceValues("source", series(func(int) string { return strings.Repeat("x", 100) }, 10)...)
			job{brokers: k.Address, input: c.input, processors: "mapping: root = batch_size()"}.start(t)
			assert.Equal(t, c.firstSize, string(k.WaitForRecords("sink", 1)[0].Value))
		})
	}
}
