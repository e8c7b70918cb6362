package ably

import (
	"context"
	"maps"
	"math"
	"sync"
	"time"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/plugin"
)

func rateLimitsField() *service.ConfigField {
	limit := func(name, description string) *service.ConfigField {
		return service.NewIntField(name).Description(description).Default(0)
	}
	return service.NewObjectField("rate_limits",
		limit("channel_publishes", "Publishes per second to one channel, each of one or more messages. Ably allows 50."),
		limit("channel_bytes", "Bytes per second to one channel. Ably allows 1048576."),
		limit("messages", "Messages per second in all. To stay within Ably's hourly limit, set at most 62 on the Free plan, 1300 on Standard and 5200 on Pro."),
		limit("requests", "HTTP requests per second. To stay within Ably's hourly limit, set at most 6 on the Free plan, 130 on Standard and 520 on Pro."),
	).Description("Spreads a backlog out, instead of having Ably refuse it. Zero is no limit. Each process keeps its own count, and a single second can hold about a tenth more than the limit.")
}

// rate is a limit per second, or zero for none.
type rate int

// timeFor returns how long n units use up.
func (r rate) timeFor(n int) time.Duration {
	if r == 0 {
		return 0
	}
	return time.Duration(n) * time.Second / time.Duration(r)
}

// burst returns how many units to send at once, at most.
func (r rate) burst() int {
	if r == 0 {
		return math.MaxInt
	}
	return max(1, int(r)/10)
}

// pacer spaces sends evenly. A token bucket would let an idle second's worth
// through at once, on top of the next second's, which Ably would refuse.
type pacer struct {
	channelPublishes, channelBytes, messages, requests rate

	mu          sync.Mutex
	nextRequest time.Time
	nextPublish map[string]time.Time // by channel
	nextSweep   time.Time
}

func readPacer(c plugin.Config) *pacer {
	return &pacer{
		channelPublishes: rate(c.Int("channel_publishes", 0)),
		channelBytes:     rate(c.Int("channel_bytes", 0)),
		messages:         rate(c.Int("messages", 0)),
		requests:         rate(c.Int("requests", 0)),
		nextPublish:      map[string]time.Time{},
	}
}

// claimChannel takes the channel's turn if it has come, and otherwise says when
// to ask again. It never waits, so that other channels can go first.
func (p *pacer) claimChannel(channel string, size int, now time.Time) (turn time.Time, claimed bool) {
	busy := max(p.channelPublishes.timeFor(1), p.channelBytes.timeFor(size))
	if busy == 0 {
		return now, true
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if turn := p.nextPublish[channel]; turn.After(now) {
		return turn, false
	}
	if now.After(p.nextSweep) {
		maps.DeleteFunc(p.nextPublish, func(_ string, turn time.Time) bool { return turn.Before(now) })
		p.nextSweep = now.Add(time.Second)
	}
	p.nextPublish[channel] = now.Add(busy)
	return now, true
}

// awaitRequest waits until the account has room for a request with this many messages.
func (p *pacer) awaitRequest(ctx context.Context, messages int) error {
	p.mu.Lock()
	turn := time.Now()
	if p.nextRequest.After(turn) {
		turn = p.nextRequest
	}
	p.nextRequest = turn.Add(max(p.requests.timeFor(1), p.messages.timeFor(messages)))
	p.mu.Unlock()
	return sleepUntil(ctx, turn)
}

func sleepUntil(ctx context.Context, t time.Time) error {
	if wait := time.Until(t); wait > 0 {
		plugin.Sleep(ctx, wait)
	}
	if ctx.Err() != nil {
		return plugin.ErrAbandoned
	}
	return nil
}
