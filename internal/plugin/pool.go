package plugin

import "sync"

// SlicePool keeps the memory of finished batches for the next ones. The zero value is ready.
type SlicePool[T any] struct{ spare sync.Pool }

// Get returns an empty slice with room for n items, all zero.
func (p *SlicePool[T]) Get(n int) []T {
	if s, ok := p.spare.Get().(*[]T); ok && cap(*s) >= n {
		return *s
	}
	return make([]T, 0, n+n/4) // so that it also suits a batch that is a little larger
}

// Put takes back a slice that nothing uses any more, and that is zero past its length.
func (p *SlicePool[T]) Put(s []T) {
	clear(s)
	s = s[:0]
	p.spare.Put(&s)
}
