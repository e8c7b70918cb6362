package hbase

import (
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/nekton/nekton/internal/client/hbase"
	"github.com/nekton/nekton/internal/client/hbase/wire"
	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/jsondoc"
	"github.com/nekton/nekton/internal/plugin"
)

// maxRowBytes is half of what servers take in one request by default. Every cell
// repeats the row key, so a small record can reach it.
const maxRowBytes = 128 << 20

// rowMerger reads a batch's records, and merges them into what each row comes to.
// It keeps its memory from one batch to the next.
type rowMerger struct {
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

func newRowMerger(conf *config, known *layouts) *rowMerger {
	return &rowMerger{config: conf, layouts: known, byTable: map[hbase.Table]*tableChanges{}}
}

// merge starts afresh with the batch's good messages, and fails those that are bad.
// It calls onFirstRow with the first table as soon as that has a row.
func (m *rowMerger) merge(batch *plugin.Batch, onFirstRow func(hbase.Table)) {
	m.reset()
	for i, rec := range batch.Good() {
		if rec.IsTombstone() {
			continue
		}
		if err := m.add(rec.JSON()); err != nil {
			batch.Fail(i, err)
		} else if onFirstRow != nil && len(m.tables) > 0 && len(m.tables[0].rows) > 0 {
			onFirstRow(m.tables[0].table)
			onFirstRow = nil
		}
	}
}

// reset invalidates all that the rowMerger has handed out.
func (m *rowMerger) reset() {
	m.tables, m.bytes, m.columns = m.tables[:0], m.bytes[:0], m.columns[:0]
	clear(m.byTable)
}

func (m *rowMerger) read(doc []byte) error {
	if m.layout == nil {
		return m.statement.read(doc, "")
	}
	return m.statement.read(doc, m.layout.source.schema)
}

// add takes all of a record, or else none of it.
func (m *rowMerger) add(payload []byte) error {
	s := &m.statement
	err := m.read(payload)
	if err == nil && s.table == nil && s.fields.Kind() == '{' {
		err = m.read(s.fields)
	}
	switch {
	case err != nil:
		return err
	case s.table == nil && (s.ddl != nil || s.dml != nil):
		return m.addPair(s.ddl, s.dml)
	case s.isDML():
		return m.addDML()
	}
	if err := m.findLayout(); err != nil {
		return err
	}
	m.changesTo(m.layout.table).declared = true
	return nil
}

// addPair takes the record of CDAP's own sources, either half of which may be null.
func (m *rowMerger) addPair(ddl, dml jsontext.Value) error {
	var declared *layout
	if isSet(ddl) {
		err := m.read(ddl)
		if err == nil {
			err = m.findLayout()
		}
		if err != nil {
			return fmt.Errorf(`in "ddl": %w`, err)
		}
		declared = m.layout
	}
	if isSet(dml) {
		err := m.read(dml)
		if err == nil {
			err = m.addDML()
		}
		if err != nil {
			return fmt.Errorf(`in "dml": %w`, err)
		}
	}
	if declared != nil {
		m.changesTo(declared.table).declared = true
	}
	return nil
}

func (m *rowMerger) findLayout() (err error) {
	if !m.layout.describes(&m.statement) {
		m.layout, err = m.layouts.of(&m.statement)
	}
	return err
}

func (m *rowMerger) changesTo(table hbase.Table) *tableChanges {
	changes := m.byTable[table]
	if changes == nil {
		last := len(m.tables)
		m.tables = slices.Grow(m.tables, 1)[:last+1]
		changes = m.tables[last].reusedFor(table)
		m.tables[last], m.byTable[table] = changes, changes
	}
	return changes
}

func (m *rowMerger) addDML() error {
	if err := m.findLayout(); err != nil {
		return err
	}
	deletes, err := m.statement.deletes()
	switch {
	case err != nil:
		return err
	case len(m.layout.keys) == 0:
		return errors.New(`"primary_keys" is missing or empty`)
	case !m.statement.hasValues:
		return errors.New(`expected an object in "change" or "rows_values"`)
	}
	stray := m.arrangeValues()
	key, err := m.rowKey()
	switch {
	case err != nil:
		return err
	case deletes:
		m.changesTo(m.layout.table).wipe(key)
		return nil
	case stray != nil:
		return fault.Errorf("column %v: it is not in the schema; names are case-sensitive", *stray)
	}
	cells, err := m.cells(key)
	if err == nil {
		m.changesTo(m.layout.table).upsert(key, cells)
	}
	return err
}

// arrangeValues fills m.values, and returns a name that the schema lacks, if any.
func (m *rowMerger) arrangeValues() (stray *fault.Private) {
	m.values = slices.Grow(m.values[:0], len(m.layout.columns))[:len(m.layout.columns)]
	clear(m.values)
	i := -1
	for place, member := range m.statement.values {
		name := jsondoc.Text(member.Name)
		if i = m.layout.find(name, i+1); i < 0 {
			stray = new(fault.Name(name, place+1, false))
		} else {
			m.values[i] = member.Value
		}
	}
	return stray
}

func (m *rowMerger) rowKey() ([]byte, error) {
	start, escaped := len(m.bytes), len(m.layout.keys) > 1 && !m.compat
	var last column
	for n, i := range m.layout.keys {
		value := m.values[i]
		switch last = m.layout.columns[i]; {
		case value == nil:
			return nil, fmt.Errorf("primary key %.100q is missing from the values; names are case-sensitive", last.name)
		case value.Kind() == 'n':
			return nil, fmt.Errorf("primary key %.100q is null", last.name)
		case n > 0:
			m.bytes = append(m.bytes, ':')
		}
		var short [32]byte
		cell, err := last.kind.appendCell(short[:0], value)
		if err != nil {
			return nil, last.failed(err)
		}
		if m.bytes = last.kind.appendKeyPart(m.bytes, cell, escaped, m.compat); len(m.bytes)-start > wire.MaxRowBytes {
			return nil, last.failed(fmt.Errorf("it takes the row key past HBase's limit of %d bytes", wire.MaxRowBytes))
		}
	}
	if len(m.bytes) == start {
		return nil, fmt.Errorf("primary key %.100q is empty, and a row key cannot be", last.name)
	}
	return slices.Clip(m.bytes[start:]), nil
}

// cells encodes the statement's values. A cell to delete has a nil Value.
func (m *rowMerger) cells(key []byte) ([]hbase.Column, error) {
	first, total := len(m.columns), 0
	for i, value := range m.values {
		if value == nil {
			continue
		}
		c := m.layout.columns[i]
		cell := hbase.Column{Qualifier: c.name}
		if value.Kind() != 'n' {
			grown, err := c.kind.appendCell(m.bytes, value)
			if err != nil {
				return nil, c.failed(err)
			}
			cell.Value, m.bytes = slices.Clip(grown[len(m.bytes):]), grown // never nil, since the key came before
		} else if !m.deleteNulls {
			cell.Value = []byte{}
		}
		size := hbase.CellSize(key, m.family, cell)
		if size > m.maxCellBytes {
			return nil, c.failed(fmt.Errorf("its cell has %d bytes, and max_cell_bytes is %d", size, m.maxCellBytes))
		}
		if total += size; total > maxRowBytes {
			return nil, c.failed(fmt.Errorf("it takes the row's cells past the limit of %d MiB", maxRowBytes>>20))
		}
		m.columns = append(m.columns, cell)
	}
	return slices.Clip(m.columns[first:]), nil
}
