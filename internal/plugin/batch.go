package plugin

import (
	"cmp"
	"errors"
	"iter"

	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/record"
)

var errHeldBack = fault.Transient(errors.New("not written, because an earlier record failed"))

// Batch is the records of one write and what became of each. It is not safe
// for concurrent use.
type Batch struct {
	// Records gives access by index. Only those that Good yields may be written.
	Records []record.Record

	failures []error // nil until the first failure
	end      int     // Good yields nothing from here on
	reached  int     // how far Good has come
}

// NewBatch is for the output adapter, for probes and for tests of a Sink.
func NewBatch(records ...record.Record) *Batch {
	return &Batch{Records: records, end: len(records)}
}

// Good yields the records to write, in order. It passes over those that have
// failed, and ends at the first failure that stops the partition.
func (b *Batch) Good() iter.Seq2[int, *record.Record] {
	return func(yield func(int, *record.Record) bool) {
		for i := range b.Records {
			r := &b.Records[i]
			if i >= b.end {
				return
			}
			b.reached = max(b.reached, i+1)
			if r.Err != nil && b.Failure(i) == nil {
				b.Fail(i, FromProcessor(r.Err))
			}
			if b.Failure(i) == nil && !yield(i, r) {
				return
			}
		}
	}
}

// Fail notes that a record was not written. An untyped error is a bad record.
func (b *Batch) Fail(i int, err error) {
	if fault.KindOf(err) == fault.Untyped {
		err = fault.Bad(err)
	}
	if b.failures == nil {
		b.failures = make([]error, len(b.Records))
	}
	b.failures[i] = err
	if fault.KindOf(err) != fault.KindBad || fault.Disposition(err, b.OnError(i)) == fault.Stop {
		b.end = min(b.end, i+1)
	}
}

// FailSiblings fails every record that comes from the same Kafka record as a
// failed one, for an output that must write all of a record or none. It reports
// whether there were any.
func (b *Batch) FailSiblings() (found bool) {
	causes := map[record.Origin]error{}
	for i, err := range b.failures {
		if origin := b.Records[i].Origin; origin.Delivery != nil && err != nil {
			causes[origin] = err
		}
	}
	for i := 0; i < len(b.Records) && len(causes) > 0; i++ {
		if origin := b.Records[i].Origin; causes[origin] != nil && b.Failure(i) == nil {
			b.Fail(i, causes[origin])
			found = true
		}
	}
	return found
}

// Failure returns what Fail noted for a record.
func (b *Batch) Failure(i int) error {
	if b.failures == nil {
		return nil
	}
	return b.failures[i]
}

// OnError returns the input's policy for a record, or "" behind other inputs.
func (b *Batch) OnError(i int) fault.Policy {
	if origin := b.Records[i].Origin; origin.Delivery != nil {
		return origin.OnError
	}
	return ""
}

// failUnwritten fails every record that the write left in doubt: all of them after
// an error, and otherwise those past a stop or never offered.
func (b *Batch) failUnwritten(writeErr error) {
	from := min(b.reached, b.end)
	if writeErr != nil {
		from = 0
	}
	for i := from; i < len(b.Records); i++ {
		if b.Failure(i) == nil {
			b.Fail(i, cmp.Or(writeErr, b.whyHeldBack(i)))
		}
	}
}

// whyHeldBack returns the error of a record that an earlier failure kept back.
// One Kafka record can become several. If one of them stops the pipeline, the
// others get the same error, so that the record is reported once and not retried.
func (b *Batch) whyHeldBack(i int) error {
	stopped := b.Records[b.end-1].Origin
	if stopped.Delivery != nil && b.Records[i].Origin == stopped && i >= b.end {
		return b.Failure(b.end - 1)
	}
	return errHeldBack
}
