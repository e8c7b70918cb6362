package kafka

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/nekton/nekton/internal/client/kafka"
	"github.com/nekton/nekton/internal/plugin"
)

// The clients are given nothing to send, so they never connect.
func TestThePoolGrowsByOneClientAtATime(t *testing.T) {
	pool := newClientPool(kafka.Cluster{}, kgo.DisableClientMetrics())
	defer pool.close()
	take := func() *kafka.Client {
		client, err := pool.take(t.Context())
		require.NoError(t, err)
		return client
	}
	first := take()
	pool.newestAt = time.Now().Add(time.Hour)
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := pool.take(cancelled)
	require.ErrorIs(t, err, plugin.ErrAbandoned, "it waits for the first")

	go pool.put(first)
	assert.Same(t, first, take())
	second := take()
	assert.NotSame(t, first, second)

	pool.newestAt = time.Now().Add(-firstWritePatience)
	third := take()
	assert.NotSame(t, second, third, "one that is stuck holds up no other")
	pool.newestAt = time.Now().Add(time.Hour)
	fourth, wait, err := pool.tryTake()
	require.NoError(t, err)
	require.Zero(t, wait, "nor does any after it")
	for _, client := range []*kafka.Client{first, second, third, fourth} {
		pool.put(client)
	}
}
