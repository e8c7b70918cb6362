package hbase

import (
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestTheCacheKeepsTheNewestWordOnEachRow(t *testing.T) {
	const rows = 8
	rapid.Check(t, func(t *rapid.T) {
		var cache regionCache
		var want [rows]*region
		forget := func(r *region) {
			for row := range want {
				if want[row] == r {
					want[row] = nil
				}
			}
		}
		t.Repeat(map[string]func(*rapid.T){
			"split or merge": func(t *rapid.T) {
				start := rapid.IntRange(0, rows-1).Draw(t, "start")
				end := rapid.IntRange(start+1, rows).Draw(t, "end")
				bound := func(row int) []byte { return []byte{byte(row)}[:min(1, row%rows)] } // the outer two are empty
				r := &region{start: bound(start), end: bound(end)}
				cache.add(people, r)
				for row := start; row < end; row++ {
					forget(want[row])
					want[row] = r
				}
			},
			"forget": func(t *rapid.T) {
				if r := want[rapid.IntRange(0, rows-1).Draw(t, "row")]; r != nil {
					cache.forget(people, r)
					forget(r)
				}
			},
			"": func(t *rapid.T) {
				for row, r := range want {
					require.Same(t, r, cache.find(people, []byte{byte(row)}), "row %d", row)
				}
			},
		})
	})
}
