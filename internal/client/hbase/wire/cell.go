package wire

import (
	"encoding/binary"
	"math"
)

// The types of cell.
const (
	PutCell          = 4
	DeleteColumnCell = 12
)

const (
	// MaxRowBytes is the longest row key.
	MaxRowBytes = math.MaxInt16
	// Latest as a timestamp asks the server to choose one.
	Latest = math.MaxInt64

	lengthsSize  = 4 + 4         // of the key and of the value
	keyFixedSize = 2 + 1 + 8 + 1 // the lengths of row and family, the timestamp, the type
	// CellOverhead is a cell's size beyond its row, family, qualifier and value.
	CellOverhead = 4 + lengthsSize + keyFixedSize
)

// Cell is an entry of a cell block.
type Cell struct {
	Row, Family, Qualifier, Value []byte
	Timestamp                     int64
	Type                          byte
}

// Append adds the cell to a block.
func (c *Cell) Append(block []byte) []byte {
	keySize := keyFixedSize + len(c.Row) + len(c.Family) + len(c.Qualifier)
	block = binary.BigEndian.AppendUint32(block, uint32(lengthsSize+keySize+len(c.Value)))
	block = binary.BigEndian.AppendUint32(block, uint32(keySize))
	block = binary.BigEndian.AppendUint32(block, uint32(len(c.Value)))
	block = append(binary.BigEndian.AppendUint16(block, uint16(len(c.Row))), c.Row...)
	block = append(append(append(block, byte(len(c.Family))), c.Family...), c.Qualifier...)
	block = append(binary.BigEndian.AppendUint64(block, uint64(c.Timestamp)), c.Type)
	return append(block, c.Value...)
}

// ParseCells reads a block. The cells point into it.
func ParseCells(block []byte) ([]Cell, error) {
	var cells []Cell
	for all := (cursor{rest: block}); len(all.rest) > 0; {
		one := cursor{rest: all.take(all.number(4))}
		keySize, valueSize := one.number(4), one.number(4)
		key := cursor{rest: one.take(keySize)}
		c := Cell{Value: one.take(valueSize)}
		c.Row = key.take(key.number(2))
		c.Family = key.take(key.number(1))
		c.Qualifier = key.take(int64(len(key.rest)) - 8 - 1)
		c.Timestamp, c.Type = key.number(8), byte(key.number(1))
		if all.overrun || one.overrun || key.overrun {
			return nil, ErrMalformed
		}
		cells = append(cells, c)
	}
	return cells, nil
}

type cursor struct {
	rest    []byte
	overrun bool
}

func (c *cursor) take(size int64) (taken []byte) {
	if size < 0 || size > int64(len(c.rest)) {
		c.overrun = true
		return nil
	}
	taken, c.rest = c.rest[:size:size], c.rest[size:]
	return taken
}

func (c *cursor) number(size int64) (n int64) {
	for _, b := range c.take(size) {
		n = n<<8 | int64(b)
	}
	return n
}
