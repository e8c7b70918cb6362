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

// Read parses a payload, with or without an envelope.
func Read(payload []byte) (Event, error) {
	e, outer, err := read(payload)
	if err != nil {
		if IsAvroEnvelope(payload) {
			err = errors.New("the record is an atMSG envelope in Avro; put qlik_decode before this step")
		}
		return Event{}, err
	}
	if outer.isReplicate() {
		if string(jsondoc.Text(outer.kind)) == "MD" {
			if outer.message == nil {
				outer.message = jsontext.Value("null")
			}
			return Event{Enveloped: true, Metadata: outer.message}, nil
		}
		switch kind := outer.message.Kind(); kind {
		case '{':
		case '"':
			return Event{}, errors.New(`an envelope whose "message" is binary or text is unsupported; set the Replicate endpoint to JSON, turn its envelope off, or put qlik_decode before this step`)
		default:
			return Event{}, fmt.Errorf(`expected an object in the envelope's "message", found %s`, jsondoc.Describe(kind))
		}
		if e, _, err = read(outer.message); err != nil {
			return Event{}, err
		}
		e.Enveloped = true
	}
	if kind := e.Headers[Operation].Kind(); kind != '"' {
		return Event{}, fmt.Errorf(`not a Qlik change event: expected a string in "headers.operation", found %s`, jsondoc.Describe(kind))
	}
	return e, nil
}

// Is compares the event's operation with name, ignoring case.
func (e *Event) Is(name string) bool {
	return bytes.EqualFold(jsondoc.Text(e.Headers[Operation]), []byte(name))
}

func (v envelope) isReplicate() bool {
	text := string(jsondoc.Text(v.magic))
	return text == magic || text == "YXRNU0c=" // Avro holds it as bytes, which read as base64
}

func read(doc []byte) (e Event, outer envelope, err error) {
	err = jsondoc.Read(doc, func(r *jsondoc.Reader) error {
		return r.Fields(func(name []byte) error {
			if string(name) == "headers" && r.PeekKind() == '{' {
				return e.readHeaders(r)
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
		})
	})
	return e, outer, err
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
