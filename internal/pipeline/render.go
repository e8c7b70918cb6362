package pipeline

import (
	"strings"

	"gopkg.in/yaml.v3"
)

// Replacement is a component to put in another's place: a name and a scalar.
type Replacement struct{ Name, Config string }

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

// RenderWrapped is Render with some components each put inside another, as its whole
// config. wrap returns that one's name and label, or an empty name.
func (f *File) RenderWrapped(wrap func(*Component) (name, label string)) (string, error) {
	root := clone(f.root, nil)
	var visit func([]*Component)
	visit = func(components []*Component) {
		for _, c := range components {
			visit(c.Children) // first, while their paths still hold
			if name, label := wrap(c); name != "" {
				node := Lookup(root, strings.Split(c.Path, ".")...)
				if node != nil {
					*node = *mapping(scalar("label"), scalar(label), scalar(name), new(*node))
				}
			}
		}
	}
	visit(f.Components)
	return render(root)
}

func (c *Component) rewrite(node *yaml.Node, replace func(*Component) (Replacement, bool)) {
	replacement, replaced := replace(c)
	if replaced {
		content := []*yaml.Node{scalar(replacement.Name), scalar(replacement.Config)}
		if c.Label != "" {
			content = append(content, scalar("label"), scalar(c.Label))
		}
		if processors := Lookup(node, "processors"); processors != nil && c.Type == "output" {
			content = append(content, scalar("processors"), processors)
		}
		*node = yaml.Node{Kind: yaml.MappingNode, Content: content}
	}
	for _, child := range c.Children {
		if place := Lookup(node, strings.Split(strings.TrimPrefix(child.Path, c.Path+"."), ".")...); place != nil {
			child.rewrite(place, replace)
		}
	}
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
