package kafka

import (
	"bytes"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"
	"pgregory.net/rapid"
)

func TestQueueCutsBatchesWithinLimitsAndReturnsItsBudget(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		limits := batching{count: orUnlimited(rapid.IntRange(0, 9).Draw(t, "count")), bytes: orUnlimited(rapid.IntRange(0, 60).Draw(t, "bytes"))}
		var q queue
		var pinned pinnedFetches
		var want, got [][]byte
		owed := 0
		var batch []entry // in flight, while more is pushed
		finish := func() {
			size := 0
			for _, e := range batch {
				require.Less(t, size, limits.bytes)
				got, size = append(got, e.value), size+len(e.value)
			}
			owed, batch = owed-release(batch), nil
			q.reclaim()
		}
		take := func() {
			finish()
			batch = q.take(limits)
			require.NotEmpty(t, batch)
			require.LessOrEqual(t, len(batch), limits.count)
		}
		value := rapid.OneOf(rapid.Just[[]byte](nil), rapid.SliceOfN(rapid.Byte(), 0, 30))
		for _, fetched := range rapid.SliceOf(rapid.SliceOfN(value, 1, 8)).Draw(t, "fetches") {
			var records []*kgo.Record
			for _, v := range fetched {
				want, records = append(want, v), append(records, &kgo.Record{Offset: int64(len(want)), Value: bytes.Clone(v)})
			}
			var response [][]byte
			for _, r := range records {
				response = append(response, r.Value)
			}
			ref := pinned.pin(kgo.Fetches{{Topics: []kgo.FetchTopic{{Partitions: []kgo.FetchPartition{{Records: records}}}}}}, 60)
			owed += q.push(records, ref)
			ref.release()
			require.LessOrEqual(t, pinned.count.Load(), int32(maxPinnedFetches))
			if ref != nil {
				require.Positive(t, pinned.count.Load(), "the queue holds the fetch")
			} else {
				for _, value := range response {
					clear(value) // shows in got, unless the queue has a copy
				}
			}
			if rapid.Bool().Draw(t, "take") {
				take()
			}
		}
		for len(q.entries) > 0 {
			take()
		}
		finish()
		require.Equal(t, want, got)
		require.Zero(t, owed)
		require.Zero(t, pinned.count.Load())
		require.Zero(t, q.bytes)
	})
}

func TestAPartBatchWaitsLongerOnlyForABacklog(t *testing.T) {
	for _, c := range []struct {
		period, want time.Duration
		behind       bool
	}{{0, 0, true}, {time.Millisecond, time.Millisecond, false}, {time.Millisecond, backlogPeriod, true}, {time.Minute, time.Minute, true}} {
		require.Equal(t, c.want, batching{period: c.period}.longestWait(c.behind))
	}
}
