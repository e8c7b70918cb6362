package database

import (
	"math/big"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// checkPlain holds plainNumber to math/big, for a text that it accepts.
func checkPlain(t require.TestingT, given string) (accepted bool) {
	text, whole, scale, err := plainNumber([]byte(given))
	if err != nil {
		return false
	}
	exact, ok := new(big.Rat).SetString(given)
	require.True(t, ok)
	places, _ := exact.FloatPrec()
	want := exact.FloatString(places)
	assert.Equal(t, want, string(text))
	assert.Equal(t, places, scale)
	before, _, _ := strings.Cut(want, ".")
	assert.Len(t, strings.TrimLeft(before, "-0"), whole)
	return true
}

func TestPlainNumberIsExact(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		require.True(t, checkPlain(t, rapid.StringMatching(`[-+]?([019]{1,25}(\.[019]{0,9})?|\.[019]{1,9})([eE][-+]?[0-9]{1,2})?`).Draw(t, "number")))
	})
	for _, text := range []string{"", "-", ".", "1e", "1e99999", "0x10", "1 ", "--1", "1.2.3", "NaN"} {
		assert.False(t, checkPlain(t, text), text)
	}
}

func FuzzPlainNumber(f *testing.F) {
	f.Add("-012.50e-3")
	f.Fuzz(func(t *testing.T, given string) { checkPlain(t, given) })
}
