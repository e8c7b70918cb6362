package cdc

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/format/connect"
	"github.com/nekton/nekton/internal/format/debezium"
	"github.com/nekton/nekton/internal/jsondoc"
	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/record"
	"github.com/nekton/nekton/processors/internal/warn"
)

type normalizer struct {
	read            reader
	types           types
	envelopes       *connect.Decoder
	table           *plugin.Interpolation
	keys            []string
	skipTruncates   bool
	allowIncomplete bool
	withDatabase    bool
	origins         debezium.Origins
	warnings        *warn.Once
}

func newNormalizer(c plugin.Config, log *service.Logger) *normalizer {
	n := &normalizer{
		types:           readTypes(c),
		envelopes:       connect.NewDecoder(false),
		table:           c.Interpolation("table"),
		keys:            c.Names("primary_keys"),
		skipTruncates:   c.Bool("skip_truncates"),
		allowIncomplete: c.Bool("allow_incomplete_key_changes"),
		withDatabase:    c.Bool("include_database"),
		origins:         debezium.NewOrigins(),
		warnings:        warn.NewOnce(log),
	}
	switch plugin.Enum(c, "format", formatQlik, formatDebezium, formatGoldenGate) {
	case formatQlik:
		n.read, n.types.hexBytes = readQlik, true
	case formatDebezium:
		n.read = newDebezium(c, n.envelopes).read
	case formatGoldenGate:
		n.read = newGoldenGate(c.In("op_types")).read
	}
	return n
}

func (n *normalizer) Process(_ context.Context, rec *record.Record, out []*record.Record) ([]*record.Record, error) {
	if rec.IsTombstone() {
		return out, nil
	}
	declared, err := record.Value.Schema(rec)
	if err != nil {
		return nil, err
	}
	changes, err := n.read(rec, declared)
	if err != nil {
		return nil, err
	}
	for _, c := range changes {
		statements, err := n.statements(rec, c)
		if err != nil {
			return nil, err
		}
		for _, s := range statements {
			payload, err := s.encode(n.types)
			if err != nil {
				return nil, err
			}
			derived := rec.Copy()
			derived.Value, derived.ValueSchema = payload, nil
			if c.table != "" {
				derived.SetMeta(record.Meta{Name: record.MetaTable, Value: n.sourceName(c.table)})
			}
			if s.op != opDeclare {
				derived.SetMeta(record.PrimaryKeysMeta(s.keys))
			}
			out = append(out, derived)
		}
	}
	return out, nil
}

func (n *normalizer) statements(rec *record.Record, c change) ([]statement, error) {
	table, err := n.tableOf(rec, c)
	switch {
	case err != nil:
		return nil, err
	case c.op == opDeclare:
		return []statement{{op: opDeclare, table: table, columns: c.after}}, nil
	case c.op == opTruncate && n.skipTruncates:
		return nil, nil
	case c.op == opTruncate:
		return nil, fmt.Errorf("the source of table %.100q was truncated, which has no DML record; empty the table in HBase, or set skip_truncates", table)
	case c.op != opDelete && c.after == nil:
		return nil, errors.New("the event inserts or updates a row, and lacks its new values")
	}
	// The old null of a withheld column is no more a value than the new one.
	c.before = slices.DeleteFunc(c.before, func(old column) bool {
		_, withheld := c.withheld.find(old.name)
		return withheld && old.isNull()
	})
	key, err := n.keyOf(rec, c)
	if err != nil {
		return nil, err
	}
	s := statement{op: c.op, table: table, keys: key.names(), columns: key}
	if c.op == opDelete {
		return []statement{s}, nil
	}
	s.columns = c.after.withRest(key)
	if c.op == opUpdate {
		if oldKey, changed := n.oldKey(key, c.before); changed {
			s.op, s.columns = opInsert, s.columns.withRest(c.before)
			return []statement{{op: opDelete, table: table, keys: s.keys, columns: oldKey}, s}, n.checkComplete(s.columns, c.withheld)
		}
	}
	if c.moved {
		err = n.checkComplete(s.columns, c.withheld)
	}
	return []statement{s}, err
}

// sourceName returns the SCHEMA.TABLE of a name that may have a database before them.
func (n *normalizer) sourceName(table string) string {
	if n.withDatabase {
		return table
	}
	beforeTable := max(strings.LastIndexByte(table, '.'), 0)
	return table[strings.LastIndexByte(table[:beforeTable], '.')+1:]
}

func (n *normalizer) tableOf(rec *record.Record, c change) (string, error) {
	configured, err := n.table.Text(rec)
	if err != nil {
		return "", err
	}
	table := cmp.Or(strings.TrimSpace(configured), c.table, rec.Topic)
	if table == "" {
		return "", errors.New("the event names no table and has no topic; set table")
	}
	if first, clashes := n.origins.Clash(table, c.origin); clashes {
		n.warnings.Warnf(table, "Table %.200q gets the changes of two databases, %v and %v, so rows with equal keys overwrite and delete each other. To keep them apart, set include_database, or a table that depends on the topic.", table, first, c.origin)
	}
	return table, nil
}

// keyOf returns the key columns of the row that the change leaves, or deletes.
func (n *normalizer) keyOf(rec *record.Record, c change) (key row, err error) {
	names := n.keys
	if len(names) == 0 {
		names = c.keys
	}
	if len(names) == 0 {
		fields, err := n.kafkaKey(rec)
		if err != nil {
			return nil, fmt.Errorf("set primary_keys, since the Kafka key does not name the key columns: %w", err)
		}
		names = fields.names()
	}
	first, second := c.after, c.before
	if c.op == opDelete {
		first, second = second, first
	}
	for i, name := range names {
		found, ok := first.find(name)
		if other, has := second.find(name); has && (!ok || c.op == opDelete && found.isNull()) {
			found, ok = other, true
		}
		if !ok {
			fields, _ := n.kafkaKey(rec) // a key that is no object just has no columns
			found, ok = fields.find(name)
		}
		switch known := len(n.keys) > 0 || found.declared != nil; {
		case !ok:
			return nil, fault.Errorf("primary key %v is missing (columns: %v); names are case-sensitive", fault.Name(name, i+1, known), n.list(slices.Clone(first).withRest(second), name, known))
		case found.isNull():
			return nil, fault.Errorf("primary key %v is null", fault.Name(name, i+1, known))
		}
		key = key.withRest(row{found})
	}
	return key, nil
}

// list also names a column that is a known key in another case.
func (n *normalizer) list(columns row, key string, known bool) fault.Private {
	names := make([]fault.Private, len(columns))
	for i, c := range columns {
		if names[i] = n.types.nameOf(c); known && strings.EqualFold(c.name, key) {
			names[i] = fault.Name(c.name, c.place, true)
		}
	}
	return fault.List(names)
}

func (n *normalizer) kafkaKey(rec *record.Record) (row, error) {
	key := rec.Key
	if key == nil {
		return nil, errors.New("it is null")
	}
	declared, err := record.Key.Schema(rec)
	if err != nil {
		return nil, err
	}
	members, declared, err := n.envelopes.Members(key, declared)
	if err != nil {
		return nil, err
	}
	if len(members) == 0 {
		return nil, errors.New("it has no fields")
	}
	return rowOf(members, declared), nil
}

// oldKey returns the key that the row had, as far as before shows it.
func (n *normalizer) oldKey(key, before row) (old row, changed bool) {
	old = slices.Clone(key)
	for i, now := range key {
		was, ok := before.find(now.name)
		if !ok || was.isNull() || bytes.Equal(was.value, now.value) {
			continue
		}
		// 1 and 1.0 are the same long. A value that does not fit fails when it is encoded.
		wasCell, _ := n.types.appendValue(nil, was)
		nowCell, _ := n.types.appendValue(nil, now)
		if !bytes.Equal(jsondoc.Text(wasCell), jsondoc.Text(nowCell)) {
			old[i], changed = was, true
		}
	}
	return old, changed
}

// checkComplete guards a row that moves to a new key. What the event withholds
// is only in the old row, which is deleted.
func (n *normalizer) checkComplete(columns, withheld row) error {
	for _, c := range withheld {
		if _, ok := columns.find(c.name); !ok && !n.allowIncomplete {
			return fault.Errorf("the key changed, and column %v was not captured, so it would be lost; have the source log whole rows, or set allow_incomplete_key_changes", n.types.nameOf(c))
		}
	}
	return nil
}
