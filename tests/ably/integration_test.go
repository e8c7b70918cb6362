//go:build integration

package ably

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/nekton/nekton/internal/client/ably/standin"
	"github.com/nekton/nekton/tests/internal/harness"
	"github.com/nekton/nekton/tests/internal/kafkatest"
)

const (
	records, channels, partitions = 50_000, 500, 8
	throttled, unavailable        = 42913, 50300
)

func TestIntegrationDeliveryThroughFaults(t *testing.T) {
	kafka := kafkatest.StartReal(t)
	kafka.CreateTopic("source", partitions)
	want := map[string][]string{}
	backlog := make([]*kgo.Record, records)
	for n := range backlog {
		customer := fmt.Sprint("c", n%channels)
		value := fmt.Sprintf(`{"customer":%q,"n":%d}`, customer, n)
		backlog[n] = &kgo.Record{Key: []byte(customer), Value: []byte(value)}
		want["customer:"+customer] = append(want["customer:"+customer], value)
	}
	kafka.Produce("source", backlog...)

	t.Run("once and in order", func(t *testing.T) {
		r := faultyRoute(t, kafka.For(t), "steady")
		r.drain(t)
		assert.Equal(t, want, r.received())

		stats := r.server.Stats()
		t.Logf("%+v", stats)
		assert.Len(t, stats.Refusals, 2, "nothing else was refused")
		for _, count := range []int{stats.Refusals[throttled], stats.Refusals[unavailable], stats.LostAnswers, stats.Duplicates} {
			assert.Positive(t, count)
		}
	})

	t.Run("none is missing or stale after SIGKILL", func(t *testing.T) {
		r := faultyRoute(t, kafka.For(t), "killed")
		p := r.start(t)
		harness.Until(t, "some records are committed", func() bool { return r.kafka.Committed(r.group, "source") > 0 })
		p.Kill()
		atKill := len(r.server.Messages())
		require.Less(t, atKill, records)
		r.drain(t)

		t.Logf("killed after %d messages; %d were repeated", atKill, len(r.server.Messages())-records)
		firsts := map[string][]string{}
		seen := map[string]bool{}
		for _, m := range r.server.Messages() {
			if !seen[m.Text()] {
				seen[m.Text()] = true
				firsts[m.Channel] = append(firsts[m.Channel], m.Text())
			}
		}
		assert.Equal(t, want, firsts)
		for channel, got := range r.received() {
			assert.Equal(t, want[channel][len(want[channel])-1], got[len(got)-1], channel)
		}
	})
}

func faultyRoute(t *testing.T, kafka *kafkatest.Cluster, group string) *route {
	r := newRoute(t, kafka, standin.Options{})
	r.group, r.output = group, `channel: "customer:#{value.customer}"`
	r.input = "session_timeout: 3s, batching: {count: 500}"
	random := rand.New(rand.NewPCG(1, 1))
	oneInTen := func(code int) int {
		if random.IntN(10) == 0 {
			return code
		}
		return 0
	}
	r.server.SetFaults(standin.Faults{
		Request:    func([]standin.Spec) int { return oneInTen(unavailable) },
		Spec:       func(string, []standin.Message) int { return oneInTen(throttled) },
		LoseAnswer: func() bool { return oneInTen(1) != 0 },
	})
	return r
}
