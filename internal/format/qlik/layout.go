package qlik

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/nekton/nekton/internal/jsondoc"
	"github.com/nekton/nekton/internal/schema"
)

// Layout is the names that Replicate's message format gives the parts of an event.
// A section is an object of its name, or is flattened into fields that start with
// its name and the separator. One without a name is flattened with no prefix.
type Layout struct {
	Data, Before, Headers string
	Schema, Table         string
	Separator             string
	// Renamed maps a header's name in the event to the one in HeaderNames.
	Renamed map[string]string
}

type section int

const (
	noSection section = iota
	beforeSection
	headersSection
	dataSection
)

func (l *Layout) name(s section) string {
	return [...]string{beforeSection: l.Before, headersSection: l.Headers, dataSection: l.Data}[s]
}

// locate says which section a top-level field is, or is a member of. The longest
// name wins, so that data_before is not a column of data.
func (l *Layout) locate(field []byte) (in section, member []byte) {
	longest := 0
	for s := beforeSection; s <= dataSection; s++ {
		name := l.name(s)
		if len(name) <= longest || len(field) < len(name) || string(field[:len(name)]) != name {
			continue
		}
		if len(field) == len(name) {
			return s, nil
		}
		if rest, ok := bytes.CutPrefix(field[len(name):], []byte(l.Separator)); ok && len(rest) > 0 {
			in, member, longest = s, rest, len(name)
		}
	}
	switch {
	case in != noSection, len(field) == 0:
		return in, member
	case l.Headers == "" && l.header(field) >= 0:
		return headersSection, field
	case l.Data == "":
		return dataSection, field
	}
	return noSection, nil
}

// header returns which header a name stands for, or -1.
func (l *Layout) header(name []byte) Header {
	if standard, ok := l.Renamed[string(name)]; ok {
		return Header(slices.Index(HeaderNames[:], standard))
	}
	return Header(slices.Index(HeaderNames[:], string(name)))
}

// Columns returns the columns that the schema of an event declares.
func (l *Layout) Columns(event *schema.Schema) (columns []schema.Field) {
	for _, f := range event.OrUnknown().Fields {
		switch in, member := l.locate([]byte(f.Name)); {
		case in != dataSection, f.Name == l.Schema, f.Name == l.Table:
		case member == nil:
			columns = append(columns, f.Schema.OrUnknown().Fields...)
		default:
			columns = append(columns, schema.Field{Name: string(member), Schema: f.Schema})
		}
	}
	return columns
}

// Cell is a column or a header, with its value as JSON.
type Cell struct {
	Name  []byte
	Value jsontext.Value
}

func (c Cell) isNull() bool { return c.Value.Kind() == 'n' }

// Message is a message in any layout, taken apart. It points into the document,
// and can be used again for the next.
type Message struct {
	Owner, Table []byte // empty if the event does not name them
	Data, Before []Cell // empty if null or absent
	// IsMetadata is set for a metadata message, which ReadMetadata reads.
	IsMetadata bool
	// Envelope is set if the document is one. Its Message is the JSON value.
	Envelope *Envelope

	layout   *Layout
	declared *schema.Schema
	headers  []Cell
	known    [len(HeaderNames)]jsontext.Value
}

// Read takes a JSON document apart. declared is its type if it was decoded from
// Avro, and otherwise nil.
func (l *Layout) Read(m *Message, doc []byte, declared *schema.Schema) error {
	*m = Message{layout: l, declared: declared, Data: m.Data[:0], Before: m.Before[:0], headers: m.headers[:0]}
	var outer envelope
	var inner Envelope
	var flattened [dataSection + 1]bool
	err := jsondoc.Read(doc, func(r *jsondoc.Reader) error {
		return r.Fields(func(field []byte) error {
			in, member := l.locate(field)
			if in != noSection && member == nil && r.PeekKind() == '{' {
				return r.Fields(func(name []byte) error {
					value, err := r.Raw()
					m.add(in, name, value)
					return err
				})
			}
			value, err := r.Raw()
			switch string(field) {
			case "magic":
				outer.magic = value
			case "type":
				outer.kind = value
			case "message":
				outer.message = value
			case "messageSchemaId":
				inner.SchemaID = textOf(value)
			case "messageSchema":
				inner.Schema = textOf(value)
			case "tableStructure":
				m.IsMetadata = value.Kind() == '{'
			}
			switch {
			case l.Schema != "" && string(field) == l.Schema:
				m.Owner = textOf(value)
			case l.Table != "" && string(field) == l.Table:
				m.Table = textOf(value)
			case member != nil:
				flattened[in] = true
				m.add(in, member, value)
			}
			return err
		})
	})
	switch {
	case err != nil:
		return err
	case outer.isReplicate():
		m.Envelope = &Envelope{IsMetadata: string(textOf(outer.kind)) == "MD", SchemaID: inner.SchemaID, Schema: inner.Schema, Message: outer.message}
		return nil
	case m.IsMetadata:
		return nil
	case m.known[Operation].Kind() != '"':
		return fmt.Errorf("not a Qlik change event: expected a string in the header \"operation\", found %s; if the endpoint's message format is customised, set layout", jsondoc.Describe(m.known[Operation].Kind()))
	}
	// A flattened section has no other way to be null.
	hasValue := func(c Cell) bool { return !c.isNull() }
	if flattened[beforeSection] && !slices.ContainsFunc(m.Before, hasValue) {
		m.Before = m.Before[:0]
	}
	if flattened[dataSection] && m.Is("DELETE") && !slices.ContainsFunc(m.Data, hasValue) {
		m.Data = m.Data[:0]
	}
	if len(m.Data) == 0 && (len(m.Before) == 0 || !m.Is("DELETE")) {
		return errors.New("the event has no row; if the endpoint's message format is customised, set layout")
	}
	return nil
}

func (m *Message) add(in section, name []byte, value jsontext.Value) {
	switch in {
	case dataSection:
		m.Data = append(m.Data, Cell{name, value})
	case beforeSection:
		m.Before = append(m.Before, Cell{name, value})
	default:
		m.headers = append(m.headers, Cell{name, value})
		if h := m.layout.header(name); h >= 0 {
			m.known[h] = value
		}
	}
}

func textOf(value jsontext.Value) []byte {
	if value.Kind() != '"' {
		return nil
	}
	return jsondoc.Text(value)
}

// Is compares the event's operation with name, ignoring case.
func (m *Message) Is(name string) bool {
	return strings.EqualFold(string(textOf(m.known[Operation])), name)
}

// HasColumnMask reports whether the event says which columns were captured.
func (m *Message) HasColumnMask() bool { return len(textOf(m.known[ColumnMask])) > 0 }

// isBinary reports whether a member came from Avro's bytes, and so is in base64.
func (m *Message) isBinary(in section, member []byte) bool {
	if m.declared == nil {
		return false
	}
	name := m.layout.name(in)
	declared := m.declared.Field(name).Field(string(member))
	if declared == nil {
		if name != "" {
			name += m.layout.Separator
		}
		declared = m.declared.Field(name + string(member))
	}
	return declared.Is(schema.Bytes, schema.Fixed)
}

func (m *Message) appendHeaders(dst []byte) ([]byte, error) {
	// A full load has no sequence. As empty text it sorts below every change, where
	// a null might sort above.
	noSequence := m.Is("REFRESH") && m.known[ChangeSequence].Kind() != '"' && m.known[ChangeSequence].Kind() != '0'
	separator := byte('{')
	for _, cell := range m.headers {
		h := m.layout.header(cell.Name)
		if h == ChangeSequence && noSequence {
			continue
		}
		if dst, separator = append(dst, separator), ','; h < 0 {
			dst = append(jsondoc.AppendString(dst, cell.Name), ':')
		} else {
			dst = append(append(append(dst, '"'), HeaderNames[h]...), '"', ':')
		}
		if h != ChangeMask && h != ColumnMask || cell.isNull() || !m.isBinary(headersSection, cell.Name) {
			dst = append(dst, cell.Value...)
			continue
		}
		mask, err := schema.ParseBytes(cell.Value)
		if err != nil {
			return nil, fmt.Errorf("header %q: %w", HeaderNames[h], err)
		}
		dst = fmt.Appendf(dst, `"%X"`, mask)
	}
	if noSequence {
		dst = append(dst, `,"changeSequence":""`...)
	}
	return append(dst, '}'), nil
}
