package pipeline

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"

	"github.com/redpanda-data/benthos/v4/public/bloblang"
	"github.com/redpanda-data/benthos/v4/public/service"
	"gopkg.in/yaml.v3"
)

const mostNestedTemplates = 8

// template is a Benthos template, as far as is needed to expand it. Benthos does
// that inside a constructor, out of sight.
type template struct {
	Name, Type, Mapping string
	Fields              []struct {
		Name    string
		Default any
	}
}

// AddTemplates registers the templates in the files that --templates names.
func (l *Loader) AddTemplates(patterns []string) error {
	for _, path := range glob(patterns) {
		if err := l.addTemplate(path); err != nil {
			return fmt.Errorf("--templates %w", err)
		}
	}
	return nil
}

func (l *Loader) addTemplate(path string) error {
	text, err := readText(path)
	if err != nil {
		return err
	}
	t := new(template)
	d, err := l.decode(Source{Text: text, Literal: true})
	if err == nil {
		err = errors.Join(d.root.Decode(t), service.GlobalEnvironment().RegisterTemplateYAML(text))
	}
	if err != nil {
		return inFile(path, err)
	}
	if l.templates == nil {
		l.templates = map[string]*template{}
	}
	l.templates[t.Type+" "+t.Name] = t
	return nil
}

// expand sets a template's Expansion, or leaves it nil and notes why.
func (w *walker) expand(c *Component, at place) {
	node, err := c.template.render(c)
	if at.depth++; at.depth > mostNestedTemplates {
		err = fmt.Errorf("templates are nested more than %d deep", mostNestedTemplates)
	}
	if err == nil {
		holder := new(Component)
		at.owner = holder
		if err = w.component(node, at); err == nil {
			c.Expansion = holder.Children[0]
			return
		}
	}
	w.file.note(c.Line, false, "unchecked-template", fmt.Sprintf("what the template %s stands for is not checked: %v", c.Name, err))
}

var (
	// A string or a comment, then the label, then any other metadata.
	metadataUse = regexp.MustCompile(`(?s)""".*?"""|"(?:[^"\\\n]|\\.)*"|#[^\n]*|(@label\b|\bmeta(?:data)?\("label"\))|(@|\bmeta(?:data)?\()`)
	// With these, Benthos's expansion could differ from the one that is checked.
	unrepeatable = []string{
		"count", "counter", "fake", "ksuid", "nanoid", "now", "random_int", "uuid_v4", "uuid_v7",
		"timestamp_unix", "timestamp_unix_milli", "timestamp_unix_micro", "timestamp_unix_nano",
	}
)

// render runs the template's mapping. Its errors may quote a secret, and are left out.
func (t *template) render(c *Component) (*yaml.Node, error) {
	// Bloblang's public API runs a mapping without metadata, so the label is written into it.
	usesMetadata := false
	source := metadataUse.ReplaceAllStringFunc(t.Mapping, func(text string) string {
		match := metadataUse.FindStringSubmatch(text)
		if usesMetadata = usesMetadata || match[2] != ""; match[1] != "" {
			return strconv.Quote(c.Label)
		}
		return text
	})
	executor, err := bloblang.GlobalEnvironment().WithoutFunctions(unrepeatable...).Parse(source)
	if err != nil || usesMetadata {
		return nil, errors.New("its mapping depends on the time, chance or metadata")
	}
	config := map[string]any{}
	for _, f := range t.Fields {
		if f.Default != nil {
			config[f.Name] = f.Default
		}
	}
	var result any
	if c.Config != nil && c.Config.Kind == yaml.MappingNode {
		given := clone(c.Config, nil)
		removeKey(given, "<<")
		err = given.Decode(&config)
	}
	if err == nil {
		result, err = executor.Query(config)
	}
	node := new(yaml.Node)
	if err != nil || node.Encode(result) != nil {
		return nil, errors.New("its mapping fails on these fields")
	}
	for part := range nodes(node) {
		part.Line = c.Line
	}
	return node, nil
}
