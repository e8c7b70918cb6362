package hotcache

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestKeepsTheKeysUsedLast(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const size = 3
		cache := New[int, int](size)
		var recent []int
		for _, key := range rapid.SliceOf(rapid.IntRange(0, 5)).Draw(t, "keys") {
			value, ok := cache.Get(key)
			require.Equal(t, slices.Contains(recent, key), ok)
			if !ok {
				value = cache.Add(key, -key)
			}
			require.Equal(t, -key, value)
			require.Equal(t, -key, cache.Add(key, 99), "the first value stays")
			last, _, _ := cache.Last()
			require.Equal(t, key, last)

			recent = append(slices.DeleteFunc(recent, func(k int) bool { return k == key }), key)
			recent = recent[max(len(recent)-size, 0):]
		}
	})
}
