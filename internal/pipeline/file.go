// Package pipeline reads pipeline files as Benthos will, for the commands that
// look at one without running it.
package pipeline

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/redpanda-data/benthos/v4/public/service"
	"gopkg.in/yaml.v3"

	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/textfile"
)

// File is a pipeline or a resource file.
type File struct {
	Path string
	Text string // as written and not decoded, so that Benthos lints what it would run
	// Components are the outermost ones, in the order of the file's sections.
	Components []*Component

	root *yaml.Node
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

	node *yaml.Node
}

// Load reads a file with its environment variables and --set overrides applied.
func Load(path string, overrides []string) (*File, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return Parse(path, string(text), overrides)
}

// Parse is Load for text that is at hand.
func Parse(path, text string, overrides []string) (*File, error) {
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(substitute(text)), &document); err != nil {
		// The YAML parser gives no position for a bad encoding. It still goes first,
		// because whatever it accepts Benthos can run, and so must be checked.
		_, notText := textfile.Decode([]byte(text))
		return nil, fmt.Errorf("%s: %w", path, cmp.Or(notText, err))
	}
	root := &yaml.Node{Kind: yaml.MappingNode}
	if len(document.Content) > 0 {
		root = document.Content[0]
	}
	for _, override := range overrides {
		if err := applyOverride(root, override); err != nil {
			return nil, err
		}
	}

	file := &File{Path: path, Text: text, root: root}
	var open []*Component // the last component and those around it
	walker := service.GlobalEnvironment().FullConfigSchema("", "").NewStreamConfigWalker()
	err := walker.WalkComponentsAny(root, func(w *service.WalkedComponent) error {
		node := Lookup(root, strings.Split(w.Path, ".")...)
		c := &Component{Type: w.ComponentType, Name: w.Name, Label: w.Label, Path: w.Path, File: file, Config: Lookup(node, w.Name), node: node}
		c.Line = max(lineOfKey(node, w.Name, w.LineStart), 1)
		for len(open) > 0 && !strings.HasPrefix(c.Path, open[len(open)-1].Path+".") {
			open = open[:len(open)-1]
		}
		if len(open) == 0 {
			file.Components = append(file.Components, c)
		} else {
			parent := open[len(open)-1]
			parent.Children = append(parent.Children, c)
		}
		open = append(open, c)
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return file, nil
}

// Section returns the components under a top-level key.
func (f *File) Section(key string) (components []*Component) {
	for _, c := range f.Components {
		if section, _, _ := strings.Cut(c.Path, "."); section == key {
			components = append(components, c)
		}
	}
	return components
}

// Walk visits every component, outer ones first.
func Walk(components []*Component, visit func(*Component)) {
	for _, c := range components {
		visit(c)
		Walk(c.Children, visit)
	}
}

// String names the component and its place.
func (c *Component) String() string {
	return fmt.Sprintf("%s at %s:%d", c.Name, filepath.Base(c.File.Path), c.Line)
}

// Text returns a scalar of the component's configuration, or "" if there is none.
func (c *Component) Text(path ...string) string {
	if node := Lookup(c.Config, path...); node != nil {
		return strings.TrimSpace(node.Value)
	}
	return ""
}

// List returns the items of a list in the component's configuration.
func (c *Component) List(path ...string) []*yaml.Node {
	node := Lookup(c.Config, path...)
	if node == nil || node.Kind != yaml.SequenceNode {
		return nil
	}
	items := make([]*yaml.Node, len(node.Content))
	for i, item := range node.Content {
		items[i] = Lookup(item)
	}
	return items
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
		if declared.Type == c.Type && declared.Name == c.Name {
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
	text, err := yaml.Marshal(withoutAliases(c.Config))
	if err != nil {
		return "", err
	}
	if name := unsetVariable(string(text)); name != "" {
		return "", fmt.Errorf("%s(%d,1) needs the environment variable %s", c.File.Path, c.Line, name)
	}
	return string(text), nil
}
