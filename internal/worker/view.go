package worker

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/nekton/nekton/internal/plugin/status"
	"github.com/nekton/nekton/internal/record"
	"github.com/nekton/nekton/internal/worker/store"
	"github.com/nekton/nekton/internal/worker/supervisor"
)

// catchUpTimeout keeps the status answering while Kafka is down, which is when it is needed most.
const catchUpTimeout = 2 * time.Second

// Pipeline is how one pipeline is, over the whole cluster.
type Pipeline struct {
	Name string `json:"name"`
	// File is empty for a connector.
	File      string       `json:"file,omitempty"`
	State     status.State `json:"state"`
	Cause     string       `json:"cause"`
	Since     time.Time    `json:"since"`
	Requested status.State `json:"requested"`
	// InTrouble is set if it has failed, or if something holds it up.
	InTrouble bool             `json:"in_trouble"`
	Position  *record.Position `json:"position,omitempty"`
	BadRecord bool             `json:"bad_record,omitzero"`
	Refused   string           `json:"refused_change,omitempty"`
	// Lag is nil while no worker follows its topics.
	Lag  *int64  `json:"lag"`
	Rate float64 `json:"rate"`
	// Tasks has one for each worker that runs it, in the order of their ids.
	Tasks []Task      `json:"workers"`
	Move  *store.Move `json:"move,omitempty"`

	// Config is a connector's, as it is stored, with its secrets.
	Config map[string]string `json:"-"`
}

// Task is a pipeline on one worker.
type Task struct {
	Worker string `json:"id"`
	supervisor.Report

	key string
}

// byUrgency orders the states for a pipeline's tasks: it is in the first that any is in.
// So it is paused or stopped only once it is that everywhere.
var byUrgency = []status.State{status.Failed, status.Waiting, status.Starting, status.Running, status.Paused, status.Stopped, status.Finished}

// Urgency is lower for a state that needs a look sooner.
func Urgency(state status.State) int { return slices.Index(byUrgency, state) }

// CatchUp reads what the other workers have stored so far. If it fails, answers are as of the last time that it did not.
func (w *Worker) CatchUp(ctx context.Context) error {
	if last := w.outage.Load(); last != nil && time.Since(last.at) < 2*catchUpTimeout {
		return last.err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), catchUpTimeout)
	defer cancel()
	err := w.store.Sync(ctx)
	if err != nil {
		w.outage.Store(&outage{time.Now(), err})
	}
	return err
}

// outage spares the next few requests the wait.
type outage struct {
	at  time.Time
	err error
}

// Pipelines returns them all, in the order of their names.
func (w *Worker) Pipelines() []Pipeline {
	members, entries := w.members(w.self()), w.store.Entries()
	names := slices.Collect(maps.Keys(entries))
	for _, m := range members {
		names = slices.AppendSeq(names, maps.Keys(m.Files))
	}
	slices.Sort(names)
	all := []Pipeline{}
	for _, name := range slices.Compact(names) {
		if p, exists := view(name, entries[name], members); exists {
			all = append(all, p)
		}
	}
	return all
}

// Pipeline returns one, or ErrNotFound.
func (w *Worker) Pipeline(name string) (Pipeline, error) {
	self := w.identity()
	if report, runs := w.supervisor.Report(name); runs {
		self.Pipelines = map[string]supervisor.Report{name: report}
	}
	if s := w.source(name); s != nil && s.path != "" {
		self.Files = map[string]string{name: s.path}
	}
	p, exists := view(name, w.store.Entry(name), w.members(self))
	if !exists {
		return p, ErrNotFound
	}
	return p, nil
}

// Workers returns the ids of those that are alive.
func (w *Worker) Workers() (ids []string) {
	for _, m := range w.members(w.identity()) {
		ids = append(ids, m.ID)
	}
	return ids
}

func (w *Worker) members(self store.Member) []store.Member {
	all := append(w.store.Peers(self), self)
	slices.SortFunc(all, func(a, b store.Member) int { return cmp.Compare(a.Key(), b.Key()) })
	return all
}

func view(name string, entry store.Entry, members []store.Member) (p Pipeline, exists bool) {
	p = Pipeline{Name: name, Requested: cmp.Or(entry.Target, status.Running), Move: entry.Move, Config: entry.Config}
	for _, m := range members {
		if !entry.IsConnector() {
			if m.Files[name] == "" {
				continue
			}
			p.File = m.Files[name]
		}
		report, runs := m.Pipelines[name]
		if !runs { // it has yet to hear of the connector
			report = supervisor.Report{State: status.Starting, Since: time.Now()}
			if p.Requested == status.Stopped {
				report.State = status.Stopped
			}
		}
		p.Tasks = append(p.Tasks, Task{m.ID, report, m.Key()})
		p.Rate, p.Refused = p.Rate+report.Rate, cmp.Or(p.Refused, report.Refused)
	}
	if p.Tasks == nil {
		return p, false
	}
	worst := slices.MinFunc(p.Tasks, func(a, b Task) int {
		return cmp.Or(cmp.Compare(Urgency(a.State), Urgency(b.State)), cmp.Compare(min(len(b.Cause), 1), min(len(a.Cause), 1)), a.Since.Compare(b.Since))
	})
	p.State, p.Cause, p.Since, p.Position, p.BadRecord = worst.State, worst.Cause, worst.Since, worst.Position, worst.BadRecord
	p.InTrouble, p.Lag = p.Cause != "", totalLag(p.Tasks)
	return p, true
}

// totalLag adds up the lag of each task's own partitions. A failed task has handed its
// partitions on, and still reports them, so it counts only if all have failed.
func totalLag(tasks []Task) *int64 {
	var owned, failed *int64
	for _, t := range tasks {
		switch {
		case t.Lag == nil, t.State == status.Starting, t.Unbuilt:
		case t.State == status.Failed:
			failed = new(max(*t.Lag, *cmp.Or(failed, t.Lag)))
		default:
			owned = new(*t.Lag + *cmp.Or(owned, new(int64)))
		}
	}
	return cmp.Or(owned, failed)
}

// Steps adds up the counts of the tasks that run the same version as the first.
func (p Pipeline) Steps() (steps []supervisor.Step) {
	for _, t := range p.Tasks {
		if steps == nil {
			steps = slices.Clone(t.Steps)
		} else if slices.EqualFunc(steps, t.Steps, func(a, b supervisor.Step) bool { return a.Path == b.Path && a.Name == b.Name }) {
			for i, s := range t.Steps {
				steps[i].Received, steps[i].Sent, steps[i].Failed = steps[i].Received+s.Received, steps[i].Sent+s.Sent, steps[i].Failed+s.Failed
			}
		}
	}
	return steps
}

// Topics returns those from which any task has read.
func (p Pipeline) Topics() []string {
	topics := []string{}
	for _, t := range p.Tasks {
		topics = append(topics, t.Topics...)
	}
	slices.Sort(topics)
	return slices.Compact(topics)
}
