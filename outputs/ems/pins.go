package ems

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/nekton/nekton/internal/format/parquet"
	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/schema"
)

const pinnableTypes = "boolean, int32, int64, float, double, string, binary, date, time, timestamp and decimal(PRECISION,SCALE)"

// pinnableKinds has Parquet's names, and those of a record's schema and of Avro.
var pinnableKinds = map[string]schema.Kind{
	"boolean": schema.Boolean, "int32": schema.Int32, "int": schema.Int32, "int64": schema.Int64, "long": schema.Int64,
	"float": schema.Float32, "float32": schema.Float32, "double": schema.Float64, "float64": schema.Float64,
	"string": schema.String, "binary": schema.Bytes, "bytes": schema.Bytes,
	"date": schema.Date, "time": schema.TimeMicros, "timestamp": schema.TimestampMicros,
}

var decimalType = regexp.MustCompile(`^decimal\(([1-9]\d{0,2}),(\d{1,3})\)$`)

// columnTypes maps COLUMN or TABLE.COLUMN to a type.
type columnTypes map[string]*schema.Schema

func readColumnTypes(c plugin.Config) columnTypes {
	types := columnTypes{}
	for column, name := range plugin.Field(c, "column_types", c.Parsed.FieldStringMap) {
		declared, err := parseColumnType(name)
		if err != nil {
			c.Failf("column_types", "column %q: %v", column, err)
			continue
		}
		types[column] = declared
	}
	return types
}

func parseColumnType(text string) (*schema.Schema, error) {
	name := strings.ToLower(strings.Join(strings.Fields(text), ""))
	if kind, ok := pinnableKinds[name]; ok {
		return &schema.Schema{Kind: kind}, nil
	}
	match := decimalType.FindStringSubmatch(name)
	if match == nil {
		return nil, fmt.Errorf("%q is not one of %s", text, pinnableTypes)
	}
	precision, _ := strconv.Atoi(match[1])
	scale, _ := strconv.Atoi(match[2])
	if scale > precision {
		return nil, fmt.Errorf("the scale of %q is above its precision", text)
	}
	return &schema.Schema{Kind: schema.Decimal, Precision: precision, Scale: scale}, nil
}

// pinsFor lets TABLE.COLUMN win over COLUMN.
func (types columnTypes) pinsFor(table string, options parquet.Options) parquet.Pins {
	if len(types) == 0 {
		return nil
	}
	pins := parquet.Pins{}
	for name, declared := range types {
		if column, own := strings.CutPrefix(name, table+"."); own {
			pins.Pin(column, declared, options)
		} else if types[table+"."+name] == nil {
			pins.Pin(name, declared, options)
		}
	}
	return pins
}
