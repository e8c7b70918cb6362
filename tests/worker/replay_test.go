package worker

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/nekton/nekton/tests/internal/harness"
	"github.com/nekton/nekton/tests/internal/kafkatest"
	"github.com/nekton/nekton/tests/internal/workertest"
)

// rejecting is a pipeline that dead-letters each row whose value has one of the letters. It writes where a row was read.
func (w world) rejecting(letters string) string {
	return harness.WriteFile(w.t, "p.yaml", w.pipeline("g", "on_error: dead_letter, dead_letter_topic: dead", fmt.Sprintf(
		`{mapping: 'root = if this.v.re_match("[%s]") { throw("no") } else { "%%s %%s/%%v@%%v".format(this.v, @kafka_topic, @kafka_partition, @kafka_offset) }'}`, letters)))
}

// deliver runs a pipeline until it has caught up.
func (w world) deliver(path string) {
	p := harness.Pipeline(w.t, path)
	w.kafka.WaitForGroup("g", "in")
	require.Zero(w.t, p.Stop())
}

// written returns what has reached the topic out since the last call.
func (w world) written(seen *int) []string {
	all := kafkatest.Values(w.kafka.Records("out"))
	defer func() { *seen = len(all) }()
	return all[*seen:]
}

// expire does as retention does to the records before an offset.
func (w world) expire(offset int64) {
	var cut kadm.Offsets
	cut.AddOffset("in", 0, offset, -1)
	_, err := w.kafka.Admin.DeleteRecords(context.Background(), cut)
	require.NoError(w.t, err)
}

func TestAReplayNeverPutsAnOldChangeOverANewerOne(t *testing.T) {
	w, seen := newWorld(t), 0
	withHeader := row("alone", "x1")
	withHeader.Headers = []kgo.RecordHeader{{Key: "trace", Value: []byte("7")}}
	w.kafka.Produce("in", withHeader, row("overtaken", "x2"), row("overtaken", "3"), row("twice", "x4"), row("twice", "x5"),
		row("stubborn", "y6"), row("stubborn", "x7"), row("", "x8"), row("waiting", "x9"), row("hopeless", "y10"))
	w.deliver(w.rejecting("xy"))
	assert.Equal(t, []string{"3 in/0@2"}, w.written(&seen))
	w.kafka.Produce("in", row("waiting", "not yet delivered"))
	w.kafka.Produce("dead", &kgo.Record{Value: []byte("somebody else's")})

	mended := w.rejecting("y")
	plan := nekton(t, 0, "replay", mended)
	assert.Contains(t, plan, "skip           topic in, partition 0, offset 1: a later record with its key, at offset 2 of partition 0, was delivered")
	assert.Contains(t, plan, "needs --force  topic in, partition 0, offset 7: it has no key")
	assert.Contains(t, plan, "7 to replay, 1 to skip, 1 that need --force")
	assert.Contains(t, plan, "1 record without the __connect.errors.* headers")
	assert.Empty(t, w.written(&seen))

	out := nekton(t, 1, "replay", mended, "--yes")
	assert.Equal(t, []string{"x1 in/0@0", "x4 in/0@3", "x5 in/0@4", "x7 in/0@6", "x9 in/0@8"}, w.written(&seen))
	assert.Equal(t, withHeader.Headers, w.kafka.Records("out")[1].Headers)
	assert.Contains(t, out, "failed again   topic in, partition 0, offset 5: a Benthos processor failed")
	assert.Contains(t, out, "5 replayed, 1 skipped, 2 failed again, 1 need --force")
	assert.Equal(t, 10, w.kafka.Count("dead"))
	assert.Equal(t, 10, w.kafka.Committed("g", "in"))

	// Offset 5 could be written now, but offset 6 has been replayed since.
	assert.Contains(t, nekton(t, 0, "replay", w.rejecting("z"), "--yes", "--force"), "2 replayed, 1 skipped, 0 failed again")
	assert.Equal(t, []string{"x8 in/0@7", "y10 in/0@9"}, w.written(&seen))
	assert.Contains(t, nekton(t, 0, "replay", mended, "--yes", "--force"), "0 replayed, 0 skipped")
	assert.Empty(t, w.written(&seen))
}

func TestAReplayNeedsForceOnceRetentionHasRemovedLaterRecords(t *testing.T) {
	w, seen := newWorld(t), 0
	w.kafka.Produce("in", row("a", "x0"), row("a", "1"), row("b", "x2"), row("c", "3"))
	w.deliver(w.rejecting("x"))
	w.written(&seen)
	w.expire(3)
	assert.Contains(t, nekton(t, 1, "replay", w.rejecting("z"), "--yes"), "offset 0: retention has removed the records after it, up to offset 2")
	assert.Equal(t, []string{"x2 in/0@2"}, w.written(&seen), "nothing after offset 2 is gone")
}

func TestEvenForceDoesNotPutALetterOverOneThatWasReplayed(t *testing.T) {
	w, seen := newWorld(t), 0
	w.kafka.Produce("in", row("a", "y0"), row("a", "x1"))
	w.deliver(w.rejecting("xy"))
	w.expire(2)
	nekton(t, 1, "replay", w.rejecting("y"), "--yes", "--force")
	assert.Contains(t, nekton(t, 0, "replay", w.rejecting("z"), "--yes", "--force"), "0 replayed, 1 skipped")
	assert.Equal(t, []string{"x1 in/0@1"}, w.written(&seen))
}

func TestAReplayTakesConnectsLettersByTheConnectorsName(t *testing.T) {
	w, seen := newWorld(t), 0
	w.kafka.Produce("in", row("a", "0"))
	letter := row("a", "0")
	for _, header := range []string{"topic=in", "partition=0", "offset=0", "connector.name=orders"} {
		name, value, _ := strings.Cut(header, "=")
		letter.Headers = append(letter.Headers, kgo.RecordHeader{Key: "__connect.errors." + name, Value: []byte(value)})
	}
	w.kafka.Produce("dead", letter)
	assert.Contains(t, nekton(t, 0, "replay", w.rejecting("z"), "--yes"), `Left alone: 1 letter of "orders"`)
	nekton(t, 0, "replay", w.rejecting("z"), "--yes", "--connector", "orders")
	assert.Equal(t, []string{"0 in/0@0"}, w.written(&seen))
}

func TestAReplaySeesAKeyThatHasMovedToAnotherPartition(t *testing.T) {
	w, seen := newWorld(t), 0
	_, err := w.kafka.Admin.CreatePartitions(context.Background(), 2, "in")
	require.NoError(t, err)
	for i, r := range []*kgo.Record{row("moved", "x0"), row("both", "x1"), row("moved", "2"), row("both", "x3")} {
		r.Partition = int32(2 - i/2)
		w.kafka.Produce("in", r)
		time.Sleep(2 * time.Millisecond) // for another timestamp
	}
	w.deliver(w.rejecting("x"))
	w.written(&seen)
	nekton(t, 0, "replay", w.rejecting("z"), "--yes")
	assert.Equal(t, []string{"x1 in/2@1", "x3 in/1@1"}, w.written(&seen))
}

func TestAReplayHoldsTheGroup(t *testing.T) { replayHoldsTheGroup(newWorld(t)) }

func replayHoldsTheGroup(w world) {
	t, seen := w.t, 0
	w.kafka.Produce("in", row("a", "x0"))
	failing := w.rejecting("x")
	running := harness.Pipeline(t, failing)
	w.kafka.WaitForGroup("g", "in")
	assert.Contains(t, nekton(t, 1, "replay", failing, "--yes"), `group "g" is active, with 1 member`)
	require.Zero(t, running.Stop())

	arrived, release := make(chan struct{}), make(chan struct{})
	slow := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		close(arrived)
		select {
		case <-release:
		case <-t.Context().Done():
		}
		fmt.Fprint(w, "x0")
	}))
	t.Cleanup(slow.Close)
	replay := harness.Start(t, harness.Command(t, nil, "replay", "--yes", harness.WriteFile(t, "p.yaml",
		w.pipeline("g", "dead_letter_topic: dead", fmt.Sprintf("{http: {url: %q, timeout: 1h}}", slow.URL)))))
	<-arrived
	w.kafka.Produce("in", row("a", "1"))
	harness.Pipeline(t, failing).WaitFor("INCONSISTENT_GROUP_PROTOCOL")
	close(release)
	assert.Zero(t, replay.Wait())
	w.kafka.WaitForGroup("g", "in")
	assert.Equal(t, []string{"x0", "1 in/0@1"}, w.written(&seen))
}

func TestAReplayEndsWhenItsSinkIsDownOrRefusesIt(t *testing.T) {
	w := newWorld(t)
	w.kafka.Produce("in", row("a", "x0"))
	w.deliver(w.rejecting("x"))
	input, _, _ := strings.Cut(w.pipeline("g", "dead_letter_topic: dead", ""), "\n")
	toEMS := func(key string) string {
		return harness.WriteFile(t, "p.yaml", fmt.Sprintf("%s\noutput: {ems: {endpoint: %q, authorization: %q, table: t, error_policy: retry, max_retries: 1000}}", input, w.sink.Endpoint, key))
	}
	assert.Contains(t, nekton(t, 1, "replay", toEMS("AppKey wrong"), "--yes"), "EMS answered 401")
	w.sink.Down.Store(true)
	assert.Contains(t, nekton(t, 1, "replay", toEMS(workertest.Key), "--yes", "--timeout", "1ms"), "the pipeline is still")
	w.sink.Down.Store(false)
	nekton(t, 0, "replay", toEMS(workertest.Key), "--yes")
	assert.Equal(t, []string{"x0"}, w.sink.Column("t", "v"))
}
