package schema

import (
	"math/big"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestDecimalsAreExact(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		data := rapid.SliceOfN(rapid.Byte(), 1, 20).Draw(t, "unscaled")
		s := &Schema{Scale: rapid.IntRange(-5, 50).Draw(t, "scale")}
		unscaled := new(big.Int).Lsh(big.NewInt(int64(int8(data[0]))), uint(8*len(data)-8))
		unscaled.Add(unscaled, new(big.Int).SetBytes(data[1:]))
		want, _ := new(big.Rat).SetString(unscaled.String() + "e" + big.NewInt(int64(-s.Scale)).String())

		text, err := AppendDecimal(nil, data, s.Scale)
		require.NoError(t, err)
		assert.Equal(t, want.FloatString(max(s.Scale, 0)), string(text))

		back, err := s.ParseDecimal(text)
		require.NoError(t, err)
		assert.Equal(t, data[len(data)-len(back):], back, "only sign bytes may go")
	})
}

func TestParseIntTakesAnySpellingOfAnInteger(t *testing.T) {
	for text, want := range map[string]int64{"-0": 0, "7.00": 7, "1.5e3": 1500, "9007199254740993.0": 9007199254740993} {
		got, err := ParseInt([]byte(text), 64)
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
	for _, text := range []string{"0.5", "1e19", "1e999999999", `"1"`} {
		_, err := ParseInt([]byte(text), 64)
		assert.Error(t, err, text)
	}
}
