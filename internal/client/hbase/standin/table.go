package standin

import (
	"fmt"
	"strings"

	"github.com/nekton/nekton/internal/client/hbase/wire"
)

type table struct {
	name, family string
	regions      []*region
	rows         map[string]*row
	Restrictions
}

type region struct {
	table      *table
	id         uint64
	start, end string
	server     int
	split      bool
}

func (c *Cluster) createTable(name, family string) {
	c.tables[name] = &table{name: name, family: family, rows: map[string]*row{}}
	c.addRegion(c.tables[name], "", "", 1)
}

func (c *Cluster) addRegion(t *table, start, end string, server int) {
	c.regionIDs++
	t.regions = append(t.regions, &region{table: t, id: c.regionIDs, start: start, end: end, server: server})
}

func (r *region) name() string { return fmt.Sprintf("%s,%s,%013d", r.table.name, r.start, r.id) }

func (r *region) holds(key string) bool { return r.start <= key && (r.end == "" || key < r.end) }

func (t *table) regionOf(key string) *region {
	for _, r := range t.regions {
		if !r.split && r.holds(key) {
			return r
		}
	}
	return nil
}

// served returns the region that a request names, if this server has it.
func (c *Cluster) served(server int, specifier wire.Message) *region {
	name := specifier.Text(wire.SpecifierValue)
	tableName, _, _ := strings.Cut(name, ",")
	if t := c.tables[tableName]; t != nil && specifier.Uint(wire.SpecifierType) == wire.ByRegionName {
		for _, r := range t.regions {
			if r.name() == name && r.server == server && !r.split && !t.Disabled {
				return r
			}
		}
	}
	return nil
}

func (t *table) row(key string) *row {
	if t.rows[key] == nil {
		t.rows[key] = &row{cells: map[string]version{}, columnDeletes: map[string]int64{}}
	}
	return t.rows[key]
}

// row keeps each column's newest version, and the newest delete markers. A marker
// hides whatever is not newer than itself, whichever came first.
type row struct {
	cells         map[string]version
	columnDeletes map[string]int64
	rowDelete     int64
}

type version struct {
	value     string
	timestamp int64
}

func (r *row) apply(cell wire.Cell) {
	switch qualifier := string(cell.Qualifier); {
	case cell.Type == wire.DeleteColumnCell:
		r.columnDeletes[qualifier] = max(r.columnDeletes[qualifier], cell.Timestamp)
	case cell.Timestamp >= r.cells[qualifier].timestamp:
		r.cells[qualifier] = version{string(cell.Value), cell.Timestamp}
	}
}

func (r *row) visible() map[string]string {
	values := map[string]string{}
	for qualifier, v := range r.cells {
		if v.timestamp > max(r.rowDelete, r.columnDeletes[qualifier]) {
			values[qualifier] = v.value
		}
	}
	return values
}
