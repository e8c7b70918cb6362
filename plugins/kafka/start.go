package kafka

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"sync"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/nekton/nekton/internal/client/kafka"
)

// onStartOffsets decides where each newly assigned partition starts. An error has
// franz-go join the group again.
func (c *consumer) onStartOffsets(ctx context.Context, offsets map[string]map[int32]kgo.Offset) (map[string]map[int32]kgo.Offset, error) {
	if len(offsets) == 0 {
		return offsets, nil
	}
	topics := slices.Collect(maps.Keys(offsets))
	ctx, cancel := context.WithTimeout(ctx, 2*kafka.RequestTimeout)
	defer cancel()
	if _, err := c.survey(ctx, c.client, kafka.Named(topics...)); err != nil {
		return nil, err
	}
	commits, err := kadm.NewClient(c.client.Client).FetchOffsets(ctx, c.conf.group)
	if err != nil {
		return nil, err
	}
	bounds := sync.OnceValue(func() bounds { return c.bounds(ctx, topics...) })
	for topic, partitions := range offsets {
		earliest, latest := c.stampedPartitions(commits[topic])
		c.topics.sawStamps(topic, latest)
		shape, _ := c.topics.shape(topic)
		for number, offset := range partitions {
			p := c.partition(topicPartition{topic, number})
			if p == nil {
				continue
			}
			p.setTopicID(shape.ID)
			committed := offset.EpochOffset()
			stamped, _ := readStamp(commits[topic][number].Metadata)
			ofDeletedTopic := c.topics.isDeleted(stamped.ID)
			switch {
			case committed.Offset >= 0 && !ofDeletedTopic:
				p.startAt(committed, true)
			case c.conf.start == startCommitted && !ofDeletedTopic:
				c.stop(fmt.Errorf("%v: group %q has no offset, and start_offset is committed", p.topicPartition, c.conf.group))
			case c.conf.start == startLatest || ofDeletedTopic:
				// A number is committed at once, or a restart would jump over what arrives meanwhile.
				first, start, err := bounds().of(p.topicPartition)
				if err != nil {
					return nil, err
				}
				if ofDeletedTopic || number >= earliest || c.topics.appeared(p.topicPartition) {
					start = first
				}
				partitions[number] = kgo.NewOffset().At(start)
				p.startAt(kgo.EpochOffset{Epoch: -1, Offset: start}, false)
			}
		}
	}
	return offsets, nil
}

// stampedPartitions returns the least and the most partitions that a topic had
// when the group committed its offsets.
func (c *consumer) stampedPartitions(commits map[int32]kadm.OffsetResponse) (least, most int32) {
	least = math.MaxInt32
	for _, commit := range commits {
		if shape, ok := readStamp(commit.Metadata); ok && !c.topics.isDeleted(shape.ID) {
			least, most = min(least, shape.Partitions), max(most, shape.Partitions)
		}
	}
	return least, most
}

// bounds is where some topics' partitions start and end.
type bounds struct {
	starts, ends kadm.ListedOffsets
	err          error // why some are not listed
}

// bounds leaves a partition's error with it, so that one without a leader does not
// hold up the others.
func (c *consumer) bounds(ctx context.Context, topics ...string) (b bounds) {
	ctx, cancel := context.WithTimeout(ctx, kafka.RequestTimeout)
	defer cancel()
	var startsErr, endsErr error
	b.starts, startsErr = kadm.NewClient(c.client.Client).ListStartOffsets(ctx, topics...)
	b.ends, endsErr = c.endOffsets(ctx, c.client, topics)
	b.err = cmp.Or(startsErr, endsErr)
	return b
}

func (b bounds) of(tp topicPartition) (start, end int64, err error) {
	first, hasStart := b.starts.Lookup(tp.topic, tp.partition)
	last, hasEnd := b.ends.Lookup(tp.topic, tp.partition)
	if !hasStart || !hasEnd {
		return 0, 0, cmp.Or[error](b.err, kerr.UnknownTopicOrPartition)
	}
	return first.Offset, last.Offset, cmp.Or(first.Err, last.Err)
}
