package ably

import (
	"context"
	"errors"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/plugin"
)

// queue is what a batch still has for one channel. Only its first spec is ever
// on the wire, which is what keeps the channel in order.
type queue struct {
	waiting   []*message // the spec's messages included
	spec      *spec      // nil until it is cut
	alone     bool       // the spec needs a request of its own
	singly    int        // how many of the next messages need a spec of their own
	failures  int        // in a row
	notBefore time.Time
}

// publication is one batch on its way to Ably. It goes in rounds: every channel
// that is ready sends one spec, and the answers decide what each sends next.
type publication struct {
	*output
	batch  *plugin.Batch
	queues []*queue
	end    int // the batch stops here, after a bad record
}

func (p *publication) run(ctx context.Context) error {
	for len(p.queues) > 0 {
		requests := p.plan(time.Now())
		if len(requests) == 0 {
			next := slices.MinFunc(p.queues, func(a, b *queue) int { return a.notBefore.Compare(b.notBefore) })
			if err := sleepUntil(ctx, next.notBefore); err != nil {
				return err
			}
			continue
		}
		round, ctx := errgroup.WithContext(ctx)
		for _, r := range requests {
			round.Go(func() error { return p.send(ctx, r) })
		}
		if err := round.Wait(); err != nil {
			return err
		}
		if err := p.applyAnswers(ctx, requests); err != nil {
			return err
		}
	}
	return nil
}

// plan packs the specs that are ready into the next round's requests.
func (p *publication) plan(now time.Time) []*request {
	var requests []*request
	for _, q := range p.queues {
		if q.notBefore.After(now) {
			continue
		}
		if q.spec == nil {
			p.cut(q)
		}
		full := len(requests) == 0 || !requests[len(requests)-1].hasRoomFor(q, p.pacer.messages.burst())
		if full && len(requests) == p.requestsPerBatch {
			break
		}
		var claimed bool
		if q.notBefore, claimed = p.pacer.claimChannel(q.waiting[0].channel, q.spec.size, now); !claimed {
			continue
		}
		if full {
			requests = append(requests, new(request))
		}
		requests[len(requests)-1].add(q)
	}
	return requests
}

func (p *publication) cut(q *queue) {
	limits := specLimits{
		messages: min(maxSpecMessages, p.pacer.messages.burst()),
		size:     min(p.maxMessageBytes, p.pacer.channelBytes.burst()),
	}
	if q.singly > 0 {
		limits.messages = 1
	}
	if stop := slices.IndexFunc(q.waiting[:min(len(q.waiting), limits.messages)], p.pastEnd); stop >= 0 {
		limits.messages = stop
	}
	q.spec = cutSpec(q.waiting, limits)
}

func (p *publication) pastEnd(m *message) bool { return m.index >= p.end }

// send repeats a request until Ably has answered for each of its specs.
func (p *publication) send(ctx context.Context, r *request) error {
	body := r.body()
	return p.retrier.Do(ctx, func() (err error) {
		if err = p.pacer.awaitRequest(ctx, r.messages); err == nil {
			start := time.Now()
			err = plugin.Await(ctx, func(func()) (err error) {
				r.refusals, err = p.client.publish(ctx, body, len(r.queues))
				return err
			})
			p.latency.Timing(time.Since(start).Nanoseconds())
		}
		return err
	})
}

// applyAnswers moves each queue on by its answer, and drops those that are done.
func (p *publication) applyAnswers(ctx context.Context, requests []*request) error {
	now := time.Now()
	waits := map[int]time.Duration{} // shared, so that channels come back in one request
	for _, r := range requests {
		for i, q := range r.queues {
			switch err := r.refusals[i]; {
			case err == nil:
				q.advance()
			case errors.Is(err, errUnattributed):
				q.alone = true
			case fault.KindOf(err) == fault.KindTransient:
				p.retrier.Report(ctx, err)
				if q.failures++; waits[q.failures] == 0 {
					waits[q.failures] = plugin.Forever.Wait(q.failures)
				}
				q.notBefore = now.Add(waits[q.failures])
			case fault.KindOf(err) == fault.KindFatal:
				return err
			case len(q.spec.messages) > 1: // look for the bad one
				q.spec, q.singly = nil, len(q.spec.messages)
			default:
				p.fail(q.waiting[0].index, err)
				q.advance()
			}
		}
	}
	p.queues = slices.DeleteFunc(p.queues, func(q *queue) bool { return len(q.waiting) == 0 || p.pastEnd(q.waiting[0]) })
	return nil
}

func (p *publication) fail(index int, err error) {
	p.batch.Fail(index, err)
	if fault.Disposition(err, p.batch.OnError(index)) == fault.Stop {
		p.end = min(p.end, index)
	}
}

// advance leaves the current spec behind.
func (q *queue) advance() {
	*q = queue{waiting: q.waiting[len(q.spec.messages):], singly: max(0, q.singly-1)}
}
