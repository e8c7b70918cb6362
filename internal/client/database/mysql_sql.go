package database

import (
	"context"
	"database/sql/driver"
	"fmt"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"github.com/nekton/nekton/internal/fault"
)

const (
	mysqlParameters = 1<<16 - 1 // in one statement
	mysqlRows       = 512
	mysqlBytes      = 1 << 20
)

func (c *mysqlConn) run(ctx context.Context, s *Statement) error {
	for _, row := range s.Rows {
		if row.size() >= c.maxPacket {
			return fault.Bad(fmt.Errorf("the row is larger than the server's max_allowed_packet of %d bytes", c.maxPacket))
		}
	}
	// A single row may be all that is left of a refused batch, so its verdict must be exact.
	if s.mustUpdateFirst() || len(s.Rows) == 1 && len(s.Key) > 0 && !s.Delete {
		return c.updateOrInsert(ctx, s)
	}
	columns := s.columns()
	most := min(mysqlRows, mysqlParameters/len(columns))
	for rows := s.Rows; len(rows) > 0; {
		// A power of two, so that a few prepared statements serve every batch.
		n := 1 << (bits.Len(uint(fitting(rows[:min(len(rows), most)], min(mysqlBytes, c.maxPacket/2)))) - 1)
		if _, err := c.execute(ctx, mysqlSQL(s, n), s.Table, columns, rows[:n]); err != nil {
			return err
		}
		rows = rows[n:]
	}
	return nil
}

// mayHitAnotherRow reports whether ON DUPLICATE KEY could fire on an index that is
// not the key, and so overwrite a different row.
func (s *Statement) mayHitAnotherRow() bool {
	return !s.Delete && len(s.Key) > 0 && s.Table.uniqueCount > 1
}

// updateOrInsert writes one row at a time.
func (c *mysqlConn) updateOrInsert(ctx context.Context, s *Statement) error {
	columns, updated := s.columns(), s.updated()
	if len(updated) == 0 {
		updated = s.Key
	}
	update := "UPDATE " + MySQL.quoteTable(s.Table.Name) + " SET " + join(updated, ", ", s.Table.mysqlEquals) + " WHERE " + join(s.Key, " AND ", s.Table.mysqlEquals)
	insert, parameters := mysqlSQL(s, 1), slices.Concat(updated, s.Key) // an upsert, in case another partition is quicker
	if s.mayHitAnotherRow() {
		insert = mysqlInsert(s, 1)
	}
	for i := range s.Rows {
		found, err := c.execute(ctx, update, s.Table, parameters, s.Rows[i:i+1])
		if err == nil && found == 0 {
			_, err = c.execute(ctx, insert, s.Table, columns, s.Rows[i:i+1])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *mysqlConn) execute(ctx context.Context, sql string, table *Table, columns []int, rows []Row) (found int64, err error) {
	statement, err := c.prepare(ctx, sql)
	if err != nil {
		return 0, err
	}
	c.arguments = c.arguments[:0]
	for _, row := range rows {
		for _, i := range columns {
			c.arguments = append(c.arguments, driver.NamedValue{Value: table.Columns[i].mysqlArgument(row[i].Data)})
		}
	}
	defer clear(c.arguments) // they point into the records
	result, err := statement.(driver.StmtExecContext).ExecContext(ctx, c.arguments)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// mysqlArgument binds an integer as one, since the server would compare it with text
// as a float. Encode has checked the range.
func (c *Column) mysqlArgument(data []byte) driver.Value {
	switch {
	case data == nil:
		return nil
	case c.class != classInteger:
		return data
	case c.unsigned:
		n, _ := strconv.ParseUint(string(data), 10, 64)
		return n
	}
	n, _ := strconv.ParseInt(string(data), 10, 64)
	return n
}

func (t *Table) mysqlName(i int) string { return MySQL.quote(t.Columns[i].Name) }

func (t *Table) mysqlEquals(i int) string {
	if c := &t.Columns[i]; c.class == classDecimal { // as for an integer
		return fmt.Sprintf("%s = CAST(? AS DECIMAL(%d,%d))", t.mysqlName(i), c.size, c.scale)
	}
	return t.mysqlName(i) + " = ?"
}

func mysqlInsert(s *Statement, rows int) string {
	columns := s.columns()
	row := "(?" + strings.Repeat(",?", len(columns)-1) + ")"
	return "INSERT INTO " + MySQL.quoteTable(s.Table.Name) + " (" + join(columns, ", ", s.Table.mysqlName) + ") VALUES " + row + strings.Repeat(","+row, rows-1)
}

func mysqlSQL(s *Statement, rows int) string {
	name := s.Table.mysqlName
	switch {
	case s.Delete:
		sameKey := join(s.Key, " AND ", s.Table.mysqlEquals)
		return "DELETE FROM " + MySQL.quoteTable(s.Table.Name) + " WHERE " + sameKey + strings.Repeat(" OR "+sameKey, rows-1)
	case len(s.Key) == 0:
		return mysqlInsert(s, rows)
	}
	var assignments []string
	if first := name(s.Key[0]); s.mayHitAnotherRow() {
		// The sum overflows, and so fails the statement, if the row that was hit has another key.
		sameKey := join(s.Key, " AND ", func(i int) string { return name(i) + " <=> VALUES(" + name(i) + ")" })
		assignments = append(assignments, fmt.Sprintf("%s = IF(~0 + (NOT (%s)) > 0, %[1]s, %[1]s)", first, sameKey))
	} else if len(s.updated()) == 0 {
		assignments = append(assignments, first+" = "+first)
	}
	for _, i := range s.updated() {
		assignments = append(assignments, name(i)+" = VALUES("+name(i)+")")
	}
	return mysqlInsert(s, rows) + " ON DUPLICATE KEY UPDATE " + strings.Join(assignments, ", ")
}
