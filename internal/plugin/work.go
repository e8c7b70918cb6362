package plugin

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/plugin/status"
	"github.com/nekton/nekton/internal/record"
)

const (
	// UnreadyAfter is how long work may keep failing before its pipeline is waiting.
	UnreadyAfter = 2 * time.Second
	// silenceLimit is how long a sink may leave a request unanswered before that.
	silenceLimit = 5 * time.Second
)

// work rides on the context of one batch's work, so that whatever holds it up can
// say so in the pipeline's status.
type work struct {
	reporter *status.Reporter
	place    fmt.Stringer // the partition, or nil
}

type workKey struct{}

// ReportingTo returns a context whose retried failures show in a status, until
// the caller clears the reporter. place may be nil.
func ReportingTo(ctx context.Context, reporter *status.Reporter, place fmt.Stringer) context.Context {
	return context.WithValue(ctx, workKey{}, &work{reporter, place})
}

// startWork returns the context for a component's work on a batch, which ends
// with the batch's ownership. The caller must call done.
func startWork(ctx context.Context, component *status.Reporter, batch service.MessageBatch) (_ context.Context, done func()) {
	w := &work{reporter: component.Another()}
	if delivery := deliveryOf(batch); delivery != nil {
		ctx = record.WithLease(ctx, delivery.Lease)
		if w.place = delivery; delivery.Status != nil {
			w.reporter = delivery.Status.Reporter(component.Component())
		}
	}
	ctx, release := whileOwned(context.WithValue(ctx, workKey{}, w), batch)
	return ctx, func() {
		release()
		w.reporter.Clear()
	}
}

// locate puts the partition that is held up before err.
func (w *work) locate(err error) error {
	if w.place == nil {
		return err
	}
	return fmt.Errorf("%v: %w", w.place, err)
}

// noteFailure shows err in the status of the context's work, if there is any, and
// returns it as it is shown.
func noteFailure(ctx context.Context, err error) error {
	if w, ok := ctx.Value(workKey{}).(*work); ok {
		err = w.locate(err)
		w.reporter.WaitAfter(UnreadyAfter, err)
	}
	return err
}

var errSilent = errors.New("the sink does not answer")

// Await makes a request to a sink. The pipeline is waiting while the sink is
// silent. A long request calls progress whenever the sink takes more of it.
func Await(ctx context.Context, request func(progress func()) error) error {
	w, ok := ctx.Value(workKey{}).(*work)
	if !ok {
		return request(func() {})
	}
	var mu sync.Mutex
	silence, over := w.reporter.Another(), false
	progress := func() {
		mu.Lock()
		defer mu.Unlock()
		if !over { // a transport may read a body after its request has ended
			silence.Clear()
			silence.WaitAfter(silenceLimit, w.locate(errSilent))
		}
	}
	progress()
	err := request(progress)
	mu.Lock()
	defer mu.Unlock()
	if over = true; err != nil && silence.Shown() {
		w.reporter.Set(status.Waiting, w.locate(err)) // or it would be running until the retry is reported
	}
	silence.Clear()
	return err
}

// isHandedBack reports whether err asks to be retried by the input, and can be.
func isHandedBack(ctx context.Context, err error) bool {
	transient, _ := errors.AsType[*fault.TransientError](err)
	w, _ := ctx.Value(workKey{}).(*work)
	return transient != nil && transient.HandBack && w != nil && w.place != nil
}
