package cdc

import (
	"bytes"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/nekton/nekton/internal/format/connect"
	"github.com/nekton/nekton/internal/format/debezium"
	"github.com/nekton/nekton/internal/jsondoc"
	"github.com/nekton/nekton/internal/record"
	"github.com/nekton/nekton/internal/schema"
)

// oldKeyHeader is on the insert that follows the delete of a row's old key.
const oldKeyHeader = "__debezium.oldkey"

var debeziumOperations = map[string]operation{"c": opInsert, "r": opInsert, "u": opUpdate, "d": opDelete, "t": opTruncate}

type debeziumReader struct {
	envelopes *connect.Decoder
	// placeholders is the unavailable value in each type that can hold it, as compact JSON.
	placeholders []string
}

func newDebezium(envelopes *connect.Decoder, unavailable string) *debeziumReader {
	asText, asBytes := string(jsondoc.AppendString(nil, unavailable)), string(schema.AppendBytes(nil, []byte(unavailable)))
	var asNumbers []string
	for _, b := range []byte(unavailable) {
		asNumbers = append(asNumbers, strconv.Itoa(int(int8(b))))
	}
	return &debeziumReader{envelopes, []string{
		asText, asBytes, "[" + asText + "]", "[" + asBytes + "]", "[" + strings.Join(asNumbers, ",") + "]",
		"{" + asText + ":" + asText + "}", string(jsondoc.AppendString(nil, "{"+asText+":"+asText+"}")),
	}}
}

func (d *debeziumReader) read(rec *record.Record, declared *schema.Schema) ([]change, error) {
	event, declared, err := d.envelopes.Members(rec.JSON(), declared)
	if err != nil || event == nil {
		return nil, err
	}
	code := jsondoc.Find(event, "op")
	if tables := jsondoc.Find(event, "tableChanges"); code == nil && tables != nil {
		return readSchemaChange(tables)
	}
	c := change{op: debeziumOperations[strings.ToLower(text(code))]}
	switch {
	case strings.EqualFold(text(code), "m"):
		return nil, nil
	case c.op == "":
		return nil, errors.New(`not a Debezium change event: expected c, r, u, d, t or m in "op"`)
	}
	c.table = debezium.ReadSource(jsondoc.Find(event, "source")).Table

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
	_, c.moved = rec.Header(oldKeyHeader)
	return []change{c}, nil
}

func (d *debeziumReader) isPlaceholder(c column) bool {
	value := c.value
	if kind := value.Kind(); (kind == '[' || kind == '{') && bytes.ContainsAny(value, " \n") {
		value = value.Clone()
		_ = value.Compact() // it was validated
	}
	return slices.ContainsFunc(d.placeholders, func(placeholder string) bool { return placeholder == string(value) })
}

// readSchemaChange declares the tables that were created or altered.
func readSchemaChange(tableChanges jsontext.Value) (changes []change, _ error) {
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
		c := change{op: opDeclare, table: strings.Join(parts[max(0, len(parts)-2):], ".")}
		for _, declared := range t.Table.Columns {
			c.after = append(c.after, column{name: declared.Name})
		}
		changes = append(changes, c)
	}
	return changes, nil
}
