package plugin

import (
	"context"
	"errors"
	"slices"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/record"
)

// history is where a message comes from and what has failed on it. It rides in the
// message's context, which Benthos passes on to every copy and no mapping can change.
// It is that context too, which saves an allocation for each record.
type history struct {
	context.Context
	origin   record.Origin // zero behind inputs that are not ours
	failures []*record.Failure
}

type historyKey struct{}

func (h *history) Value(key any) any {
	if key == (historyKey{}) {
		return h
	}
	return h.Context.Value(key)
}

func historyOf(msg *service.Message) (origin record.Origin, failures []*record.Failure) {
	if h, ok := msg.Context().Value(historyKey{}).(*history); ok {
		return h.origin, h.failures
	}
	return record.Origin{}, nil
}

func withOrigin(msg *service.Message, origin record.Origin) *service.Message {
	return msg.WithContext(&history{Context: origin.Context(), origin: origin})
}

func withFailure(msg *service.Message, failure *record.Failure) *service.Message {
	origin, failures := historyOf(msg)
	return msg.WithContext(&history{msg.Context(), origin, append(slices.Clip(failures), failure)})
}

// originOf returns the zero Origin if no input of ours waits for the message.
func originOf(msg *service.Message) record.Origin {
	origin, _ := historyOf(msg)
	return unlessAcknowledged(origin)
}

func unlessAcknowledged(origin record.Origin) record.Origin {
	if origin.Delivery != nil && acknowledged(origin.Context()) {
		return record.Origin{}
	}
	return origin
}

func acknowledged(delivery context.Context) bool {
	return delivery.Err() != nil && errors.Is(context.Cause(delivery), record.ErrAcknowledged)
}

// deliveryOf returns the Delivery that a batch is part of, or nil.
func deliveryOf(batch service.MessageBatch) *record.Delivery {
	if c := carrierOf(batch); c != nil {
		return c.records[0].Origin.Delivery
	}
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
			disown := func() {
				if !acknowledged(owner) {
					cancel()
				}
			}
			stops = append(stops, context.AfterFunc(owner, disown))
			if owner.Err() != nil {
				disown() // AfterFunc would get there a moment too late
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
