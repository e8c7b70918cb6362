package connect

import (
	"slices"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"

	connectjson "github.com/nekton/nekton/internal/format/connect"
	"github.com/nekton/nekton/internal/format/debezium"
	"github.com/nekton/nekton/internal/jsondoc"
	"github.com/nekton/nekton/internal/record"
	"github.com/nekton/nekton/processors/internal/warn"
)

// tableNamer puts a change's table and key in metadata, where a sink finds them
// once the envelope is gone.
type tableNamer struct {
	keys *connectjson.Decoder
	// lastDeleted has the table of each partition's last delete, which is that of
	// the tombstone after it.
	lastDeleted *lru.Cache[partition, string]
	origins     debezium.Origins
	warnings    *warn.Once
}

type partition struct {
	topic  string
	number int64
}

func newTableNamer(warnings *warn.Once) *tableNamer {
	const mostPartitions = 1 << 16
	lastDeleted, _ := lru.New[partition, string](mostPartitions) // fails only for a size below 1
	return &tableNamer{connectjson.NewDecoder(false), lastDeleted, debezium.NewOrigins(), warnings}
}

// nameEvent returns the key's columns, if it has any.
func (n *tableNamer) nameEvent(rec *record.Record, envelope *object) (key []jsondoc.Member) {
	source := debezium.ReadSource(envelope.get("source").json)
	table := source.Table(false)
	if first, clashes := n.origins.Clash(table, source.Origin); clashes && table != "" {
		n.warnings.Warnf(table, "Two databases, %v and %v, have a table %.200q. An output that goes by nekton_table mixes their rows; kafka_topic keeps them apart.", first, source.Origin, table)
	}
	if _, known := rec.PrimaryKeys(); rec.Key == nil && !known {
		rec.SetMeta(noKeys) // which is how Debezium sends a table without one
	}
	return n.name(rec, table)
}

var noKeys = record.PrimaryKeysMeta(nil)

func (n *tableNamer) noteDelete(rec *record.Record) {
	if table := rec.MetaText(record.MetaTable); table != "" {
		n.lastDeleted.Add(partition{rec.Topic, rec.Partition}, table)
	}
}

func (n *tableNamer) nameTombstone(rec *record.Record) {
	table, known := n.lastDeleted.Get(partition{rec.Topic, rec.Partition})
	if parts := strings.Split(rec.Topic, "."); !known && len(parts) >= 3 { // PREFIX.SCHEMA.TABLE
		table = strings.Join(parts[len(parts)-2:], ".")
	}
	if key := n.name(rec, table); len(key) > 0 {
		setDeletedKey(rec, key, datum{json: null})
	}
}

func (n *tableNamer) name(rec *record.Record, table string) (key []jsondoc.Member) {
	if table != "" {
		rec.SetMeta(record.Meta{Name: record.MetaTable, Value: table})
	}
	if rec.Key == nil {
		return nil
	}
	key, _, err := n.keys.Members(record.Key.JSON(rec), nil)
	if err != nil || len(key) == 0 { // a key of another form names no columns
		return nil
	}
	names := make([]string, len(key))
	for i, column := range key {
		names[i] = string(jsondoc.Text(column.Name))
	}
	rec.SetMeta(record.PrimaryKeysMeta(names))
	return key
}

// setDeletedKey prefers the old row's values, which were decoded as the table's
// other rows were. Without key columns it gives the whole row.
func setDeletedKey(rec *record.Record, key []jsondoc.Member, before datum) {
	row, _ := jsondoc.Members(nil, before.json) // none if it is null
	key = slices.Clone(key)
	for i, column := range key {
		if value := jsondoc.Find(row, string(jsondoc.Text(column.Name))); value != nil && value.Kind() != 'n' {
			key[i].Value = value
		}
	}
	if len(key) == 0 {
		key = row
	}
	rec.SetMeta(record.Meta{Name: record.MetaDeletedKey, Value: string(jsondoc.AppendObject(nil, key))})
}
