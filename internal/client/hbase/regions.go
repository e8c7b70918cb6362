package hbase

import (
	"bytes"
	"slices"
	"sync"

	"github.com/nekton/nekton/internal/client/hbase/wire"
)

// region is a range of a table's rows, and where it was last seen. Its name
// and keys hold users' data, and so stay out of errors.
type region struct {
	name       []byte
	start, end []byte // an empty end has no bound
	server     string
}

func (r *region) endsAfter(row []byte) bool { return len(r.end) == 0 || bytes.Compare(row, r.end) < 0 }
func (r *region) holds(row []byte) bool     { return bytes.Compare(r.start, row) <= 0 && r.endsAfter(row) }
func (r *region) overlaps(o *region) bool   { return r.endsAfter(o.start) && o.endsAfter(r.start) }
func (r *region) endpoint() endpoint        { return endpoint{r.server, wire.ClientService} }

func specifier(regionName []byte) wire.Message {
	return wire.Message{}.AddUint(wire.SpecifierType, wire.ByRegionName).Add(wire.SpecifierValue, regionName)
}

// regionCache keeps each table's known regions in order, without overlaps.
type regionCache struct {
	mu     sync.RWMutex
	tables map[Table][]*region
}

func compareStart(r *region, row []byte) int { return bytes.Compare(r.start, row) }

func (c *regionCache) find(table Table, row []byte) *region {
	c.mu.RLock()
	defer c.mu.RUnlock()
	regions := c.tables[table]
	i, exact := slices.BinarySearchFunc(regions, row, compareStart)
	if !exact {
		i--
	}
	if i < 0 || !regions[i].endsAfter(row) {
		return nil
	}
	return regions[i]
}

// add replaces whatever r overlaps, which has since been split or merged.
func (c *regionCache) add(table Table, r *region) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.tables == nil {
		c.tables = map[Table][]*region{}
	}
	regions := slices.DeleteFunc(c.tables[table], r.overlaps)
	i, _ := slices.BinarySearchFunc(regions, r.start, compareStart)
	c.tables[table] = slices.Insert(regions, i, r)
}

func (c *regionCache) forget(table Table, r *region) {
	c.mu.Lock()
	defer c.mu.Unlock()
	regions := c.tables[table]
	if i, found := slices.BinarySearchFunc(regions, r.start, compareStart); found && regions[i] == r {
		c.tables[table] = slices.Delete(regions, i, i+1)
	}
}

func (c *regionCache) forgetServer(server string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for table, regions := range c.tables {
		c.tables[table] = slices.DeleteFunc(regions, func(r *region) bool { return r.server == server })
	}
}
