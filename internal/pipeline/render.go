package pipeline

import (
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/nekton/nekton/internal/plugin"
)

// Replacement is a component to put in another's place: a name and a scalar.
type Replacement struct {
	Name, Config string
	// Around keeps the other, as this one's whole config. Label is then this one's own.
	Around bool
	Label  string
}

// Render returns the whole component as YAML for Benthos. It asks replace about
// the component and those in it. One that is replaced keeps its label and, if it
// is an output, its processors.
func (c *Component) Render(replace func(*Component) (Replacement, bool)) (string, error) {
	node := clone(c.node, nil)
	c.rewrite(node, replace)
	return render(node)
}

// Render returns the file as YAML for Benthos, with its overrides and secrets.
func (f *File) Render() (string, error) { return render(clone(f.root, nil)) }

// RenderWith is Render, with replacements as for a Component.
func (f *File) RenderWith(replace func(*Component) (Replacement, bool)) (string, error) {
	root := clone(f.root, nil)
	rewriteAll(f.Components, root, "", replace)
	return render(root)
}

func (c *Component) rewrite(node *yaml.Node, replace func(*Component) (Replacement, bool)) {
	replacement, replaced := replace(c)
	if replaced && !replacement.Around {
		content := []*yaml.Node{scalar(replacement.Name), scalar(replacement.Config)}
		if c.Label != "" {
			content = append(content, scalar("label"), scalar(c.Label))
		}
		if processors := Lookup(node, "processors"); processors != nil && c.Type == "output" {
			content = append(content, scalar("processors"), processors)
		}
		*node = *mapping(content...)
	}
	rewriteAll(c.Children, node, c.Path+".", replace)
	if replaced && replacement.Around {
		*node = *mapping(scalar("label"), scalar(replacement.Label), scalar(replacement.Name), new(*node))
	}
}

// rewriteAll takes the components in a node, whose paths start with prefix.
func rewriteAll(components []*Component, node *yaml.Node, prefix string, replace func(*Component) (Replacement, bool)) {
	for _, c := range components {
		if place := Lookup(node, strings.Split(strings.TrimPrefix(c.Path, prefix), ".")...); place != nil {
			c.rewrite(place, replace)
		}
	}
}

// Contain returns what keeps one of Benthos's processors or inputs from harming the other pipelines
// in its process. A resource must keep its own label and type, and is reached through what names it.
func Contain(c *Component, label string) (_ Replacement, needed bool) {
	_, ours := c.Ours()
	isResource := strings.HasSuffix(c.section(), "_resources") && slices.Contains(c.File.Components, c)
	readsOutside := c.Type == "input" && c.ChildrenOf("input") == nil && c.Name != "resource" && !c.IsTemplate()
	return Replacement{Name: plugin.Contained, Around: true, Label: label}, (c.Type == "processor" || readsOutside) && !ours && !isResource
}

// render escapes every "${", or Benthos would substitute variables a second time.
func render(node *yaml.Node) (string, error) {
	for part := range nodes(node) {
		if part.Kind == yaml.ScalarNode && part.ShortTag() == "!!str" {
			part.Style = yaml.DoubleQuotedStyle
		}
	}
	text, err := yaml.Marshal(node)
	return strings.ReplaceAll(string(text), "${", `\x24{`), err
}
