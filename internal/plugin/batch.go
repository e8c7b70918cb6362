package plugin

import (
	"cmp"
	"errors"
	"iter"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/record"
)

var errHeldBack = fault.Transient(errors.New("not written, because an earlier record failed"))

// Batch is the messages of one write and what became of each. It is not safe
// for concurrent use.
type Batch struct {
	// Messages gives access by index, and to Benthos's batch interpolation.
	// Only those that Good yields may be written.
	Messages service.MessageBatch

	failures []error // nil until the first failure
	end      int     // Good yields nothing from here on
	reached  int     // how far Good has come
}

// NewBatch is for the output wrapper and for tests of a Sink.
func NewBatch(messages service.MessageBatch) *Batch {
	return &Batch{Messages: messages, end: len(messages)}
}

// Good yields the messages to write, in order. It passes over those that have
// failed, and ends at the first failure that stops the partition.
func (b *Batch) Good() iter.Seq2[int, *service.Message] {
	return func(yield func(int, *service.Message) bool) {
		for i, msg := range b.Messages {
			if i >= b.end {
				return
			}
			b.reached = max(b.reached, i+1)
			if err := msg.GetError(); err != nil && b.Failure(i) == nil {
				b.Fail(i, FromProcessor(err))
			}
			if b.Failure(i) == nil && !yield(i, msg) {
				return
			}
		}
	}
}

// Fail records that a message was not written. An untyped error is a bad record.
func (b *Batch) Fail(i int, err error) {
	if fault.KindOf(err) == fault.Untyped {
		err = fault.Bad(err)
	}
	if b.failures == nil {
		b.failures = make([]error, len(b.Messages))
	}
	b.failures[i] = err
	if fault.KindOf(err) != fault.KindBad || fault.Disposition(err, b.OnError(i)) == fault.Stop {
		b.end = min(b.end, i+1)
	}
}

// FailSiblings fails every message that comes from the same Kafka record as a
// failed one, for an output that must write all of a record or none. It reports
// whether there were any.
func (b *Batch) FailSiblings() (found bool) {
	causes := map[record.Origin]error{}
	for i, err := range b.failures {
		if origin, ok := record.OriginOf(b.Messages[i]); ok && err != nil {
			causes[origin] = err
		}
	}
	for i := 0; i < len(b.Messages) && len(causes) > 0; i++ {
		if origin, _ := record.OriginOf(b.Messages[i]); causes[origin] != nil && b.Failure(i) == nil {
			b.Fail(i, causes[origin])
			found = true
		}
	}
	return found
}

// Failure returns what Fail recorded for a message.
func (b *Batch) Failure(i int) error {
	if b.failures == nil {
		return nil
	}
	return b.failures[i]
}

// OnError returns the input's policy for a message, or "" behind other inputs.
func (b *Batch) OnError(i int) fault.Policy {
	if origin, ok := record.OriginOf(b.Messages[i]); ok {
		return origin.OnError
	}
	return ""
}

// failUnwritten fails every message that the write left in doubt: all of them after
// an error, and otherwise those past a stop or never offered.
func (b *Batch) failUnwritten(writeErr error) {
	from := min(b.reached, b.end)
	if writeErr != nil {
		from = 0
	}
	for i := from; i < len(b.Messages); i++ {
		if b.Failure(i) == nil {
			b.Fail(i, cmp.Or(writeErr, b.whyHeldBack(i)))
		}
	}
}

// whyHeldBack returns the error of a message that an earlier failure kept back.
// One record can become several messages. If one of them stops the pipeline, the
// others get the same error, so that the record is reported once and not retried.
func (b *Batch) whyHeldBack(i int) error {
	stopped, traced := record.OriginOf(b.Messages[b.end-1])
	if origin, _ := record.OriginOf(b.Messages[i]); traced && origin == stopped && i >= b.end {
		return b.Failure(b.end - 1)
	}
	return errHeldBack
}
