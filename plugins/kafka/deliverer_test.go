package kafka

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/redpanda-data/benthos/v4/public/service"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/plugin/status"
	"github.com/nekton/nekton/internal/record"
)

// world is a pipeline, a sink and a dead letter topic that misbehave at random.
type world struct {
	t       *rapid.T
	bad     map[int64]bool
	outages int // how many are left
	// failsFast loses what follows the first failure, without saying so.
	failsFast bool

	written, letters []int64
}

func (w *world) write(_ context.Context, _ topicPartition, letters []badRecord) error {
	for _, letter := range letters {
		w.letters = append(w.letters, letter.offset)
	}
	return nil
}

func (w *world) close() {}

// answer writes a batch, and reports its failures in one of Benthos's ways.
func (w *world) answer(batch service.MessageBatch) error {
	var failed *service.BatchError
	var gravest error
	for i, msg := range batch {
		origin := plugin.RecordOf(msg).Origin
		if origin.IsCutOff() {
			break
		}
		if rapid.IntRange(0, 19).Draw(w.t, "huge") == 19 {
			origin.Grow(origin.Offset, smallestGrowth+1)
		}
		var err error
		switch {
		case w.outages > 0 && rapid.IntRange(0, 9).Draw(w.t, "outage") == 0:
			w.outages--
			err = errors.New("connection refused")
			gravest = err
		case w.bad[origin.Offset]:
			err = fmt.Errorf("rejecting due to failed processing: %w", errors.New("broken"))
			if gravest == nil {
				gravest = err
			}
		default:
			w.written = append(w.written, origin.Offset)
			continue
		}
		if failed == nil {
			failed = service.NewBatchError(batch, err)
		}
		if failed = failed.Failed(i, err); w.failsFast {
			break
		}
	}
	if failed == nil {
		return nil
	}
	switch rapid.SampledFrom([]string{"by record", "as a whole", "untraceable", "split"}).Draw(w.t, "report") {
	case "as a whole":
		return gravest
	case "untraceable":
		return service.NewBatchError(service.MessageBatch{service.NewMessage(nil)}, gravest).Failed(0, gravest)
	case "split":
		outer := service.NewBatchError(batch, failed)
		for i := range batch {
			outer = outer.Failed(i, failed)
		}
		return outer
	}
	return failed
}

func TestDeliveryLosesAndReordersNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		offsets := rapid.SliceOfNDistinct(rapid.Int64Range(0, 80), 1, 40, rapid.ID).Draw(t, "offsets") // compaction leaves gaps
		slices.Sort(offsets)
		w := &world{t: t, bad: map[int64]bool{}, outages: rapid.IntRange(0, 6).Draw(t, "outages")}
		var batch []entry
		var good, bad []int64
		for _, offset := range offsets {
			batch = append(batch, entry{offset: offset})
			if w.bad[offset] = rapid.IntRange(0, 11).Draw(t, "bad") == 11; w.bad[offset] {
				bad = append(bad, offset)
			} else {
				good = append(good, offset)
			}
		}
		onError := rapid.SampledFrom([]fault.Policy{fault.Stop, fault.Skip, fault.DeadLetter}).Draw(t, "on_error")

		handover, res := make(chan *attempt), service.MockResources()
		c := newDeliverer(&inputConfig{onError: onError}, res, status.New(), handover)
		checked := record.Checked{PartialAnswers: rapid.Bool().Draw(t, "checked")}
		w.failsFast, c.checked = !checked.PartialAnswers, func() record.Checked { return checked }
		c.deadLetters, c.retrier = w, plugin.NewRetrier(res, plugin.Backoff{})
		result, progress := make(chan error), make(chan int64)
		go func() {
			result <- c.deliver(ownership{active: context.Background(), owned: context.Background(), holdUp: neverRewound}, batch, func(last *entry) { progress <- last.offset })
		}()

		var err error
		done := int64(-1)
		for finished := false; !finished; {
			select {
			case a := <-handover:
				require.Greater(t, a.entries[0].offset, done, "a finished record came again")
				messages, ack := plugin.Messages(a)
				require.NoError(t, ack(context.Background(), w.answer(messages)))
			case done = <-progress:
				for _, offset := range offsets {
					accounted := slices.Contains(w.written, offset) || slices.Contains(w.letters, offset) || w.bad[offset] && onError == fault.Skip
					require.True(t, offset > done || accounted, "offset %d would be committed, and is lost", offset)
				}
			case err = <-result:
				finished = true
			}
		}

		if onError == fault.Stop && len(bad) > 0 {
			require.Equal(t, fault.KindFatal, fault.KindOf(err))
			require.ErrorContains(t, err, fmt.Sprintf("offset %d:", bad[0]))
			require.Less(t, done, bad[0])
			return
		}
		require.NoError(t, err)
		require.Equal(t, offsets[len(offsets)-1], done)
		if onError == fault.DeadLetter {
			require.Equal(t, bad, w.letters)
		}
		require.Equal(t, good, lastWrites(w.written), "a key would end on an old version")
	})
}

// lastWrites keeps the last occurrence of each offset.
func lastWrites(written []int64) (last []int64) {
	for i, offset := range written {
		if !slices.Contains(written[i+1:], offset) {
			last = append(last, offset)
		}
	}
	return last
}

func neverRewound(_ *entry, pause func(context.Context)) bool {
	pause(context.Background())
	return false
}
