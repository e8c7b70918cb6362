package sql

import (
	"bytes"
	"slices"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/nekton/nekton/internal/client/database"
	"github.com/nekton/nekton/internal/record"
)

// change is what one record does to one row.
type change struct {
	table   *database.Table
	key     []int // empty to append
	row     database.Row
	deletes bool

	index  int // in the batch
	origin record.Origin
}

// follows reports whether both changes come from one Kafka record.
func (c change) follows(before change) bool {
	return c.origin.Delivery != nil && c.origin == before.origin
}

func (c change) statement() database.Statement {
	return database.Statement{Table: c.table, Key: c.key, Delete: c.deletes, Rows: []database.Row{c.row}}
}

func unfolded(changes []change) []database.Statement {
	statements := make([]database.Statement, len(changes))
	for i, c := range changes {
		statements[i] = c.statement()
	}
	return statements
}

// outcome is what a run of changes does to one key.
type outcome struct {
	*change
	identity string
	// replaces is set if the row was deleted first, so that what it leaves out is reset.
	replaces bool
}

// fold returns statements with the effect of the changes, and one outcome for each key.
//
// Rows that stay deleted go last, so that ON DELETE CASCADE reaches no row that an
// earlier change had moved away. An order that a constraint forbids is refused,
// and write.apply then restores the original one.
func fold(changes []change) (statements []database.Statement) {
	for len(changes) > 0 {
		outcomes, n := foldRun(changes)
		statements = appendGrouped(statements, outcomes, true, func(o *outcome) bool { return o.replaces })
		statements = appendGrouped(statements, outcomes, false, func(o *outcome) bool { return !o.deletes })
		statements = appendGrouped(statements, outcomes, true, func(o *outcome) bool { return o.deletes })
		changes = changes[n:]
	}
	return statements
}

// foldRun folds the first n changes. It stops where it cannot tell which of them
// are to the same row: if a table is described anew or keyed by other columns, or at
// a key that the server's collation may hold equal to an earlier one.
func foldRun(changes []change) (outcomes []outcome, n int) {
	type rowID struct {
		table *database.Table
		key   string
	}
	outcomes = make([]outcome, 0, len(changes))
	places, firsts := make(map[rowID]int, len(changes)), map[database.Name]*change{}
	var buffer []byte
	for n := range changes {
		c := &changes[n]
		if n == 0 || !c.isKeyedAs(&changes[n-1]) {
			if first := firsts[c.table.Name]; first != nil && !c.isKeyedAs(first) {
				return outcomes, n
			}
			firsts[c.table.Name] = c
		}
		if len(c.key) == 0 {
			outcomes = append(outcomes, outcome{change: c})
			continue
		}
		var identity, similar string
		buffer, identity, similar = c.identify(buffer)
		place, seen := places[rowID{c.table, similar}]
		switch {
		case !seen:
			places[rowID{c.table, similar}] = len(outcomes)
			outcomes = append(outcomes, outcome{change: c, identity: identity})
		case outcomes[place].identity != identity:
			return outcomes, n
		default:
			outcomes[place].add(c)
		}
	}
	return outcomes, len(changes)
}

func (c *change) isKeyedAs(other *change) bool {
	return c.table == other.table && slices.Equal(c.key, other.key)
}

// add leaves both changes as they are, since each may be folded again without the other.
func (o *outcome) add(c *change) {
	if c.deletes || o.deletes {
		o.replaces, o.change = !c.deletes, c
		return
	}
	merged := *c
	merged.row = slices.Clone(o.row)
	for i, value := range c.row {
		if value.Set {
			merged.row[i] = value
		}
	}
	o.change = &merged
}

// identify returns the change's key, and a form of it without case, accents or
// padding in the columns whose collation may ignore those.
func (c *change) identify(buffer []byte) (_ []byte, identity, similar string) {
	buffer = buffer[:0]
	collated := false
	for _, i := range c.key {
		buffer = c.table.Columns[i].AppendKey(buffer, c.row[i].Data)
		collated = collated || c.table.Columns[i].Collated
	}
	if identity = string(buffer); !collated {
		return buffer, identity, identity
	}
	buffer = buffer[:0]
	for _, i := range c.key {
		data := c.row[i].Data
		if c.table.Columns[i].Collated {
			data = bytes.Map(func(r rune) rune {
				if unicode.Is(unicode.Mn, r) {
					return -1
				}
				return unicode.ToLower(r)
			}, norm.NFKD.Bytes(bytes.TrimRight(data, " ")))
		}
		buffer = c.table.Columns[i].AppendKey(buffer, data)
	}
	return buffer, identity, string(buffer)
}

// appendGrouped appends a statement for each table and set of columns among the wanted outcomes.
func appendGrouped(statements []database.Statement, outcomes []outcome, deletes bool, wanted func(*outcome) bool) []database.Statement {
	groups := map[*database.Table]map[string]int{}
	var table *database.Table
	var shapes map[string]int // the table's
	var shape []byte
	for i := range outcomes {
		o := &outcomes[i]
		if !wanted(o) {
			continue
		}
		shape = shape[:0]
		for column := 0; column < len(o.row) && !deletes; column++ {
			if shape = append(shape, 0); o.row[column].Set {
				shape[column] = 1
			}
		}
		if o.table != table {
			if table = o.table; groups[table] == nil {
				groups[table] = map[string]int{}
			}
			shapes = groups[table]
		}
		place, found := shapes[string(shape)]
		if !found {
			place = len(statements)
			shapes[string(shape)] = place
			statements = append(statements, database.Statement{Table: o.table, Key: o.key, Delete: deletes})
		}
		statements[place].Rows = append(statements[place].Rows, o.row)
	}
	return statements
}
