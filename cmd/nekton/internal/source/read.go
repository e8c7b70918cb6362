package source

import (
	"context"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// Read returns up to limit records of a partition, from an offset on. Like the
// input, it passes over transaction markers and the gaps that compaction leaves.
func (s *Source) Read(ctx context.Context, p Partition, from int64, limit int) (records []*kgo.Record, err error) {
	if from >= p.End {
		return nil, nil
	}
	options := []kgo.Opt{
		kgo.ConsumePartitions(map[string]map[int32]kgo.Offset{p.Topic: {p.Number: kgo.NewOffset().At(from)}}),
		kgo.ConsumeResetOffset(kgo.NoResetOffset()),
		kgo.KeepControlRecords(), // a marker may be all that shows the end
		kgo.FetchMaxWait(100 * time.Millisecond),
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
	for {
		fetches := client.PollFetches(ctx)
		for _, r := range fetches.Records() {
			if r.Offset < p.End && !r.Attrs.IsControl() {
				records = append(records, r)
			}
			if len(records) == limit || r.Offset >= p.End-1 {
				return records, nil
			}
		}
		if err := fetches.Err(); err != nil {
			return nil, fmt.Errorf("reading %v: %w", p, client.Explain(err))
		}
	}
}
