package hbase

import (
	"context"
	"errors"
	"fmt"

	"github.com/nekton/nekton/internal/client/hbase/wire"
)

// Inspect says what would keep a table from being written, as far as reading
// can show: ErrNoTable, ErrDisabled, a missing family or a throttle.
func (c *Client) Inspect(ctx context.Context, table Table, family string) error {
	row := []byte{0} // the first that there can be
	r, err := c.locate(ctx, table, row)
	if err != nil {
		return c.explain(ctx, table, err)
	}
	if err = c.readNothing(ctx, r, row, family); Throttled(err) {
		return err
	}
	return c.explain(ctx, table, c.judgeFamily(ctx, table, r, family, err))
}

// readNothing reads a row from a family, in a range of time that holds no cells.
// That shows a missing family without the master, and without permission: HBase looks
// for the family first, as it does not for a Get that asks only whether the row exists.
func (c *Client) readNothing(ctx context.Context, r *region, row []byte, family string) error {
	nothing := get(row, family).Add(wire.GetTimeRange, wire.Message{}.AddUint(wire.TimeRangeTo, 1))
	_, err := c.call(ctx, r.endpoint(), "Get", getRequest(r.name, nothing), nil)
	return err
}

// judgeFamily takes the outcome of readNothing, and returns nil if the family exists.
func (c *Client) judgeFamily(ctx context.Context, table Table, r *region, family string, read error) error {
	switch {
	case read == nil, is(read, accessDenied):
		return nil
	case is(read, noSuchFamily):
		return read
	case reactionTo(read) == relocate:
		c.regions.forget(table, r)
		return read
	}
	// Reads are throttled or forbidden, which writes need not be.
	if exists, err := c.describe(ctx, table, family); exists {
		return err
	}
	return read
}

func get(row []byte, family string) wire.Message {
	return wire.Message{}.Add(wire.GetRow, row).Add(wire.GetColumn, wire.Message{}.AddString(wire.ColumnFamily, family))
}

func getRequest(regionName []byte, get wire.Message) wire.Message {
	return wire.Message{}.Add(wire.GetRequestRegion, specifier(regionName)).Add(wire.GetRequestGet, get)
}

// explain adds ErrDisabled to an error that it accounts for. Region servers
// answer for a disabled table as they do for a region that has moved.
func (c *Client) explain(ctx context.Context, table Table, err error) error {
	if !is(err, notServing) && !errors.Is(err, errInTransition) {
		return err
	}
	response, _ := c.ask(ctx, c.meta, "Get", getRequest([]byte(wire.MetaRegion), get([]byte(table.String()), wire.StateFamily)))
	cells, _ := wire.ParseCells(response.Cells) // without any, err stands as it is
	for _, cell := range cells {
		state := wire.Message(cell.Value).Uint(wire.TableState)
		if string(cell.Qualifier) == wire.StateQualifier && (state == wire.Disabled || state == wire.Disabling) {
			return fmt.Errorf("%w: %w", ErrDisabled, err)
		}
	}
	return err
}

// OverSpaceQuota reports whether a table or its namespace is over its space quota.
func (c *Client) OverSpaceQuota(ctx context.Context, table Table) (bool, error) {
	response, err := c.ask(ctx, c.master, "GetQuotaStates", wire.Message{})
	violated := func(quota wire.Message) bool {
		return quota.Get(wire.QuotaSnapshot).Get(wire.SnapshotStatus).Bool(wire.StatusInViolation)
	}
	for quota := range response.Body.All(wire.QuotaTables) {
		if owner := quota.Get(wire.QuotaOwner); violated(quota) && table == (Table{owner.Text(wire.TableNamespace), owner.Text(wire.TableQualifier)}) {
			return true, nil
		}
	}
	for quota := range response.Body.All(wire.QuotaNamespaces) {
		if violated(quota) && quota.Text(wire.QuotaOwner) == table.Namespace {
			return true, nil
		}
	}
	return false, err
}
