package replay

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"
	"pgregory.net/rapid"

	"github.com/nekton/nekton/internal/client/kafka"
	"github.com/nekton/nekton/internal/client/kafka/source"
)

// Over several runs, with letters that fail again and a log that retention and compaction
// eat into, no key ever goes back to an older version.
func TestNoLetterIsPutOverANewerChange(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var log []*kgo.Record
		var open []*letter
		table := map[string]int64{}
		for offset := range int64(rapid.IntRange(1, 20).Draw(t, "records")) {
			r := &kgo.Record{Topic: "t", Offset: offset, Key: []byte(rapid.SampledFrom([]string{"a", "b", "c"}).Draw(t, "key")), Value: fmt.Append(nil, offset)}
			if log = append(log, r); rapid.Bool().Draw(t, "bad") {
				open = append(open, &letter{Record: kafka.RecordOf(r)})
			} else {
				table[string(r.Key)] = offset
			}
		}
		p := source.Partition{Topic: "t", End: int64(len(log)), Committed: int64(len(log))}
		for run := range 4 {
			if run > 0 {
				p.Start = rapid.Int64Range(p.Start, p.End).Draw(t, "start")
				compacted := rapid.SampledFrom([]string{"", "a"}).Draw(t, "key whose tombstone has gone too")
				log = slices.DeleteFunc(log, func(r *kgo.Record) bool { return r.Offset < p.Start || string(r.Key) == compacted })
			}
			h := newHistory(open)
			for _, r := range log {
				h.see(r)
			}
			open = slices.DeleteFunc(open, func(l *letter) bool {
				v, _ := h.judge(l, []source.Partition{p})
				if run == 0 {
					require.Contains(t, []verdict{safe, superseded}, v, "the log is whole")
				}
				switch version, written := table[string(l.Key)]; {
				case v == superseded:
					require.Greater(t, version, l.Offset)
				case v == safe && rapid.Bool().Draw(t, "succeeds"):
					require.False(t, written && version > l.Offset, "offset %d is put over %d", l.Offset, version)
					table[string(l.Key)] = l.Offset
				default:
					return false
				}
				return true
			})
		}
	})
}

func TestProgressNeverFinishesALetterThatIsOpen(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const base = 1 << 50 // so that few offsets fit
		next, open := base+rapid.Int64Range(1, 1500).Draw(t, "letters"), map[int64]bool{}
		every, width := rapid.Int64Range(1, 20).Draw(t, "every"), rapid.Int64Range(0, 3).Draw(t, "width")
		for offset := int64(base); offset < next; offset++ {
			if offset%every < width {
				open[offset] = true
			}
		}
		committed, metadata := fitMark(next, slices.Sorted(maps.Keys(open)))
		require.LessOrEqual(t, len(metadata), longestMetadata)
		require.True(t, committed == next || len(metadata) > longestMetadata-40)
		m := readMark(source.Partition{Committed: committed, Metadata: metadata})
		for offset := int64(base); offset <= next; offset++ {
			require.Equal(t, offset < committed && !open[offset], m.isFinished(offset))
		}
	})
}

func TestTheStoredFormOfProgress(t *testing.T) {
	_, metadata := fitMark(30, []int64{4, 5, 6, 19})
	assert.Equal(t, "nekton-replay/1 4-6,19", metadata)
}

func FuzzReadMark(f *testing.F) {
	f.Add("nekton-replay/1 4-6,19")
	f.Fuzz(func(t *testing.T, metadata string) {
		assert.False(t, readMark(source.Partition{Committed: 30, Metadata: metadata}).isFinished(30))
	})
}

func TestALetterOfALetterKeepsItsFirstHeaders(t *testing.T) {
	headers := func(topic, offset string) []kgo.RecordHeader {
		return []kgo.RecordHeader{
			{Key: headerPrefix + "topic", Value: []byte(topic)}, {Key: headerPrefix + "partition", Value: []byte("2")},
			{Key: headerPrefix + "offset", Value: []byte(offset)}, {Key: headerPrefix + "connector.name", Value: []byte("of " + topic)},
		}
	}
	original, owner, err := readLetter(&kgo.Record{Headers: append(headers("first", "1"), headers("second", "7")...)})
	require.NoError(t, err)
	assert.Equal(t, "of second second 2 7", fmt.Sprint(owner, " ", original.Topic, " ", original.Partition, original.Offset))
	assert.Equal(t, kafka.RecordOf(&kgo.Record{Headers: headers("first", "1")}).Headers, original.Headers)
	_, _, err = readLetter(&kgo.Record{Headers: headers("t", "-1")})
	assert.ErrorIs(t, err, errNoOrigin)
}
