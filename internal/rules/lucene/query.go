package lucene

import (
	"cmp"
	"slices"
)

// A query is a compiled clause.
type query interface {
	matches(d *document) bool
	// effort ranks queries by the work of evaluating them.
	effort() int
}

// Occur is a clause's part in its group.
type Occur string

// A group needs all required clauses, no prohibited one and, if none is required, one optional.
const (
	Required   Occur = "required"
	Optional   Occur = "optional"
	Prohibited Occur = "prohibited"
)

type clause struct {
	occur  Occur
	query  query
	source string // empty if the clause is implied rather than written
}

type group struct {
	clauses                        []clause // as written
	required, optional, prohibited []query  // cheapest first
	totalEffort                    int
}

func newGroup(clauses []clause) *group {
	g := &group{clauses: clauses}
	byEffort := func(a, b clause) int { return cmp.Compare(a.query.effort(), b.query.effort()) }
	for _, c := range slices.SortedStableFunc(slices.Values(clauses), byEffort) {
		g.totalEffort += c.query.effort()
		switch c.occur {
		case Required:
			g.required = append(g.required, c.query)
		case Optional:
			g.optional = append(g.optional, c.query)
		case Prohibited:
			g.prohibited = append(g.prohibited, c.query)
		}
	}
	return g
}

// join groups queries that all occur the same way. It returns nil for none.
func join(occur Occur, queries ...query) query {
	switch len(queries) {
	case 0:
		return nil
	case 1:
		return queries[0]
	}
	clauses := make([]clause, len(queries))
	for i, q := range queries {
		clauses[i] = clause{occur: occur, query: q}
	}
	return newGroup(clauses)
}

func (g *group) effort() int { return g.totalEffort }

func (g *group) matches(d *document) bool {
	for _, q := range g.required {
		if !q.matches(d) {
			return false
		}
	}
	return (len(g.required) > 0 || anyMatches(g.optional, d)) && !anyMatches(g.prohibited, d)
}

func anyMatches(queries []query, d *document) bool {
	for _, q := range queries {
		if q.matches(d) {
			return true
		}
	}
	return false
}

// everything is *:*.
type everything struct{}

func (everything) matches(*document) bool { return true }
func (everything) effort() int            { return 0 }

// A leaf is what all queries on a single field have in common.
type leaf struct {
	field      *field
	wants      string // for explanations: "the word …"
	impossible string // why no document can match, if that is so
}

type leafQuery interface {
	query
	about() *leaf
}

func (l *leaf) about() *leaf { return l }

// A term is one word in one field. All queries in a set share it.
type term struct {
	leaf
	id   int32
	uses int
}

func (t *term) effort() int { return 1 }

func (t *term) matches(d *document) bool {
	d.content(t.field)
	return d.firstPosition[t.id] != nowhere
}

// A phrase is two or more terms, at most slop moves from standing in a row.
type phrase struct {
	leaf
	terms []*term
	// repeats holds, for each term, the place of its previous use in the phrase, or -1.
	repeats []int
	slop    int
}

func (p *phrase) effort() int { return 2 * len(p.terms) }

// matches looks for a position per term such that the phrase starts they imply lie within
// slop of each other. A cursor moves only past positions that no match can use.
func (p *phrase) matches(d *document) bool {
	next := d.content(p.field).nextPosition
	cursors := d.cursors[:0]
	for _, t := range p.terms {
		first := d.firstPosition[t.id]
		if first == nowhere {
			return false
		}
		cursors = append(cursors, first)
	}
	if d.cursors = cursors; d.isInterrupted() {
		return false
	}
	latest := 0
	for aligned := false; !aligned; {
		aligned = true
		for i, repeat := range p.repeats {
			for int(cursors[i])-i < latest-p.slop || repeat >= 0 && cursors[i] <= cursors[repeat] {
				if cursors[i] = next[cursors[i]]; cursors[i] == nowhere {
					return false
				}
			}
			if start := int(cursors[i]) - i; start > latest {
				latest, aligned = start, false
			}
		}
	}
	return true
}

// A wordTest looks for any word that passes a test: a wildcard, regular expression, fuzzy
// term or text range. Equal tests in a set are shared and run once per document.
type wordTest struct {
	leaf
	id             int
	accepts        func(word []byte) bool
	prefix, suffix string // of every accepted word
}

func (t *wordTest) effort() int { return 20 }

func (t *wordTest) matches(d *document) bool {
	memo := &d.testResults[t.id]
	if memo.document != d.serial && !d.isInterrupted() {
		words := &d.content(t.field).words
		*memo = testResult{document: d.serial}
		for i := 0; i < words.Len() && !memo.passed; i++ {
			memo.passed = t.accepts(words.At(i))
		}
	}
	return memo.passed
}

// A numberRange looks for a number or date. A single value is a range of one.
type numberRange struct {
	leaf
	span
}

func (r *numberRange) effort() int { return 1 }

func (r *numberRange) matches(d *document) bool {
	c := d.content(r.field)
	for _, n := range c.numbers[r.kind] {
		if r.lo <= n && n <= r.hi {
			return true
		}
	}
	return r.beyond&c.beyond != 0
}
