package kafka

import (
	"context"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/nekton/nekton/internal/client/kafka"
)

func (c *consumer) onAssigned(_ context.Context, _ *kgo.Client, assigned map[string][]int32) {
	<-c.started
	c.rebalanced.Store(true)
	lease := c.currentLease()
	if lease == nil {
		lease = c.startLease()
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return
	}
	if c.lease = lease; len(assigned) == 0 {
		return
	}
	c.log.Infof("Assigned partitions %v", assigned)
	for topic, partitions := range assigned {
		for _, number := range partitions {
			if tp := (topicPartition{topic, number}); c.owned[tp] == nil {
				c.owned[tp] = startPartition(c, tp, lease)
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
	c.endLease()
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
	c.finishDeletedTopics(partitions, timeout/2)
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
		c.leaving.Store(p.topicPartition, p.done)
		p.discard()
	}
}

// warnOfForeignMembers names the group's members that are not nekton's, unless
// they are in warned. They take partitions whose records then go elsewhere.
func (r *reader) warnOfForeignMembers(ctx context.Context, client *kafka.Client, warned map[string]bool) {
	ctx, cancel := context.WithTimeout(ctx, kafka.RequestTimeout)
	defer cancel()
	group, err := client.DescribeGroup(ctx, r.conf.group)
	if err != nil {
		r.log.Debugf("Cannot see the group's other members: %v", err)
	}
	var foreign []string
	for _, member := range group.Members {
		if name := member.String(); member.ClientID != r.conf.clientID && !strings.HasPrefix(member.ClientID, "nekton") && !warned[name] {
			warned[name], foreign = true, append(foreign, name)
		}
	}
	if len(foreign) > 0 {
		r.log.Warnf("Group %q has members that are not nekton's: %q. They share the partitions with this pipeline, or keep it from joining. "+
			"If a connector is still running, stop it.", r.conf.group, foreign)
	}
}
