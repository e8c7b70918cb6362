package kafka

import (
	"sync/atomic"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/plugin"
)

// largestPrefetch is ample to keep the pipeline busy during the next fetch.
const largestPrefetch = 2 << 20

// budget counts what is fetched and not yet written, over all partitions.
type budget struct {
	limit int
	used  atomic.Int64
	freed chan struct{}
	gauge *service.MetricGauge
	// process is the budget that this input shares with the others in its process.
	process *plugin.Memory
}

func (b *budget) spend(cost int) {
	b.gauge.Set(b.used.Add(int64(cost)))
	b.process.Spend(int64(cost))
}

func (b *budget) refund(cost int) {
	b.spend(-cost)
	plugin.Wake(b.freed)
}

func (b *budget) exhausted() bool {
	used := b.used.Load()
	return used >= int64(b.limit) || b.process.Denies(used)
}

// prefetch is how much to hold beyond each partition's next batch. More would
// only cost memory.
func (b *budget) prefetch() int {
	return int(min(int64(b.limit/8), largestPrefetch, b.process.Share()/2))
}
