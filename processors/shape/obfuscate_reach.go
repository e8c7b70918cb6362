package shape

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/xrash/smetrics"

	"github.com/nekton/nekton/internal/schema"
)

// reach is what a schema says about a path. Of several answers, as from a union's
// branches, the greatest holds.
type reach uint8

const (
	unreachable reach = iota // no record of the schema has the path
	unlisted                 // it goes through a map, a partial record or a value of any type
	listed
)

// reaches follows the paths through a schema, as masking does through a payload.
type reaches struct {
	*paths
	byTarget []reach
}

func (p *paths) reachesIn(s *schema.Schema) []reach {
	r := reaches{p, make([]reach, len(p.targets))}
	r.value(s, p.start, listed)
	return r.byTarget
}

// value gives the paths that end in s the answer best, which is less below a map.
func (r reaches) value(s *schema.Schema, at places, best reach) {
	if len(at) == 0 {
		return
	}
	for _, s := range alternatives(s) {
		here := at
		switch s.Kind {
		case schema.Array:
			r.value(s.Items, at.elements(), best)
		case schema.Map:
			for _, values := range alternatives(s.Items) {
				r.value(values, at.wrapping(at.descendants(), values.Is(schema.Array)), unlisted)
			}
		case schema.Record:
			r.record(s, at, best)
			if best == unlisted && s.Field(ownText) == nil && !s.Partial {
				continue // the rest of any path could be a map's key, but this value is no text
			}
		default:
			here = at.alone()
		}
		for _, node := range here {
			r.note(node.targets, best)
			if s.Partial || s.Kind == schema.Any {
				r.note(node.below, unlisted)
			}
		}
	}
}

func (r reaches) record(s *schema.Schema, at places, best reach) {
	if !slices.ContainsFunc(s.Fields, func(field schema.Field) bool { return r.meansField(at, field) }) {
		at = at.alone()
	}
	for _, field := range s.Fields {
		for _, value := range alternatives(field.Schema) {
			r.value(value, r.member(at, []byte(field.Name), value.Is(schema.Array)), best)
		}
	}
}

// meansField is masking.meansField for a schema.
func (r reaches) meansField(at places, field schema.Field) bool {
	next := r.member(at, []byte(field.Name), false)
	if !slices.ContainsFunc(at, func(n *pathNode) bool { return slices.Contains(next, n.elements) }) {
		return false
	}
	return slices.ContainsFunc(alternatives(field.Schema), func(s *schema.Schema) bool {
		inside := next
		if s.Is(schema.Array) {
			s, inside = s.Items.OrUnknown(), next.elements()
		}
		return slices.ContainsFunc(s.Fields, func(inner schema.Field) bool { return len(r.member(inside, []byte(inner.Name), false)) > 0 })
	})
}

func (r reaches) note(targets []*target, answer reach) {
	for _, t := range targets {
		r.byTarget[t.index] = max(r.byTarget[t.index], answer)
	}
}

// descendants returns every place that a map's key could lead to. A key with
// separators in it takes several steps.
func (at places) descendants() (below places) {
	for _, node := range at {
		for _, child := range node.children {
			for _, each := range append(places{child}.descendants(), child) {
				below = below.with(each)
			}
		}
	}
	return below
}

// alternatives returns a union's branches, or else the type itself.
func alternatives(s *schema.Schema) (types []*schema.Schema) {
	if !s.Is(schema.Union) {
		return []*schema.Schema{s.OrUnknown()}
	}
	for _, branch := range s.Branches {
		types = append(types, alternatives(branch)...)
	}
	return types
}

// nearestField returns advice on the field that a path most likely meant, or "" if the
// schema has no fields.
func nearestField(s *schema.Schema, path string) string {
	const mostFields, longestPath = 10_000, 200
	fold := func(path string) string {
		return strings.ReplaceAll(strings.ToLower(path[:min(len(path), longestPath)])+".", "."+elementSegment+".", ".")
	}
	lastName := func(folded string) string { return folded[strings.LastIndexByte(folded[:len(folded)-1], '.')+1:] }
	distance := func(a, b string) int { return smetrics.WagnerFischer(a, b, 1, 1, 1) }

	type field struct {
		path  string
		types []*schema.Schema
	}
	// Breadth first, so that the limit cuts off a recursive schema's depths.
	queue, wanted := []field{{"", alternatives(s)}}, fold(path)
	nearest, least := "", math.MaxInt
	for i := 0; i < len(queue) && i < mostFields; i++ {
		f := queue[i]
		// The right name in another place is nearly as good as the right path.
		if have := fold(f.path); f.path != "" && f.path != path {
			if d := min(distance(wanted, have), distance(lastName(wanted), lastName(have))+2); d < least {
				nearest, least = f.path, d
			}
		}
		for _, s := range f.types {
			if s.Is(schema.Array) {
				queue = append(queue, field{f.path, alternatives(s.Items)})
			} else if s.Is(schema.Map) {
				queue = append(queue, field{strings.TrimPrefix(f.path+".KEY", "."), alternatives(s.Items)})
			}
			for _, inner := range s.Fields {
				if len(queue) < mostFields && len(f.path) < longestPath {
					queue = append(queue, field{strings.TrimPrefix(f.path+"."+inner.Name, "."), alternatives(inner.Schema)})
				}
			}
		}
	}
	if nearest == "" {
		return ""
	}
	return fmt.Sprintf("; the nearest field is %.300q", nearest)
}
