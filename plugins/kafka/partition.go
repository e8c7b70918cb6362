package kafka

import (
	"context"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/record"
)

// backlogLimit is how long a partition's surplus may wait before it stops being
// fetched, which leaves the budget to the others. Pausing throws a response
// away, so it is kept for partitions that are really slow.
const backlogLimit = 500 * time.Millisecond

const unknownOffset = -1

// partition is one ownership of a Kafka partition, with a worker goroutine.
type partition struct {
	topicPartition
	consumer *consumer
	label    string

	ownership ownership
	drain     context.CancelFunc
	cancel    context.CancelFunc
	wake      chan struct{}
	done      chan struct{}

	mu         sync.Mutex
	queue      queue
	pausedAt   int // the queue's length when fetching was paused, or 0
	heldUp     *heldUp
	rewound    bool // fetching stays paused until the one queued record is written
	next       kgo.EpochOffset
	committed  int64
	newest     int64           // the last record that was queued, until it is finished with
	fetchedTo  kgo.EpochOffset // just past it and any transaction markers that follow it
	newestAt   time.Duration   // when newest was queued, on the clock of uptime
	jumpedTo   kgo.EpochOffset
	jumpedAt   time.Duration
	end        int64
	discarded  bool
	finishing  bool  // nothing more is queued, and the worker ends with the queue
	finishedBy error // what then stops the pipeline, if anything
	id         kadm.TopicID
	keepsLag   bool
}

func startPartition(c *consumer, tp topicPartition, lease *record.Lease) *partition {
	p := &partition{
		topicPartition: tp, consumer: c, label: strconv.Itoa(int(tp.partition)),
		wake: make(chan struct{}, 1), done: make(chan struct{}),
		next: kgo.EpochOffset{Offset: unknownOffset}, committed: unknownOffset, newest: unknownOffset,
		fetchedTo: kgo.EpochOffset{Offset: unknownOffset},
	}
	c.missed.Incr(0, p.topic, p.label) // so that an alert sees the first increase
	p.ownership.topicPartition, p.ownership.lease, p.ownership.holdUp = tp, lease, p.holdUp
	p.ownership.owned, p.cancel = context.WithCancel(context.Background())
	p.ownership.active, p.drain = context.WithCancel(p.ownership.owned)
	previous, _ := c.leaving.LoadAndDelete(tp)
	go func() {
		defer close(p.done)
		if previous != nil {
			<-previous.(chan struct{})
		}
		p.work()
	}()
	return p
}

func (p *partition) work() {
	for batch := p.nextBatch(); batch != nil; batch = p.nextBatch() {
		p.consumer.read.Incr(int64(len(batch)))
		shape, before := p.consumer.topics.shape(p.topic)
		p.ownership.partitionsBefore, p.ownership.partitions = before, shape.Partitions
		err := p.consumer.deliverer.deliver(p.ownership, batch, p.advance)
		p.consumer.budget.refund(release(batch))
		if fault.KindOf(err) == fault.KindFatal {
			p.consumer.stop(err)
		}
		if err != nil {
			return
		}
	}
}

// nextBatch waits for a complete batch. It returns nil once the partition drains.
func (p *partition) nextBatch() []entry {
	for p.ownership.active.Err() == nil {
		batch, due := p.take()
		if batch != nil {
			return batch
		}
		if finished, cause := p.isFinished(); finished {
			if cause != nil {
				p.consumer.stop(cause)
			}
			return nil
		}
		select {
		case <-due:
		case <-p.wake:
		case <-p.ownership.active.Done():
		}
	}
	return nil
}

// take returns the next batch, or else when the queued records will be one.
func (p *partition) take() (batch []entry, due <-chan time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.queue.reclaim(); len(p.queue.entries) == 0 {
		p.rewound = false
		p.resume()
		return nil, nil
	}
	limits := p.consumer.conf.batching
	if wait := p.queue.due(limits); wait > 0 && !p.consumer.budget.exhausted() && !p.finishing {
		return nil, time.After(wait)
	}
	batch = p.queue.take(limits)
	if !p.rewound && (len(p.queue.entries) <= p.pausedAt/2 || p.queue.surplus(limits) == 0) {
		p.resume()
	}
	return batch, nil
}

func (p *partition) enqueue(fetched kgo.FetchPartition, ref *fetchRef, complete bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.discarded || p.finishing {
		return
	}
	first, last := fetched.Records[0], fetched.Records[len(fetched.Records)-1]
	if p.next.Offset == unknownOffset {
		p.next.Offset, p.committed = first.Offset, first.Offset
	}
	p.fetchedTo = kgo.EpochOffset{Epoch: last.LeaderEpoch, Offset: last.Offset + 1}
	if records := slices.DeleteFunc(fetched.Records, isMarker); len(records) > 0 {
		p.newest, p.newestAt = records[len(records)-1].Offset, uptime()
		p.warnOfHugeRecord(records[0])
		p.consumer.budget.spend(p.queue.push(records, ref))
		p.queue.complete = complete
	} else if p.newest == unknownOffset {
		p.next = p.fetchedTo
	}
	end := fetched.HighWatermark
	if p.consumer.conf.readCommitted {
		end = fetched.LastStableOffset
	}
	p.end, p.queue.behind = max(p.end, end), p.fetchedTo.Offset < end
	p.reportLag()
	plugin.Wake(p.wake)
}

// warnOfHugeRecord needs to see only a fetch's first record, since a broker sends
// one that is over the fetch's size only there.
func (p *partition) warnOfHugeRecord(r *kgo.Record) {
	if size := recordSize(r); size > max(p.consumer.budget.limit, smallestGrowth) {
		p.consumer.log.Warnf("%v, offset %d: the record is very large: %d bytes, which is over max_buffered_bytes", p.topicPartition, r.Offset, size)
	}
}

// finish stops fetching, and has the worker deliver what is queued and then end.
// If there is a cause, it then stops the pipeline.
func (p *partition) finish(cause error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.finishing {
		p.finishing, p.finishedBy = true, cause
		p.consumer.client.PauseFetchPartitions(map[string][]int32{p.topic: {p.partition}})
		plugin.Wake(p.wake)
	}
}

func (p *partition) isFinishing() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.finishing
}

func (p *partition) isFinished() (finished bool, cause error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.finishing && len(p.queue.entries) == 0, p.finishedBy
}

func isMarker(r *kgo.Record) bool { return r.Attrs.IsControl() }

// throttle pauses the partition if it lags, and otherwise returns its surplus.
func (p *partition) throttle() (surplus int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	surplus = p.queue.surplus(p.consumer.conf.batching)
	if p.pausedAt == 0 && surplus > 0 && p.queue.age() > backlogLimit {
		p.pausedAt = len(p.queue.entries)
		p.consumer.client.PauseFetchPartitions(map[string][]int32{p.topic: {p.partition}})
	}
	if p.pausedAt > 0 {
		return 0
	}
	return surplus
}

func (p *partition) resume() {
	if p.finishing && p.discarded || !p.finishing && p.pausedAt > 0 {
		p.pausedAt = 0
		p.consumer.client.ResumeFetchPartitions(map[string][]int32{p.topic: {p.partition}})
	}
}

// discard drops what is queued, once the partition is no longer ours.
func (p *partition) discard() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.consumer.budget.refund(release(p.queue.entries))
	p.queue, p.discarded = queue{}, true
	p.resume() // a pause would outlive the ownership
	p.reportLag()
}
