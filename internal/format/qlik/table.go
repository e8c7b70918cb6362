package qlik

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/jsondoc"
	"github.com/nekton/nekton/internal/schema"
)

// Table is one version of a source table. It never changes once built.
type Table struct {
	Owner, Name string // Owner is the schema at the source, and may be empty
	Version     int64
	SchemaID    string
	DataSchema  string         // Avro, if the metadata has it
	Keys        []string       // in the key's order
	Row         *schema.Schema // the columns, by ordinal
	Event       *schema.Schema // of what Append writes

	places map[string]int
}

// QualifiedName is SCHEMA.TABLE.
func (t *Table) QualifiedName() string { return Qualified(t.Owner, t.Name) }

// Qualified joins a source's schema, if it has one, and its table.
func Qualified(owner, table string) string {
	if owner == "" || table == "" {
		return table
	}
	return owner + "." + table
}

type metadata struct {
	SchemaID   string `json:"schemaId"`
	DataSchema string `json:"dataSchema"`
	Lineage    struct {
		Schema  string `json:"schema"`
		Table   string `json:"table"`
		Version int64  `json:"tableVersion"`
	} `json:"lineage"`
	Structure struct {
		Columns map[string]column `json:"tableColumns"`
	} `json:"tableStructure"`
}

type column struct {
	Ordinal     int    `json:"ordinal"`
	Type        string `json:"type"`
	Precision   int    `json:"precision"`
	Scale       int    `json:"scale"`
	KeyPosition int    `json:"primaryKeyPosition"`

	name string
}

// ReadMetadata reads a metadata message that has no envelope around it.
func ReadMetadata(message []byte) (*Table, error) {
	var m metadata
	if json.Unmarshal(message, &m) != nil || m.Lineage.Table == "" || len(m.Structure.Columns) == 0 { // the library's error may quote the text
		return nil, errors.New(`expected an object with "lineage.table" and "tableStructure.tableColumns" in the metadata message`)
	}
	var columns []column
	for name, c := range m.Structure.Columns {
		c.name = name
		columns = append(columns, c)
	}
	slices.SortFunc(columns, func(a, b column) int { return cmp.Or(cmp.Compare(a.Ordinal, b.Ordinal), cmp.Compare(a.name, b.name)) })
	fields := make([]schema.Field, len(columns))
	for i, c := range columns {
		declared, err := c.declare()
		if err == nil && (c.Ordinal < 1 || i > 0 && c.Ordinal == columns[i-1].Ordinal) {
			err = errors.New("its ordinal is missing or is another column's")
		}
		if err != nil {
			return nil, fmt.Errorf("the metadata of table %.200q, column %.200q: %w", Qualified(m.Lineage.Schema, m.Lineage.Table), c.name, err)
		}
		if c.Ordinal != i+1 {
			declared.Parameters = map[string]string{ordinalParameter: strconv.Itoa(c.Ordinal)}
		}
		fields[i] = schema.Field{Name: c.name, Schema: declared}
	}
	t := NewTable(fields)
	t.Owner, t.Name, t.Version, t.SchemaID, t.DataSchema = m.Lineage.Schema, m.Lineage.Table, m.Lineage.Version, m.SchemaID, m.DataSchema
	slices.SortStableFunc(columns, func(a, b column) int { return cmp.Compare(a.KeyPosition, b.KeyPosition) })
	for _, c := range columns {
		if c.KeyPosition > 0 {
			t.Keys = append(t.Keys, c.name)
		}
	}
	return t, nil
}

// NewTable returns a table with these columns, and neither a name nor a key.
func NewTable(columns []schema.Field) *Table {
	t := &Table{Row: &schema.Schema{Kind: schema.Record, Optional: true, Name: "Data", Fields: columns}, places: make(map[string]int, len(columns))}
	for i, c := range columns {
		t.places[c.Name] = i
	}
	t.Event = &schema.Schema{Kind: schema.Record, Name: "DataRecord", Partial: true, Fields: []schema.Field{{Name: "data", Schema: t.Row}, {Name: "beforeData", Schema: t.Row}}}
	return t
}

var columnKinds = map[string]schema.Kind{
	"STRING": schema.String, "WSTRING": schema.String, "CLOB": schema.String, "NCLOB": schema.String,
	"BYTES": schema.Bytes, "BLOB": schema.Bytes, "BOOLEAN": schema.Boolean,
	"DATE": schema.Date, "TIME": schema.TimeMillis, "DATETIME": schema.TimestampMicros, "TIMESTAMP": schema.TimestampMicros,
	"NUMERIC": schema.Decimal, "REAL4": schema.Float32, "REAL8": schema.Float64,
	"INT1": schema.Int8, "INT2": schema.Int16, "INT4": schema.Int32, "INT8": schema.Int64,
	"UINT1": schema.Int16, "UINT2": schema.Int32, "UINT4": schema.Int64, "UINT8": schema.Decimal,
}

// declare allows null in every column, since one that is not captured is null.
func (c column) declare() (*schema.Schema, error) {
	const uint8Digits = 20
	name := strings.ToUpper(strings.TrimSpace(c.Type))
	s := &schema.Schema{Kind: columnKinds[name], Optional: true}
	switch {
	case s.Kind == "":
		return nil, fmt.Errorf("%.40q is not one of Replicate's types", c.Type)
	case name == "UINT8":
		s.Precision = uint8Digits
	case name != "NUMERIC":
	case c.Precision < 0 || max(c.Precision, c.Scale) > schema.MaxDecimalDigits || c.Scale < -schema.MaxDecimalDigits:
		return nil, errors.New("its precision or scale is out of range")
	case c.Precision == 0 && c.Scale == 0:
		s.Kind, s.Name = schema.Any, schema.VariableScaleDecimal
	default:
		s.Precision, s.Scale = c.Precision, c.Scale
	}
	return s, nil
}

// place returns a column's index in Row, or -1. Rows tend to follow the ordinals.
func (t *Table) place(name []byte, guess int) int {
	if fields := t.Row.Fields; guess < len(fields) && fields[guess].Name == string(name) {
		return guess
	}
	if i, ok := t.places[string(name)]; ok {
		return i
	}
	return -1
}

// Covers reports whether the table has every column of the message's rows.
func (t *Table) Covers(m *Message) bool {
	for _, row := range [...][]Cell{m.Data, m.Before} {
		for i := range row {
			if t.place(row[i].Name, i) < 0 {
				return false
			}
		}
	}
	return true
}

// Matches reports whether the message has just the table's columns.
func (t *Table) Matches(m *Message) bool {
	return max(len(m.Data), len(m.Before)) == len(t.Row.Fields) && t.Covers(m)
}

// Append appends the message as a bare event in the default layout, with each
// value in the form of its column's type and the masks in hex.
func (t *Table) Append(dst []byte, m *Message, zeroDates ZeroDates) (_ []byte, err error) {
	dst = append(dst, '{')
	owner, name := cmp.Or(t.Owner, string(m.Owner)), cmp.Or(t.Name, string(m.Table))
	if owner != "" {
		dst = append(jsondoc.AppendString(append(dst, `"schema":`...), owner), ',')
	}
	if name != "" {
		dst = append(jsondoc.AppendString(append(dst, `"table":`...), name), ',')
	}
	if dst, err = t.appendRow(append(dst, `"data":`...), m, dataSection, m.Data, zeroDates); err != nil {
		return nil, err
	}
	if dst, err = t.appendRow(append(dst, `,"beforeData":`...), m, beforeSection, m.Before, zeroDates); err != nil {
		return nil, fmt.Errorf("before the change, %w", err)
	}
	if dst, err = m.appendHeaders(append(dst, `,"headers":`...)); err != nil {
		return nil, err
	}
	return append(dst, '}'), nil
}

func (t *Table) appendRow(dst []byte, m *Message, in section, row []Cell, zeroDates ZeroDates) (_ []byte, err error) {
	if len(row) == 0 {
		return append(dst, "null"...), nil
	}
	separator := byte('{')
	for i, cell := range row {
		at := t.place(cell.Name, i)
		if at < 0 {
			return nil, fault.Errorf("column %v is not in the table's schema", fault.Name(cell.Name, i+1, false))
		}
		declared := t.Row.Fields[at].Schema.OrUnknown()
		dst, separator = append(jsondoc.AppendString(append(dst, separator), cell.Name), ':'), ','
		switch {
		case cell.isNull(), declared.Is(schema.Bytes, schema.Fixed) && m.isBinary(in, cell.Name):
			dst = append(dst, cell.Value...)
		case declared.Kind.IsTemporal() && !declared.Kind.IsTimeOfDay() && isZeroDate(cell.Value):
			dst, err = zeroDates.append(dst, declared.Kind, slices.Contains(t.Keys, string(cell.Name)))
		default:
			dst, err = appendTyped(dst, cell.Value, declared)
		}
		if err != nil {
			return nil, fmt.Errorf("column %.200q: %w", cell.Name, err)
		}
	}
	return append(dst, '}'), nil
}
