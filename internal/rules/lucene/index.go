package lucene

import (
	"cmp"
	"math"
	"slices"
)

// An index finds the queries that could match a document. Each query is filed under its
// triggers: leaves of which at least one must match if the query does.
type index struct {
	always []uint64 // a bit per query that has no trigger
	byTerm []postings
}

// fieldIndex is the part of the index that belongs to one field.
type fieldIndex struct {
	inUse              bool
	anyWord            postings
	prefixes, suffixes affixIndex
	ranges             [numberKinds]rangeIndex
}

// postings are the numbers of queries.
type postings []int32

func (p postings) nominate(candidates []uint64) {
	for _, n := range p {
		candidates[n>>6] |= 1 << (n & 63)
	}
}

func newIndex(b *Builder) *index {
	x := &index{always: make([]uint64, (len(b.queries)+63)/64), byTerm: make([]postings, b.termCount)}
	for n, q := range b.queries {
		leaves, _ := triggers(q)
		for _, trigger := range leaves {
			x.file(int32(n), trigger)
		}
	}
	for _, f := range b.fields {
		f.index.ranges[integers].build()
		f.index.ranges[floats].build()
	}
	return x
}

// triggers chooses leaves of q, of which one must match if q does, preferring those that
// the fewest documents seem likely to match. It also returns a guess at that share. A
// word that many queries name is taken to be common.
func triggers(q query) (leaves []query, share float64) {
	switch q := q.(type) {
	case *group:
		if len(q.required) > 0 {
			return rarest(q.required)
		}
		for _, optional := range q.optional {
			more, moreShare := triggers(optional)
			leaves, share = append(leaves, more...), share+moreShare
		}
		return leaves, share
	case *phrase:
		return rarest(q.terms)
	case *term:
		share = float64(q.uses) / float64(q.field.termUses+20)
	case *numberRange:
		if share = 0.3; q.lo >= q.hi {
			share = 0.01
		}
	case *wordTest:
		share = 1 / math.Pow(2, float64(min(max(len(q.prefix), len(q.suffix)), 6)))
	default:
		share = math.MaxFloat32
	}
	return []query{q}, share
}

func rarest[Q query](queries []Q) (leaves []query, share float64) {
	share = math.Inf(1)
	for _, q := range queries {
		if other, otherShare := triggers(q); otherShare < share {
			leaves, share = other, otherShare
		}
	}
	return leaves, share
}

func (x *index) file(n int32, trigger query) {
	switch q := trigger.(type) {
	case *term:
		x.byTerm[q.id] = append(x.byTerm[q.id], n)
	case *numberRange:
		ranges := &q.field.index.ranges[q.kind]
		*ranges = append(*ranges, rangeEntry{lo: q.lo, hi: q.hi, query: n})
	case *wordTest:
		switch fx := &q.field.index; {
		case len(q.suffix) > len(q.prefix):
			fx.suffixes.add(q.suffix, n)
		case q.prefix != "":
			fx.prefixes.add(q.prefix, n)
		default:
			fx.anyWord = append(fx.anyWord, n)
		}
	default:
		postings{n}.nominate(x.always)
		return
	}
	trigger.(leafQuery).about().field.index.inUse = true
}

// nominate marks in d.candidates each query that could match the document.
func (x *index) nominate(d *document) {
	copy(d.candidates, x.always)
	for _, f := range d.present {
		if !f.index.inUse {
			continue
		}
		c := d.content(f)
		for _, id := range c.terms {
			x.byTerm[id].nominate(d.candidates)
		}
		f.index.nominateByWords(c, d.candidates)
		for kind, numbers := range c.numbers {
			for i := 0; i < len(numbers) && !d.isInterrupted(); i++ {
				f.index.ranges[kind].nominate(numbers[i], d.candidates)
			}
		}
		if c.beyond != 0 {
			for _, entry := range f.index.ranges[integers] {
				postings{entry.query}.nominate(d.candidates)
			}
		}
	}
}

func (fx *fieldIndex) nominateByWords(c *content, candidates []uint64) {
	if c.words.Len() == 0 {
		return
	}
	fx.anyWord.nominate(candidates)
	for _, length := range fx.prefixes.lengths {
		for i := range c.words.Len() {
			if word := c.words.At(i); len(word) >= length {
				fx.prefixes.queries[string(word[:length])].nominate(candidates)
			}
		}
	}
	for _, length := range fx.suffixes.lengths {
		for i := range c.words.Len() {
			if word := c.words.At(i); len(word) >= length {
				fx.suffixes.queries[string(word[len(word)-length:])].nominate(candidates)
			}
		}
	}
}

// An affixIndex files queries under the beginning or the ending of a word.
type affixIndex struct {
	queries map[string]postings
	lengths []int
}

func (a *affixIndex) add(affix string, n int32) {
	if a.queries == nil {
		a.queries = map[string]postings{}
	}
	if filed := a.queries[affix]; len(filed) == 0 || filed[len(filed)-1] != n {
		a.queries[affix] = append(filed, n)
	}
	if !slices.Contains(a.lengths, len(affix)) {
		a.lengths = append(a.lengths, len(affix))
	}
}

// A rangeIndex is an interval tree laid out in a slice: the middle entry is the root.
type rangeIndex []rangeEntry

type rangeEntry struct {
	lo, hi  int64
	highest int64 // hi in this entry's subtree
	query   int32
}

func (r rangeIndex) build() {
	slices.SortFunc(r, func(a, b rangeEntry) int { return cmp.Compare(a.lo, b.lo) })
	r.setHighest()
}

func (r rangeIndex) setHighest() int64 {
	if len(r) == 0 {
		return math.MinInt64
	}
	mid := len(r) / 2
	r[mid].highest = max(r[mid].hi, r[:mid].setHighest(), r[mid+1:].setHighest())
	return r[mid].highest
}

func (r rangeIndex) nominate(n int64, candidates []uint64) {
	for len(r) > 0 && r[len(r)/2].highest >= n {
		mid := len(r) / 2
		if root := &r[mid]; root.lo <= n {
			if n <= root.hi {
				postings{root.query}.nominate(candidates)
			}
			r[mid+1:].nominate(n, candidates)
		}
		r = r[:mid]
	}
}
