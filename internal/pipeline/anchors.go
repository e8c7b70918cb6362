package pipeline

import (
	"slices"

	"gopkg.in/yaml.v3"
)

// Benthos's linter follows YAML's anchors and merge keys everywhere, and its loader
// does not. This file finds the places where the two differ.

// ignoresMerge reports whether key is "<<", and notes what is then missing. Benthos
// merges only inside free-form fields.
func (w *walker) ignoresMerge(node, key *yaml.Node) bool {
	if key.ShortTag() != "!!merge" {
		return false
	}
	w.merges = append(w.merges, node)
	merged := Lookup(node, key.Value)
	for _, source := range append([]*yaml.Node{merged}, merged.Content...) {
		for name := range entries(source) {
			if keyIndex(node, name.Value) < 0 && (source == merged || merged.Kind == yaml.SequenceNode) {
				w.file.note(key.Line, true, "merge-key", "Benthos ignores the merge key << here, so "+w.file.quote(name.Value)+" is not set; write the fields out, each with an alias if you like")
				return true
			}
		}
	}
	return true
}

func (w *walker) dropAliasedProcessors(c *Component, list *yaml.Node) {
	if w.file.aliases[list] != "" && len(list.Content) > 0 {
		list.Content = nil
		w.file.note(list.Line, true, "alias", "Benthos ignores an alias for the processors of an "+c.Type+", so none of them runs; write the list out")
	}
}

// checkAnchors finds the aliases that stop "nekton run". At start-up Benthos writes
// the components' settings, and nothing around them, into one document in the order
// below, and parses that again.
func (f *File) checkAnchors() {
	var defined []string
	var visit func(*yaml.Node)
	visit = func(node *yaml.Node) {
		if name := f.aliases[node]; name != "" {
			if !slices.Contains(defined, name) {
				f.note(node.Line, f.Role == Config, "alias", "run cannot resolve *"+name+" here; put its anchor inside the settings of a component that comes earlier, in the order input, pipeline, output, resources")
			}
			return
		}
		if node.Anchor != "" {
			defined = append(defined, node.Anchor)
		}
		for _, child := range node.Content {
			visit(child)
		}
	}
	for _, section := range []string{
		"input", "buffer", "pipeline", "output", "input_resources", "processor_resources",
		"output_resources", "cache_resources", "rate_limit_resources", "metrics", "tracer",
	} {
		for _, c := range f.Section(section) {
			for _, part := range append([]*Component{c}, c.Children...) {
				isOwnProcessor := c.Type != "processor" && slices.Contains(contentOf(Lookup(c.node, "processors")), part.node)
				if part.Config != nil && (part == c || isOwnProcessor) {
					visit(part.Config)
				}
			}
		}
	}
}

func contentOf(node *yaml.Node) []*yaml.Node {
	if node == nil {
		return nil
	}
	return node.Content
}
