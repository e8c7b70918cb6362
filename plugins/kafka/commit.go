package kafka

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/nekton/nekton/internal/client/kafka"
	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/plugin"
)

const (
	commitTimeout = 3 * time.Second
	// commitPatience lets commits fail through a rebalance without the pipeline waiting.
	commitPatience = 10 * time.Second
)

func (c *consumer) commitRegularly(ctx context.Context) {
	commits := c.reporter.Another()
	defer commits.Clear()
	for plugin.Sleep(ctx, untilTick(c.conf.commitPeriod)) {
		c.commitMu.Lock()
		// Not cut short at shutdown, or it could land after the final commit.
		err := c.commit(context.WithoutCancel(ctx), c.partitions())
		c.commitMu.Unlock()
		switch {
		case err == nil:
			commits.Clear()
		case fault.KindOf(err) == fault.KindFatal:
			c.stop(err)
		default:
			c.trouble.Report(ctx, err)
			commits.WaitAfter(commitPatience+c.conf.commitPeriod, err)
		}
	}
}

// commit stores each partition's next offset to read. The caller holds commitMu.
func (c *consumer) commit(ctx context.Context, partitions []*partition) error {
	// Before Kafka 4.2 a commit goes by the topic's name, so that of a deleted topic
	// would land on a new one.
	partitions, _ = c.byTopicsExistence(ctx, partitions, func(p *partition) bool {
		_, changed := p.uncommitted()
		return changed
	})
	offsets := map[string]map[int32]kgo.EpochOffset{}
	var changed []*partition
	for _, p := range partitions {
		next, ok := p.uncommitted()
		if !ok || c.partition(p.topicPartition) != p {
			continue
		}
		if offsets[p.topic] == nil {
			offsets[p.topic] = map[int32]kgo.EpochOffset{}
		}
		offsets[p.topic][p.partition] = next
		changed = append(changed, p)
	}
	if changed == nil {
		return nil
	}

	ctx, cancel := context.WithTimeout(ctx, commitTimeout)
	defer cancel()
	var failure error
	c.client.CommitOffsetsSync(kgo.PreCommitFnContext(ctx, c.stampOffsets), offsets, func(_ *kgo.Client, _ *kmsg.OffsetCommitRequest, response *kmsg.OffsetCommitResponse, err error) {
		if failure = err; err != nil {
			return
		}
		for _, topic := range response.Topics {
			for _, partition := range topic.Partitions {
				failure = cmp.Or(failure, kerr.ErrorForCode(partition.ErrorCode))
			}
		}
	})
	if failure != nil {
		return fmt.Errorf("committing offsets: %w", c.client.Explain(failure))
	}
	for _, p := range changed {
		p.markCommitted(offsets[p.topic][p.partition].Offset)
	}
	return nil
}

func (c *consumer) stampOffsets(request *kmsg.OffsetCommitRequest) error {
	for _, topic := range request.Topics {
		shape, _ := c.topics.shape(topic.Topic)
		for i, committed := range topic.Partitions {
			if p := c.partition(topicPartition{topic.Topic, committed.Partition}); p != nil {
				topic.Partitions[i].Metadata = new(stamp(kafka.Shape{ID: p.topicID(), Partitions: shape.Partitions}))
			}
		}
	}
	return nil
}
