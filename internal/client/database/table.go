// Package database writes rows to PostgreSQL, MySQL and MariaDB. Its errors have
// a fault kind, and never quote a value or the DSN.
package database

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// Driver is a family of servers.
type Driver string

// The drivers. MySQL also serves MariaDB.
const (
	Postgres Driver = "postgres"
	MySQL    Driver = "mysql"
)

// CheckName refuses an identifier that the server would cut short or cannot hold.
func (d Driver) CheckName(name string) error {
	switch {
	case name == "":
		return errors.New("the name is empty")
	case strings.ContainsRune(name, 0) || !utf8.ValidString(name):
		return errors.New("the name has a NUL or is not UTF-8")
	case d == Postgres && len(name) > 63:
		return fmt.Errorf("the name has %d bytes; PostgreSQL allows 63", len(name))
	case d == MySQL && utf8.RuneCountInString(name) > 64:
		return fmt.Errorf("the name has %d characters; MySQL allows 64", utf8.RuneCountInString(name))
	}
	return nil
}

func (d Driver) quote(name string) string {
	mark := `"`
	if d == MySQL {
		mark = "`"
	}
	return mark + strings.ReplaceAll(name, mark, mark+mark) + mark
}

func (d Driver) quoteTable(name Name) string {
	if name.Schema == "" {
		return d.quote(name.Table)
	}
	return d.quote(name.Schema) + "." + d.quote(name.Table)
}

// Name is a table's name. Without a Schema, the connection's default applies.
type Name struct{ Schema, Table string }

// ParseName reads "table" or "schema.table".
func (d Driver) ParseName(text string) (Name, error) {
	parts := strings.Split(text, ".")
	if len(parts) > 2 {
		return Name{}, fmt.Errorf("table %.200q: expected table or schema.table, but the name has %d dots", text, len(parts)-1)
	}
	for _, part := range parts {
		if err := d.CheckName(part); err != nil {
			return Name{}, fmt.Errorf("table %.200q: %w", text, err)
		}
	}
	if len(parts) == 1 {
		return Name{Table: text}, nil
	}
	return Name{parts[0], parts[1]}, nil
}

// String is the name in quotes, for messages.
func (n Name) String() string {
	return fmt.Sprintf("%q", strings.TrimPrefix(n.Schema+"."+n.Table, "."))
}

// Table is what the server says of a table. It does not change once read.
type Table struct {
	Name    Name
	Columns []Column
	// Unique lists the indexes that can tell a row, the primary key first.
	Unique []Index

	hasChecks    bool // CHECK constraints
	uniqueCount  int  // includes those on a prefix or an expression
	columnByName map[string]int
}

// Index is a unique index. Columns are positions in its Table.
type Index struct {
	Name    string
	Primary bool
	Columns []int
}

// Column is a column of a Table.
type Column struct {
	Name string
	Type string // as the server names it
	// NotNull refuses null. HasDefault includes serial numbers.
	NotNull, HasDefault bool
	// Generated is computed by the server, and cannot be written.
	Generated bool
	// Collated is set if texts that differ in case, accents or padding may be equal.
	Collated bool

	class    class
	array    bool // of that class
	size     int  // an integer's or a float's bits, a decimal's precision or a text's length; 0 for no limit
	scale    int
	unsigned bool
	driver   Driver
}

func (t *Table) add(c Column) {
	if t.columnByName == nil {
		t.columnByName = map[string]int{}
	}
	t.columnByName[c.Name] = len(t.Columns)
	t.Columns = append(t.Columns, c)
}

// addToIndex takes the rows of a catalog query, which come index by index.
func (t *Table) addToIndex(index string, primary bool, column string) {
	if n := len(t.Unique); n == 0 || t.Unique[n-1].Name != index {
		t.Unique = append(t.Unique, Index{Name: index, Primary: primary})
	}
	last := &t.Unique[len(t.Unique)-1]
	last.Columns = append(last.Columns, t.Find(column))
}

// Find returns the position of the column with this name or, failing that, of the
// only one that differs from it in letter case. It is -1 if there is none.
func (t *Table) Find(name string) int {
	if i, ok := t.columnByName[name]; ok {
		return i
	}
	same := func(c Column) bool { return strings.EqualFold(c.Name, name) }
	i := slices.IndexFunc(t.Columns, same)
	if i >= 0 && slices.ContainsFunc(t.Columns[i+1:], same) {
		return -1
	}
	return i
}

// IsUnique reports whether an index is on exactly these columns.
func (t *Table) IsUnique(columns []int) bool {
	sorted := slices.Sorted(slices.Values(columns))
	return slices.ContainsFunc(t.Unique, func(index Index) bool {
		return slices.Equal(sorted, slices.Sorted(slices.Values(index.Columns)))
	})
}

// Names lists columns for a message.
func (t *Table) Names(columns []int) string {
	return join(columns, ", ", func(i int) string { return fmt.Sprintf("%q", t.Columns[i].Name) })
}

func join[T any](items []T, separator string, text func(T) string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = text(item)
	}
	return strings.Join(texts, separator)
}
