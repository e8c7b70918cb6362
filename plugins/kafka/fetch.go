package kafka

import (
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/nekton/nekton/internal/client/kafka"
	"github.com/nekton/nekton/internal/fault"
)

const smallestFetch = 16 << 10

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

var errFetchFull = errors.New("the fetch has used up its memory")

// boundedDecompressor stops a fetch that grows far more than fetchSizer expected.
// franz-go then keeps the batches before, and fetches the rest again. The limit can
// be passed by one producer's batch, which is decompressed whole.
type boundedDecompressor struct {
	kgo.Decompressor
	limit int64
	used  atomic.Int64 // since the last poll
}

func newBoundedDecompressor(limit int) *boundedDecompressor {
	return &boundedDecompressor{Decompressor: kgo.DefaultDecompressor(), limit: int64(limit)}
}

func (d *boundedDecompressor) Decompress(src []byte, codec kgo.CompressionCodecType) ([]byte, error) {
	if d.used.Load() > d.limit {
		return nil, errFetchFull
	}
	out, err := d.Decompressor.Decompress(src, codec)
	d.used.Add(int64(len(out)))
	return out, err
}

func (d *boundedDecompressor) reset() { d.used.Store(0) }

// oversizedFetches stops on a response that is too large to read, which franz-go
// would ask for again and again, in silence.
type oversizedFetches struct{ *reader }

func (o oversizedFetches) OnBrokerRead(broker kgo.BrokerMetadata, key int16, _ int, _, _ time.Duration, err error) {
	if key == kmsg.Fetch.Int16() && err != nil && strings.Contains(err.Error(), "invalid large response size") { // it has no type
		o.stop(fault.Fatal(fmt.Errorf("broker %d has a record that is larger than the %d MiB that nekton can read; "+
			"nekton offsets shows the partition that lags, and can reset past it", broker.NodeID, kafka.LargestResponse>>20)))
	}
}

// fetchPacer spaces fetches out while the consumer has caught up. On a trickle, the
// cost is in waking up, and is the same for one record as for a hundred.
type fetchPacer struct {
	interval time.Duration
	caughtUp atomic.Bool
}

// options has franz-go call wait just before it sends each fetch, which it does
// for only this one function.
func (f *fetchPacer) options() []kgo.Opt {
	if f.interval == 0 {
		return nil
	}
	return []kgo.Opt{kgo.ConsumePreferringLagFn(func(map[string]map[int32]int64, []string, map[string][]int32) ([]string, map[string][]int32) {
		if f.caughtUp.Load() {
			time.Sleep(untilTick(f.interval))
		}
		return nil, nil // leaves the order alone
	})}
}

// observe notes whether a poll has left nothing behind. It returns how long it
// will then be until the next fetch.
func (f *fetchPacer) observe(fetches kgo.Fetches) (pause time.Duration) {
	caughtUp := true
	fetches.EachPartition(func(p kgo.FetchTopicPartition) {
		if n := len(p.Records); n > 0 && p.Records[n-1].Offset+1 < min(p.HighWatermark, p.LastStableOffset) {
			caughtUp = false
		}
	})
	if f.caughtUp.Store(caughtUp); !caughtUp {
		return 0
	}
	return f.interval
}
