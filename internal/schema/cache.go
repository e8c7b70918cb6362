package schema

import "github.com/nekton/nekton/internal/hotcache"

// cacheSize is far above the number of schema versions that one pipeline meets.
const cacheSize = 1024

// Cache remembers what was derived from each schema, by identity.
type Cache[V any] struct {
	derive  func(*Schema) V
	derived *hotcache.Cache[*Schema, V]
}

// NewCache returns a bounded cache around derive, safe for concurrent use.
func NewCache[V any](derive func(*Schema) V) *Cache[V] {
	return &Cache[V]{derive: derive, derived: hotcache.New[*Schema, V](cacheSize)}
}

// Get returns derive(s). Callers that race get the same value.
func (c *Cache[V]) Get(s *Schema) V {
	if v, ok := c.derived.Get(s); ok {
		return v
	}
	return c.derived.Add(s, c.derive(s))
}
