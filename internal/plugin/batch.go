package plugin

import (
	"errors"
	"iter"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/record"
)

var errHeldBack = record.Transient(errors.New("not written, because an earlier record failed"))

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
				b.Fail(i, record.FromProcessor(err))
			}
			if b.Failure(i) == nil && !yield(i, msg) {
				return
			}
		}
	}
}

// Fail records that a message was not written. An untyped error is a bad record.
func (b *Batch) Fail(i int, err error) {
	if record.KindOf(err) == record.Untyped {
		err = record.Bad(err)
	}
	if b.failures == nil {
		b.failures = make([]error, len(b.Messages))
	}
	b.failures[i] = err
	if record.KindOf(err) != record.KindBad || record.Disposition(err, b.OnError(i)) == record.Stop {
		b.end = min(b.end, i+1)
	}
}

// Failure returns what Fail recorded for a message.
func (b *Batch) Failure(i int) error {
	if b.failures == nil {
		return nil
	}
	return b.failures[i]
}

// OnError returns the input's policy for a message, or "" behind other inputs.
func (b *Batch) OnError(i int) record.Policy {
	if origin, ok := record.OriginOf(b.Messages[i]); ok {
		return origin.OnError
	}
	return ""
}

// settle fails every message that the write left in doubt: all of them after
// an error, and otherwise those past a stop or never offered.
func (b *Batch) settle(writeErr error) {
	from, err := min(b.reached, b.end), errHeldBack
	if writeErr != nil {
		from, err = 0, writeErr
	}
	for i := from; i < len(b.Messages); i++ {
		if b.Failure(i) == nil {
			b.Fail(i, err)
		}
	}
}
