package hbase

import (
	"context"
	"errors"
)

// Exists reports whether the cluster lists a table. It writes nothing.
func (c *Client) Exists(ctx context.Context, table Table) (bool, error) {
	switch _, err := c.locate(ctx, table, nil); {
	case errors.Is(err, ErrNoTable):
		return false, nil
	case err == nil, errors.Is(err, errInTransition):
		return true, nil
	default:
		return false, err
	}
}
