// Package hotcache is a bounded cache for what each record looks up, such as the
// plan of its schema. Most records want what the last one did, and that takes no lock.
package hotcache

import (
	"sync/atomic"

	lru "github.com/hashicorp/golang-lru/v2"
)

// Cache drops the least recently used entry when it is full. It is safe for
// concurrent use.
type Cache[K comparable, V any] struct {
	last    atomic.Pointer[entry[K, V]]
	entries *lru.Cache[K, *entry[K, V]]
}

type entry[K comparable, V any] struct {
	key   K
	value V
}

// New returns a cache of size entries, and at least one.
func New[K comparable, V any](size int) *Cache[K, V] {
	entries, _ := lru.New[K, *entry[K, V]](max(size, 1)) // fails only for a size below 1
	return &Cache[K, V]{entries: entries}
}

// Get looks up a key.
func (c *Cache[K, V]) Get(key K) (value V, ok bool) {
	if e := c.last.Load(); e != nil && e.key == key {
		return e.value, true
	}
	e, ok := c.entries.Get(key)
	if !ok {
		return value, false
	}
	c.last.Store(e)
	return e.value, true
}

// Last returns the entry that was used last, for a caller whose key is costly to build.
func (c *Cache[K, V]) Last() (key K, value V, ok bool) {
	if e := c.last.Load(); e != nil {
		return e.key, e.value, true
	}
	return key, value, false
}

// Add stores a value unless the key has one, and returns the one that it then has.
func (c *Cache[K, V]) Add(key K, value V) V {
	e := &entry[K, V]{key, value}
	if first, raced, _ := c.entries.PeekOrAdd(key, e); raced {
		e = first
	}
	c.last.Store(e)
	return e.value
}
