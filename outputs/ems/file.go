package ems

import (
	"cmp"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go"

	jsonparquet "github.com/nekton/nekton/internal/format/parquet"
	"github.com/nekton/nekton/internal/record"
)

// file is one upload in the making.
type file struct {
	writer *jsonparquet.Writer
	spool  spool
	size   int64
	added  addedColumns
	values []parquet.Value // scratch space for the added columns

	topic       string
	first, last position
	records     int   // counted before exploding
	messages    []int // places in the batch
}

func (s *sink) newFile(layout *jsonparquet.Layout, first *record.Record) (*file, error) {
	spool, err := s.storage.open()
	if err != nil {
		return nil, err
	}
	f := &file{spool: spool, added: s.added, topic: cmp.Or(first.Topic, s.api.Table)}
	f.writer = jsonparquet.NewWriter(f, layout, s.file)
	return f, nil
}

// Write passes the Parquet bytes on to the spool, and counts them.
func (f *file) Write(p []byte) (int, error) {
	n, err := f.spool.Write(p)
	f.size += int64(n)
	return n, err
}

// append adds the row of message i, unless the file is full.
func (f *file) append(row *jsonparquet.Row, i int, rec *record.Record, at position) (added bool, err error) {
	f.values = f.added.appendValues(f.values[:0], rec, at)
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
