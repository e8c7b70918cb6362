package qlikdecode

import (
	"context"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/nekton/nekton/internal/client/schemaregistry"
	"github.com/nekton/nekton/internal/format/avro"
	"github.com/nekton/nekton/internal/format/qlik"
	"github.com/nekton/nekton/internal/jsondoc"
	"github.com/nekton/nekton/internal/schema"
)

// opener takes the encoding and the envelope off one payload after another. What
// it holds of one is good until the next.
type opener struct {
	*decoder
	// codecOf finds the Avro schema that an envelope names.
	codecOf func(schemaID []byte) (*avro.Codec, error)

	message  qlik.Message
	metadata []byte         // the JSON, if this is a metadata message
	schemaID []byte         // the envelope's
	carried  *schema.Schema // the event's own schema, embedded or from the registry

	scratch  []byte
	embedded *avro.Codec // the last, since a batch tends to have one
	text     string      // its schema
}

func isFromRegistry(r schemaregistry.Record) bool {
	return r.IDHeader != nil && r.Data != nil || len(r.Data) > 0 && r.Data[0] == 0
}

// open reads a payload. declared is its type, if an earlier step decoded it.
func (o *opener) open(ctx context.Context, value schemaregistry.Record, declared *schema.Schema) (err error) {
	o.metadata, o.schemaID, o.carried = nil, nil, nil
	payload := value.Data
	switch {
	case qlik.IsAvroEnvelope(payload):
		envelope, err := qlik.ReadAvroEnvelope(payload)
		if err != nil {
			return err
		}
		return o.openAvro(envelope)
	case isFromRegistry(value) && o.fromRegistry == nil:
		return errors.New("the record starts with a zero or has a schema id in a header, as in a schema registry's wire format; set registry.url")
	case isFromRegistry(value):
		if payload, declared, err = o.fromRegistry.DecodeRecord(ctx, value); err != nil {
			return err
		}
	}
	o.carried = declared
	if err := o.read(jsondoc.TrimBOM(payload), declared, false); err != nil || o.message.Envelope == nil {
		return err
	}
	return o.openJSON(*o.message.Envelope, declared.Field("message"))
}

func (o *opener) openJSON(envelope qlik.Envelope, declared *schema.Schema) (err error) {
	if jsontext.Value(envelope.Message).Kind() == '"' { // Avro's bytes, as schema_decode leaves them
		if envelope.Message, err = schema.ParseBytes(envelope.Message); err != nil {
			return fmt.Errorf(`the envelope's "message": %w`, err)
		}
		return o.openAvro(envelope)
	}
	o.schemaID, o.carried = envelope.SchemaID, declared
	if len(envelope.Schema) > 0 && declared == nil && !envelope.IsMetadata {
		codec, err := o.parse(envelope.Schema)
		if err != nil {
			return err
		}
		o.carried = codec.Schema()
	}
	return o.readInner(envelope.Message, declared, envelope.IsMetadata)
}

func (o *opener) openAvro(envelope qlik.Envelope) (err error) {
	var codec *avro.Codec
	switch o.schemaID, o.carried = envelope.SchemaID, nil; {
	case len(envelope.Schema) > 0:
		if codec, err = o.parse(envelope.Schema); err == nil {
			o.carried = codec.Schema()
		}
	case envelope.IsMetadata:
		err = errors.New("the metadata message does not embed its schema")
	case len(envelope.SchemaID) == 0:
		err = errors.New("the envelope has neither a schema nor a schema id")
	default:
		codec, err = o.codecOf(envelope.SchemaID)
	}
	if err != nil {
		return err
	}
	doc, err := codec.Decode(o.scratch[:0], envelope.Message, false)
	if err != nil {
		return fmt.Errorf("the envelope's message: %w", err)
	}
	o.scratch = doc
	return o.readInner(doc, codec.Schema(), envelope.IsMetadata)
}

func (o *opener) readInner(doc []byte, declared *schema.Schema, isMetadata bool) error {
	if len(doc) == 0 {
		return errors.New(`the envelope has no "message"`)
	}
	if err := o.read(doc, declared, isMetadata); err != nil || o.metadata != nil || o.message.Envelope == nil {
		return err
	}
	return errors.New("the envelope holds another envelope")
}

func (o *opener) read(doc []byte, declared *schema.Schema, isMetadata bool) (err error) {
	if !isMetadata {
		err = o.layout.Read(&o.message, doc, declared)
	}
	if isMetadata || o.message.IsMetadata {
		o.metadata = doc
	}
	return err
}

// parse compiles an embedded schema.
func (o *opener) parse(text []byte) (*avro.Codec, error) {
	if o.embedded != nil && o.text == string(text) {
		return o.embedded, nil
	}
	key := string(text)
	codec, known := o.codecs.Get(key)
	if !known {
		parsed, err := avro.Parse(key)
		if err != nil {
			return nil, fmt.Errorf("the envelope's schema: %w", err)
		}
		codec = o.codecs.Add(key, parsed)
	}
	o.embedded, o.text = codec, key
	return codec, nil
}
