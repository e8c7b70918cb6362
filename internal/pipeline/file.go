package pipeline

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/redpanda-data/benthos/v4/public/service"
	"gopkg.in/yaml.v3"

	"github.com/nekton/nekton/internal/plugin"
)

// File is a pipeline or a resource file.
type File struct {
	document
	// Components are the outermost ones.
	Components []*Component
	Notes      []Note

	values []value
}

// Component is an input, processor, output or other part of a file.
type Component struct {
	Type, Name, Label string
	Path              string // such as "pipeline.processors.0"
	File              *File
	Line              int
	Children          []*Component
	// Config is what stands under the component's name.
	Config *yaml.Node
	// Expansion is what a template stands for, or nil if that is not known.
	Expansion *Component

	node     *yaml.Node
	template *template
}

// Missing returns the variables that the file needs and that are not set.
func (f *File) Missing() (names []string) {
	for _, r := range f.references {
		if r.missing && !slices.Contains(names, r.name) {
			names = append(names, r.name)
		}
	}
	return names
}

// IsTemplate reports whether the component's name is that of a template.
func (c *Component) IsTemplate() bool { return c.template != nil }

func (c *Component) section() string {
	section, _, _ := strings.Cut(c.Path, ".")
	return section
}

// Section returns the components under a top-level key.
func (f *File) Section(key string) (components []*Component) {
	for _, c := range f.Components {
		if c.section() == key {
			components = append(components, c)
		}
	}
	return components
}

// Walk visits every component, outer ones first.
func Walk(components []*Component, visit func(*Component)) {
	for _, c := range components {
		visit(c)
		if c.Expansion != nil {
			Walk([]*Component{c.Expansion}, visit)
		}
		Walk(c.Children, visit)
	}
}

// BuildSharedOutputs builds the output resources that the file names. Benthos would
// build each at its first use, without a lock, and so twice if two uses meet.
func (f *File) BuildSharedOutputs(res *service.Resources) {
	Walk(f.Components, func(c *Component) {
		if c.Type == "output" && c.Name == "resource" {
			_ = res.AccessOutput(context.Background(), c.Text(), func(*service.ResourceOutput) {}) // Benthos tries again, and reports it
		}
	})
}

// String names the component and its place.
func (c *Component) String() string {
	return fmt.Sprintf("%s at %s:%d", c.Name, filepath.Base(c.File.Path), c.Line)
}

// Text returns a scalar of the component's configuration, or "" if there is none.
func (c *Component) Text(path ...string) string {
	if node := Lookup(c.Config, path...); node != nil && node.ShortTag() != "!!null" {
		return strings.TrimSpace(node.Value)
	}
	return ""
}

// List returns the items of a list in the component's configuration.
func (c *Component) List(path ...string) []*yaml.Node {
	if node := Lookup(c.Config, path...); node != nil && node.Kind == yaml.SequenceNode {
		return node.Content
	}
	return nil
}

// ChildrenOf returns the children of one type.
func (c *Component) ChildrenOf(componentType string) (children []*Component) {
	for _, child := range c.Children {
		if child.Type == componentType {
			children = append(children, child)
		}
	}
	return children
}

// Ours returns the component's declaration, if it is one of nekton's.
func (c *Component) Ours() (plugin.Component, bool) {
	for _, declared := range plugin.Components() {
		if declared.Type == c.Type && declared.Name == c.Name && !c.IsTemplate() {
			return declared, true
		}
	}
	return plugin.Component{}, false
}

// Parsed reads the configuration of one of nekton's components.
func (c *Component) Parsed() (*service.ParsedConfig, error) {
	declared, ok := c.Ours()
	if !ok {
		return nil, fmt.Errorf("%s is not a component of nekton", c.Name)
	}
	text, err := c.YAML()
	if err != nil {
		return nil, err
	}
	return declared.Spec.ParseYAML(text, nil)
}

// YAML returns what stands under the component's name as a document of its own.
// It fails if that needs an environment variable that is not set.
func (c *Component) YAML() (string, error) {
	if c.Config == nil {
		return "{}", nil
	}
	text, err := yaml.Marshal(clone(c.Config, nil))
	if err != nil {
		return "", err
	}
	if name := unsetVariable(string(text)); name != "" {
		return "", fmt.Errorf("%s(%d,1) needs the environment variable %s", c.File.Path, c.Line, name)
	}
	return string(text), nil
}
