package parquet

import "github.com/parquet-go/parquet-go"

// absent is the index in Row.tape given to a field that a record lacks. Index 0 is the
// row itself, so no member has it.
const absent = 0

// place appends to r.places, from base on, the index in r.tape of each field of l. It
// also returns any name that the record has twice.
func (r *Row) place(l *Layout, at int) (base int, twice []byte) {
	base = len(r.places)
	r.places = append(r.places, make([]int, len(l.fields))...)
	for i := at + 1; i < r.tape[at].end; i = r.tape[i].end {
		if v := &r.tape[i]; v.slot >= 0 {
			if r.places[base+v.slot] != absent {
				twice = v.name
			}
			r.places[base+v.slot] = i
		}
	}
	return base, twice
}

// levels say where a value stands in nested data, in Parquet's terms.
type levels struct {
	repetition int // the collection in which it starts a new item; 0 starts a row
	definition int // how many optional or repeated levels around it are present
	depth      int // how many collections are around it
}

// shred splits the row's tokens into Parquet values with their repetition and definition
// levels. The row must have been merged into the layout.
func (r *Row) shred(l *Layout) error {
	r.cells = r.cells[:0]
	r.shredRecord(l, 0, 0, levels{})
	if len(r.cells) > maxCells {
		return errTooLarge
	}
	return nil
}

func (r *Row) shredRecord(l *Layout, at, column int, in levels) {
	base, _ := r.place(l, at)
	for slot := range l.fields {
		f := &l.fields[slot]
		r.shredField(f, r.places[base+slot], column, in)
		column += f.columns
	}
	r.places = r.places[:base]
}

func (r *Row) shredField(f *field, at, column int, in levels) {
	v := &r.tape[at]
	if at == absent || v.null {
		r.shredNulls(f.columns, column, in)
		return
	}
	if f.optional {
		in.definition++
	}
	switch {
	case f.kind == kindRecord:
		r.shredRecord(f.Layout, at, column, in)
	case f.nested():
		r.shredCollection(f.Layout, at, column, in)
	case f.kind == kindDouble && v.kind == kindInt64:
		r.addCell(new(parquet.DoubleValue(float64(v.value.Int64()))), column, in)
	default:
		r.addCell(&v.value, column, in)
	}
}

func (r *Row) shredCollection(l *Layout, at, column int, in levels) {
	end := r.tape[at].end
	if end == at+1 {
		r.shredNulls(l.columns, column, in)
		return
	}
	in.definition++
	in.depth++
	for i := at + 1; i < end && len(r.cells) <= maxCells; i = r.tape[i].end {
		itemColumn := column
		if l.kind == kindMap {
			r.addCell(new(parquet.ByteArrayValue(r.tape[i].name)), column, in)
			itemColumn++
		}
		r.shredField(&l.fields[0], i, itemColumn, in)
		in.repetition = in.depth
	}
}

func (r *Row) shredNulls(count, column int, in levels) {
	for i := range count {
		r.addCell(new(parquet.NullValue()), column+i, in)
	}
}

// addCell takes a pointer, because copying a Value from copy to copy stalls the processor.
func (r *Row) addCell(value *parquet.Value, column int, in levels) {
	r.cells = append(r.cells, value.Level(in.repetition, in.definition, column))
}
