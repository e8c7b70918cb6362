package database

import (
	"context"
	"strconv"
)

// A domain is followed to its base type, and a type is named without its size. A
// cast to either would cut a long text short, where an assignment refuses it.
const postgresColumns = `
WITH RECURSIVE c AS (
	SELECT attnum, attname, atttypid AS type, atttypmod AS size, attnotnull AS required,
		atthasdef OR attidentity <> '' AS filled, attgenerated <> '' AS generated, attcollation
	FROM pg_attribute WHERE attrelid = to_regclass($1) AND attnum > 0 AND NOT attisdropped
	UNION ALL
	SELECT attnum, attname, typbasetype, typtypmod, required OR typnotnull, filled OR typdefault IS NOT NULL, generated, attcollation
	FROM c JOIN pg_type t ON t.oid = type AND typtype = 'd'
)
SELECT attname, format_type(type, -1), coalesce(e.typname, t.typname), e.oid IS NOT NULL, size, required, filled, generated,
	EXISTS (SELECT FROM pg_collation WHERE oid = attcollation AND NOT collisdeterministic),
	EXISTS (SELECT FROM pg_constraint WHERE conrelid = to_regclass($1) AND contype = 'c')
FROM c JOIN pg_type t ON t.oid = type AND t.typtype <> 'd' LEFT JOIN pg_type e ON e.oid = t.typelem AND t.typcategory = 'A'
ORDER BY attnum`

// These are the indexes that ON CONFLICT can use.
const postgresIndexes = `
SELECT indexrelid::regclass::text, indisprimary, attname
FROM pg_index, unnest(indkey::int2[]) WITH ORDINALITY AS k(number, place), pg_attribute
WHERE indrelid = to_regclass($1) AND indisunique AND indisvalid AND indimmediate AND indpred IS NULL AND indexprs IS NULL
	AND place <= indnkeyatts AND attrelid = indrelid AND attnum = number
ORDER BY NOT indisprimary, indexrelid, place`

var postgresTypes = map[string]Column{
	"text": {class: classText}, "varchar": {class: classText}, "bpchar": {class: classText, Collated: true}, "citext": {class: classText, Collated: true},
	"int2": {class: classInteger, size: 16}, "int4": {class: classInteger, size: 32}, "int8": {class: classInteger, size: 64},
	"float4": {class: classFloat, size: 32}, "float8": {class: classFloat, size: 64}, "numeric": {class: classDecimal},
	"bool": {class: classBoolean}, "bytea": {class: classBytes}, "uuid": {class: classUUID}, "json": {class: classJSON}, "jsonb": {class: classJSON},
	"date": {class: classDate}, "time": {class: classTime}, "timetz": {class: classTime},
	"timestamp": {class: classWallClock}, "timestamptz": {class: classInstant},
}

func (c *postgresConn) describe(ctx context.Context, name Name) (*Table, error) {
	rows, err := c.query(ctx, postgresColumns, Postgres.quoteTable(name))
	if err != nil || len(rows) == 0 {
		return nil, postgresError(err)
	}
	table := &Table{Name: name}
	for _, row := range rows {
		is := func(i int) bool { return string(row[i]) == "t" }
		column := postgresTypes[string(row[2])]
		column.Name, column.Type, column.driver = string(row[0]), string(row[1]), Postgres
		column.array, column.NotNull, column.HasDefault, column.Generated = is(3), is(5), is(6), is(7)
		column.Collated, table.hasChecks = column.Collated || is(8), is(9)
		const header = 4 // which a type's modifier counts
		switch modifier, _ := strconv.Atoi(string(row[4])); {
		case modifier < header:
		case column.class == classText:
			column.size = modifier - header
		case column.class == classDecimal: // the scale is 11 bits with a sign
			column.size, column.scale = (modifier-header)>>16, ((modifier-header)&0x7ff^0x400)-0x400
		}
		table.add(column)
	}
	rows, err = c.query(ctx, postgresIndexes, Postgres.quoteTable(name))
	for _, row := range rows {
		table.addToIndex(string(row[0]), string(row[1]) == "t", string(row[2]))
	}
	return table, postgresError(err)
}
