package kafka

import (
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kgo"
)

// maxPinnedFetches covers what a pipeline that keeps up has queued and in flight.
const maxPinnedFetches = 8

// pinnedFetches counts the fetch responses that queued records still point into.
// Leaving a record in its response saves a copy. But one record then keeps the
// whole response in memory, unseen by the budget, so only a few responses of
// ordinary size are pinned at a time.
type pinnedFetches struct{ count atomic.Int32 }

// fetchRef counts the references to one pinned response.
type fetchRef struct {
	pinned  *pinnedFetches
	holders atomic.Int32
}

// pin returns a reference that the caller must release, or nil if the records
// must be copied out instead.
func (p *pinnedFetches) pin(fetches kgo.Fetches, largest int) *fetchRef {
	if p.count.Load() >= maxPinnedFetches {
		return nil
	}
	size := 0
	fetches.EachRecord(func(r *kgo.Record) { size += recordSize(r) })
	if size > largest {
		return nil
	}
	p.count.Add(1)
	return (&fetchRef{pinned: p}).hold()
}

func (f *fetchRef) hold() *fetchRef {
	f.holders.Add(1)
	return f
}

func (f *fetchRef) release() {
	if f != nil && f.holders.Add(-1) == 0 {
		f.pinned.count.Add(-1)
	}
}

// copyOut moves the records' bytes out of their response, into one allocation.
func copyOut(records []*kgo.Record) {
	total := 0
	for _, r := range records {
		total += recordSize(r)
	}
	slab := make([]byte, 0, total)
	move := func(data *[]byte) {
		if start := len(slab); *data != nil {
			slab = append(slab, *data...)
			*data = slab[start:len(slab):len(slab)]
		}
	}
	for _, r := range records {
		move(&r.Key)
		move(&r.Value)
		for i := range r.Headers {
			move(&r.Headers[i].Value)
		}
	}
}
