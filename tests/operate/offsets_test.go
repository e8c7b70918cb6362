package operate

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/nekton/nekton/tests/internal/harness"
	"github.com/nekton/nekton/tests/internal/kafkatest"
)

func TestGettingPastABadRecord(t *testing.T) {
	j, _ := newJob(t, 2)
	getPastABadRecord(t, j)
}

func getPastABadRecord(t *testing.T, j *job) {
	j.processors = unwrap
	j.kafka.ProduceValues("source", event(0), event(1), "broken", event(3))
	j.expect(0, "offsets", "has 0 members and a lag of 4", "source 0 0 - 4 4 -", "source 1 0 - 0 0 -", "start_offset applies: earliest")
	require.Equal(t, 1, j.start().Wait())

	j.expect(0, "offsets", "source 0 0 2 4 2 -")
	j.expect(0, "offsets peek", "topic source, partition 0, offset 2", "key (null) value broken")
	j.expect(0, "offsets skip", "value broken", "source 0 2 3 skips 1 offset", "add --yes")
	assert.Equal(t, map[int32]int64{0: 2}, j.committed())
	j.expect(0, "offsets skip --offset 2 --yes", "value broken", "Committed")
	j.expect(1, "offsets skip --offset 2 --yes", "is at offset 3, not 2")
	assert.Equal(t, map[int32]int64{0: 3}, j.committed())

	p := j.start()
	j.kafka.WaitForGroup(group, "source")
	assert.Equal(t, []string{row(0), row(1), row(3)}, kafkatest.Values(j.kafka.Records("sink")))
	j.expect(0, "offsets", "has 1 member and a lag of 0", "source 0 0 4 4 0 nekton@")
	j.expect(1, "offsets reset --to start --yes", "goes back 4 offsets", "is active, with 1 member")
	assert.Equal(t, map[int32]int64{0: 4}, j.committed())
	require.Zero(t, p.Stop())
	j.expect(1, "offsets skip --yes", "caught up")
}

func TestReset(t *testing.T) {
	j, _ := newJob(t, 2)
	reset(t, j)
}

func reset(t *testing.T, j *job) {
	first := time.Now().UTC().Truncate(time.Second).Add(-270 * time.Minute)
	for hour := range 5 {
		at := first.Add(time.Duration(hour) * time.Hour)
		j.kafka.Produce("source", &kgo.Record{Value: []byte("a"), Timestamp: at})
		if hour < 2 {
			j.kafka.Produce("source", &kgo.Record{Value: []byte("b"), Timestamp: at, Partition: 1})
		}
	}
	j.expect(0, "offsets reset --to end", "source 0 - 5 skips 5 offsets", "source 1 - 2 skips 2 offsets", "Nothing was changed")
	assert.Empty(t, j.committed())

	for _, step := range []struct {
		args string
		want map[int32]int64
	}{
		{"--to END", map[int32]int64{0: 5, 1: 2}},
		{"--to start --partition 1", map[int32]int64{0: 5, 1: 0}},
		{"--to=3 --topic source --partition 0", map[int32]int64{0: 3, 1: 0}},
		{"--to " + first.Add(time.Hour).In(time.FixedZone("", 7200)).Format(time.RFC3339), map[int32]int64{0: 1, 1: 1}},
		{"--to 2h", map[int32]int64{0: 3, 1: 2}},
		{"--to 1960-01-01", map[int32]int64{0: 0, 1: 0}},
		{"--to 2999-01-01", map[int32]int64{0: 5, 1: 2}},
	} {
		j.expect(0, "offsets reset --yes "+step.args)
		assert.Equal(t, step.want, j.committed(), step.args)
	}

	j.expect(0, "offsets reset --yes --to start")
	var cut kadm.Offsets
	cut.AddOffset("source", 0, 2, -1)
	_, err := j.kafka.Admin.DeleteRecords(context.Background(), cut)
	require.NoError(t, err)
	j.expect(0, "offsets", "source 0 2 0 5 3", "offsets 0 to 1 were deleted before the group read them")
	j.expect(0, "offsets peek --partition 0", "offset 2")
	j.expect(0, "offsets reset --yes --to start")
	assert.Equal(t, map[int32]int64{0: 2, 1: 0}, j.committed())
}

func TestSkipPassesOverTransactionMarkers(t *testing.T) {
	j, _ := newJob(t, 1)
	skipInTransactions(t, j)
}

func skipInTransactions(t *testing.T, j *job) {
	ctx, producer := context.Background(), j.kafka.Client(kgo.TransactionalID("tx"), kgo.RecordPartitioner(kgo.ManualPartitioner()))
	for _, value := range []string{"first", "aborted", "second", "aborted"} { // at offsets 0, 2, 4 and 6
		require.NoError(t, producer.BeginTransaction())
		require.NoError(t, producer.ProduceSync(ctx, &kgo.Record{Topic: "source", Value: []byte(value)}).FirstErr())
		require.NoError(t, producer.EndTransaction(ctx, value != "aborted"))
	}
	harness.Until(t, "the last marker is written", func() bool { return j.kafka.Count("source") == 8 })

	j.expect(0, "offsets skip --yes", "value first")
	j.expect(0, "offsets peek", "offset 2", "value aborted")
	j.expect(1, "offsets peek --partition 0 --offset 1", "no record at offset 1; the next is at 2")
	j.input = "read_committed: true"
	j.expect(0, "check", "value second")
	j.expect(0, "offsets skip --yes", "value second", "skips 4 offsets")
	j.expect(1, "offsets skip --yes", "caught up")
	assert.Equal(t, map[int32]int64{0: 5}, j.committed())
}

func TestAnOpenTransactionHoldsTheEnd(t *testing.T) {
	j, _ := newJob(t, 1)
	behindAnOpenTransaction(t, j)
}

func behindAnOpenTransaction(t *testing.T, j *job) {
	begin := func(value string) *kgo.Client {
		producer := j.kafka.Client(kgo.TransactionalID(value), kgo.RecordPartitioner(kgo.ManualPartitioner()))
		require.NoError(t, producer.BeginTransaction())
		require.NoError(t, producer.ProduceSync(t.Context(), &kgo.Record{Topic: "source", Value: []byte(value)}).FirstErr())
		return producer
	}
	j.kafka.ProduceValues("source", "good")
	aborted := begin("aborted")
	begin("open")
	require.NoError(t, aborted.EndTransaction(t.Context(), kgo.TryAbort))
	harness.Until(t, "the marker is written", func() bool { return j.kafka.Count("source") == 4 })
	j.expect(0, "offsets reset --to end --yes")

	j.input = "read_committed: true"
	assert.NotContains(t, j.expect(0, "offsets", "source 0 0 4 2 0"), "past the end")
	j.expect(0, "offsets reset --to end", "source 0 4 2 goes back 2 offsets")
	j.expect(0, "offsets reset --to start --yes")
	j.expect(0, "check", "value good")
	j.expect(1, "offsets peek --partition 0 --offset 1", "no record at offset 1 or after it")
}

func TestAGroupWithoutAValidOffset(t *testing.T) {
	j, _ := newJob(t, 1)
	j.kafka.ProduceValues("source", "first", "second")
	j.input = "start_offset: committed"
	j.expect(1, "offsets skip --yes", "no valid offset")
	assert.Empty(t, j.committed())

	var stale kadm.Offsets
	stale.AddOffset("source", 0, 100, -1)
	require.NoError(t, j.kafka.Admin.CommitAllOffsets(t.Context(), group, stale))
	j.expect(1, "offsets skip --yes", "no valid offset")
	j.input = ""
	j.expect(0, "offsets", "a lag of 2", "past the end")
	j.expect(0, "offsets peek", "value first")
	j.start()
	assert.Equal(t, []string{"first", "second"}, kafkatest.Values(j.kafka.WaitForRecords("sink", 2)))
	harness.Until(t, "the new position is committed", func() bool { return j.committed()[0] == 2 })
}

func TestPeekIsSafeForATerminal(t *testing.T) {
	j, _ := newJob(t, 1)
	binary, long := "\x00\xff\x1b[2J", strings.Repeat("é", 3000)
	j.kafka.Produce("source",
		&kgo.Record{Key: []byte{}, Value: []byte(binary), Timestamp: time.UnixMilli(1580464800123), Headers: []kgo.RecordHeader{{Key: "a\n", Value: []byte("1")}, {Key: "b"}}},
		&kgo.Record{Key: []byte("k")},
		&kgo.Record{Value: []byte("x" + long)})
	j.expect(0, "offsets peek", `time 2020-01-31T10:00:00.123Z key (empty) header "a\n"=1 header b=(null) value "\x00\xff\x1b[2J"`)
	j.expect(0, "offsets peek --offset 1", "key k value (null)")
	j.expect(0, "offsets peek --offset 2", "value xéé", "é... (6001 bytes in all)")
	assert.Equal(t, binary, harness.Run(t, nil, "offsets", "peek", "--raw", j.file()).Output())
	assert.Equal(t, "x"+long, j.expect(0, "offsets peek --raw --offset 2"))
}

func TestOffsetsRefusesWhatIsUnclear(t *testing.T) {
	j, _ := newJob(t, 2)
	j.kafka.Produce("source", &kgo.Record{Value: []byte("a")}, &kgo.Record{Value: []byte("b"), Partition: 1})
	for args, want := range map[string]string{
		"skip --yes":                           "skip needs one partition, not 2",
		"peek --raw":                           "--raw needs one partition",
		"reset --yes":                          "reset needs --to",
		"reset --yes --to":                     "--to needs a value",
		"reset --yes --to 2026-01-31T10:00:00": "a time such as",
		"reset --yes --to 1":                   "an offset needs one partition",
		"reset --yes --to 2 --partition 0":     "starts at 0 and ends at 1",
		"reset --yes --to -1 --partition 0":    "starts at 0 and ends at 1",
		"reset --yes --to end --offset 0":      "--offset does not go with reset",
		"reset --yes --to end --partition 2":   "no partition 2",
		"reset --yes --to end --topic sink":    `does not read a topic "sink"`,
		"reset --yes --to end --topic=":        `does not read a topic ""`,
		"reset --yes --to end --partitions 1":  "no flag --partitions",
		"--to end --yes":                       "does not go with show",
		"rewind":                               "show, peek, skip or reset",
	} {
		j.expect(1, "offsets "+args, want)
	}
	assert.Empty(t, j.committed())
}

func TestAMemberThatJoinsAtTheLastMomentStopsTheChange(t *testing.T) {
	j, k := newJob(t, 1)
	j.kafka.ProduceValues("source", row(0))
	p := j.start()
	j.kafka.WaitForGroup(group, "source")
	k.Server.ControlKey(int16(kmsg.DescribeGroups), func(request kmsg.Request) (kmsg.Response, error, bool) {
		response := request.ResponseKind().(*kmsg.DescribeGroupsResponse)
		response.Groups = []kmsg.DescribeGroupsResponseGroup{{Group: group, State: "Empty"}}
		return response, nil, true
	})
	j.expect(1, "offsets reset --to start --yes", "is active")
	assert.Equal(t, map[int32]int64{0: 1}, j.committed())
	assert.Zero(t, p.Stop())
}

func TestARefusedCommitIsReported(t *testing.T) {
	j, k := newJob(t, 1)
	k.Server.ControlKey(int16(kmsg.OffsetCommit), func(request kmsg.Request) (kmsg.Response, error, bool) {
		response, topic := request.ResponseKind().(*kmsg.OffsetCommitResponse), request.(*kmsg.OffsetCommitRequest).Topics[0]
		response.Topics = []kmsg.OffsetCommitResponseTopic{{Topic: topic.Topic, TopicID: topic.TopicID,
			Partitions: []kmsg.OffsetCommitResponseTopicPartition{{ErrorCode: kerr.GroupAuthorizationFailed.Code}}}}
		return response, nil, true
	})
	assert.NotContains(t, j.expect(1, "offsets reset --to end --yes", "GROUP_AUTHORIZATION_FAILED"), "Committed")
}

func TestOffsetsReadsThePipelineAsRunDoes(t *testing.T) {
	t.Parallel()
	server, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.EnableSASL(), kfake.Superuser("SCRAM-SHA-256", "ops", "s3cr3t"))
	require.NoError(t, err)
	t.Cleanup(server.Close)
	k := kafkatest.Connect(t, server.ListenAddrs()[0], kgo.SASL(scram.Auth{User: "ops", Pass: "s3cr3t"}.AsSha256Mechanism()))
	for _, topic := range []string{"shop.a", "shop.b", "shop.dead", "other"} {
		k.CreateTopic(topic, 1)
	}
	k.ProduceValues("shop.b", "x")
	pipeline := harness.WriteFile(t, "p.yaml", fmt.Sprintf(`
input:
  broker:
    inputs:
      - resource: shop
      - kafka: {seed_brokers: [%q], topics: [t], consumer_group: unreachable}`, harness.FreeAddress(t)))
	resources := harness.WriteFile(t, "r.yaml", `
input_resources:
  - label: shop
    kafka:
      seed_brokers: ["${BROKERS}"]
      topics: ['shop\..*']
      regexp_topics: true
      dead_letter_topic: shop.dead
      consumer_group: shoppers
      start_offset: latest
      sasl: {mechanism: scram-sha-256, username: ops, password: "${PASSWORD}"}`)
	run := func(password string, args ...string) *harness.Process {
		env := harness.WriteFile(t, ".env", "BROKERS="+k.Address+"\nPASSWORD="+password+"\n")
		return harness.Run(t, nil, append([]string{"offsets", "-r", resources, pipeline, "-e", env}, args...)...)
	}

	output := expect(t, run("s3cr3t", "--input", "shop"), 0, "Group shoppers", "shop.a 0 0 - 0 0", "shop.b 0 0 - 1 0", "applies: latest")
	assert.NotRegexp(t, `shop\.dead|other`, output)
	expect(t, run("s3cr3t"), 1, "choose one input with --input", `group "unreachable"`)
	expect(t, run("s3cr3t", "--input", "unreachable"), 1, "cannot reach Kafka")
	expect(t, run("s3cr3t", "--input", "renamed", "-s", "input.broker.inputs.1.kafka.consumer_group=renamed"), 1, "cannot reach Kafka")
	assert.NotContains(t, expect(t, run("wr0ng", "--input", "shoppers"), 1), "wr0ng")
	expect(t, harness.Run(t, nil, "offsets", "--input", "shop", "-r", resources, pipeline), 1, "needs the environment variable BROKERS")
	expect(t, harness.Run(t, nil, "offsets", resources), 1, "has no kafka input")
}
