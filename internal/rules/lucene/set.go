// Package lucene matches JSON documents against many queries in Lucene's classic syntax at
// once. A document is read in one pass that keeps only the fields some query names, and an
// index of what each query needs picks the few that are worth evaluating.
package lucene

import (
	"cmp"
	"math/bits"
	"strings"
	"sync"

	"github.com/nekton/nekton/internal/rules/lucene/analysis"
)

// A field is a name that some query searches.
type field struct {
	id       int
	name     string
	declared Type
	analyzer analysis.Analyzer
	// looseFloats is set where floats stand for all numbers, without Java's two zeros.
	looseFloats bool

	terms    map[string]*term
	termUses int
	tests    map[string]*wordTest
	index    fieldIndex
}

func (f *field) noun(kind numberKind) string {
	switch {
	case f.declared == Date:
		return "date"
	case kind == floats:
		return "float"
	}
	return "integer"
}

// A path is a field's name, or the part of one before a separator.
type path struct {
	id       int
	field    *field // nil if no query searches it
	isParent bool
}

// Builder collects the queries of a Set.
type Builder struct {
	// OnPattern, if set, is told the steps that each wildcard or regular expression took
	// to compile. Its error refuses the query.
	OnPattern func(steps int) error

	options              Options
	queries              []query
	written              []written // by query
	fields               []*field
	paths                map[string]*path
	termCount, testCount int
}

// written is what the warnings about a query need once it has compiled.
type written struct {
	source  string
	numbers []numberClause
}

// NewBuilder starts an empty set. The options should have passed Validate.
func NewBuilder(options Options) *Builder {
	options.FieldSeparator = cmp.Or(options.FieldSeparator, ".")
	return &Builder{options: options, paths: map[string]*path{}}
}

// Add compiles a query. Queries are numbered from 0 as they are added. The error is a *Problem.
func (b *Builder) Add(source string) (warnings []Problem, err error) {
	p := parser{Builder: b, source: source}
	q, err := p.parse()
	if err != nil {
		return nil, err
	}
	b.queries, b.written = append(b.queries, q), append(b.written, written{source, p.numbers})
	return p.warnings, nil
}

// Skip uses up a number, for a query that is switched off.
func (b *Builder) Skip() {
	b.queries, b.written = append(b.queries, newGroup(nil)), append(b.written, written{})
}

func (b *Builder) field(name string) *field {
	p := b.path(name)
	if p.field != nil {
		return p.field
	}
	f := &field{
		id: len(b.fields), name: name, declared: b.options.FieldTypes[name], analyzer: b.options.Analyzers[name],
		terms: map[string]*term{}, tests: map[string]*wordTest{},
	}
	f.looseFloats = f.declared == Float || f.declared == inferred && b.options.MixedNumbers
	if f.declared == Keyword {
		f.analyzer = analysis.Keyword
	}
	for i := range len(name) {
		if strings.HasPrefix(name[i:], b.options.FieldSeparator) {
			b.path(name[:i]).isParent = true
		}
	}
	p.field, b.fields = f, append(b.fields, f)
	return f
}

func (b *Builder) path(name string) *path {
	if b.paths[name] == nil {
		b.paths[name] = &path{id: len(b.paths)}
	}
	return b.paths[name]
}

// Set is a compiled list of queries. It is safe for concurrent use.
type Set struct {
	options   Options
	queries   []query
	written   []written
	index     *index
	documents sync.Pool
}

// Build returns the set. The Builder must not be used afterwards.
func (b *Builder) Build() *Set {
	s := &Set{options: b.options, queries: b.queries, written: b.written, index: newIndex(b)}
	s.documents.New = func() any { return newDocument(b) }
	return s
}

// Match appends to dst, in order, the numbers of the queries that a JSON document matches.
// Only an object can match. Invalid JSON is an error.
func (s *Set) Match(dst []int, json []byte) ([]int, error) {
	d := s.documents.Get().(*document)
	defer s.release(d)
	if isObject, err := d.read(json); !isObject {
		return dst, err
	}
	s.index.nominate(d)
	for block, candidates := range d.candidates {
		for ; candidates != 0; candidates &= candidates - 1 {
			if n := block*64 + bits.TrailingZeros64(candidates); s.queries[n].matches(d) {
				dst = append(dst, n)
			}
		}
	}
	return dst, s.options.interruption()
}

func (s *Set) release(d *document) {
	d.reset()
	s.documents.Put(d)
}
