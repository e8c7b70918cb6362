package cdc

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/nekton/nekton/internal/format/qlik"
	"github.com/nekton/nekton/internal/record"
	"github.com/nekton/nekton/internal/schema"
)

func readQlik(rec *record.Record, declared *schema.Schema) ([]change, error) {
	var e qlik.Event
	err := e.Read(rec.JSON())
	if err != nil {
		if changes, notMetadata := readQlikMetadata(rec.JSON()); notMetadata == nil { // without its envelope
			return changes, nil
		}
		return nil, err
	}
	if e.Metadata != nil {
		return readQlikMetadata(e.Metadata)
	}
	if e.Enveloped {
		declared = declared.Field("message")
	}

	// qlik_decode leaves the table and its key in metadata, and the types in the schema.
	c := change{op: opUpdate, table: cmp.Or(qualified(text(e.Schema), text(e.Table)), rec.MetaText(record.MetaTable))}
	c.keys, _ = rec.PrimaryKeys()
	if c.before, err = readRow("beforeData", e.Before, declared.Field("beforeData")); err != nil {
		return nil, err
	}
	if c.after, err = readRow("data", e.Data, declared.Field("data")); err != nil {
		return nil, err
	}
	switch {
	case e.Is("DELETE"):
		c.op = opDelete
		return []change{c}, nil
	case e.Is("INSERT"), e.Is("REFRESH"):
		c.op = opInsert
	}
	mask, err := qlik.ReadMask(nil, e.Headers[qlik.ColumnMask], declared.Field("headers").Field("columnMask"))
	if err != nil {
		return nil, fmt.Errorf(`%w in "headers.columnMask"`, err)
	}
	if len(mask) > 0 && c.after != nil {
		c.withhold(mask, declared.Field("data"))
	}
	return []change{c}, nil
}

// withhold removes the columns that were not captured, whose nulls are not values.
func (c *change) withhold(captured qlik.Mask, declared *schema.Schema) {
	kept := c.after[:0]
	for i, column := range c.after {
		if captured.Has([]byte(column.name), i, declared) {
			kept = append(kept, column)
		} else {
			c.withheld = append(c.withheld, column)
		}
	}
	c.after = kept
}

func readQlikMetadata(message []byte) ([]change, error) {
	var metadata struct {
		Lineage struct {
			Schema string `json:"schema"`
			Table  string `json:"table"`
		} `json:"lineage"`
		Structure struct {
			Columns jsontext.Value `json:"tableColumns"`
		} `json:"tableStructure"`
	}
	if json.Unmarshal(message, &metadata) != nil || metadata.Lineage.Table == "" { // the library's error may quote the text
		return nil, errors.New(`expected an object with "lineage.table" in the metadata message`)
	}
	columns, err := readRow("tableStructure.tableColumns", metadata.Structure.Columns, nil)
	return []change{{op: opDeclare, table: qualified(metadata.Lineage.Schema, metadata.Lineage.Table), after: columns}}, err
}
