package kafka

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync"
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
	partitions   = 4
	perPartition = 5
	impatient    = "session_timeout: 3s, rebalance_timeout: 3s, revoke_timeout: 400ms, "
)

// handover is a source whose first owner, "old", is joined by a second.
type handover struct {
	kafkatest.Fake
	oldCommits sync.Map // by partition
}

func startHandover(t *testing.T) *handover {
	h := &handover{Fake: startKafka(t, partitions)}
	for p := range int32(partitions) {
		for n := range perPartition {
			h.Produce("source", &kgo.Record{Partition: p, Value: fmt.Appendf(nil, "%d/%d", p, n)})
		}
	}
	h.Server.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.OffsetCommit}, Observe: true, Count: -1, When: func(r kmsg.Request) bool {
		commit := r.(*kmsg.OffsetCommitRequest)
		for _, p := range commit.Topics[0].Partitions {
			if strings.HasPrefix(commit.MemberID, "old") {
				h.oldCommits.Store(strconv.Itoa(int(p.Partition)), true)
			}
		}
		return true
	}})
	return h
}

// joinAndWait starts the second instance and returns the partitions that it gets.
func (h *handover) joinAndWait(t *testing.T, j job) (moved []string) {
	p := j.start(t)
	p.WaitFor("Assigned partitions")
	_, assigned, _ := strings.Cut(p.Output(), "Assigned partitions map[source:[")
	assigned, _, _ = strings.Cut(assigned, "]")
	moved = strings.Fields(assigned)
	require.Len(t, moved, partitions/2)
	return moved
}

func (h *handover) assertOldCommittedOnlyItsOwn(t *testing.T, moved []string) {
	for p := range partitions {
		_, committed := h.oldCommits.Load(strconv.Itoa(p))
		assert.NotEqual(t, strings.Contains(strings.Join(moved, ""), strconv.Itoa(p)), committed, "partition %d; %v moved", p, moved)
	}
}

func TestOldOwnerWritesNothingWhenTheSinkReturns(t *testing.T) {
	h := startHandover(t)
	sink := kafkatest.StartFake(t, kfake.SeedTopics(1, "sink"))
	outage := sink.Server.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Produce}, Err: kerr.NotEnoughReplicas, Count: -1})
	instance := func(name string) job {
		return job{brokers: h.Address, input: impatient + "client_id: " + name, output: kafkaSink(sink.Address, "key: "+name)}
	}
	instance("old").start(t)
	require.NoError(t, outage.Wait(t.Context(), partitions))
	moved := h.joinAndWait(t, instance("new"))
	outage.Remove()
	h.WaitForGroup(group, "source")

	written := sink.Records("sink")
	assert.Len(t, written, partitions*perPartition)
	for _, r := range written {
		partition := string(r.Value[:1])
		assert.Equal(t, strings.Contains(strings.Join(moved, ""), partition), string(r.Key) == "new", "%s wrote %s", r.Key, r.Value)
	}
	h.assertOldCommittedOnlyItsOwn(t, moved)
}

func TestOldOwnerStartsNothingBehindASlowSink(t *testing.T) {
	h := startHandover(t)
	release := make(chan struct{})
	var started sync.Map
	var hanging atomic.Int32
	sink := startHTTPSink(t, func(r *http.Request, body string) int {
		started.Store(r.URL.Path+"/"+body, true)
		hanging.Add(1)
		select {
		case <-release:
		case <-r.Context().Done():
		}
		return http.StatusOK
	})
	instance := func(name string) job {
		return job{brokers: h.Address, input: impatient + "batching: {count: 1}, client_id: " + name, output: sink.output("/" + name)}
	}
	old := instance("old").start(t)
	harness.Until(t, "every partition has a write under way", func() bool { return hanging.Load() == partitions })
	moved := h.joinAndWait(t, instance("new"))

	heartbeats := h.Server.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Heartbeat}, Observe: true, Count: -1})
	require.NoError(t, heartbeats.Wait(t.Context(), 2*4), "outlasts the group's timeouts")
	close(release)
	h.WaitForGroup(group, "source")

	assert.NotContains(t, old.Output(), "Lost partitions")
	for _, p := range moved {
		_, oldWentOn := started.Load("/old/" + p + "/1")
		assert.False(t, oldWentOn, "partition %s", p)
		_, newRedid := started.Load("/new/" + p + "/0")
		assert.True(t, newRedid, "partition %s", p)
	}
	h.assertOldCommittedOnlyItsOwn(t, moved)
}

func TestStuckPartitionHoldsUpNeitherOthersNorMemory(t *testing.T) {
	k := startKafka(t, 2)
	const count, budget = 300, 256 << 10
	for n := range count {
		value := []byte(strconv.Itoa(n) + strings.Repeat(" ", 4000))
		k.Produce("source", &kgo.Record{Partition: 0, Value: append([]byte("stuck"), value...)}, &kgo.Record{Partition: 1, Value: value})
	}
	var down atomic.Bool
	down.Store(true)
	sink := startHTTPSink(t, func(_ *http.Request, body string) int {
		if down.Load() && strings.HasPrefix(body, "stuck") {
			return http.StatusServiceUnavailable
		}
		return http.StatusOK
	})
	p := job{brokers: k.Address, input: fmt.Sprintf("batching: {count: 5}, max_buffered_bytes: %d", budget), output: sink.output("/")}.start(t)
	harness.Until(t, "the healthy partition is done", func() bool { return k.Committed(group, "source") == count })
	assert.Less(t, p.Metric("nekton_buffered_bytes"), 2.0*budget)
	assert.EqualValues(t, count, p.Metric("nekton_kafka_lag"))

	down.Store(false)
	k.WaitForGroup(group, "source")
	assert.Zero(t, p.Metric("nekton_buffered_bytes"))
}

func TestLostPartitionIsNotWrittenTwiceAtOnce(t *testing.T) {
	k := startKafka(t, 1)
	k.ProduceValues("source", "a")
	release := make(chan struct{})
	var requests atomic.Int32
	sink := startHTTPSink(t, func(r *http.Request, _ string) int {
		requests.Add(1)
		select {
		case <-release:
		case <-r.Context().Done():
		}
		return http.StatusOK
	})
	p := job{brokers: k.Address, output: sink.output("/")}.start(t)
	harness.Until(t, "the write is under way", func() bool { return requests.Load() == 1 })

	k.Server.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Heartbeat}, Err: kerr.IllegalGeneration})
	p.WaitFor("Lost partitions")
	harness.Until(t, "the record is fetched again", func() bool { return p.Metric("nekton_buffered_bytes") > 200 })
	assert.EqualValues(t, 1, requests.Load(), "the new ownership waits for the old batch")
	close(release)
	k.WaitForGroup(group, "source")
	assert.EqualValues(t, 2, requests.Load(), "the old ownership's answer does not count")
}
