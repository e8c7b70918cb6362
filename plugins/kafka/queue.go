package kafka

import (
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/record"
)

// entryOverhead is about what an entry costs beside its record's bytes.
const entryOverhead = 128

// entry is a fetched record. It never changes, so it can be delivered again.
type entry struct {
	key, value []byte
	headers    []record.Header
	offset     int64
	timestamp  int64
	epoch      int32
	size       int32
	fetched    time.Duration // on the clock of uptime
	fetch      *fetchRef     // set on the last record that points into a fetch
}

func (e *entry) cost() int { return int(e.size) + entryOverhead }

// batching is when a batch is complete.
type batching struct {
	count, bytes int
	period       time.Duration
}

// backlogPeriod lets the rest of one fetch wait for the next to fill its batch. Records
// with a backlog behind them are late anyway, and each batch has a fixed cost.
const backlogPeriod = 50 * time.Millisecond

func (b batching) longestWait(behind bool) time.Duration {
	if behind && b.period > 0 {
		return max(b.period, backlogPeriod)
	}
	return b.period
}

// queue is a partition's records that wait for a batch.
type queue struct {
	entries []entry
	// array is empty, and starts where the memory of entries does. What lies between
	// the two has been taken, and the latest batch is still in use there.
	array []entry
	bytes int
	// complete is set if batching.period would end before more can be fetched.
	complete bool
	// behind is set if the broker already has more.
	behind bool
}

// push adds records, which it copies unless ref pins their fetch, and returns their
// cost against the budget.
func (q *queue) push(records []*kgo.Record, ref *fetchRef) (cost int) {
	if ref == nil {
		copyOut(records)
	}
	total, now := 0, uptime()
	added := q.extend(len(records))
	for i, r := range records {
		e := &added[i]
		e.key, e.value, e.offset, e.timestamp = r.Key, r.Value, r.Offset, r.Timestamp.UnixMilli()
		e.epoch, e.size, e.fetched = r.LeaderEpoch, int32(recordSize(r)), now
		if len(r.Headers) > 0 {
			e.headers = make([]record.Header, len(r.Headers))
			for i, h := range r.Headers {
				e.headers[i] = record.Header(h)
			}
		}
		if ref != nil && i == len(records)-1 {
			e.fetch = ref.hold()
		}
		total += int(e.size)
	}
	q.bytes += total
	return total + entryOverhead*len(records)
}

var spareEntries plugin.SlicePool[entry]

// extend adds n empty entries, and returns them.
func (q *queue) extend(n int) []entry {
	queued := len(q.entries)
	if queued+n > cap(q.entries) {
		q.array = spareEntries.Get(2*queued + n)
		q.entries = append(q.array, q.entries...)
	}
	q.entries = q.entries[:queued+n]
	return q.entries[queued:]
}

// reclaim frees the room of the batches that were taken, which must all be released.
func (q *queue) reclaim() {
	switch taken := cap(q.array) - cap(q.entries); {
	case q.array == nil:
	case len(q.entries) == 0:
		spareEntries.Put(q.array)
		q.entries, q.array = nil, nil
	case taken >= len(q.entries):
		moved := q.array[:len(q.entries)]
		copy(moved, q.entries)
		clear(q.entries)
		q.entries = moved
	}
}

func recordSize(r *kgo.Record) int {
	size := len(r.Key) + len(r.Value)
	for _, h := range r.Headers {
		size += len(h.Key) + len(h.Value)
	}
	return size
}

// due returns how long until the next batch is complete. The queue is not empty.
func (q *queue) due(limits batching) time.Duration {
	if len(q.entries) >= limits.count || q.bytes >= limits.bytes || q.complete {
		return 0
	}
	return limits.longestWait(q.behind) - q.age()
}

func (q *queue) age() time.Duration { return uptime() - q.entries[0].fetched }

// take removes the next batch, which the caller must release. Its offsets rise,
// even where a log has lost its end and used them again.
func (q *queue) take(limits batching) []entry {
	n, size := 0, 0
	for n < len(q.entries) && n < limits.count && size < limits.bytes && (n == 0 || q.entries[n].offset > q.entries[n-1].offset) {
		size += int(q.entries[n].size)
		n++
	}
	batch := q.entries[:n:n]
	q.entries, q.bytes = q.entries[n:], q.bytes-size
	return batch
}

// surplus estimates the cost of what is queued beyond the next batch.
func (q *queue) surplus(limits batching) int {
	if len(q.entries) == 0 {
		return 0
	}
	beyond := max(len(q.entries)-limits.count, 0)
	average := q.bytes/len(q.entries) + 1
	if q.bytes > limits.bytes {
		beyond = max(beyond, (q.bytes-limits.bytes)/average)
	}
	return beyond * (average + entryOverhead)
}

// release lets entries be collected, and returns their cost against the budget.
func release(entries []entry) (cost int) {
	for i := range entries {
		cost += entries[i].cost()
		entries[i].fetch.release()
	}
	clear(entries)
	return cost
}
