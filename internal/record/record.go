// Package record is what nekton's components work on: a Kafka record, its
// schemas, and the delivery that it is part of. It knows nothing of Benthos.
package record

import (
	"context"
	"slices"

	"github.com/nekton/nekton/internal/schema"
)

// Unknown is the partition, offset or timestamp of a record that has none, as
// behind an input that does not read Kafka.
const Unknown = -1

// Record is a Kafka record on its way through a pipeline.
//
// Copies share their slices, so what a slice holds is never changed. To change a
// field, give it a new slice.
type Record struct {
	// Key and Value are nil for null. A null Value makes the record a tombstone.
	Key, Value []byte
	// KeySchema and ValueSchema are nil if unknown. Read them with Part.Schema.
	KeySchema, ValueSchema *schema.Schema
	// SchemaErr is set if a Benthos component left metadata that is no schema.
	SchemaErr error
	Headers   []Header

	// Topic is the topic as routers have left it, or empty.
	Topic string
	// These say where the record was read, and are not to be changed.
	Partition, Offset, Timestamp int64

	// Meta is the rest of nekton's own metadata, such as the rule that matched.
	Meta []Meta
	// Err is why an earlier processor failed on the record.
	Err error
	// Failures are those that our processors have noted of this very record, even
	// if a catch has cleared Err since.
	Failures []*Failure

	// Origin is the Kafka record that this one derives from. Its Delivery is nil
	// behind other inputs.
	Origin Origin
	// Message is the Benthos message that the record was read from, if any. Only
	// package plugin uses it.
	Message interface{ Context() context.Context }
}

// Copy returns a record that can be changed apart from r, and has the same origin.
func (r *Record) Copy() *Record {
	copied := *r
	return &copied
}

// Size returns the bytes of the key, the value and the headers.
func (r *Record) Size() int {
	size := len(r.Key) + len(r.Value)
	for _, h := range r.Headers {
		size += len(h.Key) + len(h.Value)
	}
	return size
}

// IsTombstone reports whether the value is null.
func (r *Record) IsTombstone() bool { return r.Value == nil }

// SetTombstone makes the value null.
func (r *Record) SetTombstone() { r.Value, r.ValueSchema = nil, nil }

// JSON returns the value, to be read as JSON. See Part.JSON.
func (r *Record) JSON() []byte { return Value.JSON(r) }

// Header is a Kafka record header. A nil Value is null.
type Header struct {
	Key   string `json:"key"`
	Value []byte `json:"value"`
}

// AddHeaders appends headers after those that the record has.
func (r *Record) AddHeaders(added ...Header) {
	if len(added) > 0 {
		r.Headers = slices.Concat(r.Headers, added)
	}
}

// Header returns the value of the first header with this name.
func (r *Record) Header(name string) (value []byte, found bool) {
	for _, h := range r.Headers {
		if h.Key == name {
			return h.Value, true
		}
	}
	return nil, false
}

// HeadersWithout returns the headers for which drop is false.
func (r *Record) HeadersWithout(drop func(Header) bool) []Header {
	if !slices.ContainsFunc(r.Headers, drop) {
		return r.Headers
	}
	return slices.DeleteFunc(slices.Clone(r.Headers), drop)
}
