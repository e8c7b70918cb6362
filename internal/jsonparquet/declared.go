package jsonparquet

import (
	"cmp"

	"github.com/nekton/nekton/internal/record/schema"
)

// Options choose the columns for declared types.
type Options struct {
	DecimalsToDouble bool
	// Fine is what becomes of times finer than a millisecond.
	Fine FineTimes
	// DefaultForNull writes a field's declared default in place of null.
	DefaultForNull bool
}

// FineTimes is a way to write microseconds and nanoseconds.
type FineTimes int

// The ways. Cutting rounds down.
const (
	CutToMillis FineTimes = iota
	CutToMicros
	PlainIntegers // the count in its own unit, with no annotation
)

// The precision of a decimal that declares none, and the most that one may have.
const (
	undeclaredPrecision = 64
	maxPrecision        = 1000
)

// Types knows the Parquet types of schemas. It is safe for concurrent use.
type Types struct{ roots *schema.Cache[*declared] }

// NewTypes returns the types that options give.
func NewTypes(options Options) *Types {
	return &Types{schema.NewCache(func(s *schema.Schema) *declared {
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
	fallback []byte // the JSON that replaces null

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
	if s == nil || s.Kind == schema.Any {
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

	d.source, d.kind = c.column(s.Kind)
	switch d.kind {
	case kindDecimal:
		// Parquet has no negative scale, and no scale above the precision.
		scale := min(max(s.Scale, 0), maxPrecision)
		digits := cmp.Or(s.Precision, undeclaredPrecision) - min(s.Scale, 0)
		d.precision, d.scale = int16(min(max(digits, scale, 1), maxPrecision)), int16(scale)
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

func (o Options) column(source schema.Kind) (schema.Kind, kind) {
	fine := source == schema.TimeMicros || source == schema.TimestampMicros || source == schema.TimestampNanos
	switch {
	case source == schema.Decimal && o.DecimalsToDouble:
		source = schema.Float64
	case !fine:
	case o.Fine == PlainIntegers:
		return source, kindInt64
	case o.Fine == CutToMillis && source == schema.TimeMicros:
		source = schema.TimeMillis
	case o.Fine == CutToMillis:
		source = schema.TimestampMillis
	case source == schema.TimestampNanos:
		source = schema.TimestampMicros
	}
	return source, columnKinds[source]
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
