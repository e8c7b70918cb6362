// Package qlik reads Qlik Replicate change events.
package qlik

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/nekton/nekton/internal/jsondoc"
)

// Header indexes HeaderNames and Event.Headers.
type Header int

// The headers of a change event.
const (
	Operation Header = iota
	ChangeSequence
	Timestamp
	StreamPosition
	TransactionID
	ChangeMask
	ColumnMask
	TransactionEventCounter
	TransactionLastEvent
)

// HeaderNames spells the headers as events do.
var HeaderNames = [...]string{
	"operation", "changeSequence", "timestamp", "streamPosition", "transactionId",
	"changeMask", "columnMask", "transactionEventCounter", "transactionLastEvent",
}

// Event is the parts of a change event, as JSON text that points into the
// payload. An absent part is nil.
type Event struct {
	Data, Before  jsontext.Value
	Schema, Table jsontext.Value // the source table, if the event names it
	Headers       [len(HeaderNames)]jsontext.Value

	Enveloped bool
	// Metadata is set, and nothing else but Enveloped, for an MD envelope.
	Metadata jsontext.Value
}

// envelope is the fields around an event.
type envelope struct{ magic, kind, message jsontext.Value }

// Read parses a payload, with or without an envelope, into an empty Event.
func (e *Event) Read(payload []byte) error {
	var outer envelope
	if err := e.read(payload, &outer); err != nil {
		if IsAvroEnvelope(payload) {
			return errors.New("the record is an atMSG envelope in Avro; put qlik_decode before this step")
		}
		return err
	}
	if outer.isReplicate() {
		if *e = (Event{Enveloped: true}); string(jsondoc.Text(outer.kind)) == "MD" {
			if e.Metadata = outer.message; e.Metadata == nil {
				e.Metadata = jsontext.Value("null")
			}
			return nil
		}
		switch kind := outer.message.Kind(); kind {
		case '{':
		case '"':
			return errors.New(`an envelope whose "message" is binary or text is unsupported; set the Replicate endpoint to JSON, turn its envelope off, or put qlik_decode before this step`)
		default:
			return fmt.Errorf(`expected an object in the envelope's "message", found %s`, jsondoc.Describe(kind))
		}
		if err := e.read(outer.message, new(envelope)); err != nil {
			return err
		}
	}
	if kind := e.Headers[Operation].Kind(); kind != '"' {
		return fmt.Errorf(`not a Qlik change event: expected a string in "headers.operation", found %s`, jsondoc.Describe(kind))
	}
	return nil
}

// Is compares the event's operation with name, ignoring case.
func (e *Event) Is(name string) bool {
	return bytes.EqualFold(jsondoc.Text(e.Headers[Operation]), []byte(name))
}

func (v *envelope) isReplicate() bool {
	text := string(jsondoc.Text(v.magic))
	return text == magic || text == "YXRNU0c=" // Avro holds it as bytes, which read as base64
}

func (e *Event) read(doc []byte, outer *envelope) error {
	var r jsondoc.Reader
	if err := r.Begin(doc); err != nil {
		return err
	}
	return r.End(r.Fields(func(name []byte) error {
		if string(name) == "headers" && r.PeekKind() == '{' {
			return e.readHeaders(&r)
		}
		value, err := r.Raw()
		switch string(name) {
		case "data":
			e.Data = value
		case "beforeData":
			e.Before = value
		case "schema":
			e.Schema = value
		case "table":
			e.Table = value
		case "magic":
			outer.magic = value
		case "type":
			outer.kind = value
		case "message":
			outer.message = value
		}
		return err
	}))
}

func (e *Event) readHeaders(r *jsondoc.Reader) error {
	var next int // events mostly have their headers in the order of HeaderNames
	return r.Values(func(name []byte, value jsontext.Value) error {
		if next >= len(HeaderNames) || string(name) != HeaderNames[next] {
			next = slices.Index(HeaderNames[:], string(name))
		}
		if next >= 0 {
			e.Headers[next] = value
		}
		next++
		return nil
	})
}
