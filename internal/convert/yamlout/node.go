// Package yamlout writes commented YAML that survives Benthos's substitution of
// environment variables, which happens before the text is parsed.
package yamlout

import (
	"slices"
	"strconv"
)

type kind int

const (
	absent kind = iota
	text
	secret
	escaped
	plain
	list
	mapping
)

// Node is a value. The zero Node is absent, and is not written.
type Node struct {
	// Key is its name in a Map.
	Key string
	// Comment goes on the lines above it.
	Comment string
	// Origin is for the caller, to remember where the value came from.
	Origin   string
	Children []Node

	kind  kind
	parts []Part
}

// Part is literal text and then an environment variable. Either may be empty.
type Part struct {
	Literal, Variable string
	// StandIn is a word that lets Text pass lint while the variable is unset.
	// The pipeline still does not start without it.
	StandIn string
}

// String is a string.
func String(value string) Node { return Text(Part{Literal: value}) }

// Text is a string. A variable's value may hold anything but a line break.
func Text(parts ...Part) Node { return Node{kind: text, parts: parts} }

// Secret is Text that also keeps spaces at the start of a variable's value.
func Secret(parts ...Part) Node { return Node{kind: secret, parts: parts} }

// Escaped is Text whose variables may hold line breaks, but must put a
// backslash before each backslash and double quote.
func Escaped(parts ...Part) Node { return Node{kind: escaped, parts: parts} }

// Int is a number.
func Int(n int64) Node { return Plain(Part{Literal: strconv.FormatInt(n, 10)}) }

// Bool is true or false.
func Bool(b bool) Node { return Plain(Part{Literal: strconv.FormatBool(b)}) }

// Plain is written without quotes, for a number or a boolean from a variable.
func Plain(part Part) Node { return Node{kind: plain, parts: []Part{part}} }

// List is absent unless an item is present.
func List(items ...Node) Node { return collection(list, items) }

// Map is absent unless a field is present.
func Map(fields ...Node) Node { return collection(mapping, fields) }

// Object is a Map that is present even if it is empty.
func Object(fields ...Node) Node { return Node{kind: mapping, Children: fields} }

func collection(of kind, children []Node) Node {
	if !slices.ContainsFunc(children, Node.Present) {
		of = absent
	}
	return Node{kind: of, Children: children}
}

// Present reports whether the node would be written.
func (n Node) Present() bool { return n.kind != absent }

// Because adds a comment.
func (n Node) Because(comment string) Node {
	n.Comment = comment
	return n
}

// IsVariable reports whether the node is a scalar that a variable helps to fill.
func (n Node) IsVariable() bool {
	return slices.ContainsFunc(n.parts, func(part Part) bool { return part.Variable != "" })
}
