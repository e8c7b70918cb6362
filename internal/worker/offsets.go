package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	kafkasource "github.com/nekton/nekton/internal/client/kafka/source"
	"github.com/nekton/nekton/internal/pipeline"
	"github.com/nekton/nekton/internal/plugin/status"
	"github.com/nekton/nekton/internal/record"
	"github.com/nekton/nekton/internal/worker/store"
	"github.com/nekton/nekton/internal/worker/supervisor"
)

// leavingTime is how long a request waits for the workers to leave a group, since a stop is answered before they have.
const leavingTime = 10 * time.Second

// ErrNotStopped is why offsets cannot be changed yet.
var ErrNotStopped = errors.New("the pipeline is not stopped")

const errNoGroup = Conflict("the pipeline does not have exactly one kafka input; for one of several, use nekton offsets")

// Definition returns the version of a pipeline that is in force on this worker.
func (w *Worker) Definition(name string) (*supervisor.Definition, error) {
	s := w.source(name)
	if s == nil && w.store.Entry(name).IsConnector() { // it has only just been read
		w.refresh()
		s = w.source(name)
	}
	switch {
	case s == nil:
		if _, err := w.Pipeline(name); err != nil {
			return nil, err
		}
		return nil, Conflict("this worker does not have the pipeline's file; ask one that does")
	case s.definition == nil && s.problem == nil:
		return nil, Conflict("the pipeline's file is still being checked")
	case s.definition == nil:
		return nil, Conflict("the pipeline cannot be loaded: " + s.problem.Error())
	}
	return cmp.Or(w.supervisor.Fallback(name), s.definition), nil
}

// Source opens a pipeline's kafka input, or the one with this group. The caller must close it.
func (w *Worker) Source(name, group string) (*kafkasource.Source, error) {
	definition, err := w.Definition(name)
	if err != nil {
		return nil, err
	}
	inputs := slices.DeleteFunc(definition.Setup.Inputs(), func(input pipeline.Input) bool {
		return input.Name != "kafka" || group != "" && input.Text("consumer_group") != group
	})
	if len(inputs) != 1 {
		return nil, errNoGroup
	}
	return kafkasource.Open(inputs[0].Component)
}

// ChangeOffsets calls change once the pipeline is stopped and its group is empty.
func (w *Worker) ChangeOffsets(ctx context.Context, name string, change func(*kafkasource.Source) error) error {
	err := w.changeExisting(ctx, name, func(_ context.Context, p *Pipeline) error {
		if p.Requested != status.Stopped {
			return ErrNotStopped
		}
		return nil
	})
	if err != nil {
		return err
	}
	return w.whenEmpty(ctx, name, "", change)
}

// whenEmpty needs no lock: the broker refuses a change if somebody has joined since.
func (w *Worker) whenEmpty(ctx context.Context, name, group string, change func(*kafkasource.Source) error) error {
	s, err := w.Source(name, group)
	if err != nil {
		return err
	}
	defer s.Close()
	if err := s.AwaitEmpty(ctx, leavingTime); err != nil {
		return err
	}
	return change(s)
}

// Skip moves a pipeline past the bad record on which it has failed, and restarts it. The caller
// names the record, so that asking twice skips no other.
func (w *Worker) Skip(ctx context.Context, name string, at record.Position) error {
	p, err := w.Pipeline(name)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(p.Tasks, func(t Task) bool {
		return t.BadRecord && t.Position != nil && t.Position.String() == at.String()
	})
	if i < 0 {
		return Conflict(fmt.Sprintf("nothing was skipped: the pipeline has not failed on the record at %v", at))
	}
	err = w.whenEmpty(ctx, name, p.Tasks[i].Position.Group, func(s *kafkasource.Source) error { return skip(ctx, s, at) })
	if err != nil {
		return err
	}
	w.Log.Warn(fmt.Sprintf("Skipped %v, by request", at), "stream", name)
	return w.Command(ctx, name, store.Restart)
}

func skip(ctx context.Context, s *kafkasource.Source, at record.Position) error {
	state, err := s.State(ctx)
	if err != nil {
		return err
	}
	for _, p := range state.Partitions {
		if p.Topic != at.Topic || p.Number != at.Partition {
			continue
		}
		next, err := s.Read(ctx, p, p.Next, 1)
		if err != nil {
			return err
		}
		if len(next) == 1 && next[0].Offset == at.Offset {
			return s.Commit(ctx, []kafkasource.Partition{p}, []int64{at.Offset + 1})
		}
	}
	return Conflict(fmt.Sprintf("nothing was skipped: the group's next record is not the one at %v; restart the pipeline to see where it stands", at))
}
