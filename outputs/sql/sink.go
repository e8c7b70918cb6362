package sql

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/client/database"
	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/plugin"
)

type sink struct {
	*config
	log      *service.Logger
	retrier  *plugin.Retrier
	tables   sync.Map // of *database.Table, by the text of the field "table"
	warnings sync.Map // those that have been logged
}

func newSink(c plugin.Config, res *service.Resources) (plugin.Sink, error) {
	return &sink{config: readConfig(c), log: res.Logger(), retrier: plugin.NewRetrier(res, plugin.Forever)}, nil
}

func (s *sink) Connect(ctx context.Context) error { return s.client.Ping(ctx) }

func (s *sink) Close(context.Context) error {
	s.client.Close()
	return nil
}

func (s *sink) warnOnce(text string) {
	if _, logged := s.warnings.LoadOrStore(text, true); !logged {
		s.log.Warn(text)
	}
}

// errDoubt ends an attempt that would blame a record on the strength of a table's
// description that is older than the batch.
var errDoubt = errors.New("the table may have changed")

// write is the work on one batch.
type write struct {
	*sink
	batch *plugin.Batch
	// next is the first record that is neither committed nor refused.
	next int
}

func (s *sink) Write(ctx context.Context, batch *plugin.Batch) error {
	w := &write{sink: s, batch: batch}
	useCache := true
	return s.retrier.Do(ctx, func() error {
		err := w.attempt(ctx, useCache)
		if errors.Is(err, errDoubt) || errors.Is(err, database.ErrChanged) {
			err = w.attempt(ctx, false)
		}
		useCache = false
		return err
	})
}

func (w *write) attempt(ctx context.Context, useCache bool) error {
	reader := newReader(w.sink, useCache)
	tableOf := w.table.Over(w.batch)
	changes := make([]change, 0, len(w.batch.Records)-w.next)
	for i, r := range w.batch.Good() {
		if i < w.next {
			continue
		}
		table, err := tableOf(i)
		var c change
		if err == nil {
			c, err = reader.read(ctx, table, r)
		}
		switch kind := fault.KindOf(err); {
		case err == nil && c.row != nil:
			c.index, c.origin = i, r.Origin
			changes = append(changes, c)
		case err == nil:
		case kind == fault.KindTransient:
			return err
		case reader.usedCache:
			return errDoubt
		case kind == fault.KindFatal:
			return err
		default:
			w.batch.Fail(i, err)
		}
	}
	if w.batch.FailSiblings() { // or a key change would delete one row without writing the other
		changes = slices.DeleteFunc(changes, func(c change) bool { return w.batch.Failure(c.index) != nil })
	}
	w.warnOfKeyChanges(changes)
	_, err := w.apply(ctx, changes, reader.usedCache)
	return err
}

// apply commits changes in one transaction. If the server refuses that, it commits
// each half in turn, down to single Kafka records. That finds the record to blame,
// restores an order that a constraint needs, and takes fewer locks after a deadlock.
func (w *write) apply(ctx context.Context, changes []change, inDoubt bool) (stopped bool, err error) {
	if len(changes) == 0 {
		return false, nil
	}
	half := middle(changes)
	statements := fold(changes)
	err = plugin.Await(ctx, func(func()) error { return w.client.Apply(ctx, statements) })
	refused := fault.KindOf(err) == fault.KindBad
	switch {
	case refused && inDoubt:
		return false, errDoubt
	case half > 0 && (refused || errors.Is(err, database.ErrDeadlock)):
		if stopped, err = w.apply(ctx, changes[:half], inDoubt); stopped || err != nil {
			return stopped, err
		}
		return w.apply(ctx, changes[half:], inDoubt)
	case refused && len(changes) > 1:
		err = plugin.Await(ctx, func(func()) error { return w.client.Apply(ctx, unfolded(changes)) })
	}
	if fault.KindOf(err) == fault.KindBad {
		for _, c := range changes {
			w.batch.Fail(c.index, err)
		}
		stopped, err = fault.Disposition(err, w.batch.OnError(changes[0].index)) == fault.Stop, nil
	}
	if err == nil {
		w.next = changes[len(changes)-1].index + 1
	}
	return stopped, err
}

// middle returns where to cut changes in two without parting those of one Kafka
// record, or 0 if they all come from one.
func middle(changes []change) int {
	half := len(changes) / 2
	for at := max(half, 1); at < len(changes); at++ {
		if !changes[at].follows(changes[at-1]) {
			return at
		}
	}
	for at := half - 1; at > 0; at-- {
		if !changes[at].follows(changes[at-1]) {
			return at
		}
	}
	return 0
}

func (w *write) warnOfKeyChanges(changes []change) {
	for i := 1; i < len(changes); i++ {
		before, c := changes[i-1], changes[i]
		if !before.deletes || c.deletes || !c.follows(before) {
			continue
		}
		prefix := "Table " + c.table.Name.String() + ": a row's key has changed"
		if c.origin.Partitions > 1 {
			w.warnOnce(prefix + ", and the topic has several partitions. Its delete and its insert can race later changes to either key that are on another partition.")
		}
		if slices.ContainsFunc(c.row, func(v database.Value) bool { return !v.Set }) {
			w.warnOnce(prefix + ", and the record leaves columns out. The new row has their defaults, not the old row's values.")
		}
	}
}
