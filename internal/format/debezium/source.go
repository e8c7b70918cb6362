// Package debezium reads what all of Debezium's change events have in common.
package debezium

import (
	"github.com/go-json-experiment/json/jsontext"

	"github.com/nekton/nekton/internal/jsondoc"
)

// Source is the table that an event is about.
type Source struct {
	// Table is SCHEMA.TABLE, or empty if the event names none. Where a database has
	// no schemas, as in MySQL, it stands for the schema.
	Table string
	// Database is set if it is not a part of Table.
	Database string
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
	switch database, namespace, table := text("db"), text("schema"), text("table"); {
	case table == "", database == "" && namespace == "":
		return Source{Table: table}
	case namespace == "":
		return Source{Table: database + "." + table}
	default:
		return Source{Table: namespace + "." + table, Database: database}
	}
}
