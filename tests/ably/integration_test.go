//go:build integration

package ably

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/nekton/nekton/internal/client/ably/standin"
	"github.com/nekton/nekton/tests/internal/kafkatest"
)

const (
	records, channels, partitions = 50_000, 500, 8
	throttled, unavailable        = 42913, 50300
)

func TestIntegrationRetriesDeliverOnceAndInOrder(t *testing.T) {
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

	r := faultyRoute(t, kafka.Cluster)
	r.drain(t)
	assert.Equal(t, want, r.received())

	stats := r.server.Stats()
	t.Logf("%+v", stats)
	assert.Len(t, stats.Refusals, 2, "nothing else was refused")
	for _, count := range []int{stats.Refusals[throttled], stats.Refusals[unavailable], stats.LostAnswers, stats.Duplicates} {
		assert.Positive(t, count)
	}
}

func faultyRoute(t *testing.T, kafka *kafkatest.Cluster) *route {
	r := newRoute(t, kafka, standin.Options{})
	r.output = `channel: "customer:#{value.customer}"`
	r.input = "batching: {count: 500}"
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
