package plugin

import (
	"context"
	"fmt"
	"sync"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/record"
)

// watch rides on the context of one batch's work. It tells a Retrier whose
// records are waiting, and hears from it that they are.
type watch struct {
	delivery *record.Delivery // nil behind other inputs

	once   sync.Once
	cause  error
	failed chan struct{} // closed once cause is set
}

type watchKey struct{}

// watched returns the context for a batch's work, which ends with its ownership.
func watched(ctx context.Context, batch service.MessageBatch) (_ context.Context, w *watch, release func()) {
	w = &watch{failed: make(chan struct{})}
	if len(batch) > 0 {
		w.delivery = originOf(batch[0]).Delivery
	}
	ctx, release = whileOwned(context.WithValue(ctx, watchKey{}, w), batch)
	return ctx, w, release
}

// noteFailure tells the context's watch, if it has one, and returns err with
// the partition that it holds up.
func noteFailure(ctx context.Context, err error) error {
	w, ok := ctx.Value(watchKey{}).(*watch)
	if !ok {
		return err
	}
	w.once.Do(func() {
		w.cause = err
		close(w.failed)
	})
	if w.delivery == nil {
		return err
	}
	return fmt.Errorf("topic %s, partition %d: %w", w.delivery.Topic, w.delivery.Partition, err)
}
