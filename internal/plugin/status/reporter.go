package status

import "time"

// Reporter speaks for a component, or for one piece of its work, such as a batch.
// It is safe for concurrent use.
type Reporter struct {
	status    *Status
	component Component

	// Under the status's lock:
	timer *time.Timer // while a wait is not yet shown
	cause error       // of that wait
}

// Reporter returns one that has nothing to report yet. That costs no lock, so
// every batch can have its own.
func (s *Status) Reporter(c Component) *Reporter { return &Reporter{status: s, component: c} }

// Status returns the status that r reports to.
func (r *Reporter) Status() *Status { return r.status }

// Component returns what r speaks for.
func (r *Reporter) Component() Component { return r.component }

// Another returns a new Reporter for the same component.
func (r *Reporter) Another() *Reporter { return r.status.Reporter(r.component) }

// Set replaces r's report, unless that is a failure.
func (r *Reporter) Set(state State, cause error) {
	r.status.mu.Lock()
	defer r.status.mu.Unlock()
	r.set(state, cause, time.Now())
}

func (r *Reporter) set(state State, cause error, since time.Time) {
	r.stopTimer()
	switch old := r.status.reports[r]; old.State {
	case Failed:
		return
	case state:
		since = old.Since
	}
	r.status.reports[r] = Report{State: state, Component: r.component, Cause: cause, Since: since}
	r.status.update()
}

// WaitAfter reports Waiting once a delay has passed, unless Clear comes first, so
// that a hiccup does not show. Calling it again changes only the cause.
func (r *Reporter) WaitAfter(delay time.Duration, cause error) {
	r.status.mu.Lock()
	defer r.status.mu.Unlock()
	since := time.Now()
	if r.cause = cause; r.status.reports[r].State == Waiting {
		r.set(Waiting, cause, since)
	} else if r.timer == nil {
		var timer *time.Timer
		timer = time.AfterFunc(delay, func() {
			r.status.mu.Lock()
			defer r.status.mu.Unlock()
			if r.timer == timer {
				r.set(Waiting, r.cause, since)
			}
		})
		r.timer = timer
	}
}

// Shown reports whether r has a report.
func (r *Reporter) Shown() bool {
	r.status.mu.Lock()
	defer r.status.mu.Unlock()
	_, shown := r.status.reports[r]
	return shown
}

// Clear withdraws r's report.
func (r *Reporter) Clear() { r.Leave(Finished) }

// Leave is Clear for a component that closes. Once all have left, the pipeline is
// in the gravest of the states that they gave here.
func (r *Reporter) Leave(state State) {
	s := r.status
	s.mu.Lock()
	defer s.mu.Unlock()
	r.stopTimer()
	if state.compare(s.ended) > 0 {
		s.ended = state
	}
	if _, shown := s.reports[r]; shown {
		delete(s.reports, r)
		s.update()
	}
}

func (r *Reporter) stopTimer() {
	if r.timer != nil {
		r.timer.Stop()
		r.timer = nil
	}
}
