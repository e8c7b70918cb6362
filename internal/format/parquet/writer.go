package parquet

import (
	"io"
	"slices"

	"github.com/parquet-go/parquet-go"
)

const (
	// Every column holds a page in memory, so a wide file has smaller ones.
	maxPageBytes  = 32 << 10
	minPageBytes  = 1 << 10
	allPagesBytes = 8 << 20
	// Rows reach the column writers together, up to so many rows or cells.
	stagedRows  = 128
	stagedCells = 128 << 10
)

// Upper bounds on what a file spends besides its values.
const (
	fileOverhead   = 256 // magic numbers, the footer's frame and the writer's name
	columnOverhead = 160 // a column's entries in the schema and in one row group
	pageOverhead   = 128 // a page's header and its entries in the indexes
	levelOverhead  = 32  // a further level of nesting in any of those
	cellOverhead   = 2   // repetition and definition levels
)

// Extra is a required column that the caller fills, after the row's own.
type Extra struct {
	Name string
	// Kind is parquet.Int32, parquet.Int64, or parquet.ByteArray for a string.
	Kind parquet.Kind
}

var extraKinds = map[parquet.Kind]kind{parquet.Int32: kindInt32, parquet.Int64: kindInt64, parquet.ByteArray: kindString}

// FileOptions are the same for every file of a table.
type FileOptions struct {
	Extras []Extra
	// MaxBytes bounds the file, unless its first row alone is larger.
	MaxBytes int
	// RowGroupBytes is how much data, before compression, ends a row group.
	RowGroupBytes int
}

// Writer writes one file, with Snappy and plain version 1 data pages.
type Writer struct {
	options FileOptions
	layout  *Layout
	file    *parquet.GenericWriter[any]
	columns []columnState
	rows    int
	staged  int // cells
	groups  int // that have ended

	// The final size is known only after compression, so it is bounded by
	// compressed + pending + overhead.
	compressed int // pages whose size is known
	pending    int // values since then
	overhead   int
	groupBytes int // values in the open row group

	pageBytes          int
	perGroup, perFlush int // the overhead of one more row group, and page in each column
}

type columnState struct {
	staged  []parquet.Value
	longest int // the row group's statistics hold two of its values
}

// NewWriter starts a file for rows that have been fitted to layout.
func NewWriter(out io.Writer, layout *Layout, options FileOptions) *Writer {
	fields := slices.Clone(layout.fields)
	for _, extra := range options.Extras {
		fields = append(fields, field{name: extra.Name, Layout: &Layout{dataType: dataType{kind: extraKinds[extra.Kind]}}})
	}
	schema := parquet.NewSchema("row", groupOf(fields))
	paths := schema.Columns()
	pageBytes := min(max(allPagesBytes/max(len(paths), 1), minPageBytes), maxPageBytes)
	w := &Writer{options: options, layout: layout, pageBytes: pageBytes, file: parquet.NewGenericWriter[any](out, schema,
		parquet.Compression(&parquet.Snappy), parquet.DefaultEncoding(&parquet.Plain), parquet.DataPageVersion(1),
		parquet.DataPageStatistics(false), parquet.PageBufferSize(pageBytes))}

	w.columns = make([]columnState, len(paths))
	for _, path := range paths {
		nesting := levelOverhead * (len(path) - 1)
		w.perFlush += pageOverhead + nesting
		w.perGroup += columnOverhead + nesting
		for _, name := range path {
			w.perGroup += 2 * len(name)
		}
	}
	w.overhead = fileOverhead + w.perGroup + w.perFlush
	return w
}

// Layout returns the layout that the file was started with.
func (w *Writer) Layout() *Layout { return w.layout }

// Append adds a row, with a value for each extra column, unless the file is too
// full for it. The row's document and the extras' bytes must not change until Close.
func (w *Writer) Append(row *Row, extras []parquet.Value) (added bool, err error) {
	cells := row.cells
	for i := range extras {
		cells = append(cells, extras[i].Level(0, 0, w.layout.columns+i))
	}
	row.cells = cells[:len(row.cells)] // keeps the room for next time

	if w.groupBytes >= w.options.RowGroupBytes {
		if w.groups++; w.groups == parquet.MaxRowGroups {
			return false, nil
		}
		if err := w.endRowGroup(); err != nil {
			return false, err
		}
	}
	size, statistics := w.measure(cells)
	if fits, err := w.makeRoom(size + statistics); !fits {
		return false, err
	}

	for i := range cells {
		cell := &cells[i]
		column := &w.columns[cell.Column()]
		column.staged = append(column.staged, *cell)
		if statistics > 0 {
			column.longest = max(column.longest, variableLength(cell))
		}
	}
	w.pending, w.groupBytes, w.overhead = w.pending+size, w.groupBytes+size, w.overhead+statistics
	if w.rows, w.staged = w.rows+1, w.staged+len(cells); w.rows%stagedRows == 0 || w.staged >= stagedCells {
		err = w.unstage()
	}
	return err == nil, err
}

// measure bounds what cells add to the pages and to the statistics.
func (w *Writer) measure(cells []parquet.Value) (size, statistics int) {
	const widestFixed = 8 // also covers the length before a string
	for i := range cells {
		size += cellOverhead
		if cell := &cells[i]; !cell.IsNull() {
			length := variableLength(cell)
			size += widestFixed + length
			statistics += 2 * max(length-w.columns[cell.Column()].longest, 0)
		}
	}
	return size, statistics
}

func variableLength(cell *parquet.Value) int {
	if cell.Kind() != parquet.ByteArray {
		return 0
	}
	return len(cell.ByteArray())
}

// pagesOverhead bounds the overhead of the pages that fill up by themselves.
func (w *Writer) pagesOverhead(size int) int { return size / (w.pageBytes / pageOverhead / 2) }

func (w *Writer) room() int {
	return w.options.MaxBytes - w.compressed - w.pending - w.pagesOverhead(w.pending) - w.overhead
}

// makeRoom compresses what is pending if that may let size more bytes in.
func (w *Writer) makeRoom(size int) (fits bool, err error) {
	size += w.pagesOverhead(size)
	if w.rows == 0 || size <= w.room() {
		return true, nil
	}
	// Each round gains less, and costs a page in every column.
	if w.pending < w.options.MaxBytes/32 {
		return false, nil
	}
	if err := w.flushPages(); err != nil {
		return false, err
	}
	return size <= w.room(), nil
}

func (w *Writer) unstage() error {
	w.staged = 0
	for i, out := range w.file.ColumnWriters() {
		column := &w.columns[i]
		if _, err := out.WriteRowValues(column.staged); err != nil {
			return err
		}
		column.staged = column.staged[:0]
	}
	return nil
}

func (w *Writer) flushPages() error {
	if err := w.unstage(); err != nil {
		return err
	}
	for _, out := range w.file.ColumnWriters() {
		if err := out.Flush(); err != nil {
			return err
		}
	}
	w.overhead += w.perFlush + w.pagesOverhead(w.pending)
	w.compressed, w.pending = int(w.file.Size()), 0
	return nil
}

func (w *Writer) endRowGroup() error {
	if err := w.flushPages(); err != nil {
		return err
	}
	for i := range w.columns {
		w.columns[i].longest = 0
	}
	w.groupBytes, w.overhead = 0, w.overhead+w.perGroup
	return w.file.Flush()
}

// Close finishes the file.
func (w *Writer) Close() error {
	if err := w.unstage(); err != nil {
		return err
	}
	return w.file.Close()
}
