package hbase

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/nekton/nekton/internal/client/hbase/wire"
)

const (
	// initialRequestBytes is the size of the Java client's write buffer.
	initialRequestBytes = 2 << 20
	// parallelRequests bounds the memory of one Apply.
	parallelRequests = 32
)

// Apply sends mutations to all their servers at once, in no particular order. It returns
// those that were not confirmed, with the most serious of their errors. They may have
// been applied, or may yet be.
func (c *Client) Apply(ctx context.Context, table Table, family string, mutations []Mutation) (unconfirmed []Mutation, err error) {
	requests, unconfirmed, err := c.route(ctx, table, family, mutations)
	if refusal := c.guardDeletes(ctx, table, family, requests); refusal != nil {
		return mutations, c.explain(ctx, table, refusal)
	}
	c.sendAll(ctx, requests)
	c.actionLimits.adjust(table, requests)
	c.clarify(ctx, requests)

	for _, request := range requests {
		for r, a := range request.all() {
			if a.failure == nil {
				continue
			}
			failure := c.react(table, r, a)
			if err == nil || reactionTo(failure) > reactionTo(err) {
				err = failure
			}
			unconfirmed = append(unconfirmed, *a.Mutation)
		}
	}
	return unconfirmed, c.explain(ctx, table, err)
}

// guardDeletes looks for the family if a row is to be deleted. Such a delete names
// no family, so a server would carry it out on another program's table too.
//
// One region answers for all, since a table that replaces this one has other
// regions. A retry to the same regions is not checked again, or the check could
// use up all that a throttle allows.
func (c *Client) guardDeletes(ctx context.Context, table Table, family string, requests []*multi) error {
	found := false
	for _, request := range requests {
		for r, a := range request.all() {
			if a.Kind != DeleteRow || a.familyIn == r {
				continue
			}
			if !found {
				if err := c.judgeFamily(ctx, table, r, family, c.readNothing(ctx, r, a.Row, family)); err != nil {
					return err
				}
			}
			found, a.familyIn = true, r
		}
	}
	return nil
}

// sendAll spares a server its further requests once it has throttled one.
func (c *Client) sendAll(ctx context.Context, requests []*multi) {
	throttles := map[endpoint]*atomic.Pointer[error]{}
	var sending errgroup.Group
	sending.SetLimit(parallelRequests)
	for _, request := range requests {
		if throttles[request.to] == nil {
			throttles[request.to] = new(atomic.Pointer[error])
		}
		throttle := throttles[request.to]
		sending.Go(func() error {
			if err := throttle.Load(); err != nil {
				request.fail(*err)
				return nil
			}
			c.send(ctx, request)
			if err := request.throttled(); err != nil {
				throttle.Store(&err)
			}
			return nil
		})
	}
	_ = sending.Wait() // each action holds its own failure
}

// clarify repeats, as a call of its own, the first action whose exception is not
// known by name. Only a call's exception says whether it is final.
func (c *Client) clarify(ctx context.Context, requests []*multi) {
	for _, request := range requests {
		for r, a := range request.all() {
			if e, ok := errors.AsType[*exception](a.failure); ok && e.unclear {
				mutation, cells := a.encode(request.family, nil, nil)
				_, a.failure = c.mutate(ctx, r, mutation, cells)
				return
			}
		}
	}
}

func (c *Client) mutate(ctx context.Context, r *region, mutation wire.Message, cells []byte) (wire.Frame, error) {
	return c.call(ctx, r.endpoint(), "Mutate", wire.Message{}.Add(wire.MutateRegion, specifier(r.name)).Add(wire.MutateMutation, mutation), cells)
}

// route groups mutations into requests by server. After a region lookup fails it makes
// no more, and returns the mutations whose regions are not cached as left.
func (c *Client) route(ctx context.Context, table Table, family string, mutations []Mutation) (requests []*multi, left []Mutation, err error) {
	maxBytes, maxActions := int(c.requestBytes.Load()), c.actionLimits.of(table)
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
		if request == nil || request.actions == maxActions || request.bytes+size > maxBytes {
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
	request.fail(err)
}

// react prepares the next attempt at a failed action, and returns the failure.
func (c *Client) react(table Table, r *region, a *action) error {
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
