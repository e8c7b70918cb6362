package kafka

import (
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kgo"
)

// maxLoans covers what a pipeline that keeps up has queued and in flight.
const maxLoans = 8

// lender decides whether records may stay in the responses that they came in,
// which saves copying them. One record then keeps a whole poll in memory, unseen
// by the budget, so only a few polls of ordinary size are out on loan at a time.
type lender struct{ out atomic.Int32 }

// loan is one poll. It is over when everything that holds it has let go.
type loan struct {
	lender  *lender
	holders atomic.Int32
}

// lend returns a loan that the caller holds, or nil if records must be copied.
func (l *lender) lend(fetches kgo.Fetches, largest int) *loan {
	if l.out.Load() >= maxLoans {
		return nil
	}
	size := 0
	fetches.EachRecord(func(r *kgo.Record) { size += recordSize(r) })
	if size > largest {
		return nil
	}
	l.out.Add(1)
	return (&loan{lender: l}).hold()
}

func (l *loan) hold() *loan {
	l.holders.Add(1)
	return l
}

func (l *loan) release() {
	if l != nil && l.holders.Add(-1) == 0 {
		l.lender.out.Add(-1)
	}
}

// detach moves the records' bytes out of their response, into one allocation.
func detach(records []*kgo.Record) {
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
