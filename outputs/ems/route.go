package ems

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/record"
)

// The bounds on what names from data can cost.
const (
	maxTables         = 5000 // whose columns are remembered
	maxLabelledTables = 1000 // with metrics of their own
	maxNameBytes      = 255
	otherTables       = "(other)"
)

// destination is where a record goes. A table that gets another key starts afresh.
type destination struct {
	table string
	keys  string // joined with commas
}

// destinationOf returns an error that makes the record bad.
func (c *config) destinationOf(rec *record.Record) (to destination, err error) {
	if to.table, err = c.table.Text(rec); err != nil {
		return to, err
	}
	switch to.table = strings.TrimSpace(to.table); {
	case !c.manyTables:
	case to.table == "", to.table == "null": // what Bloblang makes of missing metadata
		return to, errors.New("table is empty or null for this record; nekton_table is set by qlik_decode, cdc_normalize and Debezium's unwrap")
	case !isName(to.table):
		return to, fmt.Errorf("table must be at most %d bytes of printable text", maxNameBytes)
	}
	keys := c.primaryKeys
	if c.sourceKeys {
		if listed, known := rec.PrimaryKeys(); known {
			keys = listed
		} else if len(keys) == 0 {
			return to, errors.New("source_primary_keys is set, and the record has no list in nekton_primary_keys; put qlik_decode first, or set primary_keys")
		}
		if slices.ContainsFunc(keys, func(key string) bool { return !isName(key) || strings.Contains(key, ",") }) {
			return to, fmt.Errorf("each name in nekton_primary_keys must be 1 to %d bytes of printable text, without a comma", maxNameBytes)
		}
	}
	to.keys = strings.Join(keys, ",")
	return to, nil
}

func isName(text string) bool {
	return text != "" && len(text) <= maxNameBytes && utf8.ValidString(text) && !strings.ContainsFunc(text, unicode.IsControl)
}

// tables keeps the state of the tables that were written last.
type tables struct {
	conf       *config
	log        *service.Logger
	showsNames bool // see table

	mu       sync.Mutex
	recent   *simplelru.LRU[destination, *table]
	labelled map[string]string // a table's latest keys, by its name
	overflow sync.Once
}

func newTables(conf *config, log *service.Logger) *tables {
	recent, _ := simplelru.NewLRU[destination, *table](maxTables, nil) // fails only for a size below 1
	return &tables{conf: conf, log: log, recent: recent, labelled: map[string]string{}}
}

func (ts *tables) get(to destination) *table {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	if t, ok := ts.recent.Get(to); ok {
		return t
	}
	t := newTable(ts.conf, to, ts.log)
	t.showsNames = ts.showsNames
	earlierKeys, seen := ts.labelled[to.table]
	if seen && earlierKeys != to.keys {
		t.log.Warnf("The primary key of table %q has changed from [%s] to [%s]. Rows in EMS keep the old one, so load the table again.", to.table, earlierKeys, to.keys)
	}
	if ts.conf.sourceKeys && to.keys == "" {
		t.log.Warnf("Table %q has no primary key at the source, so an update or a delete adds a row in EMS and replaces none.", to.table)
	}
	label := otherTables
	if seen || len(ts.labelled) < maxLabelledTables {
		ts.labelled[to.table], label = to.keys, to.table
	}
	if ts.conf.manyTables {
		t.labels = []string{label}
	}
	if ts.recent.Add(to, t) {
		ts.overflow.Do(func() {
			ts.log.Warnf("There are more tables than the %d that are remembered, so the types of those used least are inferred anew. Check that table names a table and not a row.", maxTables)
		})
	}
	return t
}

// all returns the tables in the order of their names.
func (ts *tables) all() []*table {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	return slices.SortedFunc(slices.Values(ts.recent.Values()), func(a, b *table) int { return strings.Compare(a.target.Table, b.target.Table) })
}
