package database

import "slices"

// Value is what a row says of one column.
type Value struct {
	// Data is the value as Column.Encode gives it, or nil for null.
	Data []byte
	// Set is false if the row leaves the column out.
	Set bool
}

// Row has a Value for each column of its table.
type Row []Value

// Statement deletes, upserts or appends rows that all set the same columns. No two
// of them have the same key.
type Statement struct {
	Table  *Table
	Delete bool
	Key    []int // empty to append
	Rows   []Row
}

// columns returns those that the statement sends.
func (s *Statement) columns() (columns []int) {
	if s.Delete {
		return slices.Clone(s.Key)
	}
	for i, value := range s.Rows[0] {
		if value.Set {
			columns = append(columns, i)
		}
	}
	return columns
}

// updated returns the columns that change in a row that exists.
func (s *Statement) updated() []int {
	return slices.DeleteFunc(s.columns(), func(i int) bool { return slices.Contains(s.Key, i) })
}

// mustUpdateFirst reports whether the rows might be refused as new ones, for what
// they leave out. Both servers test that before they look for a row to update.
func (s *Statement) mustUpdateFirst() bool {
	if s.Delete || len(s.Key) == 0 {
		return false
	}
	for i, c := range s.Table.Columns {
		if !s.Rows[0][i].Set && !c.Generated && (s.Table.hasChecks || c.NotNull && !c.HasDefault) {
			return true
		}
	}
	return false
}

// fitting returns how many of the first rows have at most limit bytes, and at least 1.
func fitting(rows []Row, limit int) int {
	for n, row := range rows {
		if limit -= row.size(); limit < 0 {
			return max(n, 1)
		}
	}
	return len(rows)
}

func (r Row) size() (bytes int) {
	const framing = 12 // a value's length and type
	for i := range r {
		bytes += len(r[i].Data) + framing
	}
	return bytes
}
