package schema

import lru "github.com/hashicorp/golang-lru/v2"

// cacheSize is far above the number of schema versions that one pipeline meets.
const cacheSize = 1024

// Cache remembers what was derived from each schema, by identity.
type Cache[V any] struct {
	derive  func(*Schema) V
	derived *lru.Cache[*Schema, V]
}

// NewCache returns a bounded cache around derive, safe for concurrent use.
func NewCache[V any](derive func(*Schema) V) *Cache[V] {
	derived, _ := lru.New[*Schema, V](cacheSize) // fails only for a size below 1
	return &Cache[V]{derive: derive, derived: derived}
}

// Get returns derive(s). Callers that race get the same value.
func (c *Cache[V]) Get(s *Schema) V {
	if v, ok := c.derived.Get(s); ok {
		return v
	}
	v := c.derive(s)
	if first, raced, _ := c.derived.PeekOrAdd(s, v); raced {
		return first
	}
	return v
}
