package ems

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/format/parquet"
	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/record"
)

type sink struct {
	config
	schemas  *parquet.Types
	table    *table
	clock    offsetClock
	uploader *uploader
	log      *service.Logger
}

func newSink(c plugin.Config, res *service.Resources) (plugin.Sink, error) {
	conf := readConfig(c)
	conf.api.TLS = plugin.Field(c, "tls", c.Parsed.FieldTLS) // reads files, so lint leaves it out
	if err := c.Err(); err != nil {
		return nil, err
	}
	conf.api.ClientID = cmp.Or(conf.api.ClientID, strings.TrimSpace("nekton "+res.EngineVersion()))
	conf.storage.keepAs = cmp.Or(res.Label(), conf.api.Table)
	return &sink{
		config:   conf,
		schemas:  parquet.NewTypes(conf.types),
		table:    newTable(conf, res.Logger()),
		uploader: newUploader(conf, res),
		log:      res.Logger(),
	}, nil
}

// Connect tries the temporary folder. EMS has no request that changes nothing.
func (s *sink) Connect(context.Context) error {
	probe, err := s.storage.open()
	if err != nil {
		return storageFailure(err)
	}
	return probe.Close()
}

func storageFailure(err error) error {
	return fault.Fatal(fmt.Errorf("cannot build a file; check tmp_dir, or set in_memory: %w", err))
}

func (s *sink) Close(context.Context) error {
	s.uploader.client.Close()
	return nil
}

func (s *sink) Write(ctx context.Context, batch *plugin.Batch) error {
	w := &write{sink: s, batch: batch, row: s.schemas.NewRow(), deadline: time.Now().Add(s.batchTimeout)}
	defer w.discardFile()
	if s.policy == policyContinue {
		w.excuseFailedMessages()
	}
	for i, rec := range batch.Good() {
		if rec.IsTombstone() {
			continue
		}
		layout, err := w.read(rec)
		if err != nil {
			w.reject(i, err)
			continue
		}
		if err := w.add(ctx, i, layout); err != nil {
			return err
		}
	}
	return w.finishFile(ctx)
}

// write is one batch on its way into files.
type write struct {
	*sink
	batch    *plugin.Batch
	deadline time.Time
	row      *parquet.Row
	open     *file // nil between files
}

// read parses a message into w.row and returns the columns that it needs.
func (w *write) read(rec *record.Record) (*parquet.Layout, error) {
	declared, err := record.Value.Schema(rec)
	if err != nil {
		return nil, err
	}
	payload := rec.JSON()
	if err := w.row.Parse(payload, declared); err != nil {
		return nil, err
	}
	if len(payload) > maxVarcharLength {
		w.table.warnAboutLength(w.row)
	}
	var open *parquet.Layout
	if w.open != nil {
		open = w.open.writer.Layout()
	}
	return w.table.fit(w.row, open)
}

// add puts w.row in the open file, or else uploads that and starts another.
func (w *write) add(ctx context.Context, i int, layout *parquet.Layout) (err error) {
	rec := &w.batch.Records[i]
	at := w.clock.position(rec)
	for added := false; !added; {
		if w.open == nil {
			if w.open, err = w.newFile(layout, rec); err != nil {
				return storageFailure(err)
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
	if err := f.writer.Close(); err != nil {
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
		_ = w.open.spool.Close() // nothing in it is needed any more
		w.open = nil
	}
}

// reject fails a bad record. Under continue, it is skipped rather than stopping
// the input, or being sent for ever by one that has no on_error.
func (w *write) reject(i int, err error) {
	bad := &fault.BadRecordError{Err: err, OnError: fault.Disposition(err, "")}
	if w.policy == policyContinue && cmp.Or(bad.OnError, w.batch.OnError(i), fault.Stop) == fault.Stop {
		bad.OnError = fault.Skip
	}
	w.batch.Fail(i, bad)
}

// excuseFailedMessages extends continue to rows that a processor found invalid.
func (w *write) excuseFailedMessages() {
	for i := range w.batch.Records {
		if err := w.batch.Records[i].Err; err != nil {
			if err = plugin.FromProcessor(err); fault.KindOf(err) == fault.KindBad {
				w.reject(i, err)
			}
		}
	}
}
