package record

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync"
	"sync/atomic"

	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/plugin/status"
)

// Delivery is one trip of a partition's batch through the pipeline. Its context
// ends when the partition is given up or a fatal error halts it.
type Delivery struct {
	Topic     string // the source topic, whatever routers do to the metadata
	Partition int32
	OnError   fault.Policy
	Group     string // the consumer group
	// Status is the pipeline's, for components in a resource that pipelines share.
	Status  *status.Status
	Checked Checked
	Lease   *Lease  // nil if there is no group
	Growth  *Growth // nil for no limit
	// PartitionsBefore and Partitions differ if the topic has gained partitions
	// while the group was reading it.
	PartitionsBefore, Partitions int32

	Notes Notes

	ctx    context.Context
	cancel context.CancelCauseFunc
	halted chan struct{}

	last  atomic.Int64
	mu    sync.Mutex
	grown int64
	ended bool
}

// NewDelivery starts a delivery that lasts no longer than ownership. The caller
// must End it.
func NewDelivery(ownership context.Context, topic string, partition int32, onError fault.Policy) *Delivery {
	ctx, cancel := context.WithCancelCause(ownership)
	d := &Delivery{Topic: topic, Partition: partition, OnError: onError, ctx: ctx, cancel: cancel, halted: make(chan struct{}, 1)}
	d.last.Store(math.MaxInt64)
	return d
}

func (d *Delivery) String() string {
	return fmt.Sprintf("topic %s, partition %d", d.Topic, d.Partition)
}

// Context ends with the delivery, or when it is cut short.
func (d *Delivery) Context() context.Context { return d.ctx }

// ErrAcknowledged is the cause of a delivery that ended well. Records that are
// still on their way then, as behind a buffer, are committed and must be written.
var ErrAcknowledged = errors.New("the batch was acknowledged")

// End finishes the delivery. It returns why it was cut short, if it was, in
// which case the pipeline's answer cannot be trusted.
func (d *Delivery) End(acknowledged bool) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.Growth.refund(d.grown)
	d.grown, d.ended = 0, true
	cause := context.Cause(d.ctx)
	if acknowledged {
		d.cancel(ErrAcknowledged)
	} else {
		d.cancel(nil)
	}
	return cause
}

// Origin is the Kafka record that another derives from.
type Origin struct {
	*Delivery
	Offset int64
}

// Halt cuts the delivery short with a fatal error. Unlike an error on the
// record, no catch, filter or fallback can hide it from the input.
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
