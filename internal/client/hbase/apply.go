package hbase

import (
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/nekton/nekton/internal/client/hbase/wire"
)

const (
	// initialRequestBytes is the size of the Java client's write buffer.
	initialRequestBytes = 2 << 20
	// requestActions stays below the 5,000 at which servers warn or refuse.
	requestActions = 4000
	// parallelRequests bounds the memory of one Apply.
	parallelRequests = 32
)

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

	relocated bool // a relocateOnce failure was retried; a second one is permanent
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

// Apply sends mutations to all their servers at once, in no particular order. It returns
// those that were not confirmed, with the most serious of their errors. They may have
// been applied, or may yet be.
func (c *Client) Apply(ctx context.Context, table Table, family string, mutations []Mutation) (unconfirmed []Mutation, err error) {
	requests, unconfirmed, err := c.route(ctx, table, family, mutations)
	var sending errgroup.Group
	sending.SetLimit(parallelRequests)
	for _, request := range requests {
		sending.Go(func() error {
			c.send(ctx, request)
			return nil
		})
	}
	_ = sending.Wait() // each action holds its own failure

	for _, request := range requests {
		for _, part := range request.parts {
			for _, a := range part.actions {
				if a.failure == nil {
					continue
				}
				failure := c.react(table, part.region, a)
				if err == nil || reactionTo(failure) > reactionTo(err) {
					err = failure
				}
				unconfirmed = append(unconfirmed, *a.Mutation)
			}
		}
	}
	return unconfirmed, err
}

// route groups mutations into requests by server. After a region lookup fails it makes
// no more, and returns the mutations whose regions are not cached as left.
func (c *Client) route(ctx context.Context, table Table, family string, mutations []Mutation) (requests []*multi, left []Mutation, err error) {
	limit := int(c.requestBytes.Load())
	filling := map[string]*multi{}
	for i := range mutations {
		m := &mutations[i]
		r := c.regions.find(table, m.Row)
		if r == nil && err == nil {
			r, err = c.locate(ctx, table, m.Row)
		}
		if r == nil {
			left = append(left, *m)
			continue
		}
		size, request := m.size(family), filling[r.server]
		if request == nil || request.actions == requestActions || request.bytes+size > limit {
			request = &multi{to: r.endpoint(), family: []byte(family)}
			filling[r.server], requests = request, append(requests, request)
		}
		request.add(r, m, size)
	}
	return requests, left, err
}

// send makes one request, and records success or failure in each of its actions.
func (c *Client) send(ctx context.Context, request *multi) {
	block := cellBlocks.Get().(*[]byte)
	defer cellBlocks.Put(block)
	var body wire.Message
	body, *block = request.encode((*block)[:0])
	response, err := c.call(ctx, request.to, "Multi", body, *block)
	if err == nil {
		request.confirm(response.Body)
		return
	}
	switch reaction := reactionTo(err); {
	case reaction == shrink && request.actions == 1:
		err = permanent(fmt.Errorf("%w: one row's %d bytes are more than its hbase.ipc.max.request.size", err, request.bytes))
	case reaction == shrink:
		c.requestBytes.Store(min(c.requestBytes.Load(), int64(request.bytes/2)))
	case reaction == relocate && ctx.Err() == nil:
		c.regions.forgetServer(request.to.address)
	}
	for _, part := range request.parts {
		part.fail(err)
	}
}

// react prepares the next attempt at a failed action, and returns the failure.
func (c *Client) react(table Table, r *region, a action) error {
	switch reactionTo(a.failure) {
	case relocateOnce:
		if a.relocated {
			return permanent(a.failure)
		}
		a.relocated = true
		fallthrough
	case relocate:
		c.regions.forget(table, r)
	}
	return a.failure
}
