//go:build integration

package rules

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/internal/rules/lucene"
	"github.com/nekton/nekton/internal/rules/lucene/analysis"
	"github.com/nekton/nekton/internal/rules/lucene/lucenetest"
	"github.com/nekton/nekton/tests/internal/java"
)

// luceneClasspath has the version that kafka-transform uses.
func luceneClasspath(t testing.TB) string {
	libraries := java.Classpath(t,
		"org.apache.lucene:lucene-queryparser:7.4.0",
		"org.apache.lucene:lucene-memory:7.4.0",
		"org.apache.lucene:lucene-analyzers-common:7.4.0",
		"com.fasterxml.jackson.core:jackson-databind:2.21.4")
	return java.Compile(t, libraries, "testdata/Engine.java", "testdata/Oracle.java", "testdata/Throughput.java")
}

type oracleResponse struct {
	Verdicts []struct {
		Original, Fixed string
		Causes          []string
	}
	Words [][]string
}

func askLucene(t *testing.T, queries, documents, texts []string) (response oracleResponse) {
	request, err := json.Marshal(map[string][]string{
		"queries": append([]string{}, queries...), "documents": append([]string{}, documents...), "texts": append([]string{}, texts...),
	})
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(java.Run(t, luceneClasspath(t), request, "Oracle"), &response))
	require.Len(t, response.Verdicts, len(queries))
	require.Len(t, response.Words, len(texts))
	return response
}

func generate(count int, next func() string) []string {
	items := make([]string, count)
	for i := range items {
		items[i] = next()
	}
	return items
}

// answers gives each query's answer in the oracle's form, from one set that holds them all.
func answers(t *testing.T, queries, documents []string) []string {
	all := slices.Repeat([]string{"error"}, len(queries))
	builder := lucene.NewBuilder(lucene.Options{})
	var accepted []int
	for i, query := range queries {
		if _, err := builder.Add(query); err == nil {
			accepted, all[i] = append(accepted, i), ""
		}
	}
	set := builder.Build()
	for _, document := range documents {
		matches, err := set.Match(nil, []byte(document))
		require.NoError(t, err)
		for n, i := range accepted {
			if _, matched := slices.BinarySearch(matches, n); matched {
				all[i] += "1"
			} else {
				all[i] += "0"
			}
		}
	}
	return all
}

// Lucene answers twice: set up as in kafka-transform, and with the five documented differences
// applied. nekton must agree with the second on everything.
func TestIntegrationQueriesAgreeWithLucene(t *testing.T) {
	g := lucenetest.New(1)
	documents := generate(50, g.Document)
	queries := append(generate(6000, g.Query), generate(3000, g.Typo)...)
	verdicts := askLucene(t, queries, documents, nil).Verdicts

	causes := map[string]int{}
	matches, refused := 0, 0
	for i, got := range answers(t, queries, documents) {
		want := verdicts[i].Fixed
		if got == "error" || want == "error" {
			assert.Equal(t, want, got, "query %q", queries[i])
			refused++
			continue
		}
		for d := range documents {
			if !assert.Equal(t, want[d:d+1], got[d:d+1], "query %q on %s", queries[i], documents[d]) {
				break
			}
		}
		matches += strings.Count(got, "1")
		for _, cause := range verdicts[i].Causes {
			causes[cause]++
		}
	}
	t.Logf("%d queries (%d refused by both) on %d documents, %d matches; differences from kafka-transform: %v",
		len(queries), refused, len(documents), matches, causes)
	assert.Greater(t, matches, len(queries)*len(documents)/20, "too few matches to show anything")
	assert.Equal(t, []string{"FOLDED_PATTERNS", "NO_SCORES", "NO_WRAPAROUND", "NUMBERS_IN_GROUPS", "SEPARATE_NUMBER_TYPES"},
		slices.Sorted(maps.Keys(causes)), "every difference should have been met")
}

func TestIntegrationWordsAgreeWithLucene(t *testing.T) {
	var characters []rune
	var texts []string
	for r := range rune(0x20100) {
		if unicode.IsGraphic(r) || unicode.In(r, unicode.Cc, unicode.Cf, unicode.Z) {
			characters = append(characters, r)
			texts = append(texts, strings.ReplaceAll("X aXa 1X1 カXカ กX X' a.X 東X", "X", string(r)))
		}
	}
	g := lucenetest.New(1)
	pieces := []string{"a", "É", "1", "_", ".", ",", ":", "'", `"`, " ", "\u0301", "\u200d", "א", "カ", "東", "ก", "\u0e31", "한", "𝒜", "😀", strings.Repeat("x", 126)}
	texts = append(texts, generate(30_000, func() string {
		return strings.Join(generate(1+g.IntN(8), func() string { return pieces[g.IntN(len(pieces))] }), "")
	})...)

	newer := 0
	for i, want := range askLucene(t, nil, nil, texts).Words {
		got := analysis.Standard.Split(texts[i])
		if slices.Equal(want, got) {
			continue
		}
		unknownToLucene := slices.Equal(want, []string{"a", "a", "1", "1", "カ", "カ", "ก", "a", "東"})
		if i < len(characters) && unknownToLucene && characters[i] > unicode.MaxLatin1 {
			newer++ // a letter, mark or digit from after Unicode 6.3
			continue
		}
		assert.Equal(t, want, got, "text %+q", texts[i])
	}
	t.Logf("%d texts; %d characters are too new for Lucene", len(texts), newer)
}
