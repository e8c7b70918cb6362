package kafka

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/nekton/nekton/internal/client/kafka"
	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/record"
)

const (
	// fetchWait bounds how long a resumed partition waits behind an idle fetch.
	fetchWait = time.Second

	// Together with commitTimeout, these fit the five seconds that Benthos's
	// default shutdown_timeout leaves after it gives up on the pipeline.
	closeTimeout = 2 * time.Second
	leaveTimeout = time.Second
)

type topicPartition struct {
	topic     string
	partition int32
}

func (tp topicPartition) String() string {
	return fmt.Sprintf("topic %s, partition %d", tp.topic, tp.partition)
}

// consumer is one member of a consumer group. It moves records from Kafka to the
// pipeline, and offsets back to Kafka.
//
// # Goroutines
//
//   - poll fetches records and adds them to their partitions' queues. It waits
//     while the memory budget is used up.
//   - Each owned partition has a worker, partition.work. It cuts batches from its
//     queue and sees them through the pipeline, one at a time.
//   - Benthos's reader calls input.Read, and takes whichever attempt a worker
//     offers on the handover channel.
//   - Benthos's own goroutines run the processors and the output, and then call
//     attempt.Acknowledge.
//   - commitRegularly commits what the workers have finished.
//   - renewLease asks the group whether this is still a member.
//   - franz-go's group goroutine calls onAssigned, onRevoked and onLost, which
//     start and end workers. It cannot run while poll holds fetched records.
//   - input.run asks the cluster about brokers, topics and lag. It closes the
//     consumer when the pipeline ends or fails, and replaces one that is unusable.
//
// # The batch protocol
//
//  1. A worker takes a batch and offers it as an attempt. Each attempt has a
//     record.Delivery, through which later components learn whose records they
//     hold and whether the partition is still owned.
//  2. The worker waits for the answer. It sends nothing else meanwhile, which is
//     what keeps a partition in order. While the pipeline is paused, it waits at
//     the plugin.Gate before each attempt.
//  3. On success the partition's position moves past the batch. On failure
//     attempt.attributeErrors finds the records at fault, and on_error deals with
//     the bad ones. Everything from the first unwritten record on is sent again,
//     in smaller attempts, so that each key still ends on its last version.
//  4. Only the position is ever committed, so a crash repeats records and loses none.
//
// When the group takes a partition away from its worker,
// no further attempt starts. The one in flight gets some time to finish and
// is then cancelled. The position is committed, and only then does the next owner start.
// A member that the group expels is not told in time, so every write also checks
// the record.Lease.
type consumer struct {
	*reader
	client       *kafka.Client
	sizer        *fetchSizer
	decompressor *boundedDecompressor
	pacer        fetchPacer

	mu     sync.Mutex
	owned  map[topicPartition]*partition
	lease  *record.Lease // nil outside the group
	closed bool

	commitMu   sync.Mutex
	rebalanced atomic.Bool // since the input last looked at the group's members

	// usable ends when the consumer must be replaced.
	usable    context.Context
	replace   context.CancelFunc
	started   chan struct{} // the group's callbacks may fire before client is set
	stopLoops context.CancelFunc
	loops     sync.WaitGroup

	stopHeartbeats context.CancelFunc
	heartbeats     sync.WaitGroup
}

// startConsumer joins the group. The consumer is usable for no longer than ctx lasts.
func startConsumer(ctx context.Context, r *reader) (*consumer, error) {
	c := &consumer{
		reader: r, sizer: &fetchSizer{size: smallestFetch}, decompressor: newBoundedDecompressor(r.budget.limit / 8),
		pacer: fetchPacer{interval: r.conf.fetchInterval}, owned: map[topicPartition]*partition{}, started: make(chan struct{}),
	}
	var static []kgo.Opt
	if r.conf.instanceID != "" {
		static = []kgo.Opt{kgo.InstanceID(r.conf.instanceID)}
	}
	client, err := r.conf.cluster.NewClient(slices.Concat(r.conf.groupOptions, static, r.conf.subscription.Options(), c.pacer.options(), []kgo.Opt{
		kgo.DisableAutoCommit(),
		// Otherwise records polled under one ownership could reach the next.
		kgo.BlockRebalanceOnPoll(),
		kgo.OnPartitionsAssigned(c.onAssigned),
		kgo.OnPartitionsRevoked(c.onRevoked),
		kgo.OnPartitionsLost(c.onLost),
		kgo.AdjustFetchOffsetsFn(c.onStartOffsets),
		kgo.KeepControlRecords(), // so that the position passes a transaction's marker
		kgo.FetchMaxWait(fetchWait),
		kgo.FetchMaxBytes(smallestFetch),
		kgo.WithHooks(c.sizer, oversizedFetches{r}),
		kgo.WithDecompressor(c.decompressor),
	})...)
	if err != nil {
		return nil, err
	}
	c.client = client
	c.usable, c.replace = context.WithCancel(ctx)
	close(c.started)

	var beating context.Context // outlasts the loops, since batches finish after them
	beating, c.stopHeartbeats = context.WithCancel(context.Background())
	c.heartbeats.Go(func() { c.renewLease(beating) })
	ctx, c.stopLoops = context.WithCancel(context.Background())
	c.loops.Go(func() { c.poll(ctx) })
	c.loops.Go(func() { c.commitRegularly(ctx) })
	return c, nil
}

func (c *consumer) poll(ctx context.Context) {
	for c.waitForRoom(ctx) {
		fetches := c.client.PollFetches(ctx)
		c.decompressor.reset()
		c.receive(ctx, fetches)
		c.client.AllowRebalance()
		size := c.sizer.next(c.budget.prefetch())
		c.client.UpdateFetchMaxBytes(size, max(size/4, smallestFetch))
	}
}

// receive takes errors first: franz-go reports a log that has lost its end only
// after the records that were written there since.
func (c *consumer) receive(ctx context.Context, fetches kgo.Fetches) {
	fetches.EachError(func(topic string, partition int32, err error) {
		if ctx.Err() == nil {
			c.onFetchError(ctx, topicPartition{topic, partition}, err)
		}
	})
	complete := c.pacer.observe(fetches) >= c.conf.batching.period
	ref := c.pinned.pin(fetches, 2*c.budget.prefetch())
	defer ref.release()
	fetches.EachPartition(func(fetched kgo.FetchTopicPartition) {
		if p := c.partition(topicPartition{fetched.Topic, fetched.Partition}); p != nil && len(fetched.Records) > 0 {
			p.enqueue(fetched.FetchPartition, ref, complete)
		}
	})
}

// waitForRoom holds polling back while the partitions have enough to do. It
// returns false once ctx has ended.
func (c *consumer) waitForRoom(ctx context.Context) bool {
	for ctx.Err() == nil {
		exhausted, surplus := c.budget.exhausted(), 0
		partitions := c.partitions()
		for _, p := range partitions {
			if exhausted && len(partitions) > 1 {
				p.rewind()
			}
			surplus += p.throttle()
			if exhausted {
				plugin.Wake(p.wake) // to send what it has
			}
		}
		if !exhausted && surplus <= c.budget.prefetch() {
			return true
		}
		select {
		case <-c.budget.freed:
		case <-time.After(backlogLimit / 4):
		case <-ctx.Done():
		}
	}
	return false
}

func (c *consumer) onFetchError(ctx context.Context, tp topicPartition, err error) {
	if loss, ok := errors.AsType[*kgo.ErrDataLoss](err); ok {
		c.onTruncated(tp, loss)
		return
	}
	switch {
	case errors.Is(err, errFetchFull): // franz-go asks for the batch again
		return
	case errors.Is(err, kerr.OffsetOutOfRange):
		if err = c.onOutOfRange(ctx, tp); err == nil {
			return
		}
	case tp.topic == "":
		err = c.client.Explain(fmt.Errorf("consumer group %q: %w", c.conf.group, err))
	case errors.As(err, new(*kgo.ErrDecompressTooLarge)):
		err = fault.Fatal(fmt.Errorf("%v: %w", tp, err))
	default:
		err = kafka.Classify(fmt.Errorf("%v: %w", tp, err))
	}
	if fault.KindOf(err) == fault.KindFatal {
		c.stop(err)
	} else {
		c.trouble.Report(ctx, err)
	}
}

func (c *consumer) partition(tp topicPartition) *partition {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.owned[tp]
}

func (c *consumer) partitions() []*partition {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Collect(maps.Values(c.owned))
}

// close gives up every partition, commits and leaves the group.
func (c *consumer) close(timeout time.Duration) {
	c.replace()
	c.stopLoops()
	c.loops.Wait()
	c.mu.Lock()
	c.closed = true
	c.mu.Unlock()
	c.handOver(c.partitions(), timeout)
	c.stopHeartbeats()
	c.heartbeats.Wait()
	c.endLease()

	ctx, cancel := context.WithTimeout(context.Background(), leaveTimeout)
	defer cancel()
	_ = c.client.LeaveGroupContext(ctx)                                           // failing that, the session times out
	if c.conf.instanceID != "" && c.host.Attached() && !c.host.Returning.Load() { // franz-go leaves a static member in its group
		_, _ = kadm.NewClient(c.client.Client).LeaveGroup(ctx, kadm.LeaveGroup(c.conf.group).InstanceIDs(c.conf.instanceID))
	}
	c.client.Close()
}
