package registry

import (
	"github.com/nekton/nekton/internal/client/schemaregistry"
	"github.com/nekton/nekton/internal/record"
)

// idHeader names the header that holds a part's schema id, in place of a prefix.
func idHeader(part record.Part) string {
	if part == record.Key {
		return "__key_schema_id"
	}
	return "__value_schema_id"
}

// Encoded returns a key or a value with what else decides its schema.
func Encoded(rec *record.Record, part record.Part) schemaregistry.Record {
	r := schemaregistry.Record{Topic: rec.Topic, Data: part.Get(rec)}
	if rec.Origin.Delivery != nil { // a router may have changed the other
		r.Topic = rec.Origin.Topic
	}
	for _, h := range rec.Headers {
		if h.Key == idHeader(part) {
			r.IDHeader = h.Value // the last one counts
		}
	}
	return r
}

// DropIDHeader is for a part that has changed, since a later reader would believe the header.
func DropIDHeader(rec *record.Record, part record.Part) {
	rec.Headers = rec.HeadersWithout(func(h record.Header) bool { return h.Key == idHeader(part) })
}
