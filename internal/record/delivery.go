package record

import (
	"context"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/fault"
)

// Delivery is one trip of a partition's batch through the pipeline. Its context
// ends when the partition is given up or a fatal error halts it.
type Delivery struct {
	Topic     string // the source topic, whatever routers do to the metadata
	Partition int32
	OnError   fault.Policy
	Group     string // the consumer group

	ctx    context.Context
	cancel context.CancelCauseFunc
	halted chan struct{}
}

// NewDelivery starts a delivery that lasts no longer than ownership. The caller
// must End it.
func NewDelivery(ownership context.Context, topic string, partition int32, onError fault.Policy) *Delivery {
	ctx, cancel := context.WithCancelCause(ownership)
	return &Delivery{Topic: topic, Partition: partition, OnError: onError, ctx: ctx, cancel: cancel, halted: make(chan struct{}, 1)}
}

// Attach returns msg as a part of the delivery, traceable to its offset.
func (d *Delivery) Attach(msg *service.Message, offset int64) *service.Message {
	return msg.WithContext(&origin{d.ctx, Origin{d, offset}})
}

// End finishes the delivery. It returns why it was cut short, if it was, in
// which case the pipeline's answer cannot be trusted.
func (d *Delivery) End() error {
	cause := context.Cause(d.ctx)
	d.cancel(nil)
	return cause
}

// Origin is the Kafka record that a message derives from.
type Origin struct {
	*Delivery
	Offset int64
}

// OriginOf returns the message's origin, which it has only behind our input.
func OriginOf(msg *service.Message) (Origin, bool) {
	if o, ok := msg.Context().Value(originKey{}).(*origin); ok {
		return o.Origin, true
	}
	return Origin{}, false
}

// Halt cuts the delivery short with a fatal error. Unlike an error on the
// message, no catch, filter or fallback can hide it from the input.
func (o Origin) Halt(err error) {
	o.cancel(&Halted{Offset: o.Offset, Err: err})
	select {
	case o.halted <- struct{}{}:
	default:
	}
}

// Halted tells the input of a Halt, since an output that retries for ever would
// never answer.
func (d *Delivery) Halted() <-chan struct{} { return d.halted }

// Halted is the cause of a delivery that a fatal error cut short.
type Halted struct {
	Offset int64
	Err    error
}

func (h *Halted) Error() string { return h.Err.Error() }

type originKey struct{}

// origin is context.WithValue with one allocation instead of two.
type origin struct {
	context.Context
	Origin
}

func (o *origin) Value(key any) any {
	if key == (originKey{}) {
		return o
	}
	return o.Context.Value(key)
}

// WhileOwned returns a context that also ends when any message's own does, so
// that an old owner never starts a write. The caller must call release.
func WhileOwned(ctx context.Context, batch service.MessageBatch) (owned context.Context, release func()) {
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
