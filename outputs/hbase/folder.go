package hbase

import (
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/nekton/nekton/internal/client/hbase"
	"github.com/nekton/nekton/internal/client/hbase/wire"
	"github.com/nekton/nekton/internal/jsondoc"
	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/record"
)

// maxRowBytes is half of what servers take in one request by default. Every cell
// repeats the row key, so a small record can reach it.
const maxRowBytes = 128 << 20

// folder reads a batch's records, and folds them into what each row comes to.
// It keeps its memory from one batch to the next.
type folder struct {
	*config
	layouts *layouts
	tables  []*tableChanges // past its length, those of earlier batches
	byTable map[hbase.Table]*tableChanges

	statement statement
	layout    *layout          // the statement's
	values    []jsontext.Value // the statement's, in the layout's order
	// Every row's key and cells are slices of these.
	bytes   []byte
	columns []hbase.Column
}

func newFolder(conf *config, known *layouts) *folder {
	return &folder{config: conf, layouts: known, byTable: map[hbase.Table]*tableChanges{}}
}

// fold starts afresh with the batch's good messages, and fails those that are bad.
// It calls foresee with the first table as soon as that has a row.
func (f *folder) fold(batch *plugin.Batch, foresee func(hbase.Table)) {
	f.reset()
	for i, msg := range batch.Good() {
		if record.IsTombstone(msg) {
			continue
		}
		if err := f.add(record.Payload(msg)); err != nil {
			batch.Fail(i, err)
		} else if foresee != nil && len(f.tables) > 0 && len(f.tables[0].rows) > 0 {
			foresee(f.tables[0].table)
			foresee = nil
		}
	}
}

// reset invalidates all that the folder has handed out.
func (f *folder) reset() {
	f.tables, f.bytes, f.columns = f.tables[:0], f.bytes[:0], f.columns[:0]
	clear(f.byTable)
}

func (f *folder) read(doc []byte) error {
	if f.layout == nil {
		return f.statement.read(doc, "")
	}
	return f.statement.read(doc, f.layout.source.schema)
}

// add takes all of a record, or else none of it.
func (f *folder) add(payload []byte) error {
	s := &f.statement
	err := f.read(payload)
	if err == nil && s.table == nil && s.fields.Kind() == '{' {
		err = f.read(s.fields)
	}
	switch {
	case err != nil:
		return err
	case s.table == nil && (s.ddl != nil || s.dml != nil):
		return f.addPair(s.ddl, s.dml)
	case s.isDML():
		return f.addDML()
	}
	if err := f.findLayout(); err != nil {
		return err
	}
	f.changesTo(f.layout.table).declared = true
	return nil
}

// addPair takes the record of CDAP's own sources, either half of which may be null.
func (f *folder) addPair(ddl, dml jsontext.Value) error {
	var declared *layout
	if isSet(ddl) {
		err := f.read(ddl)
		if err == nil {
			err = f.findLayout()
		}
		if err != nil {
			return fmt.Errorf(`in "ddl": %w`, err)
		}
		declared = f.layout
	}
	if isSet(dml) {
		err := f.read(dml)
		if err == nil {
			err = f.addDML()
		}
		if err != nil {
			return fmt.Errorf(`in "dml": %w`, err)
		}
	}
	if declared != nil {
		f.changesTo(declared.table).declared = true
	}
	return nil
}

func (f *folder) findLayout() (err error) {
	if !f.layout.describes(&f.statement) {
		f.layout, err = f.layouts.of(&f.statement)
	}
	return err
}

func (f *folder) changesTo(table hbase.Table) *tableChanges {
	changes := f.byTable[table]
	if changes == nil {
		last := len(f.tables)
		f.tables = slices.Grow(f.tables, 1)[:last+1]
		changes = f.tables[last].reusedFor(table)
		f.tables[last], f.byTable[table] = changes, changes
	}
	return changes
}

func (f *folder) addDML() error {
	if err := f.findLayout(); err != nil {
		return err
	}
	deletes, err := f.statement.deletes()
	switch {
	case err != nil:
		return err
	case len(f.layout.keys) == 0:
		return errors.New(`"primary_keys" is missing or empty`)
	case !f.statement.hasValues:
		return errors.New(`expected an object in "change" or "rows_values"`)
	}
	stray := f.arrangeValues()
	key, err := f.rowKey()
	switch {
	case err != nil:
		return err
	case deletes:
		f.changesTo(f.layout.table).wipe(key)
		return nil
	case stray != nil:
		return column{name: stray}.failed(errors.New("it is not in the schema; names are case-sensitive"))
	}
	cells, err := f.cells(key)
	if err == nil {
		f.changesTo(f.layout.table).upsert(key, cells)
	}
	return err
}

// arrangeValues fills f.values, and returns a name that the schema lacks, if any.
func (f *folder) arrangeValues() (stray []byte) {
	f.values = slices.Grow(f.values[:0], len(f.layout.columns))[:len(f.layout.columns)]
	clear(f.values)
	i := -1
	for _, member := range f.statement.values {
		name := jsondoc.Text(member.Name)
		if i = f.layout.find(name, i+1); i < 0 {
			stray = name
		} else {
			f.values[i] = member.Value
		}
	}
	return stray
}

func (f *folder) rowKey() ([]byte, error) {
	start, escaped := len(f.bytes), len(f.layout.keys) > 1 && !f.compat
	var last column
	for n, i := range f.layout.keys {
		value := f.values[i]
		switch last = f.layout.columns[i]; {
		case value == nil:
			return nil, fmt.Errorf("primary key %.100q is missing from the values; names are case-sensitive", last.name)
		case value.Kind() == 'n':
			return nil, fmt.Errorf("primary key %.100q is null", last.name)
		case n > 0:
			f.bytes = append(f.bytes, ':')
		}
		var short [32]byte
		cell, err := last.kind.appendCell(short[:0], value)
		if err != nil {
			return nil, last.failed(err)
		}
		if f.bytes = last.kind.appendKeyPart(f.bytes, cell, escaped, f.compat); len(f.bytes)-start > wire.MaxRowBytes {
			return nil, last.failed(fmt.Errorf("it takes the row key past HBase's limit of %d bytes", wire.MaxRowBytes))
		}
	}
	if len(f.bytes) == start {
		return nil, fmt.Errorf("primary key %.100q is empty, and a row key cannot be", last.name)
	}
	return slices.Clip(f.bytes[start:]), nil
}

// cells encodes the statement's values. A cell to delete has a nil Value.
func (f *folder) cells(key []byte) ([]hbase.Column, error) {
	first, total := len(f.columns), 0
	for i, value := range f.values {
		if value == nil {
			continue
		}
		c := f.layout.columns[i]
		cell := hbase.Column{Qualifier: c.name}
		if value.Kind() != 'n' {
			grown, err := c.kind.appendCell(f.bytes, value)
			if err != nil {
				return nil, c.failed(err)
			}
			cell.Value, f.bytes = slices.Clip(grown[len(f.bytes):]), grown // never nil, since the key came before
		} else if !f.deleteNulls {
			cell.Value = []byte{}
		}
		size := hbase.CellSize(key, f.family, cell)
		if size > f.maxCellBytes {
			return nil, c.failed(fmt.Errorf("its cell has %d bytes, and max_cell_bytes is %d", size, f.maxCellBytes))
		}
		if total += size; total > maxRowBytes {
			return nil, c.failed(fmt.Errorf("it takes the row's cells past the limit of %d MiB", maxRowBytes>>20))
		}
		f.columns = append(f.columns, cell)
	}
	return slices.Clip(f.columns[first:]), nil
}
