package kafka

import (
	"context"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/nekton/nekton/internal/client/kafka"
)

func (c *consumer) endOffsets(ctx context.Context, client *kafka.Client, topics []string) (kadm.ListedOffsets, error) {
	ctx, cancel := context.WithTimeout(ctx, kafka.RequestTimeout)
	defer cancel()
	admin := kadm.NewClient(client.Client)
	list := admin.ListEndOffsets
	if c.conf.readCommitted {
		list = admin.ListCommittedOffsets
	}
	ends, err := list(ctx, topics...)
	if err == nil {
		err = ends.Error()
	}
	return ends, err
}

// observe keeps the lag true for partitions that are not being fetched.
func (c *consumer) observe(ctx context.Context, admin *kafka.Client, survey kafka.Survey) {
	c.sizer.brokers.Store(int64(survey.Brokers))
	if len(survey.Topics) == 0 {
		return
	}
	ends, _ := c.endOffsets(ctx, admin, survey.Topics) // whatever failed is tried again next time
	for _, p := range c.partitions() {
		if end, ok := ends.Lookup(p.topic, p.partition); ok && end.Err == nil && !c.topics.isDeleted(p.topicID()) {
			p.sawEnd(end.Offset)
		}
	}
}

// observeFromOutside is observe for partitions that are no longer owned, and that
// another member or an operator may move on.
func (c *consumer) observeFromOutside(ctx context.Context, admin *kafka.Client, partitions []*partition) {
	if len(partitions) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, kafka.RequestTimeout)
	defer cancel()
	// Whatever fails is tried again next time.
	committed, _ := kadm.NewClient(admin.Client).FetchOffsets(ctx, c.conf.group)
	ends, _ := c.endOffsets(ctx, admin, topicsOf(partitions))
	for _, p := range partitions {
		if offset, ok := committed.Lookup(p.topic, p.partition); ok && offset.Err == nil && offset.At >= 0 {
			p.sawCommit(offset.At)
		}
		if end, ok := ends.Lookup(p.topic, p.partition); ok && end.Err == nil {
			p.sawEnd(end.Offset)
		}
	}
}

func (p *partition) sawCommit(offset int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.next.Offset = offset
}

// keepLag sets whether the lag is still reported once the partition is given up.
func (p *partition) keepLag(keep bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.keepsLag = keep
	p.reportLag()
}

func (p *partition) sawEnd(end int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.end = end
	p.reportLag()
}

func (p *partition) reportLag() {
	var lag int64
	if (!p.discarded || p.keepsLag) && p.next.Offset != unknownOffset {
		lag = max(p.end-p.next.Offset, 0)
	}
	p.consumer.lag.Set(lag, p.topic, p.label)
}
