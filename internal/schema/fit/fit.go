// Package fit adapts a schema for an encoder: to a payload that it is
// stale or partial for, and to the types that Kafka Connect's sinks know.
package fit

import (
	"bytes"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/nekton/nekton/internal/jsondoc"
	"github.com/nekton/nekton/internal/schema"
)

// Fit returns a schema that describes doc. It keeps what s, which may be nil, has
// right, and infers the rest from the values. Equal results are the same pointer.
func Fit(s *schema.Schema, doc []byte) (*schema.Schema, error) {
	return fitter{}.root(s, doc)
}

// Flat is Fit for a format without unions or recursion. Wherever doc has a
// value, a union is narrowed to its branch and a record is a copy of its own.
func Flat(s *schema.Schema, doc []byte) (*schema.Schema, error) {
	return fitter{flat: true}.root(s, doc)
}

type fitter struct{ flat bool }

func (f fitter) root(s *schema.Schema, doc []byte) (*schema.Schema, error) {
	fitted, err := f.document(s, doc)
	if err != nil {
		return nil, err
	}
	isNull := jsontext.Value(doc).Kind() == 'n'
	text, err := fitted.WithOptional(isNull).MarshalJSON()
	if err != nil {
		return nil, err
	}
	return schema.Parse(string(text))
}

func (f fitter) document(s *schema.Schema, doc []byte) (fitted *schema.Schema, err error) {
	err = jsondoc.Read(doc, func(r *jsondoc.Reader) error {
		fitted, err = f.value(s, r)
		return err
	})
	return fitted, err
}

// value consumes one value. It returns s itself if nothing needs to change.
func (f fitter) value(s *schema.Schema, r *jsondoc.Reader) (*schema.Schema, error) {
	s = s.OrUnknown()
	switch kind := r.PeekKind(); {
	case kind == 'n':
		return s.WithOptional(true), r.SkipValue()
	case s.Kind == schema.Union:
		return f.union(s, r)
	case kind == '[':
		return f.collection(as(schema.Array, s), r)
	case kind == '{' && s.Kind == schema.Map:
		return f.collection(s, r)
	case kind == '{':
		return f.record(as(schema.Record, s), r)
	}
	value, err := r.Raw()
	if err != nil || accepts(s, value) {
		return s, err
	}
	return as(infer(value), s), nil
}

// as returns s if it has this kind, and otherwise a new schema of the kind that keeps
// only whether s is optional.
func as(kind schema.Kind, s *schema.Schema) *schema.Schema {
	if s.Kind == kind {
		return s
	}
	return &schema.Schema{Kind: kind, Optional: s.Optional}
}

func infer(value jsontext.Value) schema.Kind {
	switch {
	case value.Kind() == '"':
		return schema.String
	case value.Kind() != '0':
		return schema.Boolean
	case bytes.ContainsAny(value, ".eE"):
		return schema.Float64
	case parses(schema.ParseInt(value, 64)):
		return schema.Int64
	default:
		return schema.Decimal
	}
}

// accepts reports whether a value is of type s, without looking inside it.
func accepts(s *schema.Schema, value jsontext.Value) bool {
	kind := value.Kind()
	switch s.Kind {
	case schema.Boolean:
		return kind == 't' || kind == 'f'
	case schema.Int8, schema.Int16, schema.Int32, schema.Int64:
		return kind == '0' && parses(schema.ParseInt(value, s.Kind.Bits()))
	case schema.Float32, schema.Float64:
		return parses(schema.ParseFloat(value, s.Kind.Bits()))
	case schema.Decimal, schema.Any:
		return kind == '0' && (s.Kind == schema.Decimal || s.IsVariableDecimal())
	case schema.String, schema.UUID:
		return kind == '"'
	case schema.Enum:
		return kind == '"' && slices.Contains(s.Symbols, string(jsondoc.Text(value)))
	case schema.Bytes, schema.Fixed:
		data, err := schema.ParseBytes(value)
		return err == nil && (s.Kind == schema.Bytes || len(data) == s.Size)
	case schema.Array:
		return kind == '['
	case schema.Map, schema.Record:
		return kind == '{'
	case schema.Union:
		return false
	}
	if kind == '"' {
		return s.IsZonedTimestamp() || parses(s.Kind.ParseTemporal(string(jsondoc.Text(value))))
	}
	return parses(s.Kind.ParseCount(value, 64))
}

func parses[T any](_ T, err error) bool { return err == nil }

func (f fitter) collection(s *schema.Schema, r *jsondoc.Reader) (_ *schema.Schema, err error) {
	items := s.Items.OrUnknown()
	item := func() (err error) {
		items, err = f.value(items, r)
		return err
	}
	if s.Kind == schema.Array {
		err = r.Array(item)
	} else {
		err = r.Object(func(jsontext.Value) error { return item() })
	}
	if items == s.Items {
		return s, err
	}
	changed := *s
	changed.Items, changed.Default = items, ""
	return &changed, err
}

func (f fitter) record(s *schema.Schema, r *jsondoc.Reader) (*schema.Schema, error) {
	var present []schema.Field
	positions := map[string]int{} // in present
	err := r.Object(func(name jsontext.Value) error {
		text := jsondoc.Text(name)
		field := schema.Field{Name: string(text)}
		if i := s.FieldIndex(text, len(present)); i >= 0 {
			field = s.Fields[i]
		}
		var err error
		field.Schema, err = f.value(field.Schema, r)
		if _, repeated := positions[field.Name]; !repeated {
			positions[field.Name], present = len(present), append(present, field)
		}
		return err
	})
	if err != nil {
		return nil, err
	}

	// A complete schema sets the order of fields, and otherwise the payload does.
	var fields []schema.Field
	if s.Partial {
		fields = present
	}
	for _, known := range s.Fields {
		switch i, isPresent := positions[known.Name]; {
		case isPresent && !s.Partial:
			fields = append(fields, present[i])
			delete(positions, known.Name)
		case !isPresent && (known.Schema.Optional || known.Schema.Default != ""):
			fields = append(fields, known)
		}
	}
	for _, field := range present {
		if _, isNew := positions[field.Name]; isNew && !s.Partial {
			fields = append(fields, field)
		}
	}
	if !f.flat && slices.Equal(fields, s.Fields) {
		return s, nil
	}
	changed := *s
	changed.Fields, changed.Partial = fields, false
	return &changed, nil
}

func (f fitter) union(s *schema.Schema, r *jsondoc.Reader) (*schema.Schema, error) {
	value, err := r.Raw()
	if err != nil {
		return nil, err
	}
	branch := chooseBranch(s.Branches, value)
	fitted, err := f.document(branch, value)
	switch {
	case err != nil:
		return nil, err
	case f.flat || branch == nil:
		return fitted.WithOptional(s.Optional), nil
	case fitted == branch:
		return s, nil
	}
	changed := *s
	changed.Branches = slices.Clone(s.Branches)
	changed.Branches[slices.Index(s.Branches, branch)] = fitted
	return &changed, nil
}

// chooseBranch returns the branch that suits value best, or nil if none does.
func chooseBranch(branches []*schema.Schema, value jsontext.Value) *schema.Schema {
	var members []jsondoc.Member
	if value.Kind() == '{' {
		members, _ = jsondoc.Members(nil, value) // it has been read
	}
	var nearest *schema.Schema
	for _, branch := range slices.SortedStableFunc(slices.Values(branches), schema.CompareBranches) {
		if !accepts(branch, value) {
			continue
		}
		isUnlisted := func(m jsondoc.Member) bool { return branch.Field(string(jsondoc.Text(m.Name))) == nil }
		if branch.Kind != schema.Record || !slices.ContainsFunc(members, isUnlisted) {
			return branch
		}
		if nearest == nil {
			nearest = branch
		}
	}
	return nearest
}
