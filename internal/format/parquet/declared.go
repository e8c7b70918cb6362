package parquet

import (
	"cmp"

	"github.com/nekton/nekton/internal/schema"
	"github.com/nekton/nekton/internal/schema/typed"
)

// Options choose the columns for declared types.
type Options struct {
	DecimalsToDouble bool
	// Fine is what becomes of times finer than a millisecond.
	Fine FineTimes
	// DefaultForNull writes a field's declared default in place of null.
	DefaultForNull bool
	// FractionChangesType makes a plain JSON fraction in an INT64 column an ErrTypeChange.
	FractionChangesType bool
}

// FineTimes is a way to write microseconds and nanoseconds.
type FineTimes int

// The values of FineTimes. Dropping digits rounds down.
const (
	CutToMillis FineTimes = iota
	CutToMicros
	AsInConnect // a plain integer or string, unless it is one of Connect's own time types
)

// The precision of a decimal that declares none, and the most that one may have.
const (
	undeclaredPrecision = 64
	maxPrecision        = 1000
)

// Types knows the Parquet types of schemas. It is safe for concurrent use.
type Types struct {
	options Options
	roots   *schema.Cache[*declared]
}

// NewTypes returns the types that options give.
func NewTypes(options Options) *Types {
	return &Types{options, schema.NewCache(func(s *schema.Schema) *declared {
		if !s.Is(schema.Record) {
			return nil
		}
		return declarer{options, map[*schema.Schema]*declared{}}.declare(s)
	})}
}

// declared is what a schema says about one value. Nil says nothing. A recursive
// schema gives a cycle.
type declared struct {
	dataType
	source   schema.Kind // how to read the payload; for a time, the unit to count in
	optional bool
	pinned   bool        // a value that it cannot hold is refused
	fallback []byte      // the JSON that replaces null
	finite   schema.Kind // set if Debezium's stand-ins for infinity are refused

	names  []string // a record's fields, in order
	fields map[string]*declared
	item   *declared // of a list or a map
}

func (d *declared) is(k kind) bool { return d != nil && d.kind == k }

type declarer struct {
	Options
	done map[*schema.Schema]*declared
}

func (c declarer) declare(s *schema.Schema) *declared {
	if s == nil || s.Kind == schema.Any && !s.IsVariableDecimal() {
		return nil
	}
	if d := c.done[s]; d != nil {
		return d
	}
	d := &declared{optional: s.Optional}
	c.done[s] = d
	if c.DefaultForNull && s.Default != "" && s.Default != "null" {
		d.fallback = []byte(s.Default)
	}
	if s.Kind == schema.Union && len(s.Branches) == 1 {
		s = s.Branches[0]
	}

	d.source, d.kind = c.column(s)
	switch d.kind {
	case kindDecimal:
		// Parquet has no negative scale, and no scale above the precision.
		scale := min(max(s.Scale, 0), maxPrecision)
		digits := cmp.Or(s.Precision, undeclaredPrecision) - min(s.Scale, 0)
		d.precision, d.scale = int16(min(max(digits, scale, 1), maxPrecision)), int16(scale)
	case kindDate, kindTimestampMillis, kindTimestampMicros:
		if c.Fine != AsInConnect { // the connector uploaded them
			d.finite = s.Kind
		}
	case kindList, kindMap:
		d.item = c.declare(s.Items)
	case kindRecord:
		d.fields = make(map[string]*declared, len(s.Fields))
		for _, f := range s.Fields {
			if _, repeated := d.fields[f.Name]; !repeated {
				d.names = append(d.names, f.Name)
				d.fields[f.Name] = c.declare(f.Schema)
			}
		}
	}
	return d
}

func (o Options) column(s *schema.Schema) (schema.Kind, kind) {
	source := s.Kind
	switch {
	case o.DecimalsToDouble && (source == schema.Decimal || s.IsVariableDecimal()):
		source = schema.Float64
	case s.IsVariableDecimal(): // no one scale fits its values, and their text keeps every digit
		source = schema.Union
	case o.Fine == AsInConnect && source.IsTemporal():
		return connectColumn(s)
	case o.Fine == CutToMillis && source == schema.TimeMicros:
		source = schema.TimeMillis
	case o.Fine == CutToMillis && s.Is(schema.TimestampMicros, schema.TimestampNanos):
		source = schema.TimestampMillis
	case source == schema.TimestampNanos:
		source = schema.TimestampMicros
	}
	return source, columnKinds[source]
}

func connectColumn(s *schema.Schema) (schema.Kind, kind) {
	switch unit, logical := typed.InConnect(s); {
	case logical, unit == schema.String:
		return unit, columnKinds[unit]
	case unit == schema.Date, unit == schema.TimeMillis:
		return unit, kindInt32
	default:
		return unit, kindInt64
	}
}

var columnKinds = map[schema.Kind]kind{
	schema.Boolean:         kindBoolean,
	schema.Int8:            kindInt32,
	schema.Int16:           kindInt32,
	schema.Int32:           kindInt32,
	schema.Int64:           kindInt64,
	schema.Float32:         kindFloat,
	schema.Float64:         kindDouble,
	schema.String:          kindString,
	schema.UUID:            kindString,
	schema.Enum:            kindString,
	schema.Union:           kindString, // the one type that holds every branch
	schema.Bytes:           kindBinary,
	schema.Fixed:           kindBinary,
	schema.Decimal:         kindDecimal,
	schema.Date:            kindDate,
	schema.TimeMillis:      kindTimeMillis,
	schema.TimeMicros:      kindTimeMicros,
	schema.TimestampMillis: kindTimestampMillis,
	schema.TimestampMicros: kindTimestampMicros,
	schema.Record:          kindRecord,
	schema.Array:           kindList,
	schema.Map:             kindMap,
}
