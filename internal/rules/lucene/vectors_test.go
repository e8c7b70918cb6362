package lucene

import (
	"bytes"
	"encoding/json"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A vector is an answer that Lucene 8.8.1 gave, set up as kafka-transform sets it up.
type vector struct {
	Kind, Query  string
	Doc          json.RawMessage
	Match, Error bool
}

func readVectors(t testing.TB) []vector {
	data, err := os.ReadFile("testdata/queries.jsonl")
	require.NoError(t, err)
	var vectors []vector
	for line := range bytes.Lines(data) {
		var v vector
		require.NoError(t, json.Unmarshal(line, &v))
		vectors = append(vectors, v)
	}
	require.Len(t, vectors, 1441)
	return vectors
}

func compile(t require.TestingT, options Options, queries ...string) *Set {
	b := NewBuilder(options)
	for _, q := range queries {
		_, err := b.Add(q)
		require.NoError(t, err, "query %s", q)
	}
	return b.Build()
}

func match(t require.TestingT, s *Set, doc string) []int {
	matches, err := s.Match(nil, []byte(doc))
	require.NoError(t, err, "document %s", doc)
	return matches
}

func TestVectors(t *testing.T) {
	for _, v := range readVectors(t) {
		if v.Error {
			_, err := NewBuilder(Options{}).Add(v.Query)
			assert.Error(t, err, "%s: %s", v.Kind, v.Query)
			continue
		}
		s := compile(t, Options{}, v.Query)
		assert.Equal(t, v.Match, len(match(t, s, string(v.Doc))) == 1, "%s: %s on %s", v.Kind, v.Query, v.Doc)
		assert.True(t, s.CanMatch(0) || !v.Match, "%s matches but is said not to be able to", v.Query)
	}
}

func TestVectorsAsOneSet(t *testing.T) {
	vectors := slices.DeleteFunc(readVectors(t), func(v vector) bool { return v.Error })
	var queries []string
	for _, v := range vectors {
		queries = append(queries, v.Query)
	}
	s := compile(t, Options{}, queries...)
	for n, v := range vectors {
		assert.Equal(t, v.Match, slices.Contains(match(t, s, string(v.Doc)), n), "%s on %s", v.Query, v.Doc)
	}
}
