package shape

import (
	"bytes"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/record/schema"
)

// elementSegment addresses an array's elements. In an object it is a plain name.
const elementSegment = "value"

// pathNode is a place that paths lead to or through.
type pathNode struct {
	path     string // with a dot in front
	children map[string]*pathNode
	target   *target // set where a path ends
	warned   atomic.Bool
}

func (n *pathNode) describe() string {
	if n.path == "" {
		return "The whole value"
	}
	return "The field " + n.path[1:]
}

type target struct {
	path    string
	matched atomic.Bool
	masked  *service.MetricCounter
}

func readPaths(c plugin.Config) (root *pathNode, targets []*target) {
	root = new(pathNode)
	paths := c.Names("fields")
	if len(paths) == 0 {
		c.Failf("fields", "must name at least one field")
	}
	for _, path := range paths {
		inside := func(outer string) bool { return strings.HasPrefix(path, outer+".") }
		if i := slices.IndexFunc(paths, inside); i >= 0 {
			c.Failf("fields", "%q lies inside %q; keep the one that leads to text", path, paths[i])
		}
		node := root
		for segment := range strings.SplitSeq(path, ".") {
			if segment == "" {
				c.Failf("fields", "%q has an empty segment", path)
			}
			node = node.grow(segment)
		}
		if node.target == nil {
			node.target = &target{path: path}
			targets = append(targets, node.target)
		}
	}
	return root, targets
}

func (n *pathNode) grow(segment string) *pathNode {
	if n.children == nil {
		n.children = map[string]*pathNode{}
	}
	if n.children[segment] == nil {
		n.children[segment] = &pathNode{path: n.path + "." + segment}
	}
	return n.children[segment]
}

// follow returns where a field leads, or nil. A name with dots counts as
// several segments, since a path has no other way to spell it.
func (n *pathNode) follow(name []byte) *pathNode {
	for more := true; more && n != nil; {
		var segment []byte
		segment, name, more = bytes.Cut(name, []byte{'.'})
		n = n.children[string(segment)]
	}
	return n
}

// maskPlan is what obfuscate derives from one schema.
type maskPlan struct {
	schema *schema.Schema
	// notText holds the targets that only look like text in a payload.
	notText map[*target]schema.Kind
}

func (o *obfuscator) plan(s *schema.Schema) maskPlan {
	notText := map[*target]schema.Kind{}
	return maskPlan{o.maskSchema(s, o.root, notText), notText}
}

func (o *obfuscator) maskSchema(s *schema.Schema, node *pathNode, notText map[*target]schema.Kind) *schema.Schema {
	if s == nil || node == nil {
		return s
	}
	masked := *s
	masked.Default = "" // an output may write it in place of null
	switch {
	case s.Is(schema.Union):
		masked.Branches = nil
		for _, branch := range s.Branches {
			// The payload does not say which branch a string is, so all are masked.
			masked.Branches = append(masked.Branches, o.maskSchema(branch, node, map[*target]schema.Kind{}))
		}
	case node.target != nil:
		if s.Kind.IsTemporal() || s.Is(schema.Bytes, schema.Fixed) {
			notText[node.target] = s.Kind
		} else if s.Is(schema.Enum, schema.UUID) {
			masked = schema.Schema{Kind: schema.String, Optional: s.Optional, Doc: s.Doc}
		}
		if masked.Kind == schema.String && strings.HasPrefix(s.Default, `"`) {
			masked.Default = string(o.mask.appendQuoted(nil, []byte(s.Default)))
		}
	case s.Is(schema.Array):
		masked.Items = o.maskSchema(s.Items, node.children[elementSegment], notText)
	case s.Is(schema.Map):
		for _, child := range node.children {
			masked.Items = o.maskSchema(masked.Items, child, notText)
		}
	default:
		masked.Fields = slices.Clone(s.Fields)
		for i, field := range s.Fields {
			masked.Fields[i].Schema = o.maskSchema(field.Schema, node.follow([]byte(field.Name)), notText)
		}
	}
	return &masked
}
