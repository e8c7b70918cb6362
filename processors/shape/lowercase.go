package shape

import (
	"bytes"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/jsondoc"
	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/schema"
)

func init() {
	plugin.RegisterPure("lowercase_keys", lowercaseSpec(), newLowercaser)
}

func lowercaseSpec() *service.ConfigSpec {
	return service.NewConfigSpec().
		Categories("Mapping").
		Summary("Turns every field name to lower case, at any depth.").
		Description("The keys of a map that the schema declares are data, and stay as they are. Put this before `obfuscate`, whose paths are case-sensitive.\n\n"+
			"Tombstones pass. A message fails if it is not JSON, or if two names in one object differ only in case.").
		Field(noFields()).
		Example("Names from a database", "`{\"ID\":1,\"Ship\":{\"CITY\":\"Oslo\"}}` becomes `{\"id\":1,\"ship\":{\"city\":\"Oslo\"}}`.", `
pipeline:
  processors:
    - lowercase_keys: {}
`)
}

// lowerPlan is what lowercase_keys derives from one schema.
type lowerPlan struct {
	outline *outline
	schema  *schema.Schema
}

func newLowercaser(plugin.Config) plugin.InPlace {
	plans := schema.NewCache(func(s *schema.Schema) lowerPlan {
		return lowerPlan{outlines{}.of(s), loweredFields{}.schema(s)}
	})
	return rewriter(func(payload []byte, declared *schema.Schema) ([]byte, *schema.Schema, error) {
		var plan lowerPlan
		if declared != nil {
			plan = plans.Get(declared)
		}
		lowered, err := lowercase(payload, plan.outline)
		return lowered, plan.schema, err
	})
}

func lowercase(payload []byte, o *outline) ([]byte, error) {
	l := lowering{out: make([]byte, 0, len(payload))}
	err := jsondoc.Read(payload, func(r *jsondoc.Reader) error { return l.value(r, o) })
	return l.out, err
}

type lowering struct {
	out   []byte
	names [][]byte // of every object that is still open
}

func (l *lowering) value(r *jsondoc.Reader, o *outline) error {
	switch r.PeekKind() {
	case '{':
		return l.object(r, o)
	case '[':
		l.out = append(l.out, '[')
		err := r.Array(func() error {
			l.out = separate(l.out)
			return l.value(r, o.element())
		})
		l.out = append(l.out, ']')
		return err
	default:
		value, err := r.Raw()
		l.out = append(l.out, value...)
		return err
	}
}

func (l *lowering) object(r *jsondoc.Reader, o *outline) error {
	outer := len(l.names)
	l.out = append(l.out, '{')
	err := r.Object(func(quoted jsontext.Value) error {
		name := jsondoc.Text(quoted)
		if l.out = separate(l.out); o.isMap() {
			l.out = append(l.out, quoted...)
		} else {
			lower := bytes.ToLower(name)
			l.names = append(l.names, lower)
			l.out = jsondoc.AppendString(l.out, lower)
		}
		l.out = append(l.out, ':')
		return l.value(r, o.member(name))
	})
	if err != nil {
		return err
	}
	if name := jsondoc.Repeated(l.names[outer:]); name != nil {
		both := fault.Name(name, 0, true)
		if o == nil || !slices.ContainsFunc(o.names, func(field string) bool { return strings.ToLower(field) == string(name) }) {
			both.Instead = "one name"
		}
		return fault.Errorf("two fields of the object that ends at byte %d are both %v in lower case; rename one of them first", r.InputOffset(), both)
	}
	l.names, l.out = l.names[:outer], append(l.out, '}')
	return nil
}

// loweredFields maps a record's fields to their new ones. References to one
// record share its fields, which is how a recursive schema stays finite.
type loweredFields map[*schema.Field][]schema.Field

func (done loweredFields) schema(s *schema.Schema) *schema.Schema {
	if !s.Is(schema.Record, schema.Array, schema.Map, schema.Union) {
		return s
	}
	lowered := *s
	lowered.Items, lowered.Fields, lowered.Branches = done.schema(s.Items), done.fields(s.Fields), nil
	for _, branch := range s.Branches {
		lowered.Branches = append(lowered.Branches, done.schema(branch))
	}
	if s.Default != "" {
		if fallback, err := lowercase([]byte(s.Default), outlines{}.of(s)); err == nil {
			lowered.Default = string(fallback)
		}
	}
	return &lowered
}

func (done loweredFields) fields(fields []schema.Field) []schema.Field {
	if len(fields) == 0 {
		return nil
	}
	lowered, ok := done[&fields[0]]
	if !ok {
		lowered = make([]schema.Field, len(fields))
		done[&fields[0]] = lowered
		for i, field := range fields {
			lowered[i] = schema.Field{Name: strings.ToLower(field.Name), Schema: done.schema(field.Schema)}
		}
	}
	return lowered
}
