// Package parquet writes JSON objects as Parquet rows, filling the columns
// straight from the JSON tokens.
//
// A Row parses a document, then fits itself into a Layout, which may have to
// grow for it. A Union gathers layouts. A Writer takes the rows of one Layout.
package parquet

import (
	"fmt"
	"iter"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

// The limits on a row and its layout.
const (
	MaxColumns = 10_000
	MaxDepth   = 100     // Parquet counts up to 255 levels, and a list takes two
	maxCells   = 4 << 20 // values and nulls in one row
)

type kind uint8

const (
	kindUnknown kind = iota
	kindBoolean
	kindInt32
	kindInt64
	kindFloat
	kindDouble
	kindString
	kindBinary
	kindDate
	kindTimeMillis
	kindTimeMicros
	kindTimestampMillis
	kindTimestampMicros
	kindDecimal
	kindRecord
	kindList
	kindMap
)

var kindNames = [...]string{
	kindUnknown: "unknown", kindBoolean: "BOOLEAN", kindInt32: "INT32", kindInt64: "INT64",
	kindFloat: "FLOAT", kindDouble: "DOUBLE", kindString: "STRING", kindBinary: "BINARY", kindDate: "DATE",
	kindTimeMillis: "TIME(MILLIS)", kindTimeMicros: "TIME(MICROS)",
	kindTimestampMillis: "TIMESTAMP(MILLIS)", kindTimestampMicros: "TIMESTAMP(MICROS)",
	kindDecimal: "DECIMAL", kindRecord: "a record", kindList: "a list", kindMap: "a map",
}

// dataType is a Parquet type, without the members of a nested one.
type dataType struct {
	kind             kind
	precision, scale int16
}

func (t dataType) nested() bool { return t.kind >= kindRecord }

func (t dataType) String() string {
	if t.kind == kindDecimal {
		return fmt.Sprintf("DECIMAL(%d,%d)", t.precision, t.scale)
	}
	return kindNames[t.kind]
}

// Layout is the columns of a file, or of one field. It never changes once
// Row.Fit has returned it, so equal pointers mean equal columns.
type Layout struct {
	dataType
	fields  []field        // a record's, or the one item of a list or a map
	slots   map[string]int // a record's fields by name
	columns int            // leaves, a map's key included

	nameBytes int // of all fields at any depth, if a Union made it
}

type field struct {
	name     string
	optional bool
	*Layout
}

// Column describes a top-level column.
type Column struct {
	Name            string
	Nested, Decimal bool
	dataType        dataType
}

// Type names the column's Parquet type.
func (c Column) Type() string { return c.dataType.String() }

// Columns yields the top-level columns in order.
func (l *Layout) Columns() iter.Seq[Column] {
	return func(yield func(Column) bool) {
		for _, f := range l.fields {
			if !yield(Column{Name: f.name, Nested: f.nested(), Decimal: f.kind == kindDecimal, dataType: f.dataType}) {
				return
			}
		}
	}
}

// Width counts the columns at any depth.
func (l *Layout) Width() int { return l.columns }

// Empty reports whether there are no columns. A file needs one, if only an Extra.
func (l *Layout) Empty() bool { return l.columns == 0 }

// Has reports whether there is a top-level column of this name.
func (l *Layout) Has(name string) bool {
	_, ok := l.slots[name]
	return ok
}

// slot returns the place of a record's field, or -1. Rows tend to repeat their
// order, so the caller's guess usually saves the lookup.
func (l *Layout) slot(name []byte, guess int) int {
	if l == nil {
		return -1
	}
	if guess < len(l.fields) && l.fields[guess].name == string(name) {
		return guess
	}
	if slot, ok := l.slots[string(name)]; ok {
		return slot
	}
	return -1
}

func (f field) node() parquet.Node {
	if f.optional {
		return parquet.Optional(f.Layout.node())
	}
	return f.Layout.node()
}

func (l *Layout) node() parquet.Node {
	switch l.kind {
	case kindRecord:
		return groupOf(l.fields)
	case kindList:
		return parquet.List(l.fields[0].node())
	case kindMap:
		return parquet.Map(parquet.String(), l.fields[0].node())
	case kindDecimal:
		return parquet.Decimal(int(l.scale), int(l.precision), parquet.ByteArrayType)
	default:
		return leaves[l.kind]
	}
}

var leaves = [...]parquet.Node{
	kindBoolean:         parquet.Leaf(parquet.BooleanType),
	kindInt32:           parquet.Leaf(unannotated{parquet.Int32Type}),
	kindInt64:           parquet.Leaf(unannotated{parquet.Int64Type}),
	kindFloat:           parquet.Leaf(parquet.FloatType),
	kindDouble:          parquet.Leaf(parquet.DoubleType),
	kindString:          parquet.String(),
	kindBinary:          parquet.Leaf(parquet.ByteArrayType),
	kindDate:            parquet.Date(),
	kindTimeMillis:      parquet.Time(parquet.Millisecond),
	kindTimeMicros:      parquet.Time(parquet.Microsecond),
	kindTimestampMillis: parquet.Timestamp(parquet.Millisecond),
	kindTimestampMicros: parquet.Timestamp(parquet.Microsecond),
}

// unannotated drops the INT annotation that parquet-go puts on plain integers.
type unannotated struct{ parquet.Type }

func (unannotated) LogicalType() *format.LogicalType { return nil }

// orderedGroup keeps its fields in order, where a parquet.Group sorts them.
type orderedGroup struct {
	parquet.Group
	fields []parquet.Field
}

func (g orderedGroup) Fields() []parquet.Field { return g.fields }

func groupOf(fields []field) orderedGroup {
	g := orderedGroup{Group: make(parquet.Group, len(fields))}
	for _, f := range fields {
		node := f.node()
		g.Group[f.name] = node
		g.fields = append(g.fields, parquet.Group{f.name: node}.Fields()...)
	}
	return g
}
