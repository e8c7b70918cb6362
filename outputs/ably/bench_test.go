package ably

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/ably/ably-go/ably"
	"github.com/redpanda-data/benthos/v4/public/service"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/internal/client/ably/standin"
	"github.com/nekton/nekton/internal/plugin/plugintest"
)

const (
	benchLatency = 20 * time.Millisecond
	benchBatch   = 500
)

// order returns a record of 300 bytes, different for each n.
func order(n, channels int) (channel, payload string) {
	customer := n % channels
	return fmt.Sprintf("customer:c%03d", customer), fmt.Sprintf(`{"customer":"c%03d","n":"%010d","note":"%s"}`, customer, n, strings.Repeat("x", 254))
}

// reportRate checks that each channel got its records in order, and returns messages per second.
func reportRate(b *testing.B, server *standin.Server, records, channels int) float64 {
	want := map[string][]string{}
	for n := range records {
		channel, payload := order(n, channels)
		want[channel] = append(want[channel], payload)
	}
	require.Equal(b, want, (&fixture{Server: server}).received())
	rate := float64(records) / b.Elapsed().Seconds()
	b.ReportMetric(rate, "messages/s")
	return rate
}

// BenchmarkPublish compares one partition's batches with one Publish for each
// record, both in order.
func BenchmarkPublish(b *testing.B) {
	var oneByOne float64
	b.Run("ably-go", func(b *testing.B) {
		server := startServer(b, standin.Options{Latency: benchLatency})
		u, err := parseURL(server.URL)
		require.NoError(b, err)
		rest, err := ably.NewREST(append(endpoint{url: u}.hostOptions(), ably.WithKey(standin.Key), ably.WithUseBinaryProtocol(false))...)
		require.NoError(b, err)
		n := 0
		for ; b.Loop(); n++ {
			channel, payload := order(n, 500)
			require.NoError(b, rest.Channels.Get(channel).Publish(b.Context(), "order", payload))
		}
		oneByOne = reportRate(b, server, n, 500)
	})
	for _, channels := range []int{1, 50, 500} {
		b.Run(fmt.Sprintf("nekton/channels=%d", channels), func(b *testing.B) {
			server := startServer(b, standin.Options{Latency: benchLatency})
			f := connect(b, server, server.URL, `channel: "customer:#{value.customer}", message_name: order`)
			n := 0
			for b.Loop() {
				batch := make(service.MessageBatch, benchBatch)
				for i := range batch {
					_, payload := order(n, channels)
					batch[i], n = plugintest.Message(payload), n+1
				}
				f.mustSend(batch...)
			}
			if rate := reportRate(b, server, n, channels); oneByOne > 0 {
				b.ReportMetric(rate/oneByOne, "times-ably-go")
			}
		})
	}
}
