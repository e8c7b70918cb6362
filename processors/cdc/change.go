package cdc

import (
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/nekton/nekton/internal/format/debezium"
	"github.com/nekton/nekton/internal/jsondoc"
	"github.com/nekton/nekton/internal/record"
	"github.com/nekton/nekton/internal/schema"
)

// reader finds the changes in one format's event, given its schema if it has one.
type reader func(rec *record.Record, declared *schema.Schema) ([]change, error)

// operation is a DML record's op_type, or one of two things that have none.
type operation string

const (
	opInsert   operation = "I"
	opUpdate   operation = "U"
	opDelete   operation = "D"
	opTruncate operation = "truncate"
	opDeclare  operation = "declare"
)

// change is what an event says, whatever its format.
type change struct {
	op            operation
	table         string   // empty if the event names none
	keys          []string // empty if the event lists none
	before, after row
	// withheld are columns that the row has, but whose values after lacks.
	withheld row
	// moved marks an insert that is the second half of a key change.
	moved bool
	// origin is known only of Debezium's changes.
	origin debezium.Origin
}

type row []column

type column struct {
	name     string
	value    jsontext.Value
	declared *schema.Schema // nil if unknown
	place    int            // in the event's object, from 1
}

func (c column) isNull() bool { return c.value.Kind() == 'n' }

// readRow reads the object in an event's member, which may be null or absent.
func readRow(member string, value jsontext.Value, declared *schema.Schema) (row, error) {
	if value == nil || value.Kind() == 'n' {
		return nil, nil
	}
	var room [32]jsondoc.Member
	members, err := jsondoc.Members(room[:0], value)
	if err != nil {
		return nil, fmt.Errorf("in %q: %w", member, err)
	}
	return rowOf(members, declared), nil
}

func rowOf(members []jsondoc.Member, declared *schema.Schema) row {
	r, declared := make(row, len(members)), declared.OrUnknown()
	for i, m := range members {
		name := jsondoc.Text(m.Name)
		r[i] = column{name: string(name), value: m.Value, place: i + 1}
		if at := declared.FieldIndex(name, i); at >= 0 {
			r[i].declared = declared.Fields[at].Schema
		}
	}
	return r
}

// readImages reads the "before" and "after" that Debezium and GoldenGate share.
func (c *change) readImages(event []jsondoc.Member, declared *schema.Schema) (err error) {
	if c.before, err = readRow("before", jsondoc.Find(event, "before"), declared.Field("before")); err != nil {
		return err
	}
	c.after, err = readRow("after", jsondoc.Find(event, "after"), declared.Field("after"))
	return err
}

func (r row) find(name string) (column, bool) {
	if i := slices.IndexFunc(r, func(c column) bool { return c.name == name }); i >= 0 {
		return r[i], true
	}
	return column{}, false
}

// withRest returns r and those columns of other that it lacks.
func (r row) withRest(other row) row {
	for _, c := range other {
		if _, ok := r.find(c.name); !ok {
			r = append(r, c)
		}
	}
	return r
}

func (r row) names() []string {
	names := make([]string, len(r))
	for i, c := range r {
		names[i] = c.name
	}
	return names
}

// text returns a string's content, and "" for anything else.
func text(value jsontext.Value) string {
	if value.Kind() != '"' {
		return ""
	}
	return string(jsondoc.Text(value))
}

// qualified joins a source's schema, if it has one, and its table.
func qualified(namespace, table string) string {
	if namespace == "" || table == "" {
		return table
	}
	return namespace + "." + table
}
