package cdc

import (
	"errors"
	"fmt"
	"math/big"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/nekton/nekton/internal/format/qlik"
	"github.com/nekton/nekton/internal/record"
	"github.com/nekton/nekton/internal/schema"
)

func readQlik(rec *record.Record, declared *schema.Schema) ([]change, error) {
	e, err := qlik.Read(rec.JSON())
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

	c := change{op: opUpdate, table: qualified(text(e.Schema), text(e.Table))}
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
	mask, err := readMask(e.Headers[qlik.ColumnMask], declared.Field("headers").Field("columnMask"))
	if mask != nil && c.after != nil {
		c.withhold(mask, declared.Field("data").OrUnknown())
	}
	return []change{c}, err
}

// readMask returns nil if the event has no mask. Bit 0 is the first column.
func readMask(value jsontext.Value, declared *schema.Schema) (*big.Int, error) {
	digits := text(value)
	if value == nil || value.Kind() == 'n' || string(value) == `""` {
		return nil, nil
	}
	if declared.Is(schema.Bytes, schema.Fixed) {
		data, err := schema.ParseBytes(value)
		if err != nil {
			return nil, fmt.Errorf(`in "headers.columnMask": %w`, err)
		}
		return new(big.Int).SetBytes(data), nil
	}
	mask, ok := new(big.Int).SetString(digits, 16)
	if !ok || mask.Sign() < 0 {
		return nil, errors.New(`expected hexadecimal text in "headers.columnMask"`)
	}
	return mask, nil
}

// withhold removes the columns that were not captured, whose nulls are not values.
func (c *change) withhold(captured *big.Int, declared *schema.Schema) {
	kept := c.after[:0]
	for i, column := range c.after {
		if at := declared.FieldIndex([]byte(column.name), i); at >= 0 && !declared.Partial {
			i = at
		}
		if captured.Bit(i) == 1 {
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
