// Package connect reads and writes the {"schema":…,"payload":…} envelope of
// Kafka Connect's JsonConverter.
package connect

import (
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/nekton/nekton/internal/hotcache"
	"github.com/nekton/nekton/internal/jsondoc"
	"github.com/nekton/nekton/internal/schema"
)

const (
	cacheSize      = 256
	maxSchemaBytes = 4 << 20
)

// Decoder remembers the schemas that it has met. It is safe for concurrent use.
type Decoder struct {
	model       schema.Model
	replaceNull bool
	schemas     *hotcache.Cache[string, *schema.Schema]
}

// NewDecoder returns a Decoder. With replaceNull, a null takes its default.
func NewDecoder(replaceNull bool) *Decoder { return NewDecoderFor(schema.Model{}, replaceNull) }

// NewDecoderFor is NewDecoder for the types of a model.
func NewDecoderFor(model schema.Model, replaceNull bool) *Decoder {
	return &Decoder{model: model, replaceNull: replaceNull, schemas: hotcache.New[string, *schema.Schema](cacheSize)}
}

// IsEnvelope reports whether data is an object of just "schema" and "payload".
func IsEnvelope(data []byte) bool {
	_, _, err := open(data)
	return err == nil
}

func open(envelope []byte) (declared, payload jsontext.Value, err error) {
	if len(envelope) > 0 && envelope[0] == 0 {
		return nil, nil, errors.New("expected JSON; this starts with a zero byte, as records of format registry do")
	}
	var two [2]jsondoc.Member
	members, err := jsondoc.Members(two[:0], envelope)
	if err != nil {
		return nil, nil, err
	}
	declared, payload = jsondoc.Find(members, "schema"), jsondoc.Find(members, "payload")
	if declared == nil || payload == nil || len(members) != len(two) {
		return nil, nil, errors.New(`expected just "schema" and "payload"; this looks like plain JSON, which needs no decoding`)
	}
	return declared, payload, nil
}

// Decode returns an envelope's payload, and its schema unless that is null.
func (d *Decoder) Decode(envelope []byte) ([]byte, *schema.Schema, error) {
	declared, payload, err := open(envelope)
	if err != nil {
		return nil, nil, err
	}
	if declared.Kind() == 'n' {
		return payload, nil, nil
	}
	s, err := d.schema(declared)
	if err != nil {
		return nil, nil, fmt.Errorf(`"schema" is not a Connect schema: %w`, err)
	}
	doc, err := transcoder{replaceNull: d.replaceNull, dropUndeclared: d.model.Connect}.document(make([]byte, 0, len(payload)+len(payload)/4), s, payload)
	return doc, s, err
}

func (d *Decoder) schema(text jsontext.Value) (*schema.Schema, error) {
	if len(text) > maxSchemaBytes {
		return nil, fmt.Errorf("it is past the limit of %d MiB", maxSchemaBytes>>20)
	}
	if last, s, ok := d.schemas.Last(); ok && last == string(text) { // spares a copy of the text
		return s, nil
	}
	key := string(text)
	if s, ok := d.schemas.Get(key); ok {
		return s, nil
	}
	var root declaration
	if json.Unmarshal(text, &root) != nil { // the library's error may quote the text
		return nil, errors.New("an attribute is repeated or has the wrong JSON type")
	}
	s, err := root.schema(d.model)
	if err != nil {
		return nil, err
	}
	return d.schemas.Add(key, s), nil
}

// Encoder writes payloads of one type. It is safe for concurrent use.
type Encoder struct {
	schema *schema.Schema
	prefix []byte
}

// NewEncoder returns an Encoder for s. Connect has no unions and no recursion, so
// a payload that uses either needs a schema from schemafit.Flat.
func NewEncoder(s *schema.Schema) (*Encoder, error) {
	w := declarer{inside: map[*schema.Field]bool{}}
	root, flat := w.declare(s)
	if w.types > maxTypes {
		return nil, fmt.Errorf("the schema is past the limit of %d types when written out for Connect", maxTypes)
	}
	text, err := json.Marshal(root, json.Deterministic(true))
	return &Encoder{schema: flat, prefix: fmt.Appendf(nil, `{"schema":%s,"payload":`, text)}, err
}

// Encode returns doc in its envelope. It drops no field and rounds no decimal.
func (e *Encoder) Encode(doc []byte) ([]byte, error) {
	out := append(make([]byte, 0, len(e.prefix)+len(doc)+1), e.prefix...)
	out, err := transcoder{encoding: true}.document(out, e.schema, doc)
	if err != nil {
		return nil, err
	}
	return append(out, '}'), nil
}
