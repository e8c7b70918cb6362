package kafka

import (
	"cmp"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	emsstandin "github.com/nekton/nekton/internal/client/ems/standin"
	"github.com/nekton/nekton/tests/internal/harness"
	"github.com/nekton/nekton/tests/internal/kafkatest"
)

// onFakeAndReal holds the tests that run against both the fake cluster and Apache
// Kafka. Each has its own topics and group, named after it.
var onFakeAndReal = map[string]func(*testing.T, scene){
	"retention":             missedRecordsAreNamedAndCounted,
	"retention-stop":        missedRecordsStopThePipeline,
	"past-the-end":          anOffsetPastTheEndIsNamed,
	"added-partitions":      latestReadsAddedPartitionsFromTheirStart,
	"added-while-down":      latestReadsPartitionsThatWereAddedWhileItWasDown,
	"new-topic":             latestReadsANewTopicFromItsStart,
	"recreated-source":      aRecreatedSourceIsReadFromItsStart,
	"recreated-destination": recreatedDestinationsAreWrittenAgain,
	"foreign-member":        aForeignMemberIsNamed,
}

func TestChangesToTopicsAndGroups(t *testing.T) {
	t.Parallel()
	for name, test := range onFakeAndReal {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, newScene(t, kafkatest.StartFake(t).Cluster, name))
		})
	}
}

// scene is a source, a sink and a group on some cluster.
type scene struct {
	*kafkatest.Cluster
	t                         *testing.T
	source, sink, dead, group string
}

func newScene(t *testing.T, k *kafkatest.Cluster, name string) scene {
	s := scene{k.For(t), t, name + ".source", name + ".sink", name + ".dead", name}
	for _, topic := range []string{s.source, s.sink, s.dead} {
		s.CreateTopic(topic, 1)
	}
	return s
}

func (s scene) start(input, processors string) *harness.Process {
	if !strings.Contains(input, "topics:") {
		input = fmt.Sprintf("topics: [%s], %s", s.source, input)
	}
	return harness.PipelineYAML(s.t, fmt.Sprintf("input: {kafka: {seed_brokers: [%q], consumer_group: %s, commit_period: 50ms, %s}}\n"+
		"pipeline: {processors: [%s]}\noutput: {kafka: {seed_brokers: [%[1]q], topic: %[5]s}}", s.Address, s.group, input, processors, s.sink))
}

func (s scene) commit(offset int64) {
	var offsets kadm.Offsets
	offsets.AddOffset(s.source, 0, offset, -1)
	harness.Until(s.t, "the offset is committed", func() bool { return s.Admin.CommitAllOffsets(s.t.Context(), s.group, offsets) == nil })
}

func (s scene) deleteBefore(offset int64) {
	var offsets kadm.Offsets
	offsets.AddOffset(s.source, 0, offset, -1)
	deleted, err := s.Admin.DeleteRecords(s.t.Context(), offsets)
	require.NoError(s.t, cmp.Or(err, deleted.Error()))
}

func (s scene) recreate(topic string) {
	_, err := s.Admin.DeleteTopic(s.t.Context(), topic)
	require.NoError(s.t, err)
	harness.Until(s.t, "the topic is created again", func() bool {
		_, err := s.Admin.CreateTopic(s.t.Context(), 1, 1, nil, topic)
		return err == nil
	})
}

// fresh has new clients, which know of the latest topics and partitions.
func (s scene) fresh() *kafkatest.Cluster { return kafkatest.Connect(s.t, s.Address) }

func (s scene) addPartition() {
	_, err := s.Admin.CreatePartitions(s.t.Context(), 1, s.source)
	require.NoError(s.t, err)
	harness.Until(s.t, "the new partition has its first record", func() bool {
		producer := s.Client(kgo.RecordPartitioner(kgo.ManualPartitioner()))
		return producer.ProduceSync(s.t.Context(), &kgo.Record{Topic: s.source, Partition: 1, Value: []byte("added")}).FirstErr() == nil
	})
}

func (s scene) sunk(n int) []string { return kafkatest.Values(s.fresh().WaitForRecords(s.sink, n)) }

func missedRecordsAreNamedAndCounted(t *testing.T, s scene) {
	s.ProduceValues(s.source, series(row, 100)...)
	s.commit(10)
	s.deleteBefore(60)
	p := s.start("", "")
	assert.Equal(t, series(row, 100)[60:], s.sunk(40))
	p.WaitFor("partition 0: offsets 10 to 59 were deleted")
	assert.EqualValues(t, 50, p.Metric("nekton_records_missed"))

	// And while it runs, with nothing left to read.
	s.WaitForGroup(s.group, s.source)
	require.NoError(t, p.Cmd.Process.Signal(syscall.SIGSTOP))
	time.Sleep(time.Second) // for the fetch that is waiting to come back empty
	s.ProduceValues(s.source, "a", "b", "c")
	s.deleteBefore(103)
	require.NoError(t, p.Cmd.Process.Signal(syscall.SIGCONT))
	harness.Until(t, "each of the three is delivered or missed", func() bool {
		return s.Committed(s.group, s.source) == 103 && s.Count(s.sink)+int(p.Metric("nekton_records_missed")) == 93
	})
}

func missedRecordsStopThePipeline(t *testing.T, s scene) {
	s.ProduceValues(s.source, series(row, 100)...)
	s.commit(10)
	s.deleteBefore(60)
	p := s.start("on_missed_records: stop", "")
	assert.Equal(t, 1, p.Wait())
	assert.Contains(t, p.Output(), "offsets 10 to 59 were deleted")
	assert.Equal(t, 10, s.Committed(s.group, s.source))
	assert.Zero(t, s.Count(s.sink))
}

func anOffsetPastTheEndIsNamed(t *testing.T, s scene) {
	s.ProduceValues(s.source, "a", "b")
	s.commit(50)
	p := s.start("on_missed_records: stop", "")
	assert.Equal(t, 1, p.Wait())
	assert.Contains(t, p.Output(), "offset 50 is past the end, which is 2")

	p = s.start("", "")
	assert.Equal(t, []string{"a", "b"}, s.sunk(2))
	assert.Contains(t, p.Output(), "offset 50 is past the end")
	assert.Zero(t, p.Stop())

	s.commit(50)
	s.start("start_offset: latest", "").WaitFor("Going on from offset 2")
}

// startAtLatest returns once the pipeline has passed over one old record.
func (s scene) startAtLatest(input string) *harness.Process {
	s.ProduceValues(s.source, "old")
	p := s.start("start_offset: latest, "+input, "")
	s.WaitForGroup(s.group, s.source)
	return p
}

func latestReadsAddedPartitionsFromTheirStart(t *testing.T, s scene) {
	s.startAtLatest("")
	s.addPartition()
	assert.Equal(t, []string{"added"}, s.sunk(1))
}

func latestReadsPartitionsThatWereAddedWhileItWasDown(t *testing.T, s scene) {
	require.Zero(t, s.startAtLatest("").Stop())
	s.addPartition()
	s.start("start_offset: latest", "")
	assert.Equal(t, []string{"added"}, s.sunk(1))
}

func latestReadsANewTopicFromItsStart(t *testing.T, s scene) {
	s.startAtLatest(fmt.Sprintf("topics: ['%s.*'], regexp_topics: true", s.source))
	s.CreateTopic(s.source+"2", 1)
	s.ProduceValues(s.source+"2", "new")
	assert.Equal(t, []string{"new"}, s.sunk(1))
}

func aRecreatedSourceIsReadFromItsStart(t *testing.T, s scene) {
	s.ProduceValues(s.source, "a", "b", "c")
	p := s.start("", "")
	s.WaitForGroup(s.group, s.source)
	s.recreate(s.source)
	s.fresh().ProduceValues(s.source, series(row, 5)...)
	assert.Equal(t, append([]string{"a", "b", "c"}, series(row, 5)...), s.sunk(8))
	assert.Contains(t, p.Output(), "was deleted and created again")
	assert.Zero(t, p.Metric("nekton_records_missed"))
}

func recreatedDestinationsAreWrittenAgain(t *testing.T, s scene) {
	s.ProduceValues(s.source, event(0), "broken")
	s.start("on_error: dead_letter, dead_letter_topic: "+s.dead, unwrap)
	s.WaitForGroup(s.group, s.source)
	s.recreate(s.sink)
	s.recreate(s.dead)
	s.ProduceValues(s.source, event(1), "broken again")
	s.WaitForGroup(s.group, s.source)
	assert.Equal(t, []string{row(1)}, s.sunk(1))
	assert.Equal(t, []string{"broken again"}, kafkatest.Values(s.fresh().Records(s.dead)))
}

func aForeignMemberIsNamed(t *testing.T, s scene) {
	s.Client(kgo.ClientID("connector-consumer-orders-0"), kgo.ConsumerGroup(s.group), kgo.ConsumeTopics(s.source))
	harness.Until(t, "the connector has joined", func() bool { return s.Owners(s.group) == 1 })
	p := s.start("", "")
	p.WaitFor("has members that are not nekton's")
	assert.Contains(t, p.Output(), "connector-consumer-orders-0@")
	assert.NotContains(t, p.Output(), "nekton@")
}

func TestAnOldTopicsOffsetIsNeverCommittedToTheNewOne(t *testing.T) {
	k := startKafka(t, 1)
	s := newScene(t, k.Cluster, "late")
	writing, answer := make(chan struct{}, 1), make(chan struct{})
	sink := startHTTPSink(t, func(*http.Request, string) int {
		select {
		case writing <- struct{}{}:
		default:
		}
		<-answer
		return http.StatusOK
	})
	k.ProduceValues("source", "a", "b", "c")
	p := job{brokers: k.Address, output: sink.output("/")}.start(t)
	<-writing
	s.recreate("source")
	close(answer)
	p.WaitFor("was deleted and created again")
	require.Zero(t, p.Stop())
	assert.Equal(t, []string{"a", "b", "c"}, sink.bodies())
	assert.Zero(t, k.Committed(group, "source"))
}

func TestAddedPartitionsUnderAnOutputThatOrdersByOffset(t *testing.T) {
	t.Parallel()
	s := newScene(t, kafkatest.StartFake(t).Cluster, "ordered")
	pool := httptest.NewServer(emsstandin.New("AppKey k3y"))
	t.Cleanup(pool.Close)
	start := func(fields string) *harness.Process {
		return harness.PipelineYAML(t, fmt.Sprintf("input: {kafka: {seed_brokers: [%q], topics: [%s], consumer_group: %q, on_error: skip}}\n"+
			"output: {ems: {endpoint: %q, authorization: AppKey k3y, table: t, primary_keys: [n], %[3]s}}", s.Address, s.source, fields, pool.URL+emsstandin.Path))
	}
	s.ProduceValues(s.source, row(0))
	byOffset, byField, restarted := start("client_id: a"), start("order_field: n"), start("client_id: b")
	for _, group := range []string{"client_id: a", "order_field: n", "client_id: b"} {
		s.WaitForGroup(group, s.source)
	}
	require.Zero(t, restarted.Stop())
	s.addPartition()
	for _, p := range []*harness.Process{byOffset, start("client_id: b")} {
		p.WaitFor("has gone from 1 to 2 partitions")
		assert.Contains(t, p.Output(), "Set order_field")
	}
	s.fresh().WaitForGroup("order_field: n", s.source)
	assert.NotContains(t, byField.Output(), "has gone from")
}

func TestARecordThatNoCaseMatchesIsNamed(t *testing.T) {
	k := startKafka(t, 1)
	k.ProduceValues("source", secret)
	p := job{brokers: k.Address, output: "{switch: {strict_mode: true, cases: [{check: '@kafka_topic == \"a\"', output: " + kafkaSink(k.Address, "") +
		"}, {check: '@kafka_topic == \"b\"', output: " + kafkaSink(k.Address, "") + "}]}}"}.start(t)
	p.WaitFor("topic source, partition 0, offset 0: no case of a switch output")
	assert.NotContains(t, p.Output(), secret)
}

func TestWhatWasFetchedFromADeletedTopicIsDeliveredOrNamed(t *testing.T) {
	k := startKafka(t, 1)
	k.ProduceValues("source", "a", "b")
	p := job{brokers: k.Address, input: "batching: {count: 100, period: 1h}"}.start(t)
	harness.Until(t, "both are fetched", func() bool { return p.Metric("nekton_buffered_bytes") > 0 })
	_, err := k.Admin.DeleteTopic(t.Context(), "source")
	require.NoError(t, err)
	p.Stop()
	assert.True(t, k.Count("sink") == 2 || strings.Contains(p.Output(), "the topic was deleted before offsets 0 to 1 were delivered"))
}
