package ems

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"sync"

	"github.com/parquet-go/parquet-go"

	jsonparquet "github.com/nekton/nekton/internal/format/parquet"
	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/record"
)

// file is one upload in the making.
type file struct {
	writer  *jsonparquet.Writer
	endTurn func() // lets another wide file open
	spool   spool
	size    int64
	table   *table
	values  []parquet.Value // scratch space for the added columns

	topic       string
	first, last position
	records     int   // counted before exploding
	messages    []int // places in the batch
}

// The Parquet library takes some 25 kB for each column of an open file. So files of
// more than wideColumns take turns, with MaxColumns open between them.
const wideColumns = 1000

// newFile returns an error that ends the batch.
func (s *sink) newFile(ctx context.Context, t *table, layout *jsonparquet.Layout, first *record.Record) (*file, error) {
	f := &file{table: t, topic: cmp.Or(first.Topic, t.target.Table), endTurn: func() {}}
	if width := int64(layout.Width()); width > wideColumns {
		if s.wideFiles.Acquire(ctx, width) != nil {
			return nil, plugin.ErrAbandoned
		}
		f.endTurn = sync.OnceFunc(func() { s.wideFiles.Release(width) })
	}
	var err error
	if f.spool, err = s.storage.open(); err != nil {
		f.endTurn()
		return nil, storageFailure(err)
	}
	options := s.file
	options.Extras = t.extras
	f.writer = jsonparquet.NewWriter(f, layout, options)
	return f, nil
}

// finish completes the content, and frees the writer's memory before the upload.
func (f *file) finish() error {
	defer f.endTurn()
	err := f.writer.Close()
	f.writer = nil
	return err
}

func (f *file) discard() {
	f.endTurn()
	_ = f.spool.Close() // nothing in it is needed any more
}

// Write passes the Parquet bytes on to the spool, and counts them.
func (f *file) Write(p []byte) (int, error) {
	n, err := f.spool.Write(p)
	f.size += int64(n)
	return n, err
}

// append adds the row of message i, unless the file is full.
func (f *file) append(row *jsonparquet.Row, i int, rec *record.Record, at position) (added bool, err error) {
	f.values = f.table.added.appendValues(f.values[:0], rec, at)
	if added, err = f.writer.Append(row, f.values); !added {
		return false, err
	}
	if f.records == 0 {
		f.first = at
	}
	if f.records == 0 || at != f.last {
		f.records++
	}
	f.last, f.messages = at, append(f.messages, i)
	return true, nil
}

func (f *file) content() *io.SectionReader { return io.NewSectionReader(f.spool, 0, f.size) }

func (f *file) name() string {
	return fmt.Sprintf("topic-%s_partition-%d_firstOffset-%d_lastOffset-%d_bytes-%d_rows-%d.parquet",
		safeName(f.topic), f.first.partition, f.first.offset, f.last.offset, f.size, f.records)
}
