package qlikdecode

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/redpanda-data/benthos/v4/public/service"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/nekton/nekton/internal/client/schemaregistry"
	"github.com/nekton/nekton/internal/format/avro"
	"github.com/nekton/nekton/internal/format/qlik"
	"github.com/nekton/nekton/internal/hotcache"
	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/record"
	"github.com/nekton/nekton/internal/schema"
	"github.com/nekton/nekton/processors/internal/registry"
)

// embeddedSchemas is how many compiled schemas of envelopes are kept.
const embeddedSchemas = 1024

type decoder struct {
	config
	catalog          *catalog
	follower         *follower               // nil without a metadata topic
	fromRegistry     *schemaregistry.Decoder // nil without a registry
	keysFromRegistry *schemaregistry.Decoder
	codecs           *hotcache.Cache[string, *avro.Codec]
	carriedTypes     *schema.Cache[*qlik.Table]
	keyColumns       *schema.Cache[record.Meta]
}

func newDecoder(conf config, log *service.Logger) *decoder {
	d := &decoder{config: conf, catalog: newCatalog(), codecs: hotcache.New[string, *avro.Codec](embeddedSchemas)}
	d.carriedTypes = schema.NewCache(func(event *schema.Schema) *qlik.Table { return qlik.NewTable(d.layout.Columns(event)) })
	d.keyColumns = schema.NewCache(func(key *schema.Schema) record.Meta {
		var names []string
		for _, f := range key.Fields {
			names = append(names, f.Name)
		}
		return record.PrimaryKeysMeta(names)
	})
	if conf.registry != nil {
		d.fromRegistry = schemaregistry.NewDecoder(conf.registry, false)
		d.keysFromRegistry = schemaregistry.Reading{Part: string(record.Key)}.NewDecoder(conf.registry)
	}
	if conf.topic != "" {
		d.follower = &follower{topic: conf.topic, cluster: conf.cluster, take: d.takeMetadata, log: log}
	}
	return d
}

func (d *decoder) takeMetadata(ctx context.Context, r *kgo.Record) error {
	notMetadata := errors.New("it is a change event, not a metadata message")
	o := opener{decoder: d, codecOf: func([]byte) (*avro.Codec, error) { return nil, notMetadata }}
	err := o.open(ctx, schemaregistry.Record{Topic: r.Topic, Data: r.Value}, nil)
	if errors.Is(err, notMetadata) || err == nil && o.metadata == nil {
		return nil // a task may publish both to one topic
	}
	if err != nil {
		return err
	}
	return d.catalog.add(o.metadata, position{r.Topic, int64(r.Partition), r.Offset, r.Timestamp.UnixMilli()})
}

func (d *decoder) Close(context.Context) error {
	if d.follower != nil {
		d.follower.close()
	}
	if d.registry != nil {
		d.registry.Close()
	}
	return nil
}

// ForBatch implements plugin.PerBatch.
func (d *decoder) ForBatch(ctx context.Context) (plugin.Processor, error) {
	if d.follower != nil {
		if err := d.follower.catchUp(ctx, time.Now()); err != nil {
			return nil, err
		}
	}
	b := &batch{opener: opener{decoder: d}}
	b.codecOf = b.codecByID
	return b, nil
}

// Process treats the record as a batch of its own.
func (d *decoder) Process(ctx context.Context, rec *record.Record, out []*record.Record) ([]*record.Record, error) {
	b, err := d.ForBatch(ctx)
	if err != nil {
		return nil, err
	}
	return b.Process(ctx, rec, out)
}

// batch decodes the records of one batch, which tend to be of one table.
type batch struct {
	opener
	clues   clues
	history history // what they led to
	event   []byte  // scratch space
}

func (b *batch) Process(ctx context.Context, rec *record.Record, out []*record.Record) ([]*record.Record, error) {
	if rec.IsTombstone() {
		return append(out, rec), b.decodeKey(ctx, rec)
	}
	declared, err := record.Value.Schema(rec)
	if err != nil {
		return nil, err
	}
	if err := b.open(ctx, registry.Encoded(rec, record.Value), declared); err != nil {
		return nil, err
	}
	at := position{rec.Topic, rec.Partition, rec.Offset, rec.Timestamp}
	if rec.Origin.Delivery != nil {
		at.topic = rec.Origin.Topic // whatever a router has made of it
	}
	if b.metadata != nil {
		b.history = nil
		return out, b.catalog.add(b.metadata, at)
	}
	name, err := b.tableName(rec) // while the record is as it arrived, on either path
	if err != nil {
		return nil, err
	}
	if err := b.decodeKey(ctx, rec); err != nil {
		return nil, err
	}
	table, err := b.describe(rec, name, at)
	if err != nil {
		return nil, err
	}
	event, err := table.Append(b.event[:0], &b.message, b.zeroDates)
	if err != nil {
		return nil, fmt.Errorf("table %.200q, %w", rec.MetaText(record.MetaTable), err)
	}
	b.event, rec.Value, rec.ValueSchema = event, bytes.Clone(event), table.Event
	registry.DropIDHeader(rec, record.Value)
	return append(out, rec), nil
}

func (b *batch) decodeKey(ctx context.Context, rec *record.Record) (err error) {
	if key := registry.Encoded(rec, record.Key); b.keysFromRegistry != nil && isFromRegistry(key) {
		if rec.Key, rec.KeySchema, err = b.keysFromRegistry.DecodeRecord(ctx, key); err != nil {
			return fmt.Errorf("the key: %w", err)
		}
		registry.DropIDHeader(rec, record.Key)
	}
	return nil
}

func (b *batch) tableName(rec *record.Record) (string, error) {
	if name := qlik.Qualified(string(b.message.Owner), string(b.message.Table)); name != "" {
		return name, nil
	}
	name, err := b.table.Text(rec)
	return strings.TrimSpace(name), err
}

// describe returns the table of the open message, and names it in rec's metadata.
func (b *batch) describe(rec *record.Record, name string, at position) (*qlik.Table, error) {
	from := clues{name: name, schemaID: string(b.schemaID), topic: at.topic}
	if b.history == nil || from != b.clues {
		b.clues, b.history = from, b.catalog.find(from)
	}
	if v := b.history.versionOf(&b.message, from.schemaID, at); v != nil {
		rec.SetMeta(v.name)
		rec.SetMeta(v.keys)
		return v.Table, nil
	}
	// An event's own schema types dates as text, unless it has logical types. It is
	// used only where no metadata is expected, so that timing cannot change a type.
	if b.carried == nil || b.follower != nil || b.history != nil {
		err := b.waitFor(from)
		b.history = nil
		return nil, err
	}
	if name := cmp.Or(from.name, from.topic); name != "" {
		rec.SetMeta(record.Meta{Name: record.MetaTable, Value: name})
	}
	if rec.KeySchema.Is(schema.Record) {
		rec.SetMeta(b.keyColumns.Get(rec.KeySchema))
	}
	return b.carriedTypes.Get(b.carried), nil
}

func (b *batch) codecByID(id []byte) (*avro.Codec, error) {
	v := b.catalog.withID(id)
	if v == nil {
		return nil, b.waitFor(clues{schemaID: string(id)})
	}
	codec, err := v.codec()
	if err != nil {
		return nil, fmt.Errorf("the dataSchema of table %.200q: %w", v.QualifiedName(), err)
	}
	return codec, nil
}

// waitFor says what a record is waiting for.
func (b *batch) waitFor(from clues) error {
	var what string
	switch {
	case from.schemaID != "" && from.name != "":
		what = fmt.Sprintf("table %.200q with schema id %.100q", from.name, from.schemaID)
	case from.schemaID != "":
		what = fmt.Sprintf("schema id %.100q", from.schemaID)
	case b.history != nil:
		what = fmt.Sprintf("a version of table %.200q with this record's %d columns", b.history[0].QualifiedName(), max(len(b.message.Data), len(b.message.Before)))
	case from.name != "":
		what = fmt.Sprintf("table %.200q", from.name)
	default:
		what = fmt.Sprintf("a table named like topic %q (the event names none; if the names differ, set table)", from.topic)
	}
	if b.follower == nil {
		return handBack(fmt.Errorf("waiting for the metadata of %s among the data; if Replicate publishes it to a topic of its own, set metadata.topic", what))
	}
	err := fmt.Errorf("waiting for the metadata of %s in topic %q", what, b.topic)
	if ignored := b.follower.lastIgnored(); ignored != nil {
		err = fmt.Errorf("%w; the last message that was ignored there is at %s", err, ignored.Error())
	}
	return handBack(err)
}
