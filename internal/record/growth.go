package record

import (
	"context"
	"sync/atomic"
)

// Growth bounds the memory that processors add to an input's batches. Each limit
// of a processor is on one record, and a batch has hundreds. It is shared by all
// of the input's deliveries, and is safe for concurrent use.
type Growth struct {
	limit int64
	used  atomic.Int64
	freed chan struct{}
}

// NewGrowth returns a Growth with a limit in bytes.
func NewGrowth(limit int) *Growth { return &Growth{limit: int64(limit), freed: make(chan struct{}, 1)} }

// Wait holds back the next batch while the limit is passed. One goroutine at a
// time may call it. It returns early if ctx ends.
func (g *Growth) Wait(ctx context.Context) {
	for g.used.Load() > g.limit && ctx.Err() == nil {
		select {
		case <-g.freed:
		case <-ctx.Done():
		}
	}
}

func (g *Growth) refund(bytes int64) {
	if g != nil && bytes > 0 {
		g.used.Add(-bytes)
		select {
		case g.freed <- struct{}{}:
		default:
		}
	}
}

// Grow notes that a processor has added bytes to the record at an offset. If as
// many again would pass the limit, the delivery is cut after that record: processors drop the later ones,
// and the input sends them again as soon as this part is written.
func (d *Delivery) Grow(offset int64, bytes int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.Growth == nil || d.ended {
		return
	}
	d.grown += int64(bytes)
	if d.Growth.used.Add(int64(bytes))+int64(bytes) > d.Growth.limit && offset < d.last.Load() {
		d.last.Store(offset)
	}
}

// Last returns the last offset that is still a part of the delivery.
func (d *Delivery) Last() int64 { return d.last.Load() }

// IsCutOff reports whether the record lies past the point where Grow has cut its delivery.
func (o Origin) IsCutOff() bool { return o.Delivery != nil && o.Offset > o.Last() }
