package database

import (
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/nekton/nekton/internal/schema"
)

// NewColumn is a column to create. Unless it is part of the key, it allows null.
type NewColumn struct {
	Name   string
	Schema *schema.Schema // nil if unknown
	Sample jsontext.Value // nil if the record has no value for it
}

// kind is the schema's, unless the value contradicts it or there is none.
func (c NewColumn) kind(key bool) schema.Kind {
	s := c.Schema.OrUnknown()
	switch {
	case s.Name == debeziumJSON:
		return schema.Record
	case s.IsVariableDecimal():
		return schema.Decimal
	case s.Kind == schema.Union:
		return schema.String
	}
	numeric := s.Is(schema.Int8, schema.Int16, schema.Int32, schema.Int64, schema.Float32, schema.Float64, schema.Decimal)
	nested := s.Is(schema.Record, schema.Map, schema.Array)
	switch c.Sample.Kind() {
	case 't', 'f':
		return schema.Boolean
	case '{', '[':
		return schema.Record
	case '0':
		if _, err := schema.ParseInt(c.Sample, 64); !numeric && key && err == nil {
			return schema.Int64
		} else if !numeric {
			return schema.Decimal
		}
	case '"':
		if nested || s.Is(schema.Any, schema.Boolean) || numeric && !isNotFinite(c.Sample[1:len(c.Sample)-1]) {
			return schema.String
		}
	}
	return s.Kind
}

// Typed reports whether anything tells the column's type.
func (c NewColumn) Typed() bool { return c.kind(false) != schema.Any }

var columnTypes = map[schema.Kind]struct{ postgres, mysql string }{
	schema.Boolean:         {"boolean", "boolean"},
	schema.Int8:            {"smallint", "tinyint"},
	schema.Int16:           {"smallint", "smallint"},
	schema.Int32:           {"integer", "int"},
	schema.Int64:           {"bigint", "bigint"},
	schema.Float32:         {"real", "float"},
	schema.Float64:         {"double precision", "double"},
	schema.UUID:            {"uuid", "char(36)"},
	schema.Bytes:           {"bytea", "longblob"},
	schema.Fixed:           {"bytea", "longblob"},
	schema.Date:            {"date", "date"},
	schema.TimeMillis:      {"time(6)", "time(6)"},
	schema.TimeMicros:      {"time(6)", "time(6)"},
	schema.TimestampMillis: {"timestamptz(6)", "datetime(6)"},
	schema.TimestampMicros: {"timestamptz(6)", "datetime(6)"},
	schema.TimestampNanos:  {"timestamptz(6)", "datetime(6)"},
	schema.Array:           {"jsonb", "json"},
	schema.Map:             {"jsonb", "json"},
	schema.Record:          {"jsonb", "json"},
}

// definition declares a column. keyParts is the size of the key that it is part of, or 0.
func (d Driver) definition(c NewColumn, keyParts int) string {
	kind := c.kind(keyParts > 0)
	types, known := columnTypes[kind]
	switch {
	case kind == schema.Decimal:
		types.postgres, types.mysql = decimalTypes(c.Schema)
	case !known:
		types.postgres, types.mysql = "text", "longtext"
	case types.postgres == "timestamptz(6)" && isWallClock(c.Schema):
		types.postgres = "timestamp(6)"
	}
	const indexCharacters = 760 // InnoDB indexes 3072 bytes, and a character may take 4
	switch {
	case d == Postgres:
		return d.quote(c.Name) + " " + types.postgres
	case keyParts > 0 && types.mysql == "longtext":
		types.mysql = fmt.Sprintf("varchar(%d)", indexCharacters/keyParts)
	case keyParts > 0 && types.mysql == "longblob":
		types.mysql = fmt.Sprintf("varbinary(%d)", indexCharacters/keyParts)
	}
	return d.quote(c.Name) + " " + types.mysql
}

func decimalTypes(s *schema.Schema) (postgres, mysql string) {
	const mysqlDigits, mysqlScale, postgresDigits = 65, 30, 1000
	if !s.Is(schema.Decimal) {
		return "numeric", fmt.Sprintf("decimal(%d,%d)", mysqlDigits, mysqlScale)
	}
	scale := max(s.Scale, 0)
	digits := max(s.Precision+scale-s.Scale, scale)
	postgres = fmt.Sprintf("numeric(%d,%d)", digits, scale)
	if s.Precision == 0 || digits > postgresDigits {
		postgres, digits = "numeric", mysqlDigits
	}
	return postgres, fmt.Sprintf("decimal(%d,%d)", min(digits, mysqlDigits), min(scale, mysqlScale))
}

func (d Driver) createTable(name Name, columns []NewColumn, key []string) string {
	list := join(columns, ", ", func(c NewColumn) string {
		if slices.Contains(key, c.Name) {
			return d.definition(c, len(key))
		}
		return d.definition(c, 0)
	})
	if len(key) > 0 {
		list += ", PRIMARY KEY (" + join(key, ", ", d.quote) + ")"
	}
	return "CREATE TABLE IF NOT EXISTS " + d.quoteTable(name) + " (" + list + ")"
}

func (d Driver) addColumns(name Name, columns []NewColumn) string {
	return "ALTER TABLE " + d.quoteTable(name) + " " + join(columns, ", ", func(c NewColumn) string { return "ADD COLUMN " + d.definition(c, 0) })
}
