package schema

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestAppendEpoch(t *testing.T) {
	for _, c := range []struct {
		kind Kind
		n    int64
		want string
	}{
		{Date, -1, `"1969-12-31"`},
		{Date, math.MaxInt32, `"+5881580-07-11"`},
		{TimeMillis, 36_000_120, `"10:00:00.12"`},
		{TimeMicros, -1, `-1`},
		{TimeMillis, 86_400_000, `86400000`},
		{TimestampMicros, -1, `"1969-12-31T23:59:59.999999Z"`},
		{TimestampMillis, -62167219200001, `"-0001-12-31T23:59:59.999Z"`},
		{TimestampMicros, math.MaxInt64, `"+294247-01-10T04:00:54.775807Z"`},
	} {
		assert.Equal(t, c.want, string(c.kind.AppendEpoch(nil, c.n)))
	}
}

func TestParseEpochUndoesAppendEpoch(t *testing.T) {
	counts := map[Kind]*rapid.Generator[int64]{
		Date: rapid.Int64Range(math.MinInt32, math.MaxInt32), TimeMillis: rapid.Int64Range(0, 86_400e3-1), TimeMicros: rapid.Int64Range(0, 86_400e6-1),
		TimestampMillis: rapid.Int64(), TimestampMicros: rapid.Int64(), TimestampNanos: rapid.Int64(),
	}
	for kind, count := range counts {
		rapid.Check(t, func(t *rapid.T) {
			want := count.Draw(t, string(kind))
			got, err := kind.ParseEpoch(strings.Trim(string(kind.AppendEpoch(nil, want)), `"`))
			require.NoError(t, err)
			assert.Equal(t, want, got)
		})
	}
}

func TestAppendTemporalAgreesWithTheLibrary(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		at := time.Unix(rapid.Int64Range(-62167219200, 253402300799).Draw(t, "seconds"), rapid.Int64Range(0, 1e9-1).Draw(t, "nanos"))
		for _, kind := range []Kind{Date, TimeMillis, TimeMicros, TimestampMillis, TimestampMicros, TimestampNanos} {
			assert.Equal(t, at.UTC().Truncate(kind.resolution()).Format(`"`+kind.layout()+`"`), string(kind.AppendTemporal(nil, at)))
		}
	})
}

func TestToUnixAtTheLimits(t *testing.T) {
	for n, outward := range map[int64]time.Duration{math.MaxInt64: 1, math.MinInt64: -1} {
		got, ok := ToUnix(time.Unix(0, n), time.Nanosecond)
		assert.True(t, ok)
		assert.Equal(t, n, got)
		_, ok = ToUnix(time.Unix(0, n).Add(outward), time.Nanosecond)
		assert.False(t, ok)
	}
}
