package kafka

import (
	"bytes"
	"context"
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"
)

// heldUp is a batch that the pipeline has handed back, between two attempts.
type heldUp struct {
	first  *entry // the first that is not written
	giveUp context.CancelFunc
}

// holdUp runs pause, and reports whether the partition was rewound meanwhile.
// The caller must then drop its batch.
func (p *partition) holdUp(first *entry, pause func(context.Context)) (rewound bool) {
	ctx, cancel := context.WithCancel(p.ownership.active)
	defer cancel()
	p.mu.Lock()
	p.heldUp = &heldUp{first, cancel}
	p.mu.Unlock()
	pause(ctx)
	p.mu.Lock()
	defer p.mu.Unlock()
	rewound, p.heldUp = p.heldUp == nil, nil
	return rewound
}

// rewind leaves a held-up partition's share of the budget to the others. It keeps
// one record to try with, and fetches the rest again once that is written.
//
// It runs between two polls, so that no older fetch arrives afterwards. The lock
// keeps a rebalance from completing meanwhile.
func (p *partition) rewind() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.heldUp == nil || p.rewound || p.finishing || p.discarded || p.heldUp.first.fetched < p.jumpedAt {
		return
	}
	kept := p.heldUp.first.detached()
	p.consumer.budget.refund(release(p.queue.entries) - kept.cost())
	p.queue = queue{entries: []entry{kept}, bytes: int(kept.size), complete: true}
	p.newest, p.newestAt = kept.offset, kept.fetched
	p.fetchedTo = kgo.EpochOffset{Epoch: kept.epoch, Offset: kept.offset + 1}
	p.rewound, p.pausedAt = true, 1
	p.consumer.client.PauseFetchPartitions(map[string][]int32{p.topic: {p.partition}})
	p.consumer.client.SetOffsets(map[string]map[int32]kgo.EpochOffset{p.topic: {p.partition: p.fetchedTo}})
	p.heldUp.giveUp()
	p.heldUp = nil
}

// detached returns a copy that keeps nothing else of its fetch in memory.
func (e *entry) detached() entry {
	c := *e
	c.key, c.value, c.headers, c.fetch = bytes.Clone(e.key), bytes.Clone(e.value), slices.Clone(e.headers), nil
	for i := range c.headers {
		c.headers[i].Value = bytes.Clone(c.headers[i].Value)
	}
	return c
}
