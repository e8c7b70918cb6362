package database

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/nekton/nekton/internal/fault"
)

func sqlState(err error) string {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		return refusal.Code
	}
	return ""
}

// The server's own texts for these quote the value.
var postgresRefusals = map[string]string{
	"21":    "two rows have the same key",
	"22":    "the value does not fit the column's type",
	"22001": "the value is too long",
	"22003": "the number is out of range",
	"23":    "the row violates a constraint",
	"23502": "it must not be null, or be left out of a new row",
	"23503": "the change violates the foreign key",
	"23505": "another row has the same value under the unique constraint",
	"23514": "the row violates the check constraint",
	"23P01": "the row violates the exclusion constraint",
	"27":    "a trigger refused the row",
	"44":    "the row violates a view's check option",
	"54":    "the row passes one of the server's limits, such as the size of an index entry",
	"P0":    "a trigger refused the row",
}

// postgresError gives its kind to what the server has said.
func postgresError(err error) error {
	e, ok := errors.AsType[*pgconn.PgError](err)
	if !ok || len(e.Code) < 2 {
		return err
	}
	class, said := e.Code[:2], fmt.Errorf("%s (SQLSTATE %s)", e.Message, e.Code)
	if reason := cmp.Or(postgresRefusals[e.Code], postgresRefusals[class]); reason != "" {
		if e.ConstraintName != "" {
			reason += " " + strconv.Quote(e.ConstraintName)
		}
		return fault.Bad(fmt.Errorf("%s (SQLSTATE %s)", reason, e.Code))
	}
	switch e.Code {
	case "40001", "40P01":
		return fault.Transient(ErrDeadlock)
	case "42601": // our SQL is sound, so a type such as tsvector has called a value a syntax error
		return fault.Bad(fmt.Errorf("%s (SQLSTATE %s)", postgresRefusals["22"], e.Code))
	case "25006":
		return errReadOnly
	case "42P01", "42703", "42704", "42804", "42883", "42P10":
		return fault.Transient(fmt.Errorf("%w: %w", ErrChanged, said))
	}
	switch class {
	case "28", "3D", "3F", "42", "0A":
		return fault.Fatal(said)
	case "08", "25", "53", "55", "57", "58":
		return fault.Transient(said)
	}
	return fault.Transient(fault.Hide("the server failed with SQLSTATE "+e.Code, said))
}

func postgresConnectError(err error) error {
	text := err.Error() // the driver has no types for these
	switch {
	case fault.LastingTLS(err):
		return err
	case strings.Contains(text, "read only connection"):
		return errReadOnly
	case sqlState(err) != "":
		if err = postgresError(err); fault.KindOf(err) == fault.KindBad { // as for a setting in the DSN
			return fault.Fatal(errors.New(text))
		}
		return err
	case strings.Contains(text, "server refused TLS connection") && allRefusedTLS(text):
		return fmt.Errorf("cannot connect: %w", fault.ErrPlaintext)
	}
	return errors.New(strings.Join(slices.Compact(strings.Split(text, "\n\t")), " ")) // a line for each attempt
}

// allRefusedTLS reads the driver's line for each attempt. Under sslmode=prefer one
// without TLS follows, and that one's failure is the cause.
func allRefusedTLS(text string) bool {
	return strings.Count(text, "server refused TLS connection") >= strings.Count(text, "\n")
}

func postgresDDLError(err error) error {
	switch sqlState(err) {
	case "23505", "42P06", "42P07", "42710": // another process was quicker
		return fault.Transient(ErrChanged)
	case "42701":
		if strings.Contains(err.Error(), "system column") {
			return fault.Bad(err)
		}
		return fault.Transient(ErrChanged)
	case "42939", "54011": // a reserved name, and too many columns
		return fault.Bad(err)
	}
	return postgresError(err)
}

const postgresConstraintColumns = `
SELECT attname FROM pg_attribute WHERE attrelid = to_regclass($1) AND (
	attnum IN (SELECT unnest(conkey) FROM pg_constraint WHERE conrelid = attrelid AND conname = $2) OR
	attnum IN (SELECT unnest(indkey::int2[]) FROM pg_index JOIN pg_class i ON i.oid = indexrelid WHERE indrelid = attrelid AND relname = $2))
ORDER BY attnum`

// explain classifies a statement's error, and finds the columns to blame for a single row.
func (c *postgresConn) explain(ctx context.Context, s *Statement, err error) error {
	e, _ := errors.AsType[*pgconn.PgError](err)
	if err = postgresError(err); fault.KindOf(err) != fault.KindBad || len(s.Rows) > 1 {
		return err
	}
	var columns string
	var lookup error
	switch {
	case e.ColumnName != "":
		columns = strconv.Quote(e.ColumnName)
	case e.ConstraintName != "":
		var rows [][][]byte
		rows, lookup = c.query(ctx, postgresConstraintColumns, Postgres.quoteTable(Name{e.SchemaName, cmp.Or(e.TableName, s.Table.Name.Table)}), e.ConstraintName)
		columns = join(rows, ", ", func(row [][]byte) string { return strconv.Quote(string(row[0])) })
	default:
		columns, lookup = c.unreadable(ctx, s)
	}
	if lookup != nil && c.IsClosed() {
		return postgresError(lookup)
	}
	return inColumn(columns, err)
}

// unreadable returns the first column whose type cannot read the first row's value.
func (c *postgresConn) unreadable(ctx context.Context, s *Statement) (column string, err error) {
	for _, i := range s.columns() {
		col, data := &s.Table.Columns[i], s.Rows[0][i].Data
		if data == nil || col.isBytea() {
			continue
		}
		if _, err = c.query(ctx, "SELECT $1::text::"+col.Type+" IS NULL", string(data)); err != nil {
			return strconv.Quote(col.Name), err
		}
	}
	return "", nil
}
