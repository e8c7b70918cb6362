package kafka

import (
	"sync/atomic"

	"github.com/redpanda-data/benthos/v4/public/service"
	"github.com/twmb/franz-go/pkg/kgo"
)

const (
	smallestFetch = 16 << 10
	// largestPrefetch is ample to keep the pipeline busy during the next fetch.
	largestPrefetch = 2 << 20
)

// budget counts what is fetched and not yet written, over all partitions.
type budget struct {
	limit int
	used  atomic.Int64
	freed chan struct{}
	gauge *service.MetricGauge
}

func (b *budget) spend(cost int) { b.gauge.Set(b.used.Add(int64(cost))) }

func (b *budget) refund(cost int) {
	b.spend(-cost)
	signal(b.freed)
}

func (b *budget) exhausted() bool { return b.used.Load() >= int64(b.limit) }

// prefetch is how much to hold beyond each partition's next batch. More would
// only cost memory.
func (b *budget) prefetch() int { return min(b.limit/8, largestPrefetch) }

// fetchSizer keeps what franz-go holds, one response for each broker, in
// proportion to the budget. A broker limits compressed bytes, and a response
// can grow a thousandfold, so the limit follows the ratio of recent responses.
type fetchSizer struct {
	wire, decoded atomic.Int64
	brokers       atomic.Int64
	size          int
}

func (s *fetchSizer) OnFetchBatchRead(_ kgo.BrokerMetadata, _ string, _ int32, m kgo.FetchBatchMetrics) {
	s.wire.Add(int64(m.CompressedBytes))
	s.decoded.Add(int64(m.UncompressedBytes + m.NumRecords*entryOverhead))
}

// next returns the size of the following fetches, which grows gradually.
func (s *fetchSizer) next(target int) int32 {
	if wire, decoded := s.wire.Swap(0), s.decoded.Swap(0); wire > 0 && decoded > 0 {
		fitting := int64(target) * wire / decoded / max(s.brokers.Load(), 1)
		s.size = max(min(int(fitting), 4*s.size), smallestFetch)
	}
	return int32(s.size)
}
