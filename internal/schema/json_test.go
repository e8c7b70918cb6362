package schema

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const recursive = `{"type":"record","name":"Node","fields":[` +
	`{"field":"price","type":"decimal","default":0.10,"precision":16,"scale":2},` +
	`{"field":"next","type":"ref","name":"Node","optional":true},` +
	`{"field":"tags","type":"map","items":{"type":"union","branches":[{"type":"int64"},{"type":"ref","name":"Node"}]}}]}`

func TestARecursiveSchemaRoundTrips(t *testing.T) {
	s, err := Parse(recursive)
	require.NoError(t, err)
	assert.Equal(t, "0.10", s.Field("next").Field("next").Field("price").Default)
	assert.True(t, s.Field("next").Optional)
	text, err := json.Marshal(s)
	require.NoError(t, err)
	assert.Equal(t, recursive, string(text))

	again, _ := Parse(recursive)
	assert.Same(t, s, again)
}

func TestWithFieldLeavesTheOriginalAlone(t *testing.T) {
	s, err := Parse(recursive)
	require.NoError(t, err)
	changed := s.WithField("price", &Schema{Kind: String}).WithField("new", &Schema{Kind: Date})
	assert.Equal(t, []Kind{Decimal, String, Date}, []Kind{s.Field("price").Kind, changed.Field("price").Kind, changed.Field("new").Kind})
	assert.True(t, (*Schema)(nil).WithField("a", s).Partial)
}

func FuzzParse(f *testing.F) {
	f.Add(recursive)
	f.Add(`{"type":"array"}`)
	f.Add(`{"type":"record","fields":[null]}`)
	f.Fuzz(func(t *testing.T, text string) {
		s, err := Parse(text)
		if err != nil {
			return
		}
		written, err := json.Marshal(s)
		require.NoError(t, err)
		_, err = Parse(string(written))
		require.NoError(t, err)
	})
}
