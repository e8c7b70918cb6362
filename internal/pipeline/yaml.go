package pipeline

import (
	"iter"
	"slices"
	"strconv"

	"gopkg.in/yaml.v3"
)

// Lookup follows keys and indexes. It returns nil if the path leads nowhere. Like
// Benthos, it follows aliases and not merge keys.
func Lookup(node *yaml.Node, path ...string) *yaml.Node {
	for node != nil && node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	if node == nil || len(path) == 0 {
		return node
	}
	if node.Kind == yaml.SequenceNode {
		if i, err := strconv.Atoi(path[0]); err == nil && i >= 0 && i < len(node.Content) {
			return Lookup(node.Content[i], path[1:]...)
		}
		return nil
	}
	if i := keyIndex(node, path[0]); i >= 0 {
		return Lookup(node.Content[i+1], path[1:]...)
	}
	return nil
}

func keyIndex(node *yaml.Node, key string) int {
	for i := 0; node != nil && node.Kind == yaml.MappingNode && i < len(node.Content); i += 2 {
		if node.Content[i].Value == key {
			return i
		}
	}
	return -1
}

func removeKey(node *yaml.Node, key string) {
	if i := keyIndex(node, key); i >= 0 {
		node.Content = slices.Delete(node.Content, i, i+2)
	}
}

func lineOfKey(node *yaml.Node, key string) int {
	if i := keyIndex(node, key); i >= 0 {
		return max(node.Content[i].Line, 1)
	}
	return max(node.Line, 1)
}

// entries yields the keys and values of a mapping, and nothing for another node.
func entries(node *yaml.Node) iter.Seq2[*yaml.Node, *yaml.Node] {
	return func(yield func(key, value *yaml.Node) bool) {
		for i := 0; node.Kind == yaml.MappingNode && i+1 < len(node.Content); i += 2 {
			if !yield(node.Content[i], node.Content[i+1]) {
				return
			}
		}
	}
}

// nodes yields a node and all below it, in the order of the text.
func nodes(root *yaml.Node) iter.Seq[*yaml.Node] {
	return func(yield func(*yaml.Node) bool) {
		var visit func(*yaml.Node) bool
		visit = func(node *yaml.Node) bool {
			return yield(node) && !slices.ContainsFunc(node.Content, func(child *yaml.Node) bool { return !visit(child) })
		}
		visit(root)
	}
}

// clone copies a node without its anchors and comments. The scalars in replaced get that text.
func clone(node *yaml.Node, replaced map[*yaml.Node]string) *yaml.Node {
	if text, ok := replaced[node]; ok {
		return scalar(text)
	}
	// In flow style, an empty value would be written as an empty string.
	plain := &yaml.Node{Kind: node.Kind, Style: node.Style &^ yaml.FlowStyle, Tag: node.Tag, Value: node.Value, Line: node.Line}
	for _, child := range node.Content {
		plain.Content = append(plain.Content, clone(child, replaced))
	}
	return plain
}

func equal(a, b *yaml.Node) bool {
	return a.ShortTag() == b.ShortTag() && a.Value == b.Value && slices.EqualFunc(a.Content, b.Content, equal)
}

func isNumberOrBool(node *yaml.Node) bool {
	return slices.Contains([]string{"!!int", "!!float", "!!bool"}, node.ShortTag())
}

func scalar(text string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
}

func mapping(keysAndValues ...*yaml.Node) *yaml.Node {
	return &yaml.Node{Kind: yaml.MappingNode, Content: keysAndValues}
}
