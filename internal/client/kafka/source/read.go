package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/nekton/nekton/internal/client/kafka"
)

const (
	fetchWait = 100 * time.Millisecond
	// dryFetches is how many answers in a row without a batch show that no more is to come.
	dryFetches = 10
)

// Read returns up to limit records of a partition, from an offset on.
func (s *Source) Read(ctx context.Context, p Partition, from int64, limit int) (records []*kgo.Record, err error) {
	_, err = s.Scan(ctx, p, from, func(r *kgo.Record) bool {
		records = append(records, r)
		return len(records) != limit
	})
	return records, err
}

// Scan visits a partition's records from an offset to p.End, until visit returns false.
// Like the input, it passes over transaction markers and the gaps that compaction leaves.
// dry says that the broker stopped sending before any record showed the end.
func (s *Source) Scan(ctx context.Context, p Partition, from int64, visit func(*kgo.Record) bool) (dry bool, err error) {
	if from >= p.End {
		return false, nil
	}
	empty := new(emptyFetches)
	options := []kgo.Opt{
		kgo.ConsumePartitions(map[string]map[int32]kgo.Offset{p.Topic: {p.Number: kgo.NewOffset().At(from)}}),
		kgo.ConsumeResetOffset(kgo.NoResetOffset()),
		kgo.KeepControlRecords(), // a marker may be all that shows the end
		kgo.FetchMaxWait(fetchWait),
		kgo.WithHooks(empty),
	}
	client, err := s.newReader(options...)
	if err != nil {
		return false, err
	}
	defer client.Close()

	for heard := time.Now(); empty.Load() < dryFetches; {
		poll, stop := context.WithTimeout(ctx, fetchWait)
		fetches := client.PollFetches(poll)
		stop()
		for r := range fetches.RecordsAll() {
			if r.Offset < p.End && !r.Attrs.IsControl() && !visit(r) || r.Offset >= p.End-1 {
				return false, nil
			}
			heard = time.Now()
		}
		if err := fetches.Err(); err != nil && (ctx.Err() != nil || time.Since(heard) > patience || !errors.Is(err, context.DeadlineExceeded)) {
			return false, fmt.Errorf("reading %v: %w", p, client.Explain(err))
		}
	}
	return true, nil
}

// Follow visits the records that arrive from now on, until ctx ends or visit fails.
// It calls started once nothing can be missed.
func (s *Source) Follow(ctx context.Context, started func(State), visit func(*kgo.Record) error) error {
	state, err := s.State(ctx)
	if err != nil {
		return err
	}
	ends := map[string]map[int32]kgo.Offset{}
	for _, p := range state.Partitions {
		if ends[p.Topic] == nil {
			ends[p.Topic] = map[int32]kgo.Offset{}
		}
		ends[p.Topic][p.Number] = kgo.NewOffset().At(p.End)
	}
	client, err := s.newReader(kgo.ConsumePartitions(ends), kgo.FetchMaxBytes(1<<20))
	if err != nil {
		return err
	}
	defer client.Close()
	for started(state); ; {
		fetches := client.PollFetches(ctx)
		for r := range fetches.RecordsAll() {
			if err := visit(r); err != nil {
				return err
			}
		}
		if err := fetches.Err(); err != nil {
			return cmp.Or(ctx.Err(), client.Explain(err))
		}
	}
}

func (s *Source) newReader(options ...kgo.Opt) (*kafka.Client, error) {
	if s.readCommitted {
		options = append(options, kgo.FetchIsolationLevel(kgo.ReadCommitted()))
	}
	return s.cluster.NewClient(options...)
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
