package replay

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nekton/nekton/cmd/nekton/internal/display"
	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/plugin/status"
	"github.com/nekton/nekton/internal/record"
	"github.com/nekton/nekton/internal/worker/supervisor"
)

// A batch ends at the first of these.
const (
	batchRecords = 500
	batchBytes   = 8 << 20
)

// savePeriod bounds what a crash repeats.
const savePeriod = time.Second

var errInterrupted = errors.New("it was interrupted")

// tally counts what has become of the letters.
type tally struct{ replayed, failed, skipped, needForce int }

func (r *replay) carryOut(ctx context.Context, lease *record.Lease, start func(*plugin.Host) *supervisor.Run) error {
	var t tally
	var chosen []*letter
	for _, l := range r.letters {
		switch r.actionOn(l) {
		case actionReplay:
			chosen = append(chosen, l)
		case actionForce:
			t.needForce++
		case actionSkip:
			if t.skipped++; l.verdict == superseded {
				r.progress.finish(l)
			}
		}
	}
	var err error
	if chosen != nil {
		feeds := make(chan *plugin.Feed)
		s := &sender{replay: r, tally: &t, feeds: feeds, lease: lease, run: start(&plugin.Host{Feeds: feeds})}
		err = s.sendAll(ctx, inOrderOfKeys(chosen))
		s.run.Stop(0)
	}
	whole, saveErr := r.save(ctx)
	if !whole {
		fmt.Fprintln(r.out, "So many letters are left that not all progress could be stored. The next run replays some again, which is safe.")
	}
	summary := fmt.Sprintf("%d replayed, %d skipped, %d failed again, %d need --force.", t.replayed, t.skipped, t.failed, t.needForce)
	fmt.Fprintln(r.out, summary)
	switch left := t.failed + t.needForce; {
	case err != nil:
		return errors.Join(fmt.Errorf("the replay stopped early: %w; run it again to go on", err), saveErr)
	case left > 0:
		return errors.Join(fmt.Errorf("%s left for a later run", display.Count(left, "letter")), saveErr)
	}
	return saveErr
}

func (r *replay) save(ctx context.Context) (whole bool, err error) {
	offsets, whole := r.progress.offsets(r.source.DeadLetterTopic)
	if err = r.deadLetters.CommitOffsets(context.WithoutCancel(ctx), offsets); err != nil {
		err = fmt.Errorf("the progress cannot be stored in group %q: %w", r.deadLetters.Group, err)
	}
	return whole, err
}

// sender feeds letters to the running pipeline.
type sender struct {
	*replay
	*tally
	run   *supervisor.Run
	feeds chan<- *plugin.Feed
	lease *record.Lease
}

func (s *sender) sendAll(ctx context.Context, letters []*letter) error {
	for saved := (time.Time{}); len(letters) > 0; {
		if time.Since(saved) > savePeriod { // at first too, to see that it can be done
			if _, err := s.save(ctx); err != nil {
				return err
			}
			saved = time.Now()
		}
		batch := nextBatch(letters)
		if err := s.send(ctx, batch); err != nil {
			return err
		}
		letters = letters[len(batch):]
	}
	return nil
}

// nextBatch takes letters of one partition, with rising offsets.
func nextBatch(letters []*letter) []*letter {
	n, size := 1, letters[0].Size()
	for ; n < min(len(letters), batchRecords) && size < batchBytes; n++ {
		if a, b := letters[n-1], letters[n]; a.Topic != b.Topic || a.Partition != b.Partition || a.Offset == b.Offset {
			break
		}
		size += letters[n].Size()
	}
	return letters[:n]
}

func (s *sender) send(ctx context.Context, batch []*letter) error {
	feed := &plugin.Feed{Lease: s.lease, Done: make(chan struct{})}
	for _, l := range batch {
		feed.Records = append(feed.Records, l.Record)
	}
	if err := s.await(ctx, feed); err != nil {
		return err
	}
	for _, l := range batch[:feed.Finished] {
		if err := feed.Failures[l.Offset]; err != nil {
			s.failed++
			fmt.Fprintf(s.out, "%-13s  %v: %s\n", "failed again", l.position(), display.Line(err.Error()))
		} else {
			s.replayed++
			s.progress.finish(l)
		}
	}
	if feed.Err != nil && s.lease.Check() != nil {
		return errors.New("the broker has stopped confirming that the group is empty")
	}
	return feed.Err
}

// await gives up when the pipeline has failed, or has been held up for too long.
func (s *sender) await(ctx context.Context, feed *plugin.Feed) error {
	feeds, checks, ready := s.feeds, time.Tick(100*time.Millisecond), time.Now()
	for {
		select {
		case feeds <- feed:
			feeds = nil
		case <-feed.Done:
			return nil
		case <-ctx.Done():
			return errInterrupted
		case <-checks:
			switch report := s.run.Report(); {
			case report.State == status.Failed:
				return report.Cause
			case report.State == status.Running:
				ready = time.Now()
			case time.Since(ready) > s.timeout:
				return fmt.Errorf("after %s the pipeline is still %v", s.timeout, report)
			}
		}
	}
}
