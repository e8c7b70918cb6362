package plugin

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/fault"
)

// troubleLogInterval keeps an outage visible without flooding the log.
const troubleLogInterval = 10 * time.Second

// Backoff is a schedule of waits that double from First up to Max.
type Backoff struct {
	First, Max time.Duration
	// Attempts bounds the tries, the first included. Zero is for ever.
	Attempts int
}

// Forever suits a service that is expected to come back.
var Forever = Backoff{First: 100 * time.Millisecond, Max: 5 * time.Second}

// Wait returns the pause after this many failures in a row. It is stretched by
// up to a quarter, so that partitions do not retry in step.
func (b Backoff) Wait(failures int) time.Duration {
	wait := b.First
	for i := 1; i < failures && wait < b.Max; i++ {
		wait *= 2
	}
	wait = min(wait, b.Max)
	return wait + rand.N(wait/4+1)
}

// Retrier repeats a component's transient failures, counts them and says why.
// It is safe for concurrent use.
type Retrier struct {
	backoff Backoff
	log     *service.Logger
	host    *Host
	retries *service.MetricCounter
	lastLog atomic.Int64
}

// NewRetrier returns a Retrier that reports as the component that owns res.
func NewRetrier(res *service.Resources, backoff Backoff) *Retrier {
	return &Retrier{backoff: backoff, log: res.Logger(), host: HostOf(res), retries: res.Metrics().NewCounter("nekton_retries")}
}

// Do calls attempt until it returns anything but a transient error. Once ctx
// has ended it starts no attempt and returns a transient error. Running out of
// attempts is fatal.
func (r *Retrier) Do(ctx context.Context, attempt func() error) error {
	for failures := 1; ctx.Err() == nil; failures++ {
		err := attempt()
		switch {
		case err == nil:
			return nil
		case ctx.Err() != nil: // whatever it was, cancellation may have caused it
			return ErrAbandoned
		case fault.KindOf(err) != fault.KindTransient, isHandedBack(ctx, err):
			return err
		case failures == r.backoff.Attempts:
			return fault.Fatal(fmt.Errorf("gave up after %d attempts: %w", failures, err))
		}
		r.Pause(ctx, failures, err)
	}
	return ErrAbandoned
}

// Pause reports a failure and waits out its backoff, or until ctx ends.
func (r *Retrier) Pause(ctx context.Context, failures int, err error) {
	r.Report(ctx, err)
	wait := r.backoff.Wait(failures)
	if transient, ok := errors.AsType[*fault.TransientError](err); ok {
		wait = max(wait, transient.RetryAfter)
	}
	Sleep(ctx, wait)
}

// Sleep returns false, and early, if ctx ends.
func Sleep(ctx context.Context, wait time.Duration) bool {
	select {
	case <-time.After(wait):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// Wake wakes the receiver of a channel of capacity one, without waiting.
func Wake(receiver chan<- struct{}) {
	select {
	case receiver <- struct{}{}:
	default:
	}
}

// Report counts and logs a failure that something else will retry. If ctx is
// that of a batch's work, the pipeline is waiting unless the work soon ends.
func (r *Retrier) Report(ctx context.Context, err error) {
	err = noteFailure(ctx, err)
	r.retries.Incr(1)
	now, last := time.Now().UnixNano(), r.lastLog.Load()
	if now-last >= int64(troubleLogInterval) && r.lastLog.CompareAndSwap(last, now) {
		r.log.Warnf("Retrying: %v", err)
		r.host.NoteError(err)
		LogHidden(r.log, err)
	}
}

// ErrAbandoned is the transient failure of work whose context has ended.
var ErrAbandoned = fault.Transient(errors.New("abandoned: the partition was given up or the pipeline is stopping"))
