// Package wire holds the byte formats of HBase's native protocol: its frames,
// its cell blocks, and those fields of its Protobuf messages that nekton uses.
package wire

import (
	"iter"

	"google.golang.org/protobuf/encoding/protowire"
)

// Field is the number of a field.
type Field = protowire.Number

// Message is an encoded Protobuf message, or the content of a bytes field. Fields after
// a malformed one read as absent.
type Message []byte

// AddUint appends an integer or an enumeration.
func (m Message) AddUint(f Field, n uint64) Message {
	return protowire.AppendVarint(protowire.AppendTag(m, f, protowire.VarintType), n)
}

// AddTrue appends a boolean that is set.
func (m Message) AddTrue(f Field) Message { return m.AddUint(f, 1) }

// Add appends bytes or a nested message.
func (m Message) Add(f Field, data []byte) Message {
	return protowire.AppendBytes(protowire.AppendTag(m, f, protowire.BytesType), data)
}

// AddString appends text.
func (m Message) AddString(f Field, text string) Message {
	return protowire.AppendString(protowire.AppendTag(m, f, protowire.BytesType), text)
}

// Has reports whether a field is present.
func (m Message) Has(f Field) bool {
	for range m.values(f) {
		return true
	}
	return false
}

// Uint returns an integer field, or 0.
func (m Message) Uint(f Field) uint64 {
	for kind, value := range m.values(f) {
		if kind == protowire.VarintType {
			n, _ := protowire.ConsumeVarint(value)
			return n
		}
	}
	return 0
}

// Bool returns a boolean field, or false.
func (m Message) Bool(f Field) bool { return m.Uint(f) != 0 }

// Get returns a bytes field or a nested message, or nil.
func (m Message) Get(f Field) Message {
	for value := range m.All(f) {
		return value
	}
	return nil
}

// Text returns a string field, or "".
func (m Message) Text(f Field) string { return string(m.Get(f)) }

// All yields each value of a repeated bytes or message field.
func (m Message) All(f Field) iter.Seq[Message] {
	return func(yield func(Message) bool) {
		for kind, value := range m.values(f) {
			if kind != protowire.BytesType {
				continue
			}
			if data, _ := protowire.ConsumeBytes(value); !yield(data) {
				return
			}
		}
	}
}

func (m Message) values(f Field) iter.Seq2[protowire.Type, []byte] {
	return func(yield func(protowire.Type, []byte) bool) {
		for rest := m; len(rest) > 0; {
			number, kind, tagSize := protowire.ConsumeTag(rest)
			if tagSize < 0 {
				return
			}
			size := protowire.ConsumeFieldValue(number, kind, rest[tagSize:])
			if size < 0 || number == f && !yield(kind, rest[tagSize:tagSize+size]) {
				return
			}
			rest = rest[tagSize+size:]
		}
	}
}
