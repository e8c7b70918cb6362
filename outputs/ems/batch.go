package ems

import (
	"cmp"
	"context"
	"time"

	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/format/parquet"
	"github.com/nekton/nekton/internal/plugin"
)

// batchWrite deals a batch's records out to a write for each table. Where there
// are several, each only plans its files until the batch ends, so that one file
// is open at a time.
type batchWrite struct {
	*sink
	batch    *plugin.Batch
	deadline time.Time
	row      *parquet.Row

	writes  []*write // in the order of their first records
	byTable map[destination]*write
}

func (s *sink) Write(ctx context.Context, batch *plugin.Batch) error {
	b := &batchWrite{sink: s, batch: batch, row: s.schemas.NewRow(), deadline: time.Now().Add(s.batchTimeout), byTable: map[destination]*write{}}
	defer func() {
		for _, w := range b.writes {
			w.discardFile()
		}
	}()
	if s.policy == policyContinue {
		b.excuseFailedMessages()
	}
	if err := b.deal(ctx); err != nil {
		return err
	}
	for i, w := range b.writes {
		if err := w.finish(ctx); err != nil && (i == 0 || fault.KindOf(err) != fault.KindTransient) {
			return err
		} else if err != nil {
			b.failFrom(w.first, err) // so that the records before this table's are not sent again
			break
		}
	}
	return nil
}

func (b *batchWrite) deal(ctx context.Context) error {
	var w *write
	for i, rec := range b.batch.Good() {
		if rec.IsTombstone() {
			continue
		}
		if w == nil || b.manyTables || b.sourceKeys {
			to, err := b.destinationOf(rec)
			if err != nil {
				b.reject(i, err)
				continue
			}
			if w == nil || w.to != to {
				w = b.writeTo(to, i)
			}
		}
		if err := w.take(ctx, i); err != nil {
			return err
		}
	}
	return nil
}

func (b *batchWrite) writeTo(to destination, i int) *write {
	w := b.byTable[to]
	if w != nil {
		return w
	}
	t := b.tables.get(to)
	w = &write{batchWrite: b, to: to, table: t, first: i, layout: t.latest.Load()}
	if b.byTable[to], b.writes = w, append(b.writes, w); len(b.writes) > 1 {
		b.writes[0].startPlan()
		w.startPlan()
	}
	return w
}

func (b *batchWrite) failFrom(first int, err error) {
	for i := first; i < len(b.batch.Records); i++ {
		if b.batch.Failure(i) == nil {
			b.batch.Fail(i, err)
		}
	}
}

// reject fails a bad record. Under continue, it is skipped rather than stopping
// the input, or being sent for ever by one that has no on_error.
func (b *batchWrite) reject(i int, err error) {
	bad := &fault.BadRecordError{Err: err, OnError: fault.Disposition(err, "")}
	if b.policy == policyContinue && cmp.Or(bad.OnError, b.batch.OnError(i), fault.Stop) == fault.Stop {
		bad.OnError = fault.Skip
	}
	b.batch.Fail(i, bad)
}

// excuseFailedMessages extends continue to rows that a processor found invalid.
func (b *batchWrite) excuseFailedMessages() {
	for i := range b.batch.Records {
		if err := b.batch.Records[i].Err; err != nil {
			if err = plugin.FromProcessor(err); fault.KindOf(err) == fault.KindBad {
				b.reject(i, err)
			}
		}
	}
}
