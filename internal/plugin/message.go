package plugin

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/record"
	"github.com/nekton/nekton/internal/schema"
)

// NewMessage returns a record as Benthos's components see it.
func NewMessage(r *record.Record) *service.Message {
	msg := service.NewMessage(r.Value)
	msg.MetaSetMut(record.MetaTombstone, r.IsTombstone())
	msg.MetaSetMut(record.MetaPartition, r.Partition)
	msg.MetaSetMut(record.MetaOffset, r.Offset)
	msg.MetaSetMut(record.MetaTimestamp, r.Timestamp)
	writeChanges(msg, &record.Record{Value: r.Value}, r)
	if r.Origin.Delivery != nil {
		msg = withOrigin(msg, r.Origin)
	}
	return msg
}

// RecordOf returns a message as our components see it.
func RecordOf(msg *service.Message) *record.Record {
	r := new(record.Record)
	readMessage(r, msg)
	return r
}

// readMessage fills r from a message. Bloblang and YAML tests may have given
// metadata any type.
func readMessage(r *record.Record, msg *service.Message) {
	*r = record.Record{
		Partition: record.Unknown, Offset: record.Unknown, Timestamp: record.Unknown,
		Err: msg.GetError(), Message: msg,
	}
	r.Origin, r.Failures = historyOf(msg)
	if r.Origin = unlessAcknowledged(r.Origin); r.Err == nil {
		r.Err = whyWithheld(r)
	}
	var room [8]record.Header
	shown, flagged := room[:0], false
	_ = msg.MetaWalkMut(func(key string, value any) error { // fails only if this does
		switch key {
		case record.MetaKey:
			r.Key = metaBytes(msg, key, value)
		case record.MetaTopic:
			r.Topic = metaText(msg, key, value)
		case record.MetaPartition:
			r.Partition = metaNumber(msg, key, value)
		case record.MetaOffset:
			r.Offset = metaNumber(msg, key, value)
		case record.MetaTimestamp:
			r.Timestamp = metaNumber(msg, key, value)
		case record.MetaTombstone:
			flagged = value == true || value == "true"
		case record.MetaSchema:
			r.ValueSchema = metaSchema(r, msg, key, value)
		case record.MetaKeySchema:
			r.KeySchema = metaSchema(r, msg, key, value)
		case metaHeaders:
			r.Headers, _ = value.([]record.Header)
		default:
			if strings.HasPrefix(key, record.OwnPrefix) {
				r.Meta = append(r.Meta, record.Meta{Name: key, Value: value})
			} else {
				shown = append(shown, record.Header{Key: key, Value: metaBytes(msg, key, value)})
			}
		}
		return nil
	})
	r.Headers = mergeHeaders(r.Headers, shown)

	// Benthos's copies blur nil and empty, so the flag decides. It is stale if a
	// later step gave the message a payload.
	if r.Value, _ = msg.AsBytes(); len(r.Value) == 0 { // never fails
		if r.Value = nil; !flagged {
			r.Value = []byte{}
		}
	}
}

// writeChanges does to a message what turned before into after. It touches
// nothing else, since any write makes Benthos clone metadata that is shared.
func writeChanges(msg *service.Message, before, after *record.Record) {
	if !same(before.Value, after.Value) {
		msg.SetBytes(after.Value)
		if len(after.Value) == 0 || before.IsTombstone() {
			msg.MetaSetMut(record.MetaTombstone, after.IsTombstone())
		}
	}
	if !same(before.Key, after.Key) {
		setOrDelete(msg, record.MetaKey, string(after.Key), after.Key != nil)
	}
	if before.Topic != after.Topic {
		msg.MetaSetMut(record.MetaTopic, after.Topic)
	}
	if before.ValueSchema != after.ValueSchema {
		setOrDelete(msg, record.MetaSchema, after.ValueSchema, after.ValueSchema != nil)
	}
	if before.KeySchema != after.KeySchema {
		setOrDelete(msg, record.MetaKeySchema, after.KeySchema, after.KeySchema != nil)
	}
	if !same(before.Headers, after.Headers) {
		deleteHeaders(msg, before.Headers)
		writeHeaders(msg, after.Headers)
	}
	if !same(before.Meta, after.Meta) {
		for _, m := range before.Meta {
			msg.MetaDelete(m.Name)
		}
		for _, m := range after.Meta {
			msg.MetaSetMut(m.Name, m.Value)
		}
	}
}

// same reports whether two slices are the very same. A record's slices are
// replaced and never changed, so there is no need to compare what they hold.
func same[T any](a, b []T) bool {
	return len(a) == len(b) && (a == nil) == (b == nil) && (len(a) == 0 || &a[0] == &b[0])
}

func setOrDelete[T any](msg *service.Message, key string, value T, set bool) {
	if set {
		msg.MetaSetMut(key, value)
	} else {
		msg.MetaDelete(key)
	}
}

// messageOf returns the message that a record arrived as, or else a new one.
func messageOf(r *record.Record) *service.Message {
	if msg, ok := r.Message.(*service.Message); ok {
		return msg
	}
	return NewMessage(r)
}

func metaText(msg *service.Message, key string, value any) string {
	text, isText := value.(string)
	if !isText {
		text, _ = msg.MetaGet(key) // renders a map as JSON
	}
	return text
}

// metaBytes is nil only for null.
func metaBytes(msg *service.Message, key string, value any) []byte {
	if data, ok := value.([]byte); ok || value == nil {
		return data
	}
	return []byte(metaText(msg, key, value))
}

func metaNumber(msg *service.Message, key string, value any) int64 {
	switch n := value.(type) {
	case int64:
		return n
	case float64:
		return int64(n)
	}
	if n, err := strconv.ParseInt(metaText(msg, key, value), 10, 64); err == nil {
		return n
	}
	return record.Unknown
}

// metaSchema notes in r what cannot be read, for the components that need it.
func metaSchema(r *record.Record, msg *service.Message, key string, value any) *schema.Schema {
	if s, ok := value.(*schema.Schema); ok || value == nil {
		return s
	}
	s, err := schema.Parse(metaText(msg, key, value))
	if err != nil {
		r.SchemaErr = fmt.Errorf("metadata %s is not a schema: %w", key, err)
	}
	return s
}
