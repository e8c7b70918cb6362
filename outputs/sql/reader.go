package sql

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/nekton/nekton/internal/client/database"
	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/jsondoc"
	"github.com/nekton/nekton/internal/record"
	"github.com/nekton/nekton/internal/schema"
)

var errNoColumns = errors.New("the record has no column to write")

// field is a member of a record's value or key.
type field struct {
	name   []byte
	value  jsontext.Value
	schema *schema.Schema // nil if unknown
	ofKey  bool           // it comes from the Kafka key
}

// reader turns the records of one batch into changes, and creates the tables and
// columns that they need. An untyped error is the record's fault.
type reader struct {
	*sink
	useCache, usedCache bool
	// planned, if set, hears of each table and column in place of its creation.
	planned func(what string)
	targets map[string]*target
	fields  []field
	values  database.Row // not yet part of a row
}

func newReader(s *sink, useCache bool) *reader {
	return &reader{sink: s, useCache: useCache, targets: map[string]*target{}}
}

// read returns a change without a row if there is nothing to do.
func (rd *reader) read(ctx context.Context, table string, r *record.Record) (c change, err error) {
	if r.SchemaErr != nil {
		return c, r.SchemaErr
	}
	rd.fields = rd.fields[:0]
	if !r.IsTombstone() {
		if err := rd.addFields(r.JSON(), r.ValueSchema, false); err != nil {
			return c, err
		}
	}
	t, err := rd.target(ctx, table)
	if err != nil {
		return c, err
	}
	keyNames, err := rd.readKey(t, r)
	if err != nil {
		return c, fmt.Errorf("table %s: %w", t.name, err)
	}
	if !r.IsTombstone() {
		if err := rd.evolve(ctx, t, r, keyNames); err != nil {
			return c, err
		}
	}
	if t.table == nil {
		return c, nil
	}
	c = change{table: t.table, deletes: r.IsTombstone()}
	if c.key, err = rd.keyColumns(t, r, keyNames); err == nil {
		c.row, err = rd.row(t, c)
	}
	if err != nil {
		return change{}, fmt.Errorf("table %s: %w", t.name, err)
	}
	if len(c.key) == 0 && !t.warned {
		t.warned = true
		rd.warnOnce(fmt.Sprintf("Table %s has no key, so rows are appended. A record that is delivered again, as after a crash, is stored twice.", t.name))
	}
	return c, nil
}

func (rd *reader) addFields(object []byte, s *schema.Schema, ofKey bool) error {
	next := 0
	return jsondoc.Read(object, func(r *jsondoc.Reader) error {
		return r.Fields(func(name []byte) (err error) {
			f := field{name: name, ofKey: ofKey}
			if s != nil {
				if i := s.FieldIndex(name, next); i >= 0 {
					f.schema, next = s.Fields[i].Schema, i+1
				}
			}
			f.value, err = r.Raw()
			rd.fields = append(rd.fields, f)
			return err
		})
	})
}

// nameAt returns a field's name for a message. The key's fields count on from the value's.
func (rd *reader) nameAt(place int) fault.Private {
	f := rd.fields[place]
	return fault.Name(f.name, place+1, f.schema != nil || indexOf(rd.primaryKeys, string(f.name)) >= 0)
}

// name is nameAt for a column that the record may lack. Then the name is not the payload's.
func (rd *reader) name(column string) fault.Private {
	if place := slices.IndexFunc(rd.fields, func(f field) bool { return string(f.name) == column }); place >= 0 {
		return rd.nameAt(place)
	}
	return fault.Name(column, 0, true)
}

func (rd *reader) newRow(columns int) (row database.Row) {
	const valuesAtOnce = 512
	if len(rd.values) < columns {
		rd.values = make(database.Row, max(columns, valuesAtOnce))
	}
	row, rd.values = rd.values[:columns:columns], rd.values[columns:]
	return row
}

func (rd *reader) row(t *target, c change) (database.Row, error) {
	row := rd.newRow(len(c.table.Columns))
	for place, f := range rd.fields {
		i := t.column(place, f.name)
		switch {
		case i < 0 && !f.ofKey && f.value.Kind() != 'n' && rd.planned == nil:
			return nil, fault.Errorf("column %v does not exist", rd.nameAt(place))
		case i < 0, c.table.Columns[i].Generated, f.ofKey && !slices.Contains(c.key, i), rd.unavailable != nil && rd.unavailable.Is(f.value):
			continue
		}
		column := &c.table.Columns[i]
		if row[i].Set && !f.ofKey && rd.hasRival(place) {
			return nil, fmt.Errorf("column %q: two fields differ only in letter case", column.Name)
		}
		data, err := column.Encode(f.value, f.schema, rd.zone)
		if err != nil {
			return nil, fmt.Errorf("column %q (%s): %w", column.Name, column.Type, err)
		}
		row[i] = database.Value{Data: data, Set: true}
	}
	for _, i := range c.key {
		switch name := c.table.Columns[i].Name; {
		case !row[i].Set && (c.deletes || rd.mergeKey):
			return nil, fmt.Errorf("key column %q is missing from the record's key; an encoded key needs schema_decode with part: key", name)
		case !row[i].Set:
			return nil, fmt.Errorf("key column %q is missing", name)
		case row[i].Data == nil:
			return nil, fmt.Errorf("key column %q is null", name)
		}
	}
	if !slices.ContainsFunc(row, func(v database.Value) bool { return v.Set }) {
		return nil, errNoColumns
	}
	return row, nil
}

// hasRival reports whether an earlier field has this one's name in other letters.
func (rd *reader) hasRival(place int) bool {
	name := rd.fields[place].name
	return slices.ContainsFunc(rd.fields[:place], func(f field) bool { return bytes.EqualFold(f.name, name) && !bytes.Equal(f.name, name) })
}
