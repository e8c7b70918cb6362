package ably

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/redpanda-data/benthos/v4/public/service"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/internal/client/ably/standin"
	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/plugin/plugintest"
	"github.com/nekton/nekton/internal/record"
)

// source is one Kafka record, as an output of some pipeline sees it.
type source struct {
	group, topic      string
	partition         int32
	offset, timestamp int64
	payload, fields   string
}

func (s source) message(ctx context.Context) *service.Message {
	msg := plugintest.Message(s.payload)
	msg.MetaSetMut(record.MetaTimestamp, s.timestamp)
	delivery := record.NewDelivery(ctx, s.topic, s.partition, fault.Stop)
	delivery.Group = s.group
	return plugintest.Attach(delivery, msg, s.offset)
}

func TestOnlyTheSameRecordGetsTheSameID(t *testing.T) {
	server := startServer(t, standin.Options{})
	first := source{topic: "t", payload: "1"}
	publish := func(s source) (arrived int) {
		before := len(server.Messages())
		require.NoError(t, connect(t, server, server.URL, "channel: c, "+s.fields).output.Write(s.message(t.Context()))[0])
		return len(server.Messages()) - before
	}
	assert.Equal(t, 1, publish(first))
	assert.Equal(t, 0, publish(first), "a replay")

	for name, change := range map[string]func(*source){
		"group":     func(s *source) { s.group = "other" },
		"name":      func(s *source) { s.fields = "message_name: n" },
		"client id": func(s *source) { s.fields = "client_id: c" },
		"topic":     func(s *source) { s.topic = "u" },
		"partition": func(s *source) { s.partition++ },
		"offset":    func(s *source) { s.offset++ },
		"timestamp": func(s *source) { s.timestamp++ },
		"content":   func(s *source) { s.payload = "2" },
	} {
		other := first
		change(&other)
		assert.Equal(t, 1, publish(other), name)
	}
}

func TestIdenticalMessagesOfOneRecordAllArrive(t *testing.T) {
	f := start(t, "channel: c, value_format: string")
	original := source{payload: strings.Repeat("x", 30_000)}.message(t.Context())
	for range 3 { // as after a split
		copies := service.MessageBatch{original.Copy(), original.Copy(), original.Copy(), original.Copy()}
		require.Equal(t, make([]error, 4), f.output.Write(copies...))
	}
	assert.Len(t, f.Messages(), 12)
	assert.Equal(t, 6, f.Stats().Requests)
}

func TestWithoutAKafkaPositionIDsAreRandomAndKeptForRetries(t *testing.T) {
	f := start(t, "channel: c")
	lose := false
	f.SetFaults(standin.Faults{LoseAnswer: func() bool { lose = !lose; return lose }})
	for range 2 {
		require.NoError(t, f.output.Write(plugintest.Message("1"))[0])
	}
	assert.Len(t, f.Messages(), 2)
	assert.Equal(t, 2, f.Stats().Duplicates)
}

func TestPlacesAreForgottenWithTheirDelivery(t *testing.T) {
	ids := identities{places: map[*record.Delivery]map[int64]int64{}}
	msg := source{}.message(t.Context())
	assert.Equal(t, []int64{0, 1}, []int64{ids.locate(plugin.RecordOf(msg)).place, ids.locate(plugin.RecordOf(msg)).place})
	origin := plugin.RecordOf(msg).Origin
	require.NoError(t, origin.End(false))
	assert.Eventually(t, func() bool {
		ids.mu.Lock()
		defer ids.mu.Unlock()
		return len(ids.places) == 0
	}, time.Minute, time.Millisecond)
}
