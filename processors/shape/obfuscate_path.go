package shape

import (
	"bytes"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/nekton/nekton/internal/plugin"
)

// elementSegment addresses an array's elements. In an object it is a plain name.
const elementSegment = "value"

// paths is a tree of the configured paths.
type paths struct {
	start                    places
	targets                  []*target
	matchColumns, ignoreCase bool
	// separators part the steps of a path, and so of a name.
	separators string
}

// pathNode is a place that paths lead to or through.
type pathNode struct {
	children map[string]*pathNode
	elements *pathNode // the child for elementSegment, where that is a whole segment
	dotted   bool      // a path goes on from here with a dot
	targets  []*target // the paths that end here
	below    []*target // those that end here or further on
	isTop    bool      // of a record or a row, which is never an array's lone element
	rows     *pathNode // set at the top of a record that explode will open
}

type target struct {
	path     string // as configured
	dotted   string // without JSONPath's signs
	index    int    // in paths.targets
	matched  atomic.Bool
	reported atomic.Bool // as missing from a schema
}

func readPaths(c plugin.Config) paths {
	p := paths{matchColumns: c.Bool("match_columns"), ignoreCase: c.Bool("ignore_case"), separators: "."}
	if p.matchColumns {
		p.separators = "._"
	}
	names := c.Names("fields")
	if len(names) == 0 {
		c.Failf("fields", "must name at least one field")
	}
	root := &pathNode{isTop: true}
	for i, path := range names {
		if slices.Contains(strings.Split(path, "."), "") {
			c.Failf("fields", "%q has an empty segment", path)
		} else if spelt, err := spellings(path); err != nil {
			c.Failf("fields", "%q %v", path, err)
		} else if slices.Index(names, path) == i {
			t := &target{path: path, dotted: spelt[0], index: len(p.targets)}
			p.targets = append(p.targets, t)
			for _, spelling := range spelt {
				p.add(root, spelling, t)
			}
		}
	}
	for _, t := range p.targets {
		if outer := slices.IndexFunc(p.targets, func(outer *target) bool { return strings.HasPrefix(t.dotted, outer.dotted+".") }); outer >= 0 {
			c.Failf("fields", "%q lies inside %q; keep the one that leads to text", t.path, p.targets[outer].path)
		}
	}
	top := *root
	if c.Bool("in_rows") {
		top.rows = root
		if root.elements != nil && root.elements.targets != nil { // a row is no text, so the path names a field
			root.elements = nil
		}
	}
	p.start = places{&top}
	return p
}

func (p *paths) add(node *pathNode, path string, t *target) {
	node.below = append(node.below, t)
	if p.ignoreCase {
		path = strings.ToLower(path)
	}
	for segment := range strings.SplitSeq(path, ".") {
		outer, steps := node, []string{segment}
		if p.matchColumns {
			steps = strings.Split(segment, "_")
		}
		for _, step := range steps {
			node = node.grow(step)
			node.below = append(node.below, t)
		}
		if outer.dotted = true; segment == elementSegment {
			outer.elements = node
		}
	}
	node.targets = append(node.targets, t)
}

func (n *pathNode) grow(step string) *pathNode {
	if n.children == nil {
		n.children = map[string]*pathNode{}
	}
	if n.children[step] == nil {
		n.children[step] = new(pathNode)
	}
	return n.children[step]
}

// places are all the nodes that one value stands at. However many paths reach
// it, it is visited, and so masked, once.
type places []*pathNode

func (at places) with(node *pathNode) places {
	if node == nil || slices.Contains(at, node) {
		return at
	}
	return append(slices.Clip(at), node)
}

func (at places) isTarget() bool {
	return slices.ContainsFunc(at, func(n *pathNode) bool { return n.targets != nil })
}

func (at places) expectsArray() bool {
	return slices.ContainsFunc(at, func(n *pathNode) bool { return n.elements != nil && !n.isTop })
}

func (at places) isDotted() bool {
	return slices.ContainsFunc(at, func(n *pathNode) bool { return n.dotted })
}

// member returns the places of an object's field.
func (p *paths) member(at places, name []byte, isArray bool) (next places) {
	if p.ignoreCase {
		name = bytes.ToLower(name)
	}
	for _, node := range at {
		next = next.with(p.follow(node, name))
		if p.matchColumns {
			var column [64]byte
			next = next.with(p.follow(node, appendSegment(column[:0], name)))
		}
	}
	return at.wrapping(next, isArray)
}

// follow returns where a name leads, or nil. One with separators counts as
// several steps, since a path has no other way to spell it.
func (p *paths) follow(node *pathNode, name []byte) *pathNode {
	for node != nil {
		end := bytes.IndexAny(name, p.separators)
		if end < 0 {
			return node.children[string(name)]
		}
		node, name = node.children[string(name[:end])], name[end+1:]
	}
	return nil
}

// anyMember returns the places of a map's values, whose names are not known.
func (at places) anyMember(isArray bool) (next places) {
	for _, node := range at {
		for _, child := range node.children {
			next = next.with(child)
		}
	}
	return at.wrapping(next, isArray)
}

// wrapping corrects the places of a member that is the list of rows. Its name
// is in no row, so it is neither a target nor the start of a column.
func (at places) wrapping(member places, isArray bool) places {
	if at[0].rows == nil || !isArray {
		return member
	}
	return slices.DeleteFunc(member, func(n *pathNode) bool { return !n.dotted }).with(at[0].rows)
}

// elements returns the places of an array's elements. A path that does not
// name the array goes on in each of them.
func (at places) elements() (next places) {
	for _, node := range at {
		if node.rows != nil {
			node = node.rows
		}
		next = next.with(node).with(node.elements)
	}
	return next
}

// alone returns the places of a value that stands where paths expect an array,
// as an XML element does when it has no siblings.
func (at places) alone() places {
	for i := 0; i < len(at); i++ {
		if !at[i].isTop {
			at = at.with(at[i].elements)
		}
	}
	return at
}
