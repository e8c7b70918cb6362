package avro

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/nekton/nekton/internal/schema"
)

// undeclaredPrecision is what Confluent's AvroConverter gives a decimal without one.
const undeclaredPrecision = 64

// Derive returns a codec that encodes payloads of type s. A type that is not
// known becomes a string.
func Derive(s *schema.Schema) (*Codec, error) {
	d := deriver{owners: map[string]*schema.Schema{}}
	root := d.declare(s, "Record")
	// Converting a default needs a compiled type, so compile without defaults first.
	p := newParser()
	if _, err := p.node(root, ""); err != nil {
		return nil, err
	}
	for _, r := range d.records {
		r.addDefaults(p.named[r.name])
	}
	text, err := json.Marshal(root, json.Deterministic(true))
	if err != nil {
		return nil, err
	}
	p = newParser()
	codec, err := p.parse(string(text))
	if err != nil {
		return nil, err
	}
	for _, r := range d.records {
		r.restoreNames(p.named[r.name])
	}
	codec.derived = true
	return codec, nil
}

type deriver struct {
	owners  map[string]*schema.Schema // by full name
	records []derivedRecord
}

type derivedRecord struct {
	name   string
	source *schema.Schema
	fields []fieldDeclaration
}

func (r derivedRecord) addDefaults(n *node) {
	for i, f := range r.source.Fields {
		target := n.fields[i].node
		if target.wire == wireUnion {
			target = target.branches[0] // the only one that a default may have
		}
		if target.wire == wireNull {
			r.fields[i].Default = jsontext.Value("null")
		} else if text := respell(target, []byte(f.Schema.Default), payloadSpelling, avroSpelling); text != "" {
			r.fields[i].Default = jsontext.Value(text)
		}
	}
}

// restoreNames makes the encoder look fields up by their names in the payload, rather
// than by the names that legalName gave them for Avro.
func (r derivedRecord) restoreNames(n *node) {
	for i := range n.meaning.Fields {
		n.meaning.Fields[i].Name = r.source.Fields[i].Name
	}
}

// declare returns s in Avro. A named type without a name is called after hint.
func (d *deriver) declare(s *schema.Schema, hint string) *declaration {
	s = s.OrUnknown()
	if !s.Optional && s.Kind != schema.Union {
		return d.required(s, hint)
	}
	branches := s.Branches
	if s.Kind != schema.Union {
		branches = []*schema.Schema{s}
	}
	union := []*declaration{}
	for _, branch := range branches {
		union = append(union, d.required(branch, hint))
	}
	switch null := reference("null"); {
	case !s.Optional:
	case s.Default == "" || s.Default == "null":
		union = slices.Insert(union, 0, null)
	default:
		union = append(union, null)
	}
	return &declaration{union: union}
}

func (d *deriver) required(s *schema.Schema, hint string) *declaration {
	o := object{ConnectVersion: s.Version, ConnectParameters: s.Parameters}
	if !s.HasStaleName() {
		o.ConnectName = s.Name
	}
	wire := describeScalar(&o, s)
	switch wire {
	case wireArray:
		o.Items = d.declare(s.Items, hint)
	case wireMap:
		o.Values = d.declare(s.Items, hint)
	case wireFixed, wireEnum, wireRecord:
		name, isNew := d.claim(s, hint)
		if !isNew {
			return reference(name)
		}
		d.define(&o, s, name)
	default:
		if o.LogicalType == "" && o.ConnectType == "" && o.ConnectName == "" && s.Version == 0 && len(s.Parameters) == 0 {
			return reference(wireNames[wire])
		}
	}
	o.Type = reference(wireNames[wire])
	return &declaration{object: o}
}

// describeScalar returns the wire type of s, and sets o's logical type.
func describeScalar(o *object, s *schema.Schema) wireType {
	switch {
	case s.IsVariableDecimal():
		return wireRecord
	case s.Kind == schema.Any, s.IsZonedTimestamp():
		return wireString
	case s.EpochKind() != s.Kind:
		return wireLong
	case s.Is(schema.Int8, schema.Int16):
		o.ConnectType = string(s.Kind)
		return wireInt
	case s.Kind == schema.Decimal:
		scale := max(s.Scale, 0) // Avro has no negative scale
		o.LogicalType, o.Scale = "decimal", new(looseInt(scale))
		o.Precision = looseInt(max(cmp.Or(s.Precision, undeclaredPrecision)+scale-s.Scale, scale))
		if scale != s.Scale {
			o.ConnectName, o.ConnectParameters = "", nil
		}
		if s.Size > 0 {
			return wireFixed
		}
		return wireBytes
	}
	for _, l := range logicalTypes {
		if l.kind == s.Kind && l.local == s.Local {
			o.LogicalType = l.name
			return l.wire
		}
	}
	if i := slices.Index(plainKinds, s.Kind); i >= 0 {
		return wireType(i)
	}
	return wireString
}

// claim returns the full name of a named type. Different types that want one
// name, as a record and its changed copy do, are numbered.
func (d *deriver) claim(s *schema.Schema, hint string) (name string, isNew bool) {
	name = numbered(legalFullName(cmp.Or(s.Name, hint)), func(name string) bool {
		owner := d.owners[name]
		return slices.Contains(wireNames, name) || owner != nil && !sameNamedType(owner, s)
	})
	isNew = d.owners[name] == nil
	d.owners[name] = s
	return name, isNew
}

func sameNamedType(a, b *schema.Schema) bool {
	return a.Kind == b.Kind && a.Identity() == b.Identity() && slices.Equal(a.Symbols, b.Symbols) &&
		a.Size == b.Size && a.Precision == b.Precision && a.Scale == b.Scale
}

func (d *deriver) define(o *object, s *schema.Schema, name string) {
	dot := strings.LastIndexByte(name, '.')
	o.Name, o.Namespace = name[dot+1:], new(name[:max(dot, 0)])
	if o.ConnectName == name {
		o.ConnectName = ""
	}
	switch s.Kind {
	case schema.Enum:
		o.Symbols = s.Symbols
	case schema.Any:
		o.ConnectName = name
		o.Fields = []fieldDeclaration{{Name: "scale", Type: reference("int")}, {Name: "value", Type: reference("bytes")}}
	case schema.Record:
		o.Doc, o.Fields = s.Doc, d.fields(s, name)
		d.records = append(d.records, derivedRecord{name, s, o.Fields})
	default:
		o.Size = new(looseInt(s.Size))
	}
}

func (d *deriver) fields(s *schema.Schema, recordName string) []fieldDeclaration {
	taken := map[string]bool{}
	for _, f := range s.Fields {
		taken[f.Name] = true
	}
	fields := make([]fieldDeclaration, len(s.Fields))
	for i, f := range s.Fields {
		name := legalName(f.Name)
		if name != f.Name {
			name = numbered(name, func(name string) bool { return taken[name] })
			taken[name] = true
		}
		fields[i] = fieldDeclaration{Name: name, Type: d.declare(f.Schema, recordName+"_"+name)}
		if f.Schema.Kind != schema.Record {
			fields[i].Doc = f.Schema.Doc
		}
	}
	return fields
}

func reference(name string) *declaration { return &declaration{reference: name} }

func legalFullName(name string) string {
	parts := strings.Split(name, ".")
	for i, part := range parts {
		parts[i] = legalName(part)
	}
	return strings.Join(parts, ".")
}

// legalName replaces what Avro forbids in a name with underscores.
func legalName(name string) string {
	if name == "" || '0' <= name[0] && name[0] <= '9' {
		name = "_" + name
	}
	return strings.Map(func(c rune) rune {
		if 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' {
			return c
		}
		return '_'
	}, name)
}

func numbered(wanted string, taken func(string) bool) string {
	name := wanted
	for n := 2; taken(name); n++ {
		name = wanted + "_" + strconv.Itoa(n)
	}
	return name
}
