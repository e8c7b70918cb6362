package hbase

import "github.com/nekton/nekton/internal/client/hbase/wire"

// Kind is what a Mutation does.
type Kind uint8

// A delete hides whatever has its timestamp or an earlier one, even if that is
// written later.
const (
	Put Kind = iota
	DeleteColumns
	DeleteRow // in every family
)

// Column is a qualifier and, in a Put, its value.
type Column struct{ Qualifier, Value []byte }

// Mutation is one change to a row.
type Mutation struct {
	Kind      Kind
	Row       []byte
	Columns   []Column // at least one, except in DeleteRow
	Timestamp int64

	relocated bool    // a relocateOnce failure was retried; a second one is permanent
	familyIn  *region // where it was going when the family was last found
}

// CellSize returns a cell's size as servers count it against their limit.
func CellSize(row []byte, family string, c Column) int {
	return wire.CellOverhead + len(row) + len(family) + len(c.Qualifier) + len(c.Value)
}

func (m *Mutation) size(family string) int {
	const actionOverhead = 24
	size := actionOverhead + len(m.Row)
	for _, c := range m.Columns {
		size += CellSize(m.Row, family, c)
	}
	return size
}

// encode appends the mutation to message, and its cells to block.
func (m *Mutation) encode(family []byte, message wire.Message, block []byte) (wire.Message, []byte) {
	kind, cell := uint64(wire.Put), wire.Cell{Row: m.Row, Family: family, Timestamp: m.Timestamp, Type: wire.PutCell}
	if m.Kind != Put {
		kind, cell.Type = wire.Delete, wire.DeleteColumnCell
	}
	for _, column := range m.Columns {
		cell.Qualifier, cell.Value = column.Qualifier, column.Value
		block = cell.Append(block)
	}
	return message.Add(wire.MutationRow, m.Row).AddUint(wire.MutationType, kind).
		AddUint(wire.MutationTimestamp, uint64(m.Timestamp)).AddUint(wire.MutationCellCount, uint64(len(m.Columns))), block
}
