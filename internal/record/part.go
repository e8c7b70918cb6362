package record

import (
	"github.com/nekton/nekton/internal/jsondoc"
	"github.com/nekton/nekton/internal/schema"
)

// Part is the value or the key of a record, so that one piece of code serves both.
type Part string

// The parts, as configurations name them.
const (
	Value Part = "value"
	Key   Part = "key"
)

// Get returns the part's read-only bytes: nil for null, and never nil otherwise.
func (p Part) Get(r *Record) []byte {
	if p == Key {
		return r.Key
	}
	return r.Value
}

// JSON returns the part, to be read as JSON: without the byte order mark that
// some producers put first. The record keeps the mark, so a copy stays exact.
func (p Part) JSON(r *Record) []byte { return jsondoc.TrimBOM(p.Get(r)) }

// Schema returns the part's schema, or nil if it has none. It may be stale or
// partial: the payload has the last word.
func (p Part) Schema(r *Record) (*schema.Schema, error) {
	if p == Key {
		return r.KeySchema, r.SchemaErr
	}
	return r.ValueSchema, r.SchemaErr
}

// Set replaces the part's bytes and schema. Either is nil for none.
func (p Part) Set(r *Record, data []byte, s *schema.Schema) {
	if p == Key {
		r.Key, r.KeySchema = data, s
	} else {
		r.Value, r.ValueSchema = data, s
	}
}
