package kafka

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/nekton/nekton/tests/internal/harness"
	"github.com/nekton/nekton/tests/internal/kafkatest"
)

const (
	brokenAt    = 42
	broken      = `{"data":{"card":"` + secret
	deadLetters = "on_error: dead_letter, dead_letter_topic: dead"
)

// oneBroken starts a test with 100 events, of which one is cut off.
func oneBroken(t *testing.T) kafkatest.Fake {
	k := startKafka(t, 1)
	records := make([]*kgo.Record, 100)
	for n := range records {
		records[n] = &kgo.Record{Value: []byte(event(n))}
	}
	records[brokenAt] = &kgo.Record{Key: []byte{0xFF}, Value: []byte(broken), Headers: []kgo.RecordHeader{{Key: "a"}, {Key: "a", Value: []byte("1")}}}
	k.Produce("source", records...)
	return k
}

func TestStop(t *testing.T) {
	k := oneBroken(t)
	for range 2 { // a restart meets the same record and repeats nothing
		p := job{brokers: k.Address, processors: unwrap}.start(t)
		assert.Equal(t, 1, p.Wait())
		assert.Contains(t, p.Output(), "topic source, partition 0, offset 42: qlik_extract_new_record_state: invalid JSON")
		assert.NotContains(t, p.Output(), secret)
		assert.Equal(t, brokenAt, k.Committed(group, "source"))
		assert.Equal(t, series(row, brokenAt), kafkatest.Values(k.Records("sink")))
	}
}

func TestStopAtARecordThatBecameSeveralMessages(t *testing.T) {
	k := startKafka(t, 1)
	k.ProduceValues("source", "["+event(0)+"]", "["+event(1)+",{},"+event(2)+"]", "["+event(3)+"]")
	p := job{brokers: k.Address, processors: "explode: {}, " + unwrap}.start(t)
	assert.Equal(t, 1, p.Wait())
	assert.Contains(t, p.Output(), "offset 1: qlik_extract_new_record_state: not a Qlik change event")
	assert.Equal(t, 1, k.Committed(group, "source"))
	assert.Equal(t, series(row, 2), kafkatest.Values(k.Records("sink")))
}

func TestSkip(t *testing.T) {
	k := oneBroken(t)
	p := job{brokers: k.Address, input: "on_error: Skip", processors: unwrap}.start(t)
	k.WaitForGroup(group, "source")
	assert.Equal(t, series(row, 100, brokenAt), kafkatest.Values(k.Records("sink")))
	assert.EqualValues(t, 1, p.Metric("nekton_records_skipped"))
	assert.Contains(t, p.Output(), "Skipped topic source, partition 0, offset 42")
	assert.Zero(t, p.Stop())
}

func TestDeadLetter(t *testing.T) {
	k := oneBroken(t)
	p := job{brokers: k.Address, input: deadLetters, processors: `mutation: 'meta a = "changed"', ` + unwrap}.start(t)
	k.WaitForGroup(group, "source")
	assert.Equal(t, series(row, 100, brokenAt), kafkatest.Values(k.Records("sink")))
	assert.EqualValues(t, 1, p.Metric("nekton_records_dead_lettered"))

	letters, original := k.Records("dead"), k.Records("source")[brokenAt]
	require.Len(t, letters, 1)
	assert.Equal(t, original.Key, letters[0].Key)
	assert.Equal(t, original.Value, letters[0].Value)
	assert.Equal(t, original.Timestamp, letters[0].Timestamp)
	assert.Equal(t, original.Headers, letters[0].Headers[:2])
	for name, want := range map[string]string{
		"topic": "source", "partition": "0", "offset": "42", "connector.name": group, "stage": "TRANSFORMATION",
		"class.name": "qlik_extract_new_record_state", "exception.message": "qlik_extract_new_record_state: invalid JSON: it ends too early",
	} {
		assert.Equal(t, want, header(letters[0], "__connect.errors."+name))
	}
}

func TestNothingIsCommittedPastAnUnwrittenDeadLetter(t *testing.T) {
	k := oneBroken(t)
	outage := k.Server.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Produce}, Topic: "dead", Err: kerr.NotEnoughReplicas, Count: -1})
	j := job{brokers: k.Address, input: deadLetters, processors: unwrap}
	p := j.start(t)
	p.WaitFor("NOT_ENOUGH_REPLICAS")
	require.Zero(t, p.Stop())
	assert.LessOrEqual(t, k.Committed(group, "source"), brokenAt)
	outage.Remove()

	denial := k.Server.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Produce}, Topic: "dead", Err: kerr.TopicAuthorizationFailed, Count: -1})
	p = j.start(t)
	assert.Equal(t, 1, p.Wait())
	assert.Contains(t, p.Output(), "its dead letter cannot be written")
	assert.LessOrEqual(t, k.Committed(group, "source"), brokenAt)
	denial.Remove()

	j.start(t)
	k.WaitForGroup(group, "source")
	assert.Equal(t, []string{broken}, kafkatest.Values(k.Records("dead")))
}

func TestForeignErrorShowsItsPlaceButNotItsText(t *testing.T) {
	k := startKafka(t, 1)
	k.ProduceValues("source", secret)
	job{brokers: k.Address, input: deadLetters, processors: `noop: {}, mapping: 'root = throw(content().string())'`}.start(t)
	message := header(k.WaitForRecords("dead", 1)[0], "__connect.errors.exception.message")
	assert.Contains(t, message, "pipeline.processors.1")
	assert.NotContains(t, message, secret)
}

// Each of these hands the input an error that does not name just the bad record.
// The first also pins the prefix by which reject_errored's errors are known.
func TestOnlyTheBadRecordIsDeadLettered(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		processors string
		want       []string
	}{
		"behind reject_errored": {unwrap, series(row, 100, brokenAt)},
		"alone after a filter":  {unwrap + `, mapping: 'root = if !errored() { deleted() }'`, nil},
		"in a split batch":      {unwrap + ", split: {size: 10}", series(row, 100, brokenAt)},
		"after a rebuilt batch": {unwrap + ", for_each: [noop: {}]", series(row, 100, brokenAt)},
	} {
		t.Run(name, func(t *testing.T) {
			k := oneBroken(t)
			sink := startHTTPSink(t, func(*http.Request, string) int { return http.StatusOK })
			job{brokers: k.Address, input: deadLetters, processors: c.processors, output: sink.output("/")}.start(t)
			k.WaitForGroup(group, "source")
			assert.Equal(t, []string{broken}, kafkatest.Values(k.Records("dead")))
			assert.Subset(t, sink.bodies(), c.want)
			assert.NotContains(t, sink.bodies(), broken)
		})
	}
}

func TestAnOutageIsNeverSkipped(t *testing.T) {
	k := oneBroken(t)
	var requests atomic.Int32
	sink := startHTTPSink(t, func(*http.Request, string) int {
		// An outage, and then so many failures that no whole batch would get through.
		if n := requests.Add(1); n > 20 && (n < 26 || n%10 == 0) {
			return http.StatusServiceUnavailable
		}
		return http.StatusOK
	})
	p := job{brokers: k.Address, input: "on_error: skip", processors: unwrap, output: sink.output("/")}.start(t)
	k.WaitForGroup(group, "source")
	assert.EqualValues(t, 1, p.Metric("nekton_records_skipped"))
	assert.Contains(t, p.Output(), "Retrying: topic source, partition 0")

	var firstSeen []string
	for _, body := range sink.bodies() {
		if !slices.Contains(firstSeen, body) {
			firstSeen = append(firstSeen, body)
		}
	}
	assert.Equal(t, series(row, 100, brokenAt), firstSeen)
}

func TestRecordThatTheBrokerRefusesIsBad(t *testing.T) {
	t.Parallel()
	checkRefusedByBroker(t, kafkatest.StartFake(t).Cluster)
}

func checkRefusedByBroker(t *testing.T, k *kafkatest.Cluster) {
	k.CreateTopic("mixed", 1)
	k.CreateTopic("small", 1, "max.message.bytes", "1000")
	k.CreateTopic("refused", 1)
	values := series(row, 100)
	values[7], values[brokenAt] = strings.Repeat("x", 2000), strings.Repeat("y", 2000)
	k.ProduceValues("mixed", values...)
	harness.PipelineYAML(t, fmt.Sprintf(`
input: {kafka: {seed_brokers: [%[1]q], topics: [mixed], consumer_group: sizes, on_error: dead_letter, dead_letter_topic: refused}}
output: {kafka: {seed_brokers: [%[1]q], topic: small}}`, k.Address))
	k.WaitForGroup("sizes", "mixed")
	assert.Equal(t, series(row, 100, 7, brokenAt), kafkatest.Values(k.Records("small")))
	letters := k.Records("refused")
	assert.Equal(t, []string{values[7], values[brokenAt]}, kafkatest.Values(letters))
	assert.Contains(t, header(letters[0], "__connect.errors.exception.message"), "too large")
}

func TestFatalErrorStopsThoughFanOutWouldRetryIt(t *testing.T) {
	k := startKafka(t, 1)
	k.ProduceValues("source", "a")
	k.Server.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Produce}, Topic: "sink", Err: kerr.TopicAuthorizationFailed, Count: -1})
	p := job{
		brokers: k.Address, input: "on_error: skip", top: "shutdown_timeout: 2s",
		output: "{broker: {pattern: fan_out, outputs: [" + kafkaSink(k.Address, "") + ", reject_errored: {drop: {}}]}}",
	}.start(t)
	assert.Equal(t, 1, p.Wait())
	assert.Contains(t, p.Output(), "TOPIC_AUTHORIZATION_FAILED")
	assert.Zero(t, k.Committed(group, "source"))
}

func TestFailFastCommitsNothingThatTheOtherOutputMayLack(t *testing.T) {
	k := oneBroken(t)
	p := job{
		brokers: k.Address, processors: unwrap,
		output: "{broker: {pattern: fan_out_sequential_fail_fast, outputs: [" + kafkaSink(k.Address, "") + ", reject_errored: {stdout: {}}]}}",
	}.start(t)
	assert.Equal(t, 1, p.Wait())
	assert.Equal(t, brokenAt, k.Committed(group, "source"))
	for _, committed := range series(row, brokenAt) {
		assert.Contains(t, p.Stdout.String(), committed, "the first attempt never reached the second output")
	}
}
