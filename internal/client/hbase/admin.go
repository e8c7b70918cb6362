package hbase

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nekton/nekton/internal/client/hbase/wire"
)

const procedurePoll = 50 * time.Millisecond

var errBeingCreated = errors.New("the table is still being created")

// EnsureTable creates a table and its namespace if they are missing, and alters
// nothing. It is safe to repeat and to race.
func (c *Client) EnsureTable(ctx context.Context, table Table, family string) error {
	err := c.CheckTable(ctx, table, family)
	if !errors.Is(err, ErrNoTable) {
		return err
	}
	if err := c.createTable(ctx, table, family); err != nil {
		return err
	}
	return c.checkListed(ctx, table)
}

// CheckTable is EnsureTable, but returns ErrNoTable where that would create one.
func (c *Client) CheckTable(ctx context.Context, table Table, family string) error {
	exists, err := c.describe(ctx, table, family)
	if is(err, accessDenied) { // a user who may only write can still read hbase:meta
		var cells []wire.Cell
		cells, err = c.scanMeta(ctx, table, nil)
		exists = len(cells) > 0
	}
	switch {
	case err != nil:
		return err
	case !exists:
		return ErrNoTable
	}
	return c.checkListed(ctx, table)
}

// checkListed looks for the first region of a table that the master knows.
func (c *Client) checkListed(ctx context.Context, table Table) error {
	_, err := c.locate(ctx, table, nil)
	if errors.Is(err, ErrNoTable) {
		return errBeingCreated
	}
	return c.explain(ctx, table, err)
}

func (c *Client) createTable(ctx context.Context, table Table, family string) error {
	schema := wire.Message{}.Add(wire.SchemaTable, table.message()).Add(wire.SchemaFamily, wire.Message{}.AddString(wire.FamilyName, family))
	// The table comes first, since asking for a namespace takes more rights, even if it exists.
	err := c.create(ctx, "CreateTable", schema)
	if is(err, namespaceNotFound) {
		err = c.create(ctx, "CreateNamespace", wire.Message{}.AddString(wire.NamespaceName, table.Namespace))
		if err == nil {
			c.created("namespace " + table.Namespace)
		} else if !is(err, namespaceExists) {
			return fmt.Errorf("creating its namespace: %w", err)
		}
		err = c.create(ctx, "CreateTable", schema)
	}
	if err == nil {
		c.created(fmt.Sprintf("table %s, with the family %s, one region and HBase's defaults", table, family))
	} else if is(err, tableExists) {
		if err = c.CheckTable(ctx, table, family); errors.Is(err, ErrNoTable) {
			err = errBeingCreated
		}
	}
	if err != nil {
		return fmt.Errorf("creating it: %w", err)
	}
	return nil
}

func (c *Client) created(what string) {
	if c.config.Created != nil {
		c.config.Created(what)
	}
}

// describe asks the master whether a table exists. One that lacks the family is an error.
func (c *Client) describe(ctx context.Context, table Table, family string) (exists bool, err error) {
	response, err := c.ask(ctx, c.master, "GetTableDescriptors", wire.Message{}.Add(wire.DescribeTable, table.message()))
	if err != nil || !response.Body.Has(wire.DescribedSchema) {
		return false, err
	}
	for described := range response.Body.Get(wire.DescribedSchema).All(wire.SchemaFamily) {
		if described.Text(wire.FamilyName) == family {
			return true, nil
		}
	}
	return true, permanent(fmt.Errorf("the table lacks the column family %q", family))
}

// create starts one of the master's procedures and waits for its end.
func (c *Client) create(ctx context.Context, method string, what wire.Message) error {
	response, err := c.ask(ctx, c.master, method, wire.Message{}.Add(wire.CreateWhat, what))
	if err != nil {
		return err
	}
	query := wire.Message{}.AddUint(wire.ProcedureID, response.Body.Uint(wire.CreatedProcedure))
	for deadline := time.Now().Add(c.config.Timeout); time.Now().Before(deadline); {
		if response, err = c.ask(ctx, c.master, "getProcedureResult", query); err != nil {
			return err
		}
		switch result := response.Body; result.Uint(wire.ProcedureState) {
		case wire.ProcedureRunning:
		case wire.ProcedureFinished:
			if !result.Has(wire.ProcedureException) {
				return nil
			}
			cause := result.Get(wire.ProcedureException).Get(wire.ForeignGeneric)
			return newException(cause.Text(wire.GenericClass), cause.Text(wire.GenericMessage), false)
		default:
			return errors.New("the master no longer knows of the request")
		}
		select {
		case <-time.After(procedurePoll):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return fmt.Errorf("the master has not finished within %s", c.config.Timeout)
}
