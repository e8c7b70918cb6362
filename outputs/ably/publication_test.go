package ably

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/redpanda-data/benthos/v4/public/service"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/nekton/nekton/internal/client/ably/standin"
	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/plugin/plugintest"
)

func TestRequestsAreFilledUpToAblysLimits(t *testing.T) {
	for name, c := range map[string]struct {
		records, channels int
		payload           string
		requests          int
	}{
		"spec size":         {100, 1, strings.Repeat("x", 1024), 2},
		"messages per spec": {2001, 1, "", 3},
		"channels":          {1201, 1201, "", 13},
		"body":              {40, 40, strings.Repeat("x", 60_000), 2},
		"body once escaped": {11, 11, strings.Repeat("<", 60_000), 3},
	} {
		t.Run(name, func(t *testing.T) {
			f := start(t, byKey+", value_format: string, client_id: feed")
			batch, _ := numbered(c.records, c.channels)
			for _, msg := range batch {
				msg.SetBytes([]byte(c.payload))
			}
			f.mustSend(batch...)
			assert.Len(t, f.Messages(), c.records)
			assert.Equal(t, standin.Stats{Requests: c.requests, Refusals: map[int]int{}}, f.Stats())
		})
	}
}

func TestTheSizeLimitIsExact(t *testing.T) {
	f := start(t, "channel: c, value_format: bytes, message_name: nm, client_id: feed")
	room := 65536 - len("nm"+"feed"+`{"kafka":{"key":"k"}}`)
	failures := f.send(fault.Skip, keyed("k", strings.Repeat("x", room)), keyed("k", strings.Repeat("x", room+1)))
	assert.Equal(t, []fault.Kind{sent, bad}, kinds(failures))
	assert.Empty(t, f.Stats().Refusals)
}

func TestTheBodyLimitHoldsWithLargeMessages(t *testing.T) {
	server := startServer(t, standin.Options{MaxMessageBytes: 1 << 20})
	f := connect(t, server, server.URL, "channel: c, value_format: string, max_message_bytes: 1048576")
	sized := func(n int) *service.Message { return plugintest.Message(strings.Repeat("<", n)) }
	assert.Equal(t, []fault.Kind{sent, sent, bad}, kinds(f.send(fault.Skip, sized(200_000), sized(200_000), sized(400_000))))
	assert.Equal(t, standin.Stats{Requests: 2, Refusals: map[int]int{}}, f.Stats())
}

// refuse answers with code for each spec that holds a message with this data.
func refuse(data string, code int) func(string, []standin.Message) int {
	return func(_ string, messages []standin.Message) int {
		if slices.ContainsFunc(messages, func(m standin.Message) bool { return m.Text() == data }) {
			return code
		}
		return 0
	}
}

// levels are the two ways in which Ably reports a spec's error.
var levels = map[string]func(func(string, []standin.Message) int) standin.Faults{
	"for the spec": func(fault func(string, []standin.Message) int) standin.Faults { return standin.Faults{Spec: fault} },
	"for the request": func(fault func(string, []standin.Message) int) standin.Faults {
		return standin.Faults{Request: func(specs []standin.Spec) (code int) {
			for _, spec := range specs {
				code = max(code, fault(spec.Channels[0], spec.Messages))
			}
			return code
		}}
	},
}

func TestAThrottledChannelDoesNotHoldUpOthers(t *testing.T) {
	for name, at := range levels {
		for _, code := range []int{42913, 40114} {
			t.Run(fmt.Sprint(name, code), func(t *testing.T) {
				f := start(t, byKey+", max_message_bytes: 100")
				batch, want := numbered(60, 3)
				f.SetFaults(at(refuse("0", code)))
				done := make(chan []error)
				go func() { done <- f.send(fault.Skip, batch...) }()
				require.Eventually(t, func() bool { return len(f.Messages()) == 40 }, time.Minute, time.Millisecond)
				assert.Empty(t, f.received()["c0"])

				f.SetFaults(standin.Faults{})
				assert.Equal(t, make([]error, 60), <-done)
				assert.Equal(t, want, f.received())
				assert.Zero(t, f.Stats().Duplicates, "only what failed is sent again")
			})
		}
	}
}

func TestOneRefusedMessageIsFound(t *testing.T) {
	for name, at := range levels {
		for _, code := range []int{40009, 40010, 40013, 40032, 40160, 40161, 41300, 42200, 42210, 42211, 42212, 42213} {
			t.Run(fmt.Sprint(name, code), func(t *testing.T) {
				f := start(t, byKey)
				f.SetFaults(at(refuse("2", code)))
				batch, _ := numbered(6, 2)
				failures := f.send(fault.Skip, batch...)
				assert.Equal(t, []fault.Kind{sent, sent, bad, sent, sent, sent}, kinds(failures))
				assert.ErrorContains(t, failures[2], strconv.Itoa(code))
				assert.NotContains(t, failures[2].Error(), "c0", "a channel's name comes from the record")
				assert.Equal(t, map[string][]string{"c0": {"0", "4"}, "c1": {"1", "3", "5"}}, f.received())
			})
		}
	}
}

func TestErrorsThatStopOrWait(t *testing.T) {
	for name, at := range levels {
		for code, want := range map[int]fault.Kind{
			40101: fault.KindFatal, 40012: fault.KindFatal, 40110: fault.KindFatal, 40112: fault.KindFatal, 40400: fault.KindFatal,
			40002: fault.KindFatal, 40004: fault.KindFatal, 40017: fault.KindFatal, 40021: fault.KindFatal, 40023: fault.KindFatal, 40025: fault.KindFatal,
			40014: sent, 40033: sent, 40114: sent, 40115: sent,
			42910: sent, 42914: sent, 42918: sent, 40142: sent, 50000: sent, 50300: sent,
		} {
			f := start(t, byKey)
			times := 0
			f.SetFaults(at(func(string, []standin.Message) int {
				if times++; times <= 3 {
					return code
				}
				return 0
			}))
			assert.Equal(t, []fault.Kind{want}, kinds(f.send(fault.Skip, keyed("c", "1"))), "%d %s", code, name)
			assert.Equal(t, want == sent, len(f.Messages()) == 1, "%d %s", code, name)
		}
	}
}

func TestAWrongKeyIsFatal(t *testing.T) {
	server := startServer(t, standin.Options{})
	f := fixture{server, plugintest.Output(t, `ably: {url: "`+server.URL+`", key: "a.b:private", channel: c}`), t}
	failure := f.send(fault.Skip, plugintest.Message("1"))[0]
	assert.Equal(t, fault.KindFatal, fault.KindOf(failure))
	assert.EqualError(t, failure, "Ably refused a publish with error 40101: the key is not valid")
}

func TestEachChannelGetsItsMessagesOnceAndInOrder(t *testing.T) {
	f := start(t, byKey+", max_message_bytes: 120, requests_per_batch: 2")
	run := 0
	rapid.Check(t, func(t *rapid.T) {
		channelOf := rapid.SliceOfN(rapid.IntRange(0, 4), 1, 30).Draw(t, "channels")
		refused := rapid.IntRange(0, 40).Draw(t, "refused")
		onError := rapid.SampledFrom([]fault.Policy{fault.Stop, fault.Skip}).Draw(t, "on_error")
		script := rapid.SliceOfN(rapid.SampledFrom([]int{0, 0, 0, 42913, 50300}), 0, 30).Draw(t, "faults")
		next := func() (code int) {
			if len(script) > 0 {
				code, script = script[0], script[1:]
			}
			return code
		}
		f.SetFaults(standin.Faults{
			Request: func([]standin.Spec) int { return next() },
			Spec: func(channel string, messages []standin.Message) int {
				return max(next(), refuse(strconv.Itoa(refused), 40032)(channel, messages))
			},
			LoseAnswer: func() bool { return next() != 0 },
		})

		run++
		var batch service.MessageBatch
		want := map[string][]string{}
		for n, c := range channelOf {
			channel := fmt.Sprint(run, "-", c)
			batch = append(batch, keyed(channel, strconv.Itoa(n)))
			if n != refused && (onError == fault.Skip || n < refused || c != channelOf[refused]) {
				want[channel] = append(want[channel], strconv.Itoa(n))
			}
		}
		failures := kinds(f.send(onError, batch...))

		received := f.received()
		for n, c := range channelOf {
			channel := fmt.Sprint(run, "-", c)
			got := received[channel]
			require.True(t, len(got) <= len(want[channel]) && slices.Equal(got, want[channel][:len(got)]), "%v is no prefix of %v", got, want[channel])
			switch {
			case n == refused:
				require.Equal(t, bad, failures[n])
			case n > refused && onError == fault.Stop:
				require.Equal(t, heldBack, failures[n])
			default:
				require.Equal(t, sent, failures[n])
				require.Contains(t, got, strconv.Itoa(n))
			}
		}
	})
}

func TestRateLimitsAreSharedByPartitions(t *testing.T) {
	const atLeast = 200 * time.Millisecond // before the last message may start
	for limit, c := range map[string]struct{ records, channels int }{
		"channel_publishes: 50": {11, 1},
		"channel_bytes: 3000":   {7, 1},
		"messages: 100":         {30, 10},
		"requests: 50":          {11, 1},
	} {
		t.Run(limit, func(t *testing.T) {
			t.Parallel()
			f := start(t, byKey+", value_format: string, max_message_bytes: 150, rate_limits: {"+limit+"}")
			batch, _ := numbered(c.records, c.channels)
			for n, msg := range batch {
				msg.SetBytes(fmt.Appendf(nil, "%78d", n)) // 100 bytes with the key
			}
			began := time.Now()
			var partitions sync.WaitGroup
			for half := range slices.Chunk(batch, (c.records+1)/2) {
				partitions.Go(func() { assert.Equal(t, make([]error, len(half)), f.send(fault.Stop, half...)) })
			}
			partitions.Wait()
			assert.GreaterOrEqual(t, time.Since(began), atLeast)
			assert.Len(t, f.Messages(), c.records)
		})
	}
}
