package source

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	fetchWait = 100 * time.Millisecond
	// dryFetches is how many answers in a row without a batch show that no more is to come.
	dryFetches = 10
)

// Read returns up to limit records of a partition, from an offset on. Like the
// input, it passes over transaction markers and the gaps that compaction leaves.
func (s *Source) Read(ctx context.Context, p Partition, from int64, limit int) (records []*kgo.Record, err error) {
	if from >= p.End {
		return nil, nil
	}
	empty := new(emptyFetches)
	options := []kgo.Opt{
		kgo.ConsumePartitions(map[string]map[int32]kgo.Offset{p.Topic: {p.Number: kgo.NewOffset().At(from)}}),
		kgo.ConsumeResetOffset(kgo.NoResetOffset()),
		kgo.KeepControlRecords(), // a marker may be all that shows the end
		kgo.FetchMaxWait(fetchWait),
		kgo.WithHooks(empty),
	}
	if s.readCommitted {
		options = append(options, kgo.FetchIsolationLevel(kgo.ReadCommitted()))
	}
	client, err := s.cluster.NewClient(options...)
	if err != nil {
		return nil, err
	}
	defer client.Close()

	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for empty.Load() < dryFetches {
		poll, stop := context.WithTimeout(ctx, fetchWait)
		fetches := client.PollFetches(poll)
		stop()
		for _, r := range fetches.Records() {
			if r.Offset < p.End && !r.Attrs.IsControl() {
				records = append(records, r)
			}
			if len(records) == limit || r.Offset >= p.End-1 {
				return records, nil
			}
		}
		if err := fetches.Err(); err != nil && (ctx.Err() != nil || !errors.Is(err, context.DeadlineExceeded)) {
			return nil, fmt.Errorf("reading %v: %w", p, client.Explain(err))
		}
	}
	return records, nil
}

// emptyFetches counts the answers since the last batch. It finds an end that no
// record shows, because the last offsets were aborted or compacted away.
type emptyFetches struct{ atomic.Int32 }

func (e *emptyFetches) OnBrokerRead(_ kgo.BrokerMetadata, key int16, _ int, _, _ time.Duration, err error) {
	if key == kmsg.Fetch.Int16() && err == nil {
		e.Add(1)
	}
}

func (e *emptyFetches) OnFetchBatchRead(kgo.BrokerMetadata, string, int32, kgo.FetchBatchMetrics) {
	e.Store(0)
}
