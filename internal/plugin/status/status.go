// Package status holds the one status of a pipeline. Components report to it, and
// /ready, the metrics and the log read it.
package status

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"
)

// State is what a pipeline is doing.
type State string

// The states, as nekton_pipeline_state names them.
const (
	Finished State = "finished" // its input has ended
	Stopped  State = "stopped"  // it has left its group, by request
	Running  State = "running"  // delivering or idle
	Paused   State = "paused"   // it writes nothing, and keeps its partitions
	Starting State = "starting" // being built, or waiting for what it needs to start
	Waiting  State = "waiting"  // held by a transient failure or a silent sink
	Failed   State = "failed"   // a bad record under on_error: stop, or a fatal error
)

// States lists them all. Where reports disagree, the later one here wins.
var States = []State{Finished, Stopped, Running, Paused, Starting, Waiting, Failed}

func (s State) compare(other State) int {
	return cmp.Compare(slices.Index(States, s), slices.Index(States, other))
}

// Component is the part of a pipeline that a report is about.
type Component struct {
	Name        string // as in "the ems output"
	Path, Label string // as Benthos has them
	// Vague is set for one that sees only that something is slow. Another's cause says more.
	Vague bool
}

// Report is a state, and who is behind it.
type Report struct {
	State     State
	Component Component
	Cause     error // nil unless something is wrong. It quotes no payload.
	Since     time.Time
}

// Troubled reports whether the pipeline is waiting or has failed.
func (r Report) Troubled() bool { return r.State == Waiting || r.State == Failed }

// Ready reports whether /ready may answer 200.
func (r Report) Ready() bool { return !r.Troubled() && r.State != Starting }

func (r Report) String() string {
	switch {
	case r.State == Failed: // the component that gave up is seldom the one at fault
		return fmt.Sprintf("failed: %v", r.Cause)
	case r.Cause != nil:
		return fmt.Sprintf("%s: %s: %v", r.State, r.Component.Name, r.Cause)
	case r.State == Starting && r.Component.Name != "":
		return fmt.Sprintf("%s: %s has not connected yet", r.State, r.Component.Name)
	}
	return string(r.State)
}

// Status is the gravest of a pipeline's reports. It is safe for concurrent use.
type Status struct {
	mu      sync.Mutex
	reports map[*Reporter]Report
	ended   State // what the pipeline is once no component is left
	current Report
	changed chan struct{} // closed and replaced when the state changes
	observe func(from, to Report)
}

// New returns the status of a pipeline that is being built.
func New() *Status {
	return &Status{reports: map[*Reporter]Report{}, current: Report{State: Starting, Since: time.Now()}, changed: make(chan struct{})}
}

// Report returns the status as it is now.
func (s *Status) Report() Report {
	report, _ := s.snapshot()
	return report
}

func (s *Status) snapshot() (Report, <-chan struct{}) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.current, s.changed
}

// Until returns a context that ends once the status meets a condition, which may
// depend only on its state. The caller must cancel it.
func (s *Status) Until(ctx context.Context, met func(Report) bool) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	if met(s.Report()) {
		cancel()
		return ctx, cancel
	}
	go func() {
		defer cancel()
		for report, changed := s.snapshot(); !met(report); report, changed = s.snapshot() {
			select {
			case <-changed:
			case <-ctx.Done():
				return
			}
		}
	}()
	return ctx, cancel
}

// Join adds a component, which stays in the given state until it reports another
// or leaves. The first one to join, or to join after all have left, supplies what
// hears of each change of state. That must not block or use the Status.
func (s *Status) Join(c Component, state State, observer func() func(from, to Report)) *Reporter {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.reports) == 0 {
		if s.observe != nil {
			s.observe(s.current, Report{})
		}
		s.observe, s.ended, s.current = observer(), Finished, Report{}
	}
	r := s.Reporter(c)
	r.set(state, nil, time.Now())
	return r
}

// update needs the lock. Of equal states the oldest wins, so that the first
// failure stays the cause.
func (s *Status) update() {
	gravest := Report{State: s.ended, Since: time.Now()}
	for _, report := range s.reports {
		if order := report.State.compare(gravest.State); order > 0 || order == 0 && outranks(report, gravest) {
			gravest = report
		}
	}
	previous := s.current
	if gravest.State == previous.State {
		gravest.Since = previous.Since
	} else if gravest.Cause == nil {
		gravest.Since = time.Now()
	}
	if s.current = gravest; gravest.State == previous.State {
		return
	}
	close(s.changed)
	s.changed = make(chan struct{})
	if s.observe != nil {
		s.observe(previous, gravest)
	}
}

func outranks(a, b Report) bool {
	if (a.Cause == nil) != (b.Cause == nil) {
		return a.Cause != nil
	}
	if a.Component.Vague != b.Component.Vague {
		return b.Component.Vague
	}
	return a.Since.Before(b.Since)
}
