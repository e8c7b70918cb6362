package kafka

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

func (c *consumer) onAssigned(_ context.Context, _ *kgo.Client, assigned map[string][]int32) {
	<-c.started
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed || len(assigned) == 0 {
		return
	}
	c.log.Infof("Assigned partitions %v", assigned)
	for topic, partitions := range assigned {
		for _, number := range partitions {
			if tp := (topicPartition{topic, number}); c.owned[tp] == nil {
				c.owned[tp] = startPartition(c, tp, c.leaving[tp])
			}
		}
	}
}

func (c *consumer) onRevoked(_ context.Context, _ *kgo.Client, revoked map[string][]int32) {
	if partitions := c.lookUp(revoked); len(partitions) > 0 {
		c.handOver(partitions, c.conf.revokeTimeout)
		c.log.Infof("Gave up partitions %v", revoked)
	}
}

// onLost runs when the group has moved on without us: too late to finish or commit.
func (c *consumer) onLost(_ context.Context, _ *kgo.Client, lost map[string][]int32) {
	partitions := c.lookUp(lost)
	if len(partitions) == 0 {
		return
	}
	for _, p := range partitions {
		p.cancel()
	}
	c.commitMu.Lock() // lest a commit that is under way be sent after we rejoin
	defer c.commitMu.Unlock()
	c.disown(partitions)
	c.log.Warnf("Lost partitions %v; what was not committed will be delivered again", lost)
}

// handOver lets the batches in flight finish, cancels those that take too
// long, and commits. The next owner starts only afterwards.
func (c *consumer) handOver(partitions []*partition, timeout time.Duration) {
	for _, p := range partitions {
		p.drain()
	}
	waitFor(partitions, timeout/2)
	for _, p := range partitions {
		p.cancel()
	}
	if !waitFor(partitions, timeout/2) {
		c.log.Warn("A cancelled batch is still in the pipeline. nekton's outputs will not write it, but one of Benthos's may.")
	}

	c.commitMu.Lock()
	defer c.commitMu.Unlock()
	if err := c.commit(context.Background(), partitions); err != nil {
		c.log.Warnf("Some records will be delivered again: %v", err)
	}
	c.disown(partitions)
}

func waitFor(partitions []*partition, timeout time.Duration) (allDone bool) {
	deadline := time.After(timeout)
	for _, p := range partitions {
		select {
		case <-p.done:
		case <-deadline:
			return false
		}
	}
	return true
}

func (c *consumer) lookUp(names map[string][]int32) (partitions []*partition) {
	for topic, numbers := range names {
		for _, number := range numbers {
			if p := c.partition(topicPartition{topic, number}); p != nil {
				partitions = append(partitions, p)
			}
		}
	}
	return partitions
}

func (c *consumer) disown(partitions []*partition) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, p := range partitions {
		delete(c.owned, p.topicPartition)
		c.leaving[p.topicPartition] = p
		p.discard()
	}
	maps.DeleteFunc(c.leaving, func(_ topicPartition, p *partition) bool { return isClosed(p.done) })
}

// onStartOffsets notes where each new partition starts. It turns "latest" into
// a number to commit, or a restart would jump over what arrived meanwhile.
func (c *consumer) onStartOffsets(ctx context.Context, offsets map[string]map[int32]kgo.Offset) (map[string]map[int32]kgo.Offset, error) {
	var ends kadm.ListedOffsets
	for topic, partitions := range offsets {
		for number, offset := range partitions {
			p := c.partition(topicPartition{topic, number})
			if p == nil {
				continue
			}
			if committed := offset.EpochOffset(); committed.Offset >= 0 {
				p.startAt(committed, true)
				continue
			}
			switch c.conf.start {
			case startCommitted:
				c.stop(fmt.Errorf("%v: group %q has no offset, and start_offset is committed", p.topicPartition, c.conf.group))
			case startLatest:
				if ends == nil {
					var err error
					if ends, err = c.endOffsets(ctx, c.client, slices.Collect(maps.Keys(offsets))); err != nil {
						return nil, err
					}
				}
				end, _ := ends.Lookup(topic, number)
				partitions[number] = kgo.NewOffset().At(end.Offset)
				p.startAt(kgo.EpochOffset{Epoch: -1, Offset: end.Offset}, false)
			}
		}
	}
	return offsets, nil
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
