package lucene

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/nekton/nekton/internal/rules/lucene/analysis"
	"github.com/nekton/nekton/internal/rules/lucene/lucenetest"
)

func drawOptions(t *rapid.T) Options {
	if rapid.Bool().Draw(t, "plain") {
		return Options{}
	}
	flag := func(name string) bool { return rapid.Bool().Draw(t, name) }
	return Options{
		DefaultFields: []string{"t", "all"},
		FieldGroups:   map[string][]string{"all": {"u", "o.n"}},
		FieldTypes:    map[string]Type{"o.n": rapid.SampledFrom([]Type{Keyword, Text, Integer, Float, Date}).Draw(t, "type")},
		Analyzers:     map[string]analysis.Analyzer{"u": analysis.Analyzer(rapid.IntRange(0, 2).Draw(t, "analyzer"))},
		MixedNumbers:  flag("mixed"), NumbersExist: flag("exist"), QuotedRangesAsText: flag("quoted"), PureNegation: flag("negation"),
	}
}

// matchesAlone evaluates a set's only query in full, without the index.
func matchesAlone(t require.TestingT, s *Set, doc string) bool {
	explanations, err := s.Explain([]byte(doc))
	require.NoError(t, err)
	require.True(t, s.CanMatch(0) || !explanations[0].Matched, "a query that cannot match did")
	return explanations[0].Matched
}

func TestIndexedSetMatchesLikeEachQueryAlone(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		options := drawOptions(t)
		var queries []string
		var alone []*Set
		for _, seed := range rapid.SliceOfN(rapid.Uint64(), 1, 200).Draw(t, "queries") {
			for g, i := lucenetest.New(seed), 0; i < 5; i++ {
				query, b := g.Query(), NewBuilder(options)
				if _, err := b.Add(query); err == nil {
					queries, alone = append(queries, query), append(alone, b.Build())
				}
			}
		}
		together := compile(t, options, queries...)
		for _, seed := range rapid.SliceOfN(rapid.Uint64(), 5, 20).Draw(t, "documents") {
			doc := lucenetest.New(seed).Document()
			matches := match(t, together, doc)
			require.True(t, slices.IsSorted(matches))
			for n, query := range queries {
				require.Equal(t, matchesAlone(t, alone[n], doc), slices.Contains(matches, n), "%s on %s", query, doc)
			}
		}
	})
}

func TestIndexSkipsMostQueries(t *testing.T) {
	var queries []string
	for _, name := range []string{"aa", "bb", "cc", "dd"} {
		queries = append(queries, "kind:order id:"+name, "id:"+name+"x*", "id:*x"+name, `id:"`+name+` z"`)
	}
	s := compile(t, Options{}, append(queries, "n:[1 TO 5]", "n:[6 TO 9]", "absent:/.*/")...)
	d := s.documents.Get().(*document)
	_, err := d.read([]byte(`{"kind":"order","id":"aa","n":7}`))
	require.NoError(t, err)
	s.index.nominate(d)
	require.Equal(t, []uint64{1<<0 | 1<<3 | 1<<17}, d.candidates)
}

func TestSlopAgainstEveryPlacement(t *testing.T) {
	word := rapid.SampledFrom([]string{"a", "b", "c"})
	rapid.Check(t, func(t *rapid.T) {
		text, phrase := rapid.SliceOfN(word, 0, 8).Draw(t, "text"), rapid.SliceOfN(word, 2, 4).Draw(t, "phrase")
		slop := rapid.IntRange(0, 6).Draw(t, "slop")
		var place func(used, starts []int) bool
		place = func(used, starts []int) bool {
			if len(used) == len(phrase) {
				return slices.Max(starts)-slices.Min(starts) <= slop
			}
			for at, w := range text {
				if w == phrase[len(used)] && !slices.Contains(used, at) && place(append(used, at), append(starts, at-len(used))) {
					return true
				}
			}
			return false
		}
		s := compile(t, Options{}, `t:"`+strings.Join(phrase, " ")+`"~`+string(rune('0'+slop)))
		require.Equal(t, place(nil, nil), len(match(t, s, `{"t":"`+strings.Join(text, " ")+`"}`)) == 1)
	})
}

func FuzzQuery(f *testing.F) {
	for v := range slices.Chunk(readVectors(f), 10) {
		f.Add(v[0].Query, string(v[0].Doc))
	}
	options := Options{FieldTypes: map[string]Type{"day": Date, "id": Integer, "price": Float, "code": Keyword}}
	f.Fuzz(func(t *testing.T, query, doc string) {
		b := NewBuilder(options)
		if _, err := b.Add(query); err != nil {
			var problem *Problem
			require.ErrorAs(t, err, &problem)
			require.LessOrEqual(t, problem.Position, len(query)+1)
			return
		}
		s := b.Build()
		if matches, err := s.Match(nil, []byte(doc)); err == nil {
			require.Equal(t, matchesAlone(t, s, doc), len(matches) == 1)
		}
	})
}
