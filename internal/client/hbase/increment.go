package hbase

import (
	"context"
	"encoding/binary"

	"github.com/nekton/nekton/internal/client/hbase/wire"
)

// Counter is a cell after an increment.
type Counter struct {
	Value int64
	// Timestamp is the server's time, or the last timestamp plus one if that is later.
	Timestamp int64
}

// Increment adds one to a cell. A failed attempt may still have counted.
func (c *Client) Increment(ctx context.Context, table Table, row, family, qualifier string) (Counter, error) {
	delta := wire.Cell{
		Row: []byte(row), Family: []byte(family), Qualifier: []byte(qualifier),
		Value: binary.BigEndian.AppendUint64(nil, 1), Timestamp: wire.Latest, Type: wire.PutCell,
	}
	r, err := c.locate(ctx, table, delta.Row)
	if err != nil {
		return Counter{}, c.explain(ctx, table, err)
	}
	mutation := wire.Message{}.Add(wire.MutationRow, delta.Row).AddUint(wire.MutationType, wire.Increment).AddUint(wire.MutationCellCount, 1)
	response, err := c.mutate(ctx, r, mutation, delta.Append(nil))
	if err != nil {
		if reactionTo(err) != backOff {
			c.regions.forget(table, r)
		}
		return Counter{}, c.explain(ctx, table, err)
	}
	cells, err := wire.ParseCells(response.Cells)
	if err != nil || len(cells) != 1 || len(cells[0].Value) != 8 || cells[0].Timestamp <= 0 || cells[0].Timestamp == wire.Latest {
		return Counter{}, wire.ErrMalformed
	}
	return Counter{Value: int64(binary.BigEndian.Uint64(cells[0].Value)), Timestamp: cells[0].Timestamp}, nil
}
