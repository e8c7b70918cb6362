package avro

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/nekton/nekton/internal/jsondoc"
	"github.com/nekton/nekton/internal/schema"
)

// Parse compiles an Avro schema. References declare the named types that it
// uses, each after those that it uses itself.
func Parse(text string, references ...string) (*Codec, error) {
	return newParser().parse(text, references...)
}

// ParseFor is Parse for a Codec that decodes to the types of a model. Only with
// nekton's own can it encode too.
func ParseFor(model schema.Model, text string, references ...string) (*Codec, error) {
	p := newParser()
	p.model = model
	return p.parse(text, references...)
}

type parser struct {
	model schema.Model
	named map[string]*node
	// defaults wait until every type is complete, since one may be of a record that contains it.
	defaults []func()
}

func newParser() *parser { return &parser{named: map[string]*node{}} }

func (p *parser) parse(text string, references ...string) (*Codec, error) {
	var root *node
	for _, source := range append(slices.Clone(references), text) {
		var d declaration
		err := jsondoc.Validate([]byte(source))
		if err == nil {
			err = json.Unmarshal([]byte(source), &d, jsontext.AllowDuplicateNames(true), lenient)
		}
		if err == nil {
			root, err = p.node(&d, "")
		}
		if err != nil {
			return nil, fmt.Errorf("invalid Avro schema: %w", err)
		}
	}
	for _, resolve := range p.defaults {
		resolve()
	}
	return &Codec{root: root, text: text}, nil
}

func (p *parser) node(d *declaration, namespace string) (*node, error) {
	switch {
	case d == nil:
		return nil, errors.New("a type is missing")
	case d.union != nil:
		return p.union(d.union, namespace)
	case d.reference != "":
		return p.object(&object{Type: d}, namespace)
	case d.Type == nil || d.Type.reference == "":
		return p.node(d.Type, namespace)
	default:
		return p.object(&d.object, namespace)
	}
}

func (p *parser) object(o *object, namespace string) (*node, error) {
	typeName := o.Type.reference
	if typeName == "error" && o.Name != "" {
		typeName = "record"
	}
	index := slices.Index(wireNames[:wireUnion], typeName)
	if index < 0 {
		if n := cmp.Or(p.named[qualified(typeName, namespace)], p.named[typeName]); n != nil {
			return n, nil
		}
		return nil, fmt.Errorf("unknown type %q", typeName)
	}
	n := &node{wire: wireType(index), defaultSymbol: o.Default, connectDefault: o.ConnectDefault}
	n.meaning = p.meaningOf(o, n.wire)
	if n.meaning.Kind.IsTemporal() {
		n.epoch = n.meaning.EpochKind()
	}

	var err error
	switch n.wire {
	case wireArray, wireMap:
		if n.items, err = p.node(cmp.Or(o.Items, o.Values), namespace); err == nil {
			n.meaning.Items = n.items.meaning
			if p.model.Connect && n.wire == wireArray && n.items.isMapEntry {
				err = asMap(n)
			}
		}
	case wireFixed, wireEnum, wireRecord:
		err = p.define(n, o, namespace)
	}
	return n, err
}

// meaningOf returns the nekton type of a declaration, without its children. As Avro
// demands, a logical type that is unknown or does not fit is ignored.
func (p *parser) meaningOf(o *object, wire wireType) *schema.Schema {
	s := &schema.Schema{
		Kind: plainKinds[wire], Optional: wire == wireNull, Doc: o.Doc, Symbols: o.Symbols,
		Name: o.ConnectName, Version: o.ConnectVersion, Parameters: o.ConnectParameters,
	}
	if o.LogicalType == "decimal" && (wire == wireBytes || wire == wireFixed) && (o.Scale == nil || *o.Scale != notAnInt) {
		s.Kind, s.Precision = schema.Decimal, max(int(o.Precision), 0)
		if o.Scale != nil {
			s.Scale = int(*o.Scale)
		}
		return s
	}
	for _, l := range logicalTypes {
		if l.name == o.LogicalType && l.wire == wire && (!p.model.Connect || slices.Contains(connectLogicalTypes, l.name)) {
			s.Kind, s.Local = l.kind, l.local
			return s
		}
	}
	if narrow := schema.Kind(o.ConnectType); wire == wireInt && (narrow == schema.Int8 || narrow == schema.Int16) {
		s.Kind = narrow
	} else if wire != wireRecord {
		p.model.ApplyLogical(s)
	}
	return s
}

func (p *parser) define(n *node, o *object, namespace string) error {
	if o.Name == "" {
		return fmt.Errorf("a type %q has no name", wireNames[n.wire])
	}
	if o.Namespace != nil {
		namespace = *o.Namespace
	}
	n.name = qualified(o.Name, namespace)
	if legalFullName(o.ConnectName) != n.name {
		n.meaning.Name = n.name
	}
	p.named[n.name] = n
	n.isMapEntry = n.wire == wireRecord && (n.name == mapEntryName || o.ConnectInternalType == "MapEntry")
	for _, alias := range o.Aliases {
		n.aliases = append(n.aliases, qualified(alias, n.namespace()))
	}

	switch n.wire {
	case wireFixed:
		if o.Size == nil || *o.Size < 0 || *o.Size > jsondoc.MaxBytes {
			return fmt.Errorf("fixed %q has no valid size", n.name)
		}
		n.meaning.Size = int(*o.Size)
	case wireRecord:
		if o.Fields == nil {
			return fmt.Errorf("record %q has no list of fields", n.name)
		}
		return p.fields(n, o.Fields)
	}
	return nil
}

func (p *parser) fields(n *node, declared []fieldDeclaration) error {
	namespace := n.namespace()
	// Allocated first: a recursive reference copies this record while its fields are still
	// being read, and must share them.
	types := make([]schema.Field, len(declared))
	n.fields, n.meaning.Fields = make([]field, len(declared)), types
	for i, d := range declared {
		child, err := p.node(d.Type, namespace)
		if err != nil {
			return schema.InField(d.Name, err)
		}
		meaning := *child.meaning
		if meaning.Kind != schema.Record {
			meaning.Doc = cmp.Or(d.Doc, meaning.Doc)
		}
		types[i] = schema.Field{Name: d.Name, Schema: &meaning}
		n.fields[i] = field{node: child, name: d.Name, prefix: append(jsondoc.AppendString([]byte{','}, d.Name), ':')}
		n.fields[i].formerNames, n.fields[i].declaredDefault = d.Aliases, d.Default
		if p.model.Connect {
			d.Default = connectDefault(child, d.Default)
		}
		if d.Default != nil && d.Default.Kind() != 'n' {
			p.defaults = append(p.defaults, func() {
				meaning.Default = respell(child, d.Default, avroSpelling, payloadSpelling)
				n.fields[i].fallback = meaning.Default
			})
		}
	}
	if !p.model.Connect && n.name == schema.VariableScaleDecimal && len(declared) == 2 && n.fields[0].wire == wireInt && n.fields[1].wire == wireBytes {
		n.meaning.Kind, n.meaning.Fields = schema.Any, nil
	}
	return nil
}

func (p *parser) union(declared []*declaration, namespace string) (*node, error) {
	n := &node{wire: wireUnion}
	meaning, optional := schema.Schema{Kind: schema.Union}, false
	for i, d := range declared {
		branch, err := p.node(d, namespace)
		if err != nil {
			return nil, err
		}
		n.branches, n.preferred = append(n.branches, branch), append(n.preferred, i)
		switch branch.wire {
		case wireUnion:
			return nil, errors.New("a union is directly inside a union")
		case wireNull:
			optional = true
		default:
			meaning.Branches = append(meaning.Branches, branch.meaning)
		}
	}
	slices.SortStableFunc(n.preferred, func(a, b int) int {
		return schema.CompareBranches(n.branches[a].meaning, n.branches[b].meaning)
	})
	switch len(meaning.Branches) {
	case 0:
		meaning.Kind = schema.Any
	case 1:
		meaning = *meaning.Branches[0]
	}
	meaning.Optional = optional
	n.meaning = &meaning
	if p.model.Connect && meaning.Kind == schema.Union {
		return n, p.asStruct(n)
	}
	return n, nil
}

func (n *node) namespace() string { return n.name[:max(strings.LastIndexByte(n.name, '.'), 0)] }

func qualified(name, namespace string) string {
	if namespace == "" || strings.Contains(name, ".") {
		return name
	}
	return namespace + "." + name
}
