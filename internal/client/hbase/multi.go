package hbase

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"sync"

	"github.com/nekton/nekton/internal/client/hbase/wire"
)

var cellBlocks = sync.Pool{New: func() any { return new([]byte) }}

var errUnanswered = errors.New("the server's answer left out a mutation")

// multi is one request to one server.
type multi struct {
	to             endpoint
	family         []byte
	parts          []*part
	byRegion       map[*region]*part
	actions, bytes int
}

// part is a request's actions on one region.
type part struct {
	region  *region
	actions []action
}

type action struct {
	*Mutation
	failure error
}

func (p *part) fail(err error) {
	for i := range p.actions {
		p.actions[i].failure = err
	}
}

func (m *multi) fail(err error) {
	for _, p := range m.parts {
		p.fail(err)
	}
}

// all yields each action with its region.
func (m *multi) all() iter.Seq2[*region, *action] {
	return func(yield func(*region, *action) bool) {
		for _, p := range m.parts {
			for i := range p.actions {
				if !yield(p.region, &p.actions[i]) {
					return
				}
			}
		}
	}
}

func (m *multi) add(r *region, mutation *Mutation, size int) {
	p := m.byRegion[r]
	if p == nil {
		if m.byRegion == nil {
			m.byRegion = map[*region]*part{}
		}
		p = &part{region: r}
		m.byRegion[r], m.parts = p, append(m.parts, p)
	}
	p.actions = append(p.actions, action{mutation, errUnanswered})
	m.actions++
	m.bytes += size
}

// encode returns the request's body, and appends its cells to block. Actions are
// numbered across all regions, so a result cannot be matched to the wrong one.
func (m *multi) encode(block []byte) (body wire.Message, _ []byte) {
	block = slices.Grow(block, m.bytes)
	var index uint64
	var regionAction, action, mutation wire.Message
	for _, p := range m.parts {
		regionAction = regionAction[:0].Add(wire.RegionActionRegion, specifier(p.region.name))
		for _, a := range p.actions {
			mutation, block = a.encode(m.family, mutation[:0], block)
			action = action[:0].AddUint(wire.ActionIndex, index).Add(wire.ActionMutation, mutation)
			regionAction = regionAction.Add(wire.RegionActionAction, action)
			index++
		}
		body = body.Add(wire.MultiRegionAction, regionAction)
	}
	return body, block
}

// confirm marks as done each action that the response gives a result, by its index,
// unless it also gives the action or its region an exception.
func (m *multi) confirm(response wire.Message) {
	byIndex := make([]*action, 0, m.actions)
	for _, a := range m.all() {
		byIndex = append(byIndex, a)
	}
	refused := func(pair wire.Message) error { return fmt.Errorf("%s: %w", m.to.address, actionException(pair)) }
	position := 0
	for result := range response.All(wire.MultiRegionResult) {
		if result.Has(wire.RegionResultException) && position < len(m.parts) {
			m.parts[position].fail(refused(result.Get(wire.RegionResultException)))
		}
		position++
		for outcome := range result.All(wire.RegionResultOutcome) {
			index := outcome.Uint(wire.OutcomeIndex)
			switch {
			case index >= uint64(len(byIndex)) || !outcome.Has(wire.OutcomeIndex):
			case outcome.Has(wire.OutcomeException):
				byIndex[index].failure = refused(outcome.Get(wire.OutcomeException))
			case outcome.Has(wire.OutcomeResult) && errors.Is(byIndex[index].failure, errUnanswered):
				byIndex[index].failure = nil
			}
		}
	}
}
