package plugin

import (
	"math"
	"sync/atomic"
)

// Memory is one budget for what all inputs of a process have fetched and not yet written.
// Half of it goes to whoever comes first. The other half is kept in equal shares, so that
// pipelines that are stuck cannot starve the others. A nil Memory has no limit.
type Memory struct {
	Limit int64

	used, inputs atomic.Int64
}

// Join gives an input its share, until it leaves.
func (m *Memory) Join() (leave func()) {
	if m == nil {
		return func() {}
	}
	m.inputs.Add(1)
	return func() { m.inputs.Add(-1) }
}

// Spend counts bytes, or gives them back if they are negative.
func (m *Memory) Spend(bytes int64) {
	if m != nil {
		m.used.Add(bytes)
	}
}

// Share is what each input may hold, whatever the others do.
func (m *Memory) Share() int64 {
	if m == nil {
		return math.MaxInt64
	}
	return m.Limit / 2 / max(m.inputs.Load(), 1)
}

// Denies reports whether an input that holds this much must wait before it fetches more.
func (m *Memory) Denies(held int64) bool {
	return m != nil && m.used.Load() >= m.Limit/2 && held >= m.Share()
}
