package timeconv

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzTheShortWaysAgreeWithTheGeneralOnes(f *testing.F) {
	for _, seed := range []string{
		"2020-01-31 10:00:00", "2020-12-31T23:59:59.123456789", "0000-01-01 00:00:00.5", "2020-02-29 10:00:00", "2021-02-29 10:00:00",
		"2020-04-31 10:00:00", "2020-00-10 10:00:00", "2020-01-31 24:00:00", "2020-01-31 10:00:60", "2020-01-31 10:00:00.", "2020-01-31 10:00:00.1Z",
		"2020-01-31 10:00:00+01:00", "20x0-01-31 10:00:00", "1580464800000000", "-1", "9223372036854775808", "1.5", "",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if got, ok := parseDateTime([]byte(text)); ok {
			want, err := parseCommon(text)
			require.NoError(t, err)
			require.Equal(t, want, got)
		}
		want, wantErr := strconv.ParseInt(text, 10, 64)
		got, err := parseInt([]byte(text))
		require.Equal(t, wantErr, err)
		require.Equal(t, want, got)
	})
}
