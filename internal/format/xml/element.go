package xml

import (
	"bytes"
	"encoding/xml"

	"github.com/nekton/nekton/internal/jsondoc"
)

// element is an XML element, or an attribute.
type element struct {
	text     []byte
	isNil    bool
	names    []string // in order of first appearance
	children map[string][]*element
}

func (e *element) addAttributes(attributes []xml.Attr) error {
	seen := map[xml.Name]bool{}
	for _, a := range attributes {
		switch {
		case seen[a.Name]:
			return fault("an attribute appears twice")
		case a.Name.Space == "xmlns", a.Name == xml.Name{Local: "xmlns"}:
		case a.Name == xml.Name{Space: schemaInstance, Local: "nil"}:
			e.isNil = a.Value == "true" || a.Value == "1"
		default:
			e.add(a.Name.Local, &element{text: []byte(a.Value)})
		}
		seen[a.Name] = true
	}
	return nil
}

func (e *element) add(name string, child *element) {
	if e.children == nil {
		e.children = map[string][]*element{}
	}
	if e.children[name] == nil {
		e.names = append(e.names, name)
	}
	e.children[name] = append(e.children[name], child)
}

func (e *element) appendValue(dst []byte) []byte {
	switch {
	case len(e.names) > 0:
		return e.appendObject(dst)
	case e.isNil && len(e.text) == 0:
		return append(dst, "null"...)
	default:
		return jsondoc.AppendString(dst, e.text)
	}
}

func (e *element) appendObject(dst []byte) []byte {
	if text := bytes.TrimSpace(e.text); len(text) > 0 {
		e.add(textField, &element{text: text})
	}
	dst = append(dst, '{')
	for i, name := range e.names {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = appendSiblings(append(jsondoc.AppendString(dst, name), ':'), e.children[name])
	}
	return append(dst, '}')
}

func appendSiblings(dst []byte, siblings []*element) []byte {
	if len(siblings) == 1 {
		return siblings[0].appendValue(dst)
	}
	separator := byte('[')
	for _, e := range siblings {
		dst, separator = e.appendValue(append(dst, separator)), ','
	}
	return append(dst, ']')
}
