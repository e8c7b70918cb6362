package supervisor

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/nekton/nekton/internal/plugin/status"
	"github.com/nekton/nekton/internal/record"
)

// A Report goes to every other worker, so its size is bounded.
const (
	longestCause = 2000
	mostErrors   = 5
)

// Report is how a pipeline is on one worker. It holds no secret and no payload.
type Report struct {
	State status.State `json:"state"`
	Since time.Time    `json:"since"`
	Cause string       `json:"cause,omitempty"`
	// Position is that of the record at which it has failed or is waiting.
	Position *record.Position `json:"position,omitempty"`
	// BadRecord is set if it has failed on that record and waits for a person.
	BadRecord bool `json:"bad_record,omitzero"`
	// Unbuilt is set if it has failed before it could start.
	Unbuilt bool `json:"unbuilt,omitzero"`
	// Refused is why its latest change is not in force.
	Refused string `json:"refused,omitempty"`

	// Lag is nil unless it reads Kafka.
	Lag *int64 `json:"lag,omitempty"`
	// Rate is in records read each second.
	Rate   float64  `json:"rate,omitzero"`
	Steps  []Step   `json:"steps,omitempty"`
	Topics []string `json:"topics,omitempty"`
	Errors []Error  `json:"errors,omitempty"` // the latest last
}

// Step is a component, with its counts since the pipeline last started.
type Step struct {
	Path     string `json:"path"`
	Kind     string `json:"kind"` // input, processor or output
	Name     string `json:"name"`
	Received int64  `json:"received,omitzero"`
	Sent     int64  `json:"sent,omitzero"`
	Failed   int64  `json:"failed,omitzero"`
}

// Error is a failure, whether or not the pipeline went on from it.
type Error struct {
	Time time.Time `json:"time"`
	Text string    `json:"text"`
}

func (p *supervised) isRemoved() (removed bool) {
	p.set(func() { removed = p.requests.removed })
	return removed
}

func (p *supervised) currentRun() (run *Run) {
	p.set(func() { run = p.run })
	return run
}

// current needs the lock.
func (p *supervised) current() status.Report {
	switch {
	case (p.requests.restart || p.restarting) && p.requests.spec.Target == status.Running:
		return status.Report{State: status.Starting} // whoever asked must not take the old run for the new
	case p.failure != nil:
		return *p.failure
	case p.closing: // its components are leaving one by one
		return status.Report{State: p.shown.State}
	case p.run == nil:
		return status.Report{State: p.idle}
	}
	report := p.run.Report()
	if p.idle == status.Paused && report.State != status.Failed {
		return status.Report{State: status.Paused}
	}
	return report
}

func (p *supervised) report(withCounts bool) Report {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := p.current()
	r := Report{State: now.State, Since: p.shown.Since, Errors: p.errors}
	if now.State != p.shown.State { // supervise is about to see that
		r.Since = time.Now()
	}
	if now.Cause != nil {
		r.Cause = p.printable(strings.TrimPrefix(now.String(), string(now.State)+": "))
		r.BadRecord, r.Unbuilt = now.State == status.Failed && isBadRecord(now.Cause), errors.Is(now.Cause, errUnbuilt)
	}
	if at, ok := errors.AsType[*record.PositionError](now.Cause); ok {
		r.Position = &at.Position
	}
	spec := p.requests.spec
	if refusal := cmp.Or(spec.Problem, p.rejected); refusal != nil && (spec.Definition != nil || now.State != status.Failed) {
		r.Refused = p.printable(refusal.Error())
	}
	for topic := range p.topics.Range {
		r.Topics = append(r.Topics, topic.(string))
	}
	if slices.Sort(r.Topics); withCounts && p.run != nil {
		var read int64
		r.Steps, r.Lag, read = p.run.counts()
		if rate := p.rate.update(p.run, read); r.State == status.Running || r.State == status.Waiting {
			r.Rate = rate
		}
	}
	return r
}

func (p *supervised) printable(text string) string {
	text = p.supervisor.Redact(text)
	if len(text) > longestCause {
		text = text[:longestCause] + "…"
	}
	return strings.ToValidUTF8(text, "")
}

func (p *supervised) noteError(err error) {
	if err == nil {
		return
	}
	latest := Error{time.Now(), p.printable(err.Error())}
	p.set(func() {
		all := append(slices.DeleteFunc(slices.Clone(p.errors), func(e Error) bool { return e.Text == latest.Text }), latest)
		p.errors = all[max(len(all)-mostErrors, 0):]
	})
}

func (p *supervised) noteDelivered(topic string) {
	p.delivered.Store(true)
	if _, known := p.topics.LoadOrStore(topic, true); !known {
		p.supervisor.Changed()
	}
}
