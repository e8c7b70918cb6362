package kafka

import (
	"context"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/nekton/nekton/internal/client/kafka"
	"github.com/nekton/nekton/internal/fault"
)

// onOutOfRange deals with a partition whose next offset is not in its log. It runs
// in poll, where no rebalance can come between.
func (c *consumer) onOutOfRange(ctx context.Context, tp topicPartition) error {
	p := c.partition(tp)
	if p == nil || p.isFinishing() {
		return nil
	}
	if _, err := c.survey(ctx, c.client, kafka.Named(tp.topic)); err != nil || c.usable.Err() != nil {
		return err
	}
	start, end, err := c.bounds(ctx, tp.topic).of(tp)
	if err != nil {
		return fmt.Errorf("%v: %w", tp, c.client.Explain(err))
	}
	next, resume := p.nextToFetch(), start
	var cause error
	switch {
	case next == unknownOffset: // the log moved on while the first fetch was on its way
	case next < start:
		c.missed.Incr(start-next, p.topic, p.label)
		cause = fmt.Errorf("%v: offsets %d to %d were deleted before they were read, so up to %d records are missed", tp, next, start-1, start-next)
	case next > end:
		cause = fmt.Errorf("%v: the group's offset %d is past the end, which is %d, so records may be missed or repeated", tp, next, end)
		if c.conf.start == startLatest {
			resume = end
		}
	default:
		cause = fmt.Errorf("%v: offset %d was past the end a moment ago, so records may be missed or repeated", tp, next)
	}
	if cause != nil && !c.goOnAfter(p, cause, resume) {
		return nil
	}
	at := kgo.EpochOffset{Epoch: -1, Offset: resume}
	c.client.SetOffsets(map[string]map[int32]kgo.EpochOffset{tp.topic: {tp.partition: at}})
	p.jumpTo(at)
	return nil
}

// onTruncated deals with a log that has lost its end. franz-go has moved back already.
func (c *consumer) onTruncated(tp topicPartition, loss *kgo.ErrDataLoss) {
	cause := fmt.Errorf("%v: the broker has lost records, so the group's offset %d is past the end of what it kept", tp, loss.ConsumedTo)
	if p := c.partition(tp); p != nil && c.goOnAfter(p, cause, loss.ResetTo) {
		p.jumpTo(kgo.EpochOffset{Epoch: -1, Offset: loss.ResetTo})
	}
}

// goOnAfter applies on_missed_records.
func (c *consumer) goOnAfter(p *partition, cause error, resume int64) bool {
	if !c.conf.stopOnMissed && c.conf.start != startCommitted {
		c.log.Warnf("Missed records: %v. Going on from offset %d.", cause, resume)
		return true
	}
	p.finish(fault.Fatal(fmt.Errorf("%w; to go on, move the group with nekton offsets reset", cause)))
	return false
}

// finishDeletedTopics delivers what was fetched from a topic before it was deleted,
// since nobody can fetch it again, and reports what is left.
func (c *consumer) finishDeletedTopics(partitions []*partition, timeout time.Duration) {
	_, deleted := c.byTopicsExistence(context.Background(), partitions, func(p *partition) bool {
		next, end := p.position()
		return next != unknownOffset && next < end
	})
	for _, p := range deleted {
		p.finish(nil)
	}
	waitFor(deleted, timeout)
	for _, p := range deleted {
		if next, end := p.position(); next != unknownOffset && next < end {
			c.missed.Incr(end-next, p.topic, p.label)
			cause := fmt.Errorf("%v: the topic was deleted before offsets %d to %d were delivered", p.topicPartition, next, end-1)
			if c.log.Warnf("Missed records: %v.", cause); c.conf.stopOnMissed {
				c.stop(fault.Fatal(cause))
			}
		}
	}
}
