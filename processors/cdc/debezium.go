package cdc

import (
	"errors"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/nekton/nekton/internal/format/connect"
	"github.com/nekton/nekton/internal/format/debezium"
	"github.com/nekton/nekton/internal/jsondoc"
	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/record"
	"github.com/nekton/nekton/internal/schema"
)

var debeziumOperations = map[string]operation{"c": opInsert, "r": opInsert, "u": opUpdate, "d": opDelete, "t": opTruncate}

type debeziumReader struct {
	envelopes    *connect.Decoder
	placeholder  debezium.Placeholder
	withDatabase bool
}

func newDebezium(c plugin.Config, envelopes *connect.Decoder) *debeziumReader {
	placeholder, err := debezium.NewPlaceholder(c.NonBlank("unavailable_value"))
	c.Check("unavailable_value", err)
	return &debeziumReader{envelopes, placeholder, c.Bool("include_database")}
}

func (d *debeziumReader) read(rec *record.Record, declared *schema.Schema) ([]change, error) {
	event, declared, err := d.envelopes.Members(rec.JSON(), declared)
	if err != nil || event == nil {
		return nil, err
	}
	code := jsondoc.Find(event, "op")
	if tables := jsondoc.Find(event, "tableChanges"); code == nil && tables != nil {
		return d.readSchemaChange(tables)
	}
	c := change{op: debeziumOperations[strings.ToLower(text(code))]}
	switch {
	case strings.EqualFold(text(code), "m"), code == nil && (debezium.IsHeartbeat(event) || debezium.IsTransactionMarker(event)):
		return nil, nil
	case c.op == "":
		return nil, errors.New(`not a Debezium change event: expected c, r, u, d, t or m in "op"`)
	}
	source := debezium.ReadSource(jsondoc.Find(event, "source"))
	c.table, c.origin = source.Table(d.withDatabase), source.Origin

	if err := c.readImages(event, declared); err != nil {
		return nil, err
	}
	c.before = slices.DeleteFunc(c.before, d.isPlaceholder)
	c.after = slices.DeleteFunc(c.after, func(column column) bool {
		unavailable := d.isPlaceholder(column)
		if unavailable {
			c.withheld = append(c.withheld, column)
		}
		return unavailable
	})
	_, c.moved = rec.Header(debezium.OldKeyHeader)
	return []change{c}, nil
}

func (d *debeziumReader) isPlaceholder(c column) bool { return d.placeholder.Is(c.value) }

// readSchemaChange declares the tables that were created or altered.
func (d *debeziumReader) readSchemaChange(tableChanges jsontext.Value) (changes []change, _ error) {
	var tables []struct {
		Type  string `json:"type"`
		ID    string `json:"id"` // "db"."schema"."table", and for a rename a comma and the old name
		Table struct {
			Columns []struct {
				Name string `json:"name"`
			} `json:"columns"`
		} `json:"table"`
	}
	if json.Unmarshal(tableChanges, &tables) != nil { // the library's error may quote the text
		return nil, errors.New(`expected a list of tables in "tableChanges"`)
	}
	for _, t := range tables {
		if t.Type != "CREATE" && t.Type != "ALTER" {
			continue
		}
		id, _, _ := strings.Cut(t.ID, `","`)
		parts := strings.Split(strings.Trim(id, `"`), `"."`)
		if !d.withDatabase {
			parts = parts[max(0, len(parts)-2):]
		}
		c := change{op: opDeclare, table: strings.Join(parts, ".")}
		for _, declared := range t.Table.Columns {
			c.after = append(c.after, column{name: declared.Name})
		}
		changes = append(changes, c)
	}
	return changes, nil
}
