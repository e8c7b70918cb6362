package record

import (
	"fmt"

	"github.com/redpanda-data/benthos/v4/public/service"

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
func (p Part) Get(msg *service.Message) []byte {
	if p == Key {
		key, _ := metaBytes(msg, MetaKey)
		return key
	}
	if payload := Payload(msg); len(payload) > 0 {
		return payload
	}
	if IsTombstone(msg) {
		return nil
	}
	return []byte{}
}

// Set replaces the part's bytes, with nil for null. It leaves the schema alone.
func (p Part) Set(msg *service.Message, data []byte) {
	switch {
	case p == Key && data == nil:
		msg.MetaDelete(MetaKey)
	case p == Key:
		msg.MetaSetMut(MetaKey, string(data))
	default:
		if null := data == nil; null != IsTombstone(msg) {
			msg.MetaSetMut(MetaTombstone, null)
		}
		msg.SetBytes(data)
	}
}

// Schema returns the part's schema, or nil if it has none. It may be stale or
// partial: the payload has the last word.
func (p Part) Schema(msg *service.Message) (*schema.Schema, error) {
	key := p.schemaKey()
	value, ok := msg.MetaGetMut(key)
	if !ok || value == nil {
		return nil, nil
	}
	if s, ok := value.(*schema.Schema); ok {
		return s, nil
	}
	text, _ := msg.MetaGet(key) // renders a map as JSON
	s, err := schema.Parse(text)
	if err != nil {
		return nil, fmt.Errorf("metadata %s is not a schema: %w", key, err)
	}
	return s, nil
}

// SetSchema replaces the part's schema, with nil for none.
func (p Part) SetSchema(msg *service.Message, s *schema.Schema) {
	key := p.schemaKey()
	if s != nil {
		msg.MetaSetMut(key, s)
	} else if _, ok := msg.MetaGetMut(key); ok { // a needless delete would clone shared metadata
		msg.MetaDelete(key)
	}
}

func (p Part) schemaKey() string {
	if p == Key {
		return MetaKeySchema
	}
	return MetaSchema
}

// metaBytes returns a metadata value as bytes, which are nil only for null.
func metaBytes(msg *service.Message, key string) (data []byte, exists bool) {
	value, exists := msg.MetaGetMut(key)
	if !exists || value == nil {
		return nil, exists
	}
	if data, ok := value.([]byte); ok {
		return data, true
	}
	text, isText := value.(string)
	if !isText {
		text, _ = msg.MetaGet(key)
	}
	return []byte(text), true
}
