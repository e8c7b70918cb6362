// Package jsonschema reads the types out of a JSON Schema, and puts the dates and
// times of its payloads in nekton's form. It does not validate payloads.
package jsonschema

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/nekton/nekton/internal/jsondoc"
	"github.com/nekton/nekton/internal/schema"
)

// maxTypes bounds the expansion of references. Past it, the payload decides.
const maxTypes = 100_000

// Parse reads a schema. References holds, by name, the documents that its $ref
// may point to: nothing is fetched from elsewhere.
func Parse(text string, references map[string]string) (*schema.Schema, error) {
	return ParseFor(schema.Model{}, text, references)
}

// ParseFor is Parse for the types of a model.
func ParseFor(model schema.Model, text string, references map[string]string) (*schema.Schema, error) {
	p := parser{model: model, documents: map[string]jsontext.Value{"": jsontext.Value(text)}, inside: map[string]bool{}}
	for name, reference := range references {
		p.documents[name] = jsontext.Value(reference)
	}
	s, err := p.reference("", "#")
	if err != nil {
		return nil, fmt.Errorf("invalid JSON Schema: %w", err)
	}
	return s, nil
}

type parser struct {
	model     schema.Model
	documents map[string]jsontext.Value
	inside    map[string]bool // the references being followed
	types     int
}

// keywords is those that bear on types, with what Confluent's converter adds.
type keywords struct {
	Ref        string           `json:"$ref"`
	Type       jsontext.Value   `json:"type"`
	Title      string           `json:"title"`
	Doc        string           `json:"description"`
	Format     string           `json:"format"`
	Default    jsontext.Value   `json:"default"`
	Properties jsontext.Value   `json:"properties"`
	Required   jsontext.Value   `json:"required"`
	Additional jsontext.Value   `json:"additionalProperties"`
	Items      jsontext.Value   `json:"items"`
	OneOf      []jsontext.Value `json:"oneOf"`
	AnyOf      []jsontext.Value `json:"anyOf"`
	AllOf      []jsontext.Value `json:"allOf"`
	Enum       []jsontext.Value `json:"enum"`
	Const      jsontext.Value   `json:"const"`

	ConnectType       string            `json:"connect.type"`
	ConnectVersion    int               `json:"connect.version"`
	ConnectParameters map[string]string `json:"connect.parameters"`
}

var (
	kinds = map[string]schema.Kind{
		"boolean": schema.Boolean, "integer": schema.Int64, "number": schema.Float64,
		"string": schema.String, "array": schema.Array, "object": schema.Record,
	}
	formats      = map[string]schema.Kind{"date-time": schema.TimestampMicros, "date": schema.Date, "uuid": schema.UUID}
	connectKinds = []schema.Kind{schema.Int8, schema.Int16, schema.Int32, schema.Int64, schema.Float32, schema.Float64, schema.Bytes}
)

func unknown() *schema.Schema { return &schema.Schema{Kind: schema.Any, Optional: true} }

// node returns a new schema, which the caller may change.
func (p *parser) node(document string, text jsontext.Value) (*schema.Schema, error) {
	if p.types++; text.Kind() != '{' || p.types > maxTypes {
		return unknown(), nil
	}
	var k keywords
	if err := json.Unmarshal(text, &k, jsontext.AllowDuplicateNames(true)); err != nil {
		return nil, err
	}
	s, err := p.typed(document, &k)
	if err == nil && k.Default != nil && k.Default.Kind() != 'n' {
		fallback, _ := NormalizeFor(p.model, k.Default, s, false) // one that does not fit is dropped
		s.Default = string(fallback)
	}
	return s, err
}

func (p *parser) typed(document string, k *keywords) (*schema.Schema, error) {
	names := stringsOf(k.Type)
	switch alternatives := slices.Concat(k.OneOf, k.AnyOf); {
	case k.Ref != "":
		return p.reference(document, k.Ref)
	case p.model.Connect && len(k.AllOf) > 0:
		return p.allOf(document, *k)
	case p.model.Connect && len(alternatives) > 0 && k.Properties == nil && slices.Equal(names, []string{"object"}):
		return p.nullable(document, alternatives)
	case p.model.Connect && names == nil && (k.Const.Kind() == '"' || len(k.Enum) > 0 && k.Enum[0].Kind() == '"'):
		names = []string{"string", "null"}
	case k.Properties != nil && names == nil:
		names = []string{"object"}
	case len(alternatives) > 0 && names == nil:
		return p.nullable(document, alternatives)
	case len(k.AllOf) == 1 && names == nil:
		return p.node(document, k.AllOf[0])
	}
	optional := slices.Contains(names, "null")
	if names = slices.DeleteFunc(names, func(name string) bool { return name == "null" }); len(names) != 1 {
		if p.model.Connect && len(names) > 1 {
			return p.oneOfTypes(document, *k, names, optional)
		}
		return unknown(), nil
	}
	s := &schema.Schema{
		Kind: cmp.Or(kinds[names[0]], schema.Any), Optional: optional,
		Name: k.Title, Doc: k.Doc, Version: k.ConnectVersion, Parameters: k.ConnectParameters,
	}
	var err error
	switch {
	case s.Kind == schema.Record:
		err = p.object(document, s, k)
	case s.Kind == schema.Array:
		s.Items, err = p.node(document, k.Items)
		if err == nil && p.model.Connect && k.ConnectType == "map" {
			err = asMap(s)
		}
	case s.Kind == schema.String && formats[k.Format] != "" && !p.model.Connect:
		s.Kind = formats[k.Format]
	case slices.Contains(connectKinds, schema.Kind(k.ConnectType)):
		s.Kind = schema.Kind(k.ConnectType)
		p.model.ApplyLogical(s)
	default:
		p.model.ApplyLogical(s)
	}
	return s, err
}

// nullable understands a choice between null and one other type.
func (p *parser) nullable(document string, alternatives []jsontext.Value) (*schema.Schema, error) {
	others := slices.DeleteFunc(slices.Clone(alternatives), func(text jsontext.Value) bool {
		return string(jsondoc.Text(member(text, "type"))) == "null"
	})
	if p.model.Connect && len(others) > 1 {
		return p.oneOf(document, others, len(others) < len(alternatives))
	}
	if len(others) != 1 {
		return unknown(), nil
	}
	s, err := p.node(document, others[0])
	if err == nil && len(alternatives) > 1 {
		s.Optional = true
	}
	return s, err
}

func (p *parser) object(document string, s *schema.Schema, k *keywords) (err error) {
	if k.Properties == nil && k.Additional.Kind() == '{' && (!p.model.Connect || k.ConnectType == "map") {
		s.Kind = schema.Map
		s.Items, err = p.node(document, k.Additional)
		return err
	}
	s.Partial = k.Additional.Kind() != 'f' && !p.model.Connect
	required := stringsOf(k.Required)
	properties, _ := jsondoc.Members(nil, k.Properties) // there may be none
	if p.model.Connect {
		inConnectOrder(properties)
	}
	for _, property := range properties {
		name := string(jsondoc.Text(property.Name))
		field, err := p.node(document, property.Value)
		if err != nil {
			return schema.InField(name, err)
		}
		field.Optional = field.Optional || !slices.Contains(required, name)
		s.Fields = append(s.Fields, schema.Field{Name: name, Schema: field})
	}
	return nil
}

// reference follows a $ref. Where a type contains itself, the payload decides.
func (p *parser) reference(document, ref string) (*schema.Schema, error) {
	name, pointer, _ := strings.Cut(ref, "#")
	if name != "" {
		var found bool
		if document, found = p.documentNamed(document, name); !found {
			return unknown(), nil // named by an $id
		}
	}
	place := document + "#" + pointer
	if p.inside[place] || len(p.inside) > jsondoc.MaxDepth {
		return unknown(), nil
	}
	p.inside[place] = true
	defer delete(p.inside, place)

	target := p.documents[document]
	if pointer == "" {
		if err := jsondoc.Validate(target); err != nil {
			return nil, err
		}
	}
	pointer, err := url.PathUnescape(pointer)
	if err != nil {
		return nil, errors.New("a $ref has a broken escape")
	}
	if pointer != "" && pointer[0] != '/' {
		return unknown(), nil // an anchor
	}
	for step := range jsontext.Pointer(pointer).Tokens() {
		target = member(target, step)
	}
	return p.node(document, target)
}

func (p *parser) documentNamed(from, name string) (document string, found bool) {
	for _, candidate := range []string{name, path.Join(path.Dir(from), name), path.Base(name)} {
		if p.documents[candidate] != nil {
			return candidate, true
		}
	}
	return "", false
}

// member returns an object's member or an array's element, or nil.
func member(container jsontext.Value, name string) jsontext.Value {
	var elements []jsontext.Value
	if i, err := strconv.Atoi(name); err == nil && json.Unmarshal(container, &elements) == nil && 0 <= i && i < len(elements) {
		return elements[i]
	}
	members, _ := jsondoc.Members(nil, container) // anything else has none
	return jsondoc.Find(members, name)
}

// stringsOf reads a string or a list of strings. Anything else gives none.
func stringsOf(value jsontext.Value) (list []string) {
	if value.Kind() == '"' {
		return []string{string(jsondoc.Text(value))}
	}
	if json.Unmarshal(value, &list) != nil {
		return nil
	}
	return list
}
