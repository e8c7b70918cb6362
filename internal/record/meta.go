package record

import (
	"slices"
	"strings"
)

// The metadata keys under which Benthos's components see a record's fields.
const (
	MetaKey       = "kafka_key" // absent for a null key
	MetaTopic     = "kafka_topic"
	MetaPartition = "kafka_partition"
	MetaOffset    = "kafka_offset"
	MetaTimestamp = "kafka_timestamp_ms"
	MetaTombstone = "kafka_tombstone_message"
	MetaSchema    = OwnPrefix + "schema"
	MetaKeySchema = OwnPrefix + "key_schema"

	// OwnPrefix starts every other key of ours, which keeps it out of headers.
	OwnPrefix = "nekton_"
)

// Reserved reports whether a metadata key is ours, and so not a header.
func Reserved(key string) bool {
	switch key {
	case MetaKey, MetaTopic, MetaPartition, MetaOffset, MetaTimestamp, MetaTombstone:
		return true
	}
	return strings.HasPrefix(key, OwnPrefix)
}

// Meta is a piece of metadata whose name starts with OwnPrefix. Bloblang can set
// it to a value of any type.
type Meta struct {
	Name  string
	Value any
}

// SetMeta adds a piece of metadata, or replaces the one with its name.
func (r *Record) SetMeta(m Meta) {
	r.DeleteMeta(m.Name)
	r.Meta = append(slices.Clip(r.Meta), m)
}

// DeleteMeta removes a piece of metadata, if the record has it.
func (r *Record) DeleteMeta(name string) {
	if i := slices.IndexFunc(r.Meta, func(m Meta) bool { return m.Name == name }); i >= 0 {
		r.Meta = slices.Concat(r.Meta[:i], r.Meta[i+1:])
	}
}
