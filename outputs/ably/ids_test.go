package ably

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/redpanda-data/benthos/v4/public/service"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/nekton/nekton/internal/client/ably/standin"
	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/plugin/plugintest"
	"github.com/nekton/nekton/internal/record"
)

// deliver writes the records from one offset up to another as one batch of a
// partition. Each holds its offset, and goes to the channel that channelOf gives it.
func (f *fixture) deliver(ctx context.Context, channelOf []string, from, to int) []error {
	delivery := record.NewDelivery(ctx, "t", 0, fault.Stop)
	var batch service.MessageBatch
	for offset := from; offset < to; offset++ {
		batch = append(batch, plugintest.Attach(delivery, keyed(channelOf[offset], strconv.Itoa(offset)), int64(offset)))
	}
	return f.output.Write(batch...)
}

func TestNoPartOfAReplayIsDropped(t *testing.T) {
	for want, batches := range map[string][][2]int{
		"0 1 2 0 1 2":   {{0, 1}, {1, 2}, {2, 3}, {0, 2}, {2, 3}}, // the last batch is the same again
		"0 1 2 0 0 1 2": {{0, 3}, {0, 1}, {0, 3}},                 // all is the same again, after a replay that crashed
	} {
		f := start(t, byKey)
		for _, b := range batches {
			require.Equal(t, make([]error, b[1]-b[0]), f.deliver(t.Context(), []string{"c", "c", "c"}, b[0], b[1]))
		}
		assert.Equal(t, strings.Fields(want), f.received()["c"])
	}
}

// requireOrderedRun checks the messages of an owner that began at one offset, and had
// written all before another. Each channel must have them once, in order and with no gap.
func requireOrderedRun(t *rapid.T, channelOf []string, from, written int, messages []standin.Message) {
	got, want := map[string][]string{}, map[string][]string{}
	for _, m := range messages {
		got[m.Channel] = append(got[m.Channel], m.Text())
	}
	for offset := from; offset < len(channelOf); offset++ {
		if channel := channelOf[offset]; offset < written || len(want[channel]) < len(got[channel]) {
			want[channel] = append(want[channel], strconv.Itoa(offset))
		}
	}
	require.Equal(t, want, got)
}

func TestEachChannelEndsOnItsLastMessageThroughCrashes(t *testing.T) {
	server := startServer(t, standin.Options{})
	const fields = byKey + ", max_message_bytes: 90" // three messages at most
	members := []*fixture{connect(t, server, server.URL, fields), connect(t, server, server.URL, fields)}
	run := 0
	rapid.Check(t, func(t *rapid.T) {
		run++
		var channelOf []string
		for _, c := range rapid.SliceOfN(rapid.IntRange(0, 2), 1, 12).Draw(t, "channels") {
			channelOf = append(channelOf, fmt.Sprint(run, "-", c))
		}
		lose := rapid.SliceOfN(rapid.Bool(), 0, 10).Draw(t, "lost answers")
		loseNext := func() (lost bool) {
			if len(lose) > 0 {
				lost, lose = lose[0], lose[1:]
			}
			return lost
		}

		committed := 0
		for crashes := rapid.IntRange(0, 4).Draw(t, "crashes"); crashes >= 0; crashes-- {
			owner, before := members[rapid.IntRange(0, 1).Draw(t, "owner")], len(server.Messages())
			ownership, crash := context.WithCancel(t.Context())
			requestsLeft := -1
			if crashes > 0 {
				requestsLeft = rapid.IntRange(1, 8).Draw(t, "requests before the crash")
			}
			server.SetFaults(standin.Faults{LoseAnswer: func() bool {
				if requestsLeft--; requestsLeft == 0 {
					crash()
					return true
				}
				return loseNext()
			}})

			from, written := committed, committed
			for written < len(channelOf) {
				to := min(written+rapid.IntRange(1, 6).Draw(t, "batch size"), len(channelOf))
				if owner.deliver(ownership, channelOf, written, to)[0] != nil {
					break
				}
				written = to
			}
			crash()
			committed = rapid.IntRange(committed, written).Draw(t, "committed")

			requireOrderedRun(t, channelOf, from, written, server.Messages()[before:])
		}

		last, received := map[string]int{}, members[0].received()
		for offset, channel := range channelOf {
			last[channel] = offset
		}
		for channel, offset := range last {
			require.Equal(t, strconv.Itoa(offset), received[channel][len(received[channel])-1], received[channel])
		}
	})
}

func TestIdenticalMessagesOfOneRecordAllArrive(t *testing.T) {
	f := start(t, "channel: c, value_format: string")
	original := plugintest.FromKafka(t.Context(), fault.Stop, plugintest.Message(strings.Repeat("x", 30_000)))[0]
	for range 3 { // as after a split
		copies := service.MessageBatch{original.Copy(), original.Copy(), original.Copy(), original.Copy()}
		require.Equal(t, make([]error, 4), f.output.Write(copies...))
	}
	assert.Len(t, f.Messages(), 12)
	assert.Equal(t, 6, f.Stats().Requests)
}

func TestARetryKeepsItsIDs(t *testing.T) {
	f := start(t, "channel: c")
	lose := false
	f.SetFaults(standin.Faults{LoseAnswer: func() bool { lose = !lose; return lose }})
	for range 2 {
		require.NoError(t, f.output.Write(plugintest.Message("1"))[0])
	}
	assert.Len(t, f.Messages(), 2)
	assert.Equal(t, 2, f.Stats().Duplicates)
}
