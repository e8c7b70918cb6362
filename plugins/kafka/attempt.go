package kafka

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/record"
)

// attempt is one trip of some records through the pipeline.
type attempt struct {
	delivery *record.Delivery
	entries  []entry
	answer   chan error
}

// messages is called when Benthos takes the attempt, so that partitions which
// wait their turn hold only entries.
func (a *attempt) messages() service.MessageBatch {
	var topic, partition any = a.delivery.Topic, int64(a.delivery.Partition) // boxed once for the batch
	batch := make(service.MessageBatch, len(a.entries))
	for i := range a.entries {
		e := &a.entries[i]
		msg := service.NewMessage(e.value)
		if e.key != nil {
			msg.MetaSetMut(record.MetaKey, string(e.key))
		}
		msg.MetaSetMut(record.MetaTopic, topic)
		msg.MetaSetMut(record.MetaPartition, partition)
		msg.MetaSetMut(record.MetaOffset, e.offset)
		msg.MetaSetMut(record.MetaTimestamp, e.timestamp)
		msg.MetaSetMut(record.MetaTombstone, e.value == nil)
		record.InitHeaders(msg, e.headers)
		batch[i] = a.delivery.Attach(msg, e.offset)
	}
	return batch
}

func (a *attempt) acknowledge(_ context.Context, err error) error {
	select {
	case a.answer <- err:
	default: // only the first answer counts
	}
	return nil
}

// result is what became of one record. A nil err means that it was written.
type result struct {
	err error
	// shared is set if the error covers several records, of which any may be at fault.
	shared bool
}

// attributeErrors traces the pipeline's error to the records behind it.
func (a *attempt) attributeErrors(err error) []result {
	results := make([]result, len(a.entries))
	blameAll := func(err error) {
		err = plugin.FromOutput(err)
		for i := range results {
			results[i].add(err, true)
		}
	}
	failed, ok := errors.AsType[*service.BatchError](err)
	if !ok || failed.IndexedErrors() == 0 {
		blameAll(err)
		return results
	}
	//nolint:staticcheck // Its replacement passes over messages that it cannot trace, which would lose them.
	failed.WalkMessages(func(_ int, msg *service.Message, err error) bool {
		if err == nil {
			return true
		}
		origin, traced := record.OriginOf(msg)
		if !traced {
			blameAll(err)
		} else if origin.Delivery == a.delivery {
			i, _ := slices.BinarySearchFunc(a.entries, origin.Offset, func(e entry, offset int64) int { return cmp.Compare(e.offset, offset) })
			results[i].add(plugin.FromOutput(err), coversBatch(err))
		}
		return true
	})
	return results
}

// add keeps the gravest error of the messages that one record became.
func (r *result) add(err error, shared bool) {
	kind, known := fault.KindOf(err), fault.KindOf(r.err)
	if kind > known || kind == known && fault.Disposition(err, "") == fault.Stop {
		r.err, r.shared = err, shared
	}
}

// coversBatch spots a whole batch's error set on each of its messages, as
// Benthos does after a processor has split the batch.
func coversBatch(err error) bool {
	var batchErr interface{ IndexedErrors() int }
	return errors.As(err, &batchErr)
}
