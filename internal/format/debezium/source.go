// Package debezium reads what all of Debezium's change events have in common.
package debezium

import (
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/nekton/nekton/internal/hotcache"
	"github.com/nekton/nekton/internal/jsondoc"
)

// Source is the table that an event is about. Any of its names may be empty.
type Source struct {
	Origin
	schema, table string
}

// Origin is a database, and the topic.prefix of the connector that reads it.
type Origin struct{ server, database string }

func (o Origin) String() string {
	if o.server == "" {
		return fmt.Sprintf("%.100q", o.database)
	}
	return fmt.Sprintf("%.100q of %.100q", o.database, o.server)
}

// ReadSource reads an event's "source", which may be absent.
func ReadSource(source jsontext.Value) Source {
	var room [24]jsondoc.Member
	members, _ := jsondoc.Members(room[:0], source) // what is no object names no table
	text := func(name string) string {
		if value := jsondoc.Find(members, name); value.Kind() == '"' {
			return string(jsondoc.Text(value))
		}
		return ""
	}
	return Source{Origin{text("name"), text("db")}, text("schema"), text("table")}
}

// Table returns SCHEMA.TABLE, with the database before it if asked. Where a database
// has no schemas, as in MySQL, it stands for the schema.
func (s Source) Table(withDatabase bool) string {
	name := s.table
	if name != "" && s.schema != "" {
		name = s.schema + "." + name
	}
	if name != "" && s.database != "" && (withDatabase || s.schema == "") {
		name = s.database + "." + name
	}
	return name
}

// Origins notices tables of different databases that get the same name.
type Origins struct {
	first *hotcache.Cache[string, Origin]
}

// NewOrigins returns an Origins that is safe for concurrent use.
func NewOrigins() Origins {
	const mostTables = 1 << 16
	return Origins{hotcache.New[string, Origin](mostTables)}
}

// Clash returns the origin that a table was first seen with, if that is another.
func (o Origins) Clash(table string, origin Origin) (first Origin, clashes bool) {
	if origin.database == "" {
		return first, false
	}
	first, seen := o.first.Get(table)
	if !seen {
		first = o.first.Add(table, origin)
	}
	return first, first != origin
}
