package shape

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/nekton/nekton/internal/jsondoc"
	"github.com/nekton/nekton/internal/schema"
)

// onMissing is what to do about a path that misses.
type onMissing string

const (
	missingWarn onMissing = "warn"
	missingFail onMissing = "fail"
)

// rememberedWarnings bounds the memory of what has been logged.
const rememberedWarnings = 1024

// expectation is what one schema says about one path.
type expectation struct {
	reach
	advice string
	// miss and logged are set if the path is unreachable.
	miss   error
	logged *sync.Once
}

// expectations returns one for each target, or nil if records need no check.
func (o *obfuscator) expectations(s *schema.Schema) []expectation {
	reached := o.reachesIn(s)
	if !o.strict && !slices.Contains(reached, unreachable) {
		return nil
	}
	name := "the record's schema"
	if s.Name != "" {
		name = fmt.Sprintf("the schema %.200q", s.Name)
	}
	expected := make([]expectation, len(reached))
	for i, t := range o.targets {
		e := &expected[i]
		if e.reach = reached[i]; e.reach != listed {
			e.advice = nearestField(s, t.dotted)
		}
		if e.reach == unreachable {
			e.miss = fmt.Errorf("the path %q matches nothing in %s%s", t.path, name, e.advice)
			e.logged = o.warnings.Add(e.miss.Error(), new(sync.Once)) // versions of a schema share it
		}
	}
	return expected
}

// sightings is what one record showed of each path, by the target's index.
type sightings struct {
	// found is set if the path led to a value or a null.
	found []bool
	// covered is set if it did so in every element of each array on the way, or ended
	// early at a null or an empty collection, where there is nothing to leak.
	covered []bool
}

func newSightings(targets int) *sightings {
	flags := make([]bool, 2*targets)
	return &sightings{found: flags[:targets], covered: flags[targets:]}
}

// The methods do nothing on nil, which stands for a record that needs no check.

func (s *sightings) sawValue(t *target) {
	if s != nil {
		s.found[t.index], s.covered[t.index] = true, true
	}
}

func (s *sightings) sawNothing(at places) {
	if s == nil {
		return
	}
	for _, node := range at {
		for _, t := range node.below {
			s.covered[t.index] = true
		}
	}
}

// array reads an array, which covers the paths that each of its elements covers.
func (s *sightings) array(r *jsondoc.Reader, at places, element func() error) error {
	if s == nil {
		return r.Array(element)
	}
	outer, inAll := s.covered, make([]bool, len(s.covered))
	s.covered = inAll
	s.sawNothing(at)
	s.covered = make([]bool, len(outer))
	err := r.Array(func() error {
		clear(s.covered)
		err := element()
		for i, covered := range s.covered {
			inAll[i] = inAll[i] && covered
		}
		return err
	})
	for i := range outer {
		outer[i] = outer[i] || inAll[i]
	}
	s.covered = outer
	return err
}

// checkMisses warns of the paths that missed a record, or fails it. The record has the
// last word, since a mapping may have changed it and left its schema behind.
func (m *masking) checkMisses(s *schema.Schema) error {
	fitsSchema := false
	for i, t := range m.targets {
		e := expectation{reach: unlisted}
		if m.expected != nil {
			e = m.expected[i]
		}
		switch missed := e.reach == unreachable && !m.seen.found[i]; {
		case missed && m.strict:
			return e.miss
		case missed:
			e.logged.Do(func() {
				t.reported.Store(true)
				m.log.Warnf("A field may not be masked: %v. To keep such records from being written, set on_missing to fail.", e.miss)
			})
		case !m.strict, m.seen.covered[i]:
		case e.reach != listed:
			return fmt.Errorf("the path %q is missing from the record, or from an element in it, and no schema declares it%s", t.path, e.advice)
		case !fitsSchema:
			if jsondoc.Read(m.source, func(r *jsondoc.Reader) error { return requireDeclared(r, alternatives(s)) }) != nil {
				return fmt.Errorf("the path %q is missing from the record, which has a field that its schema does not declare", t.path)
			}
			fitsSchema = true
		}
	}
	return nil
}

var errUndeclared = errors.New("a field is not declared")

// requireDeclared fails if a value has a field that none of its possible types has. That
// could be the field to mask, under another name.
func requireDeclared(r *jsondoc.Reader, types []*schema.Schema) error {
	inner := func(typeIn func(*schema.Schema) *schema.Schema) (next []*schema.Schema) {
		for _, s := range types {
			if found := typeIn(s); found != nil {
				next = append(next, slices.DeleteFunc(alternatives(found), func(s *schema.Schema) bool { return slices.Contains(next, s) })...)
			}
		}
		return next
	}
	switch kind := r.PeekKind(); {
	case slices.ContainsFunc(types, func(s *schema.Schema) bool { return s.Is(schema.Any) }):
	case kind == '[':
		elements := inner(func(s *schema.Schema) *schema.Schema { return s.Items })
		return r.Array(func() error { return requireDeclared(r, elements) })
	case kind == '{':
		guess := 0
		return r.Fields(func(name []byte) error {
			values := inner(func(s *schema.Schema) *schema.Schema {
				if i := s.FieldIndex(name, guess); i >= 0 {
					guess = i + 1
					return s.Fields[i].Schema.OrUnknown()
				}
				return s.Items
			})
			if len(values) == 0 {
				return errUndeclared
			}
			return requireDeclared(r, values)
		})
	}
	return r.SkipValue()
}
