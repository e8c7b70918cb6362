package plugin

import (
	"context"
	"errors"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/record"
)

// carrier is a batch on the direct path. Where our components hand to each other,
// Benthos passes on a single message that holds all the records, which saves making
// and reading a message for each. Benthos still runs every component, so paths and
// labels stay as they are, and the adapters add to its counters what it cannot see.
//
// A carrier holds only healthy records. It is unpacked into messages before the
// first component that is not ours, and as soon as a record fails, so that failures
// are handled in one way only.
type carrier struct {
	context.Context // the delivery's; the carrier is its message's context
	records         []record.Record
	steps           int // how many components may still take it
	// taken is set once the records are unpacked or have reached an output.
	taken bool
}

type carrierKey struct{}

func (c *carrier) Value(key any) any {
	if key == (carrierKey{}) {
		return c
	}
	return c.Context.Value(key)
}

// spareRecords keeps the memory of records, which is most of what a batch allocates.
var spareRecords SlicePool[record.Record]

// errNotTaken is a fault of nekton's, which must not pass for a delivery.
var errNotTaken = fault.Fatal(errors.New("a batch on the direct path reached a component that cannot read it; restart, and report this if it recurs"))

// Pack returns an attempt as one message.
func Pack(a Attempt) (service.MessageBatch, service.AckFunc) {
	records := spareRecords.Get(a.Len())[:a.Len()]
	c := &carrier{Context: a.Delivery().Context(), records: records, steps: a.Delivery().Checked.DirectSteps}
	for i := range c.records {
		a.Record(i, &c.records[i])
	}
	return service.MessageBatch{service.NewMessage(nil).WithContext(c)}, func(_ context.Context, answer error) error {
		if answer == nil && !c.taken {
			answer = errNotTaken
		}
		if answer == nil { // and so nothing uses the records any more
			spareRecords.Put(records)
		}
		a.Acknowledge(answer)
		return nil
	}
}

// carrierOf returns nil for a batch of ordinary messages.
func carrierOf(batch service.MessageBatch) *carrier {
	if len(batch) != 1 {
		return nil
	}
	c, _ := batch[0].Context().Value(carrierKey{}).(*carrier)
	return c
}

// unpack returns a message for each record.
func unpack(records []record.Record) service.MessageBatch {
	messages := make(service.MessageBatch, len(records))
	for i := range records {
		messages[i] = NewMessage(&records[i])
	}
	return messages
}

// hiddenCount is one of Benthos's counters of messages, in which a carrier is one.
type hiddenCount struct{ counter *service.MetricCounter }

func newHiddenCount(res *service.Resources, name string) hiddenCount {
	return hiddenCount{res.Metrics().NewCounter(name)}
}

func (h hiddenCount) add(records int) { h.counter.Incr(int64(records - 1)) }

// NewDrop returns Benthos's drop output as it must be at the end of the direct
// path, where it has to count the records that it drops.
func NewDrop(res *service.Resources) service.BatchOutput {
	return drop{newHiddenCount(res, "output_sent")}
}

type drop struct{ sent hiddenCount }

func (drop) Connect(context.Context) error { return nil }
func (drop) Close(context.Context) error   { return nil }

func (d drop) WriteBatch(_ context.Context, batch service.MessageBatch) error {
	if c := carrierOf(batch); c != nil {
		c.taken = true
		d.sent.add(len(c.records))
	}
	return nil
}
