package sql

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/nekton/nekton/internal/client/database"
	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/record"
)

// maxColumns is more than either server allows, and keeps the work on a record linear.
const maxColumns = 4096

// target is a table as one batch sees it.
type target struct {
	text   string // as the field "table" gave it
	name   database.Name
	table  *database.Table // nil if it does not exist
	warned bool

	// The last record's fields and key, which the next one usually shares.
	fieldNames [][]byte
	columns    []int
	keyNames   []string
	key        []int
}

// column returns the position of the column for the field at a place in its record, or -1.
func (t *target) column(place int, name []byte) int {
	if place < len(t.fieldNames) && bytes.Equal(t.fieldNames[place], name) {
		return t.columns[place]
	}
	i := t.table.Find(string(name))
	if place <= len(t.fieldNames) {
		t.fieldNames, t.columns = append(t.fieldNames[:place], name), append(t.columns[:place], i)
	}
	return i
}

func (rd *reader) target(ctx context.Context, text string) (*target, error) {
	t := rd.targets[text]
	if t == nil {
		name, err := rd.driver.ParseName(text)
		if err != nil {
			return nil, err
		}
		if text == "null" { // Bloblang's text for metadata that is not there
			return nil, fmt.Errorf("the table's name came out as %q; the record lacks what the field table reads", text)
		}
		t = &target{text: text, name: name}
		if cached, found := rd.tables.Load(text); found && rd.useCache {
			t.table, rd.usedCache = cached.(*database.Table), true
		} else if err := rd.describe(ctx, t); err != nil {
			return nil, err
		}
		rd.targets[text] = t
	}
	if t.table == nil && !rd.createTables {
		return nil, fault.Fatal(fmt.Errorf("table %s does not exist; create it, or set create_tables", t.name))
	}
	return t, nil
}

// describe reads the table anew. With create_tables, a name in other letters is another table.
func (rd *reader) describe(ctx context.Context, t *target) error {
	*t = target{text: t.text, name: t.name}
	lower := database.Name{Schema: strings.ToLower(t.name.Schema), Table: strings.ToLower(t.name.Table)}
	err := plugin.Await(ctx, func(func()) (err error) {
		t.table, err = rd.client.Describe(ctx, t.name)
		if err == nil && t.table == nil && !rd.createTables && lower != t.name {
			t.table, err = rd.client.Describe(ctx, lower)
		}
		return err
	})
	if err != nil || t.table == nil {
		rd.tables.Delete(t.text)
	} else {
		rd.tables.Store(t.text, t.table)
	}
	return err
}

// evolve creates the table or the columns that a record needs, or refuses the record.
func (rd *reader) evolve(ctx context.Context, t *target, r *record.Record, key []string) error {
	if len(rd.fields) > maxColumns {
		return fmt.Errorf("table %s: the record has more than %d fields", t.name, maxColumns)
	}
	columns, err := rd.missingColumns(t, key)
	var what fault.Private
	var alter func() error
	switch {
	case err != nil:
		return fmt.Errorf("table %s: %w", t.name, err)
	case t.table == nil:
		if columns, key, err = rd.newTable(columns, r, key); err != nil {
			return fmt.Errorf("table %s: %w", t.name, err)
		}
		text := "table " + t.name.String()
		what, alter = fault.Private{Text: text, Instead: text}, func() error { return rd.client.CreateTable(ctx, t.name, columns, key) }
	case len(columns) == 0:
		return nil
	case rd.usedCache: // someone may have added them already
		return errDoubt
	default:
		what, alter = rd.describeColumns(t, columns), func() error { return rd.client.AddColumns(ctx, t.table.Name, columns) }
	}
	if rd.planned != nil {
		rd.planned(what.Text)
		return nil
	}
	if err := plugin.Await(ctx, func(func()) error { return alter() }); err != nil {
		return err
	}
	rd.log.Infof("Created %s", what.Instead)
	if what.Text != what.Instead {
		rd.log.Debugf("Created %s", what.Text)
	}
	if err := rd.describe(ctx, t); err != nil {
		return err
	}
	if t.table == nil {
		return fault.Transient(fmt.Errorf("table %s: %w", t.name, database.ErrChanged))
	}
	return rd.evolve(ctx, t, r, key) // another process may have created it, with fewer columns
}

func (rd *reader) describeColumns(t *target, columns []database.NewColumn) fault.Private {
	texts, insteads := make([]string, len(columns)), make([]string, len(columns))
	for i, c := range columns {
		name := rd.name(c.Name)
		texts[i], insteads[i] = name.Text, name.Instead
	}
	const format = "columns %v in table %s"
	return fault.Private{Text: fmt.Sprintf(format, texts, t.name), Instead: fmt.Sprintf(format, insteads, t.name)}
}

// missingColumns passes over a null of no known type, whose column can wait for a value.
func (rd *reader) missingColumns(t *target, key []string) (columns []database.NewColumn, err error) {
	for place, f := range rd.fields {
		if t.table != nil && t.column(place, f.name) >= 0 {
			continue
		}
		c := database.NewColumn{Name: string(f.name), Schema: f.schema, Sample: f.value}
		if f.ofKey && indexOf(key, c.Name) < 0 || rd.addColumns && !c.Typed() {
			continue
		}
		if t.table != nil && !rd.addColumns {
			return nil, fault.Errorf("column %v does not exist; add it, set add_columns, or remove the field", rd.nameAt(place))
		}
		if err := rd.driver.CheckName(c.Name); err != nil {
			return nil, fault.Errorf("column %v: %w", rd.nameAt(place), err)
		}
		switch i := columnNamed(columns, c.Name); {
		case i < 0:
			columns = append(columns, c)
		case columns[i].Name != c.Name && !f.ofKey:
			return nil, fault.Errorf("column %v: two fields differ only in letter case", rd.nameAt(place))
		}
	}
	return columns, nil
}

// newTable completes a table's columns, and spells its key as they are spelled.
func (rd *reader) newTable(columns []database.NewColumn, r *record.Record, names []string) (_ []database.NewColumn, key []string, _ error) {
	for _, name := range names {
		i := columnNamed(columns, name)
		if i < 0 || columns[i].Sample.Kind() == 'n' {
			return nil, nil, fault.Errorf("key column %v is missing or null", rd.name(name))
		}
		key = append(key, columns[i].Name)
	}
	if !rd.addColumns { // those that this record leaves out could not be added later
		for _, f := range r.ValueSchema.OrUnknown().Fields {
			if columnNamed(columns, f.Name) < 0 && rd.driver.CheckName(f.Name) == nil {
				columns = append(columns, database.NewColumn{Name: f.Name, Schema: f.Schema})
			}
		}
	}
	if len(columns) == 0 {
		return nil, nil, errNoColumns
	}
	return columns, key, nil
}

func indexOf(names []string, name string) int {
	return slices.IndexFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
}

func columnNamed(columns []database.NewColumn, name string) int {
	return slices.IndexFunc(columns, func(c database.NewColumn) bool { return strings.EqualFold(c.Name, name) })
}
