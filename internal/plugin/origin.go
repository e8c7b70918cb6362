package plugin

import (
	"context"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/record"
)

// A message carries its record.Origin in its context, which Benthos passes on to
// every copy and which no mapping can change.
type originKey struct{}

// originContext is context.WithValue with one allocation instead of two.
type originContext struct {
	context.Context
	origin record.Origin
}

func (o *originContext) Value(key any) any {
	if key == (originKey{}) {
		return o
	}
	return o.Context.Value(key)
}

func withOrigin(msg *service.Message, origin record.Origin) *service.Message {
	return msg.WithContext(&originContext{origin.Context(), origin})
}

// originOf returns the zero Origin behind inputs that are not ours.
func originOf(msg *service.Message) record.Origin {
	if o, ok := msg.Context().Value(originKey{}).(*originContext); ok {
		return o.origin
	}
	return record.Origin{}
}

// deliveryOf returns the Delivery that a batch is part of, or nil.
func deliveryOf(batch service.MessageBatch) *record.Delivery {
	if len(batch) == 0 {
		return nil
	}
	return originOf(batch[0]).Delivery
}

// whileOwned returns a context that also ends when any message's own does, so
// that an old owner never starts a write. The caller must call release.
func whileOwned(ctx context.Context, batch service.MessageBatch) (owned context.Context, release func()) {
	owned, cancel := context.WithCancel(ctx)
	var stops []func() bool
	var watched <-chan struct{}
	for _, msg := range batch {
		owner := msg.Context()
		if done := owner.Done(); done != nil && done != watched {
			watched = done
			stops = append(stops, context.AfterFunc(owner, cancel))
			if owner.Err() != nil {
				cancel() // AfterFunc would get there a moment too late
			}
		}
	}
	return owned, func() {
		for _, stop := range stops {
			stop()
		}
		cancel()
	}
}
