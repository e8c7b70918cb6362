package template

import (
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/nekton/nekton/internal/jsondoc"
)

// A move is a $parent, $root or $index step of a path.
type move uint8

const (
	toParent move = iota
	toRoot
	toIndex
)

var moves = map[string]move{"parent": toParent, "root": toRoot, "index": toIndex}

type expectation uint8

const (
	anyValue expectation = iota
	scalarValue
	nameValue // a scalar other than null
	arrayValue
)

// A path is the inside of a placeholder.
type path struct {
	source   string
	written  string // with its delimiters
	steps    []string
	moves    []move     // what the leading steps mean, unless they are fields of the current value
	anchored bool       // it begins with $this
	reads    recordPart // unless the current value has a field of that name
	header   string     // the steps after $headers, since a header's name may hold the separator
	wants    expectation
	fallback jsontext.Value
}

// A scope is the current value: the document, or an element that a map has reached.
type scope struct {
	this   *Document
	parent *scope
	index  int
}

func (r *renderer) resolve(p *path, s *scope) (*Document, error) {
	v, steps := r.origin(p, s)
	var holder *Document
	var lack string
	if p.reads != noPart && s.this.child(p.steps[0]) == nil {
		v, steps, lack = fromRecord(p, r.record)
	}
	for ; v != nil && len(steps) > 0; steps = steps[1:] {
		holder, v = v, v.child(steps[0])
	}
	switch {
	case v != nil && p.accepts(v):
		return v, nil
	case p.fallback != nil && p.accepts(NewDocument(p.fallback)):
		return NewDocument(p.fallback), nil
	case v != nil && p.wants == arrayValue:
		return nil, mismatch(p, "is "+jsondoc.Describe(v.kind())+", not an array")
	case v != nil && p.wants == nameValue:
		return nil, mismatch(p, "is "+jsondoc.Describe(v.kind())+", which cannot be part of a topic")
	case v != nil:
		return nil, mismatch(p, "is "+jsondoc.Describe(v.kind())+", which cannot be a key")
	case holder == nil && lack != "":
		return nil, mismatch(p, lack)
	}
	return nil, mismatch(p, "is missing"+missingHint(p, s, holder))
}

// origin returns the value at which a path starts, or nil, and the steps to take from there.
func (r *renderer) origin(p *path, s *scope) (*Document, []string) {
	if len(p.moves) > 0 && s.this.child(p.steps[0]) == nil {
		return s.move(p.moves), p.steps[len(p.moves):]
	}
	if r.options.SearchEnclosing && !p.anchored && len(p.steps) > 0 {
		for outer := s; outer != nil; outer = outer.parent {
			if outer.this.child(p.steps[0]) != nil {
				return outer.this, p.steps
			}
		}
	}
	return s.this, p.steps
}

func (s *scope) move(moves []move) *Document {
	for _, m := range moves {
		switch {
		case m == toRoot:
			for s.parent != nil {
				s = s.parent
			}
		case s.parent == nil:
			return nil
		case m == toIndex:
			return NewDocument(strconv.AppendInt(nil, int64(s.index), 10))
		default:
			s = s.parent
		}
	}
	return s.this
}

func (p *path) accepts(v *Document) bool {
	switch p.wants {
	case arrayValue:
		return v.kind() == '['
	case scalarValue:
		return !v.isContainer()
	case nameValue:
		return !v.isContainer() && v.kind() != 'n'
	}
	return true
}

// missingHint guesses why a path failed at holder, without quoting the document.
func missingHint(p *path, s *scope, holder *Document) string {
	switch {
	case holder == nil:
		return "; it reaches outside the outermost map"
	case strings.TrimSpace(p.source) != p.source:
		return "; spaces inside the delimiters are part of the name"
	case s.parent != nil && holder == s.this && s.parent.this.child(p.steps[0]) != nil:
		return "; inside a map, outer fields are reached through the parent or the root"
	case holder.kind() == '[':
		return "; it leads into an array, which takes an index within its length or a map"
	case holder.kind() != '{':
		return "; it leads into " + jsondoc.Describe(holder.kind())
	}
	return ""
}
