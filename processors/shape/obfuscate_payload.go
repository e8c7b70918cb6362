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
	copied int // how much of source is in out
}

func (m *masking) value(r *jsondoc.Reader, at places) error {
	if len(at) == 0 {
		return r.SkipValue()
	}
	kind := r.PeekKind()
	if kind == '"' {
		at = at.alone()
	}
	switch {
	case kind == '{':
		return m.object(r, at)
	case at.isTarget():
		return m.replace(r, at, kind == '[' && m.matchColumns)
	case kind == '[':
		elements := at.elements()
		return r.Array(func() error { return m.value(r, elements) })
	}
	return r.SkipValue()
}

func (m *masking) object(r *jsondoc.Reader, at places) error {
	if at.isTarget() || at.expectsArray() {
		members := membersAhead(*r)
		isCollection := m.matchColumns && (len(members) == 0 || slices.ContainsFunc(at, func(n *pathNode) bool { return m.maps[n] }))
		if at.isTarget() && (isCollection || jsondoc.Find(members, ownText) == nil) {
			return m.replace(r, at, isCollection)
		}
		// Paths that can go on through a field named "value" mean that field.
		if kind := jsondoc.Find(members, elementSegment).Kind(); kind != '{' && kind != '[' && kind != 'n' {
			at = at.alone()
		}
	}
	return r.Fields(func(name []byte) error {
		next := m.member(at, name, r.PeekKind() == '[')
		if string(name) == ownText {
			for _, node := range at {
				next = next.with(node)
			}
		}
		return m.value(r, next)
	})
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
				continue
			}
			if err := m.requireText(node, t, value.Kind()); err != nil && !isCollection {
				return err
			}
			m.masked.Incr(1, t.path)
		}
	}
	if value.Kind() == 'n' {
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
