package ems

import (
	"context"
	"fmt"

	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/format/parquet"
	"github.com/nekton/nekton/internal/record"
)

// write is one table's records of a batch on their way into files.
//
// Rows go straight into a file while the table's latest layout suits them. At the
// first that it does not, the open file is dropped, and from there on records are
// read twice: for a plan of their file's columns, and then for their values.
type write struct {
	*batchWrite
	to     destination
	table  *table
	first  int             // the place of its first record in the batch
	layout *parquet.Layout // of the previous row
	open   *file           // nil between files
	plan   *plan           // nil while rows go straight into files
}

// parse reads a record into w.row.
func (w *write) parse(rec *record.Record) error {
	declared, err := record.Value.Schema(rec)
	if err != nil {
		return err
	}
	w.row.Pin(w.table.pins)
	return w.row.Parse(rec.JSON(), declared)
}

// read parses a record into w.row and returns the columns that it needs.
func (w *write) read(rec *record.Record) (*parquet.Layout, error) {
	if err := w.parse(rec); err != nil {
		return nil, err
	}
	if len(rec.Value) > maxVarcharLength {
		w.table.warnAboutLength(w.row)
	}
	if w.table.fits(w.row, w.layout) {
		return w.layout, nil
	}
	return w.table.learn(w.row)
}

// take writes, plans or rejects message i. An error ends the batch.
func (w *write) take(ctx context.Context, i int) error {
	layout, err := w.read(&w.batch.Records[i])
	if err != nil {
		if w.manyTables {
			err = fmt.Errorf("table %q: %w", w.to.table, err)
		}
		w.reject(i, err)
		return nil
	}
	if w.plan == nil {
		if layout == w.layout {
			return w.add(ctx, i, layout)
		}
		w.startPlan()
	}
	w.layout = layout
	records := w.row.Records()
	if !w.plan.admits(layout, records) {
		if err := w.writePlan(ctx); err != nil {
			return err
		}
	}
	w.plan.add(layout, records, i)
	return nil
}

// startPlan drops the open file, and plans its rows.
func (w *write) startPlan() {
	if w.plan != nil {
		return
	}
	w.plan = new(plan)
	if w.open != nil {
		w.plan.add(w.layout, len(w.open.messages), w.open.messages...)
		w.discardFile()
	}
}

// finish uploads what is left.
func (w *write) finish(ctx context.Context) error {
	if w.plan != nil && len(w.plan.messages) > 0 {
		return w.writePlan(ctx)
	}
	return w.finishFile(ctx)
}

// writePlan uploads the planned rows, and starts another plan.
func (w *write) writePlan(ctx context.Context) error {
	planned := w.table.layoutFor(&w.plan.columns)
	for _, i := range w.plan.messages {
		layout, err := w.reread(&w.batch.Records[i], planned)
		if err != nil {
			w.reject(i, err)
		} else if err := w.add(ctx, i, layout); err != nil {
			return err
		}
	}
	w.plan = new(plan)
	return w.finishFile(ctx)
}

// reread parses a planned record into w.row and returns the layout to write it with.
func (w *write) reread(rec *record.Record, planned *parquet.Layout) (*parquet.Layout, error) {
	if err := w.parse(rec); err != nil {
		return nil, err
	}
	if layout, err := w.row.Fit(planned); err == nil && layout == planned {
		return planned, nil
	}
	// A plan does not see what has no type, such as [] where a later row has a
	// string. Such a row needs a file without that column.
	if w.open != nil && w.table.fits(w.row, w.open.writer.Layout()) {
		return w.open.writer.Layout(), nil
	}
	return w.table.narrowest(w.row, &w.plan.columns)
}

// add puts w.row in the open file, or else uploads that and starts another.
func (w *write) add(ctx context.Context, i int, layout *parquet.Layout) (err error) {
	rec := &w.batch.Records[i]
	at := w.clock.position(rec)
	for added := false; !added; {
		if w.open == nil {
			if w.open, err = w.newFile(ctx, w.table, layout, rec); err != nil {
				return err
			}
		}
		if w.open.writer.Layout() == layout {
			if added, err = w.open.append(w.row, i, rec, at); err != nil {
				return storageFailure(err)
			}
		}
		if !added {
			if err := w.finishFile(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

// finishFile uploads the open file, if there is one. An error ends the batch.
func (w *write) finishFile(ctx context.Context) error {
	f := w.open
	if f == nil {
		return nil
	}
	if err := f.finish(); err != nil {
		return storageFailure(err)
	}
	if err := w.storage.keepCopy(f); err != nil {
		w.log.Warnf("Could not keep a file: %v", err)
	}
	err := w.uploader.send(ctx, &w.deadline, f)
	if fault.KindOf(err) == fault.KindBad {
		w.log.Errorf("Continuing without the %d records of a file: %v", f.records, err)
		for _, i := range f.messages {
			w.reject(i, err)
		}
	} else if err != nil {
		return err
	}
	w.discardFile()
	return nil
}

func (w *write) discardFile() {
	if w.open != nil {
		w.open.discard()
		w.open = nil
	}
}
