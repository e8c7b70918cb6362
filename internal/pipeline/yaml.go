package pipeline

import (
	"fmt"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"
)

// Lookup follows keys and indexes, through aliases and merges. It returns nil if
// the path leads nowhere.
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
	if i := keyIndex(node, "<<"); i >= 0 {
		return Lookup(node.Content[i+1], path...)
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

func lineOfKey(node *yaml.Node, key string, fallback int) int {
	if i := keyIndex(node, key); i >= 0 {
		return node.Content[i].Line
	}
	return fallback
}

// withoutAliases copies a node, so that it can be written without its document.
func withoutAliases(node *yaml.Node) *yaml.Node {
	const depthLimit = 100 // an alias may contain itself
	var expand func(node *yaml.Node, depth int) *yaml.Node
	expand = func(node *yaml.Node, depth int) *yaml.Node {
		node = Lookup(node)
		plain := &yaml.Node{Kind: node.Kind, Style: node.Style, Tag: node.Tag, Value: node.Value}
		for _, child := range node.Content {
			if depth < depthLimit {
				plain.Content = append(plain.Content, expand(child, depth+1))
			}
		}
		return plain
	}
	return expand(node, 0)
}

// applyOverride carries out one --set path=value.
func applyOverride(root *yaml.Node, override string) error {
	path, text, _ := strings.Cut(override, "=")
	var value yaml.Node
	if err := yaml.Unmarshal([]byte(text), &value); err != nil || len(value.Content) == 0 {
		return fmt.Errorf("--set %s: expected a path, \"=\" and a YAML value", path)
	}
	node := root
	for key := range strings.SplitSeq(path, ".") {
		child := Lookup(node, key)
		if child == nil {
			child = &yaml.Node{Kind: yaml.MappingNode}
			if _, err := strconv.Atoi(key); err == nil || key == "-" {
				node.Kind, node.Tag, node.Content = yaml.SequenceNode, "", append(node.Content, child)
			} else {
				node.Kind, node.Tag, node.Content = yaml.MappingNode, "", append(node.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: key}, child)
			}
		}
		node = child
	}
	*node = *value.Content[0]
	return nil
}
