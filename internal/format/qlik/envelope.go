package qlik

import (
	"bytes"
	"encoding/binary"
	"errors"
)

// Envelope is Replicate's wrapping of a message. Its parts point into the payload.
type Envelope struct {
	IsMetadata bool
	// SchemaID and Schema are empty if absent. The ID names a data schema, even on
	// a metadata message, so an embedded Schema must not be remembered under it.
	SchemaID, Schema []byte
	Message          []byte
}

const magic = "atMSG"

// IsAvroEnvelope reports whether a payload starts as an envelope in Avro does.
func IsAvroEnvelope(payload []byte) bool { return bytes.HasPrefix(payload, []byte(magic)) }

// ReadAvroEnvelope opens a payload that IsAvroEnvelope. Its Message is an Avro datum.
func ReadAvroEnvelope(payload []byte) (Envelope, error) {
	r := avroReader{rest: payload[len(magic):]}
	kind := string(r.bytes())
	if r.present() {
		r.skipMap()
	}
	e := Envelope{IsMetadata: kind == "MD"}
	if r.present() {
		e.SchemaID = r.bytes()
	}
	if r.present() {
		e.Schema = r.bytes()
	}
	e.Message = r.bytes()
	switch {
	case r.broken:
		return Envelope{}, errors.New("the atMSG envelope is cut off or malformed")
	case len(r.rest) > 0:
		return Envelope{}, errors.New("the atMSG envelope is followed by more bytes")
	case kind != "MD" && kind != "DT":
		return Envelope{}, errors.New("the atMSG envelope's type is neither DT nor MD")
	}
	return e, nil
}

// avroReader reads the few types that an envelope has. Once broken, it gives zeros.
type avroReader struct {
	rest   []byte
	broken bool
}

func (r *avroReader) fail() { r.rest, r.broken = nil, true }

func (r *avroReader) long() int64 {
	n, size := binary.Varint(r.rest)
	if size <= 0 {
		r.fail()
		return 0
	}
	r.rest = r.rest[size:]
	return n
}

func (r *avroReader) bytes() (data []byte) {
	n := r.long()
	if n < 0 || n > int64(len(r.rest)) {
		r.fail()
		return nil
	}
	data, r.rest = r.rest[:n:n], r.rest[n:]
	return data
}

// present reads which branch of a union with null follows.
func (r *avroReader) present() bool {
	branch := r.long()
	if branch != 0 && branch != 1 {
		r.fail()
	}
	return branch == 1
}

func (r *avroReader) skipMap() {
	for count := r.long(); count != 0; count = r.long() {
		if count < 0 { // the block's size follows
			r.bytes()
		}
		for ; count > 0 && !r.broken; count-- {
			r.bytes()
			r.bytes()
		}
	}
}
