package shape

import (
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/nekton/nekton/internal/jsondoc"
)

// masking copies one document, replacing the targeted strings.
type masking struct {
	*obfuscator
	maskPlan
	source []byte
	out    []byte
	copied int        // how much of source is in out
	seen   *sightings // nil if the record needs no check for misses
	// textOnly is set inside an array that only a column's name leads through.
	// That names nothing there for certain, so numbers and booleans pass.
	textOnly bool
}

func (m *masking) value(r *jsondoc.Reader, at places) error {
	if len(at) == 0 {
		return r.SkipValue()
	}
	kind := r.PeekKind()
	if kind != '{' && kind != '[' && kind != 'n' {
		at = at.alone()
	}
	switch {
	case kind == '{':
		return m.object(r, at)
	case at.isTarget():
		return m.replace(r, at, kind == '[' && m.matchColumns)
	case kind == '[':
		return m.array(r, at)
	case kind == 'n':
		m.seen.sawNothing(at)
	}
	return r.SkipValue()
}

func (m *masking) array(r *jsondoc.Reader, at places) error {
	outer, elements := m.textOnly, at.elements()
	m.textOnly = outer || !at.isDotted()
	err := m.seen.array(r, elements, func() error { return m.value(r, elements) })
	m.textOnly = outer
	return err
}

func (m *masking) object(r *jsondoc.Reader, at places) error {
	if at.isTarget() || at.expectsArray() {
		members := membersAhead(*r)
		isCollection := m.matchColumns && (len(members) == 0 || slices.ContainsFunc(at, func(n *pathNode) bool { return m.maps[n] }))
		if at.isTarget() && (isCollection || jsondoc.Find(members, ownText) == nil) {
			return m.replace(r, at, isCollection)
		}
		if !slices.ContainsFunc(members, func(field jsondoc.Member) bool { return m.meansField(at, field) }) {
			at = at.alone()
		}
	}
	isEmpty := true
	err := r.Fields(func(name []byte) error {
		isEmpty = false
		next := m.member(at, name, r.PeekKind() == '[')
		if string(name) == ownText && at.isTarget() {
			return m.replace(r, at, r.PeekKind() == '[' && m.matchColumns)
		}
		return m.value(r, next)
	})
	if isEmpty {
		m.seen.sawNothing(at)
	}
	return err
}

// meansField reports whether paths go on through a field named "value", and so
// mean that field and not an array's elements.
func (m *masking) meansField(at places, field jsondoc.Member) bool {
	next := m.member(at, jsondoc.Text(field.Name), false)
	return slices.ContainsFunc(at, func(n *pathNode) bool { return slices.Contains(next, n.elements) }) && m.leadsInto(next, field.Value)
}

// leadsInto reports whether a path goes on in an object, or in the first of an array of them.
func (m *masking) leadsInto(at places, value jsontext.Value) bool {
	if value.Kind() == '[' {
		at, value = at.elements(), value[1:]
	}
	members, _ := jsondoc.Members(nil, value) // what follows an object is no matter here
	return slices.ContainsFunc(members, func(inner jsondoc.Member) bool { return len(m.member(at, jsondoc.Text(inner.Name), false)) > 0 })
}

// membersAhead reads an object from a copy of a reader. The original will meet any fault.
func membersAhead(r jsondoc.Reader) []jsondoc.Member {
	object, _ := r.Raw()
	members, _ := jsondoc.Members(nil, object)
	return members
}

// replace masks a string, or the JSON text of a collection.
func (m *masking) replace(r *jsondoc.Reader, at places, isCollection bool) error {
	value, err := r.Raw()
	if err != nil {
		return err
	}
	for _, node := range at {
		for _, t := range node.targets {
			if !t.matched.Load() {
				t.matched.Store(true)
			}
			if value.Kind() == 'n' {
				m.seen.sawValue(t)
				continue
			}
			if err := m.requireText(node, t, value.Kind()); err != nil && !isCollection {
				if m.textOnly && value.Kind() != '"' && value.Kind() != '{' {
					return nil
				}
				return err
			}
			m.seen.sawValue(t)
			m.masked.Incr(1, t.path)
		}
	}
	if value.Kind() == 'n' {
		m.seen.sawNothing(at)
		return nil
	}
	if m.out == nil {
		m.out = make([]byte, 0, len(m.source)+longestMask)
	}
	end, text := int(r.InputOffset()), jsondoc.Text(value)
	if isCollection {
		text = compact(value)
	}
	m.out = m.mask.appendQuoted(append(m.out, m.source[m.copied:end-len(value)]...), text)
	m.copied = end
	return nil
}

func (m *masking) requireText(node *pathNode, t *target, kind jsontext.Kind) error {
	switch {
	case kind == '[':
		return fmt.Errorf("%q is an array, and only text can be obfuscated; its elements are %q", t.path, t.path+"."+elementSegment)
	case kind != '"':
		return fmt.Errorf("%q is %s, and only text can be obfuscated", t.path, jsondoc.Describe(kind))
	case m.notText[node] != "":
		return fmt.Errorf("%q has the type %s, and only text can be obfuscated", t.path, m.notText[node])
	}
	return nil
}
