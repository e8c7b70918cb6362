package timeconv

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/internal/jsondoc"
	"github.com/nekton/nekton/internal/schema"
)

func FuzzTheShortWaysAgreeWithTheGeneralOnes(f *testing.F) {
	for _, seed := range []string{
		"2020-01-31 10:00:00", "2020-12-31T23:59:59.123456789", "0000-01-01 00:00:00.5", "2020-02-29 10:00:00", "2021-02-29 10:00:00",
		"2020-04-31 10:00:00", "2020-00-10 10:00:00", "2020-01-31 24:00:00", "2020-01-31 10:00:60", "2020-01-31 10:00:00.", "2020-01-31 10:00:00.1Z",
		"2020-01-31 10:00:00+01:00", "20x0-01-31 10:00:00", "1580464800000000", "-1", "127", "128", "2147483648", "1969-12-31T23:59:59.9999", "9223372036854775808", "1.5", "",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if got, ok := schema.ParseDateTime([]byte(text)); ok {
			want, err := parseCommon(text)
			require.NoError(t, err)
			require.Equal(t, want, got)
		}
		for _, bits := range []int{8, 32, 64} {
			want, wantErr := strconv.ParseInt(text, 10, bits)
			got, err := schema.ParseDigits([]byte(text), bits)
			require.Equal(t, wantErr, err)
			require.Equal(t, want, got)
		}
		for _, kind := range []schema.Kind{schema.Date, schema.TimeMicros, schema.TimestampMillis, schema.TimestampMicros, schema.TimestampNanos} {
			want, wantErr := kind.ParseEpoch(text + "Z")
			got, err := kind.ParseCount(jsondoc.AppendString(nil, text+"Z"), 64)
			require.Equal(t, wantErr, err)
			require.Equal(t, want, got)
		}
	})
}
