package standin

import (
	"cmp"
	"fmt"
	"math/big"
	"slices"
	"strings"
)

type table struct {
	keys    string // joined with commas
	columns []Column
	rows    []Row
	places  map[string]int // rows by key
}

// load applies a whole file, or none of it. Among rows with one key the greatest
// order wins, and then the latest.
func (t *table) load(upload Upload) error {
	keys := strings.FieldsFunc(t.keys, func(r rune) bool { return r == ',' })
	if err := t.check(upload, keys); err != nil {
		return err
	}
	for _, column := range upload.Columns {
		if find(t.columns, column.Name) == nil {
			t.columns = append(t.columns, column)
		}
	}
	order := find(t.columns, upload.Query.Get("duplicateRemovalOrderColumn"))
	for _, row := range upload.Rows {
		var key strings.Builder
		for _, name := range keys {
			value, present := row[name]
			fmt.Fprintf(&key, "%t%q", present, value)
		}
		if len(keys) == 0 { // all columns together are the key
			fmt.Fprintf(&key, "%q", row)
		}
		place, known := t.places[key.String()]
		switch {
		case !known:
			t.places[key.String()] = len(t.rows)
			t.rows = append(t.rows, row)
		case order == nil || order.compare(row[order.Name], t.rows[place][order.Name]) >= 0:
			t.rows[place] = row
		}
	}
	return nil
}

func (t *table) check(upload Upload, keys []string) error {
	for _, key := range keys {
		if find(upload.Columns, key) == nil {
			return fmt.Errorf("the file lacks the primary key %s", key)
		}
	}
	for _, column := range upload.Columns {
		if old := find(t.columns, column.Name); old != nil && old.Type != column.Type {
			return fmt.Errorf("column %s cannot change from %s to %s", column.Name, old.Type, column.Type)
		}
		for _, row := range upload.Rows {
			if column.Type == "STRING" && len(row[column.Name]) > maxVarcharBytes {
				return fmt.Errorf("column %s has a string of more than %d bytes", column.Name, maxVarcharBytes)
			}
		}
	}
	return nil
}

func find(columns []Column, name string) *Column {
	if i := slices.IndexFunc(columns, func(c Column) bool { return c.Name == name }); i >= 0 {
		return &columns[i]
	}
	return nil
}

// compare orders two of the column's values. Times have a fixed width, so they
// sort as text does.
func (c *Column) compare(a, b string) int {
	if c.Type != "STRING" {
		x, okX := new(big.Rat).SetString(a)
		y, okY := new(big.Rat).SetString(b)
		if okX && okY {
			return x.Cmp(y)
		}
	}
	return cmp.Compare(a, b)
}
