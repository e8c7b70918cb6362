package schema

import (
	"strings"

	"github.com/nekton/nekton/internal/jsondoc"
)

// Model says which types a format's values are decoded to. The zero Model is
// nekton's own.
//
// Kafka Connect turns every format into its own model before a connector sees it.
// That has four logical types, and no unions: a union is a struct with an optional
// field for each branch. Each package under format has its part of that mapping.
type Model struct {
	// Connect chooses Kafka Connect's model.
	Connect bool
	// FullBranchNames keeps the namespace in the field for an Avro union's branch.
	FullBranchNames bool
	// BareOneofNames leaves the number out of the field for a Protobuf oneof.
	BareOneofNames bool
}

// ApplyLogical is Schema.ApplyLogical for the logical types that m has. Any other
// keeps its name, and the kind that stores it.
func (m Model) ApplyLogical(s *Schema) {
	if !m.Connect || isConnectsOwn(s.Name) {
		s.ApplyLogical()
	}
}

func isConnectsOwn(name string) bool {
	return strings.HasPrefix(name, "org.apache.kafka.connect.data.")
}

// HasStaleName reports whether s is named after a logical type that it no longer is,
// neither as nekton reads that type nor as Connect does.
func (s *Schema) HasStaleName() bool {
	l, ok := LogicalNamed(s.Name)
	return ok && l.Kind != s.Kind && (l.Stored != s.Kind || isConnectsOwn(s.Name))
}

// ConnectUnion returns the struct that stands for a union in Connect.
func ConnectUnion(name string, branches []Field) *Schema {
	s := &Schema{Kind: Record, Name: name, Fields: make([]Field, len(branches))}
	for i, branch := range branches {
		s.Fields[i] = Field{branch.Name, branch.Schema.WithOptional(true)}
	}
	return s
}

// AppendBranch appends a value of a ConnectUnion. The chosen field holds what value
// appends, and the others are null.
func (s *Schema) AppendBranch(dst []byte, chosen int, value func(dst []byte) ([]byte, error)) (_ []byte, err error) {
	separator := byte('{')
	for i, f := range s.Fields {
		dst, separator = append(jsondoc.AppendString(append(dst, separator), f.Name), ':'), ','
		if i != chosen {
			dst = append(dst, "null"...)
		} else if dst, err = value(dst); err != nil {
			return nil, InField(f.Name, err)
		}
	}
	return append(dst, '}'), nil
}

// MapOf returns the type of a map, which formats may write as a list of entries.
func MapOf(keys, values *Schema) *Schema {
	if keys.Kind == String && keys.Name == "" && !keys.Optional {
		keys = nil
	}
	return &Schema{Kind: Map, Keys: keys, Items: values}
}

// EndMapKey turns the JSON value in dst[start:] into a member's name, colon included.
func EndMapKey(dst []byte, start int) []byte {
	if dst[start] != '"' {
		dst = jsondoc.AppendString(dst[:start], string(dst[start:]))
	}
	return append(dst, ':')
}
