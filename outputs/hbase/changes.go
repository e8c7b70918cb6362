package hbase

import (
	"bytes"
	"slices"

	"github.com/nekton/nekton/internal/client/hbase"
)

// tableChanges is the net effect of one batch on one table.
type tableChanges struct {
	table    hbase.Table
	declared bool // there was DDL for it
	rows     []rowChange
	byKey    map[string]int
	sent     []hbase.Mutation // kept for its memory
}

// rowChange is a delete, or cells, or a delete and then cells.
type rowChange struct {
	key   []byte
	wiped bool
	cells []hbase.Column // one with a nil Value is to be deleted
}

// reusedFor returns no changes to a table, in t's memory unless t is nil.
func (t *tableChanges) reusedFor(table hbase.Table) *tableChanges {
	if t == nil {
		return &tableChanges{table: table, byKey: map[string]int{}}
	}
	clear(t.byKey)
	t.table, t.declared, t.rows = table, false, t.rows[:0]
	return t
}

func (t *tableChanges) row(key []byte) *rowChange {
	i, ok := t.byKey[string(key)]
	if !ok {
		i = len(t.rows)
		t.byKey[string(key)], t.rows = i, append(t.rows, rowChange{key: key})
	}
	return &t.rows[i]
}

func (t *tableChanges) wipe(key []byte) {
	*t.row(key) = rowChange{key: key, wiped: true}
}

func (t *tableChanges) upsert(key []byte, cells []hbase.Column) {
	row := t.row(key)
	if len(row.cells) == 0 {
		row.cells = cells
		return
	}
	at := -1
	for _, cell := range cells {
		if at = row.find(cell.Qualifier, at+1); at < 0 {
			row.cells = append(row.cells, cell)
		} else {
			row.cells[at] = cell
		}
	}
}

// find starts at from, since a row's records mostly list columns in one order.
func (r *rowChange) find(qualifier []byte, from int) int {
	for n := range r.cells {
		if i := (from + n) % len(r.cells); bytes.Equal(r.cells[i].Qualifier, qualifier) {
			return i
		}
	}
	return -1
}

// mutations puts wipes just before the batch's timestamp, where they hide every
// earlier batch and none of this one, in whatever order they arrive.
func (t *tableChanges) mutations(timestamp int64) []hbase.Mutation {
	mutations := t.sent[:0]
	for _, row := range t.rows {
		if row.wiped {
			mutations = append(mutations, hbase.Mutation{Kind: hbase.DeleteRow, Row: row.key, Timestamp: timestamp - 1})
		}
		var deleted []hbase.Column
		kept := slices.DeleteFunc(row.cells, func(cell hbase.Column) bool {
			if cell.Value == nil && !row.wiped {
				deleted = append(deleted, cell)
			}
			return cell.Value == nil
		})
		if len(deleted) > 0 {
			mutations = append(mutations, hbase.Mutation{Kind: hbase.DeleteColumns, Row: row.key, Columns: deleted, Timestamp: timestamp})
		}
		if len(kept) > 0 {
			mutations = append(mutations, hbase.Mutation{Kind: hbase.Put, Row: row.key, Columns: kept, Timestamp: timestamp})
		}
	}
	t.sent = mutations
	return mutations
}
