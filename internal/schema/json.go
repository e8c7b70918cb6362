package schema

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"
)

// reference stands, in JSON, for a named record that was written earlier.
const reference Kind = "ref"

// node is a schema as JSON.
type node struct {
	Field      string            `json:"field,omitempty"`
	Type       Kind              `json:"type"`
	Name       string            `json:"name,omitempty"`
	Optional   bool              `json:"optional,omitempty"`
	Default    json.RawMessage   `json:"default,omitempty"`
	Version    int               `json:"version,omitempty"`
	Doc        string            `json:"doc,omitempty"`
	Parameters map[string]string `json:"parameters,omitempty"`
	Precision  int               `json:"precision,omitempty"`
	Scale      int               `json:"scale,omitempty"`
	Size       int               `json:"size,omitempty"`
	Symbols    []string          `json:"symbols,omitempty"`
	Local      bool              `json:"local,omitempty"`
	Keys       *node             `json:"keys,omitempty"`
	Items      *node             `json:"items,omitempty"`
	Branches   []*node           `json:"branches,omitempty"`
	Fields     []*node           `json:"fields,omitempty"`
	Partial    bool              `json:"partial,omitempty"`
}

// MarshalJSON writes the form that Parse reads.
func (s *Schema) MarshalJSON() ([]byte, error) {
	return json.Marshal(writer{}.node(s))
}

// writer holds the fields of the latest record written under each name.
type writer map[string]*Field

func (w writer) node(s *Schema) *node {
	if s == nil {
		return nil
	}
	n := &node{Type: reference, Name: s.Name, Optional: s.Optional, Default: json.RawMessage(s.Default)}
	if s.Name != "" && len(s.Fields) > 0 {
		// A derived record keeps its name, so the fields tell two records apart.
		if w[s.Name] == &s.Fields[0] {
			return n
		}
		w[s.Name] = &s.Fields[0]
	}
	n.Type, n.Version, n.Doc, n.Parameters = s.Kind, s.Version, s.Doc, s.Parameters
	n.Precision, n.Scale, n.Size, n.Symbols, n.Partial = s.Precision, s.Scale, s.Size, s.Symbols, s.Partial
	n.Local, n.Keys, n.Items = s.Local, w.node(s.Keys), w.node(s.Items)
	for _, branch := range s.Branches {
		n.Branches = append(n.Branches, w.node(branch))
	}
	for _, field := range s.Fields {
		child := w.node(field.Schema)
		child.Field = field.Name
		n.Fields = append(n.Fields, child)
	}
	return n
}

var parsed, _ = lru.New[string, *Schema](cacheSize)

// Parse reads a schema's JSON. Equal texts give the same pointer, so that
// caches keyed by schema keep working.
func Parse(text string) (*Schema, error) {
	if s, ok := parsed.Get(text); ok {
		return s, nil
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.DisallowUnknownFields()
	var root node
	if err := decoder.Decode(&root); err != nil {
		return nil, err
	}
	s, err := reader{}.schema(&root)
	if err != nil {
		return nil, err
	}
	parsed.Add(text, s)
	return s, nil
}

// reader holds the latest record read under each name.
type reader map[string]*Schema

func (r reader) schema(n *node) (*Schema, error) {
	if n == nil {
		return nil, errors.New("a type is missing")
	}
	var fallback bytes.Buffer
	_ = json.Compact(&fallback, n.Default) // fails only when there is none

	if n.Type == reference {
		target, ok := r[n.Name]
		if !ok {
			return nil, fmt.Errorf("no record named %q comes before its ref", n.Name)
		}
		same := *target
		same.Optional, same.Default = n.Optional, fallback.String()
		return &same, nil
	}
	kind := Kind(strings.ToLower(string(n.Type)))
	if !slices.Contains(kinds, kind) {
		return nil, fmt.Errorf("unknown type %q; use one of %v", n.Type, kinds)
	}
	s := &Schema{
		Kind: kind, Optional: n.Optional, Default: fallback.String(),
		Name: n.Name, Version: n.Version, Doc: n.Doc, Parameters: n.Parameters,
		Precision: n.Precision, Scale: n.Scale, Size: n.Size, Symbols: n.Symbols, Local: n.Local, Partial: n.Partial,
	}
	return s, r.children(s, n)
}

func (r reader) children(s *Schema, n *node) (err error) {
	if n.Keys != nil {
		if s.Keys, err = r.schema(n.Keys); err != nil {
			return fmt.Errorf("keys: %w", err)
		}
	}
	if s.Is(Array, Map) {
		if s.Items, err = r.schema(n.Items); err != nil {
			return fmt.Errorf("items: %w", err)
		}
	}
	for _, branch := range n.Branches {
		b, err := r.schema(branch)
		if err != nil {
			return fmt.Errorf("branches: %w", err)
		}
		s.Branches = append(s.Branches, b)
	}
	if len(n.Fields) == 0 {
		return nil
	}
	// Allocated first, so that a ref from inside shares the finished fields.
	s.Fields = make([]Field, len(n.Fields))
	if s.Name != "" {
		r[s.Name] = s
	}
	for i, field := range n.Fields {
		if s.Fields[i].Schema, err = r.schema(field); err != nil {
			return fmt.Errorf("field %d: %w", i+1, err)
		}
		s.Fields[i].Name = field.Field
	}
	return nil
}
