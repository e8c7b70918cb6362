package sql

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/jsondoc"
	"github.com/nekton/nekton/internal/record"
)

// readKey returns the names of the key columns, if the configuration or the record
// gives them. It adds the fields of the record's key where they are needed.
func (rd *reader) readKey(t *target, r *record.Record) (names []string, err error) {
	names = rd.primaryKeys
	if rd.sourceKeys {
		var known bool
		if names, known = r.PrimaryKeys(); !known && !r.IsTombstone() {
			return nil, errors.New("source_primary_keys is set, but the record has no list in the metadata " + record.MetaPrimaryKeys + "; decode or unwrap it first, or set primary_keys")
		}
	}
	if !r.IsTombstone() && !rd.mergeKey {
		return names, nil
	}
	key := record.Key.JSON(r)
	if carried := r.MetaText(record.MetaDeletedKey); carried != "" && r.IsTombstone() && (key == nil || !rd.mergeKey) {
		key = []byte(carried)
	}
	if key == nil {
		return nil, errors.New("the record has no Kafka key to say which row it means")
	}
	if jsontext.Value(key).Kind() == '{' {
		first := len(rd.fields)
		if err := rd.addFields(key, r.KeySchema, true); err != nil {
			return nil, fmt.Errorf("the record's key: %w", err)
		}
		if rd.mergeKey && len(names) == 0 {
			for _, f := range rd.fields[first:] {
				names = append(names, string(f.name))
			}
		}
		return names, nil
	}
	return names, rd.addBareKey(t, names, r)
}

// addBareKey takes a Kafka key that is no object for the value of the one key column.
func (rd *reader) addBareKey(t *target, names []string, r *record.Record) error {
	if len(names) == 0 {
		for _, i := range t.primaryKey() {
			names = append(names, t.table.Columns[i].Name)
		}
	}
	key := record.Key.JSON(r)
	switch {
	case !utf8.Valid(key) || bytes.IndexByte(key, 0) >= 0:
		return errors.New("the Kafka key is binary; decode it with schema_decode and part: key")
	case len(names) > 1:
		return fmt.Errorf("the Kafka key is no JSON object, so it cannot fill %d key columns", len(names))
	case len(names) == 0:
		return nil
	}
	kind := jsontext.Value(key).Kind()
	if kind != '"' && kind != '0' && r.KeySchema == nil || len(bytes.TrimSpace(key)) < len(key) || jsondoc.Validate(key) != nil {
		key = jsondoc.AppendString(nil, key)
	}
	rd.fields = append(rd.fields, field{name: []byte(names[0]), value: key, schema: r.KeySchema, ofKey: true})
	return nil
}

func (t *target) primaryKey() []int {
	if t.table == nil || len(t.table.Unique) == 0 || !t.table.Unique[0].Primary {
		return nil
	}
	return t.table.Unique[0].Columns
}

// keyColumns returns none for a row that is to be appended.
func (rd *reader) keyColumns(t *target, r *record.Record, names []string) ([]int, error) {
	if len(names) > 0 {
		return rd.keyNamed(t, names)
	}
	key := t.primaryKey()
	_, sourceHasNoKey := r.PrimaryKeys()
	switch {
	case r.IsTombstone() && len(key) == 0:
		return nil, errors.New("a tombstone cannot delete from a table without a key; set primary_keys, or drop tombstones")
	case r.IsTombstone():
	case rd.sourceKeys && sourceHasNoKey, len(key) == 1 && t.table.Columns[key[0]].HasDefault && !rd.sets(t, key[0]): // the server numbers the rows
		return nil, nil
	}
	return key, nil
}

func (rd *reader) sets(t *target, column int) bool {
	for place, f := range rd.fields {
		if t.column(place, f.name) == column {
			return true
		}
	}
	return false
}

func (rd *reader) keyNamed(t *target, names []string) ([]int, error) {
	if slices.Equal(names, t.keyNames) {
		return t.key, nil
	}
	key := make([]int, len(names))
	for i, name := range names {
		if key[i] = t.table.Find(name); key[i] < 0 {
			return nil, fault.Fatal(fault.Errorf("key column %v does not exist", rd.name(name)))
		}
	}
	if !t.table.IsUnique(key) {
		return nil, fault.Fatal(fmt.Errorf("an upsert needs a primary key or a unique index on exactly %s, and one that is not deferrable or partial", t.table.Names(key)))
	}
	t.keyNames, t.key = names, key
	return key, nil
}
