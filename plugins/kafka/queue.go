package kafka

import (
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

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

var processStart = time.Now()

func uptime() time.Duration { return time.Since(processStart) }

// batching is when a batch is complete.
type batching struct {
	count, bytes int
	period       time.Duration
}

// queue is a partition's records that wait for a batch.
type queue struct {
	entries []entry
	bytes   int
	// complete is set if batching.period would end before more can be fetched.
	complete bool
}

// push adds records, which it copies unless ref pins their fetch, and returns their
// cost against the budget.
func (q *queue) push(records []*kgo.Record, ref *fetchRef) (cost int) {
	if ref == nil {
		copyOut(records)
	}
	total, now := 0, uptime()
	q.entries = slices.Grow(q.entries, len(records))
	for i, r := range records {
		e := entry{
			key: r.Key, value: r.Value, offset: r.Offset, timestamp: r.Timestamp.UnixMilli(),
			epoch: r.LeaderEpoch, size: int32(recordSize(r)), fetched: now,
		}
		if len(r.Headers) > 0 {
			e.headers = make([]record.Header, len(r.Headers))
			for i, h := range r.Headers {
				e.headers[i] = record.Header(h)
			}
		}
		if ref != nil && i == len(records)-1 {
			e.fetch = ref.hold()
		}
		q.entries, total = append(q.entries, e), total+int(e.size)
	}
	q.bytes += total
	return total + entryOverhead*len(records)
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
	return limits.period - q.age()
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
	if len(q.entries) == 0 {
		q.entries = nil
	}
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
