package supervisor

import (
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/plugin/status"
	"github.com/nekton/nekton/internal/record"
)

// How long the batches in flight get to finish. One that is cancelled is delivered again.
const (
	restartGrace  = 1500 * time.Millisecond
	pauseGrace    = 5 * time.Second
	shutdownGrace = 10 * time.Second
)

// fatalBackoff paces the attempts after a fatal error.
var fatalBackoff = plugin.Backoff{First: time.Second, Max: time.Minute}

// Until such an attempt has proved itself, the pipeline still shows as failed. If the error came
// with a write, that takes a delivered batch, or a long time with nothing to deliver.
const (
	provingTime     = 3 * time.Second
	idleProvingTime = 15 * time.Second
)

// supervised is one pipeline. Its goroutine, supervise, alone starts and stops its runs,
// so a slow one holds up nothing else. Others leave requests for it, and wake it.
type supervised struct {
	supervisor *Supervisor
	name       string
	log        *slog.Logger
	wakes      chan struct{}
	topics     sync.Map
	delivered  atomic.Bool // by the present run

	// Only supervise uses these.
	applied  Spec
	failures int // in a row
	failedAt time.Time
	provedAt time.Time
	provings *time.Timer
	// hadFinished is set if the input had ended when the definition last changed.
	hadFinished bool
	retryAt     time.Time // zero unless the failure is to be tried again

	// Only supervise changes these, except requests, errors and rate.
	mu         sync.Mutex
	requests   requests
	run        *Run
	closing    bool // run is being stopped
	restarting bool // a request for that is being carried out
	failure    *status.Report
	lastGood   *Definition  // the latest that could be built
	rejected   error        // why the wanted definition could not be built, so that lastGood runs
	idle       status.State // the state while there is no run, or while the run is paused
	shown      status.Report
	errors     []Error
	rate       rateMeter
}

type requests struct {
	spec                       Spec
	restart, removed, shutdown bool
}

func newSupervised(s *Supervisor, name string) *supervised {
	return &supervised{
		supervisor: s, name: name, log: s.Log.With("stream", name), wakes: make(chan struct{}, 1),
		idle: status.Starting, shown: status.Report{State: status.Starting, Since: time.Now()},
	}
}

func (p *supervised) request(change func(*requests)) {
	p.set(func() { change(&p.requests) })
	p.wake()
}

func (p *supervised) set(change func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change()
}

func (p *supervised) wake() {
	plugin.Wake(p.wakes)
}

func (p *supervised) supervise() {
	for range p.wakes {
		var wanted requests
		p.set(func() { wanted, p.restarting, p.requests.restart = p.requests, p.requests.restart, false })
		if !wanted.removed {
			if wanted.restart {
				p.announce() // closing the old run can take seconds
			}
			p.reconcile(wanted.spec, wanted.restart)
			p.set(func() { p.restarting = false })
			p.announce()
			continue
		}
		grace := pauseGrace
		if wanted.shutdown && p.run != nil {
			grace = shutdownGrace
			p.run.host.Returning.Store(true)
		}
		if p.stop(grace); p.supervisor.forget(p) {
			p.supervisor.Changed()
			return
		}
		p.request(func(r *requests) { r.restart = true }) // it has been created again
	}
}

// reconcile takes the pipeline to the state that is wanted, or towards it.
func (p *supervised) reconcile(spec Spec, restart bool) {
	p.observe()
	hasEnded := p.failure != nil || p.idle == status.Finished
	if restart || !spec.Definition.SameAs(p.applied.Definition) || hasEnded && spec.Revision != p.applied.Revision {
		p.hadFinished = !restart && p.idle == status.Finished
		p.stop(restartGrace)
		p.forgetFailure()
		p.set(func() { p.rejected = nil })
	}
	p.applied = spec
	definition := spec.Definition
	if p.rejected != nil {
		definition = p.lastGood
	}
	switch {
	case spec.Target == status.Stopped, definition != nil && !definition.gated && spec.Target == status.Paused:
		p.stop(pauseGrace)
		p.forgetFailure()
		p.set(func() { p.idle = spec.Target })
	case definition == nil && spec.Problem == nil: // it is still being loaded
	case definition == nil:
		p.set(func() {
			p.failure = &status.Report{State: status.Failed, Cause: fmt.Errorf("%w: %w", errUnbuilt, spec.Problem)}
		})
	case !p.retryAt.IsZero() && !time.Now().Before(p.retryAt):
		p.retryAt = time.Time{}
		p.stop(0)
		p.start(definition, spec.Target)
	case p.run == nil && p.failure == nil && p.idle != status.Finished:
		p.start(definition, spec.Target)
	case p.run != nil && spec.Target == status.Paused && p.idle != status.Paused:
		p.pause(definition)
	case p.run != nil && spec.Target == status.Running && p.idle == status.Paused:
		p.run.host.Gate.Open()
		p.set(func() { p.idle = status.Starting })
	}
}

func (p *supervised) pause(definition *Definition) {
	if p.run.pause(pauseGrace) || p.failure != nil {
		p.set(func() { p.idle = status.Paused })
		return
	}
	p.log.Info("A batch does not leave the pipeline, which is therefore closed and started again, paused")
	p.stop(0)
	p.start(definition, status.Paused)
}

// observe acts on what has become of the run.
func (p *supervised) observe() {
	if p.run == nil {
		return
	}
	if p.run.stream.Load() != nil {
		p.set(func() { p.lastGood = p.run.definition })
	}
	switch report := p.run.Report(); {
	case report.State == status.Finished:
		p.stop(0)
		p.forgetFailure()
		p.set(func() { p.idle = status.Finished })
	case report.State == status.Failed:
		if p.failure == nil || p.failedAt.Before(p.run.began) {
			p.onFailure(report)
		}
	case p.failure == nil:
	case p.hasProvedItself():
		p.provedAt = time.Now()
		p.set(func() { p.failure = nil })
	case p.provings == nil:
		p.provings = time.AfterFunc(provingTime/10, p.wake)
	default:
		p.provings.Reset(provingTime / 10)
	}
}

func (p *supervised) hasProvedItself() bool {
	age, report := time.Since(p.run.began), p.run.Report()
	if !errors.As(p.failure.Cause, new(*record.PositionError)) || p.idle == status.Paused || report.Cause != nil {
		return age >= provingTime
	}
	_, lag, _ := p.run.counts()
	return p.delivered.Load() && age >= provingTime || age >= idleProvingTime && (lag == nil || *lag == 0)
}

func (p *supervised) onFailure(report status.Report) {
	if hidden, ok := fault.Hidden(report.Cause); ok {
		p.log.Debug("The error was: " + hidden)
	}
	if errors.Is(report.Cause, errUnbuilt) && p.applied.FallsBack && p.lastGood != nil && !p.lastGood.SameAs(p.run.definition) {
		p.log.Error("The change is refused, and the pipeline runs as it was: " + report.Cause.Error())
		p.stop(0)
		p.set(func() {
			if p.rejected = report.Cause; p.hadFinished {
				p.idle = status.Finished
			}
		})
		return
	}
	if p.failure == nil && time.Since(p.provedAt) > fatalBackoff.Max {
		p.failures = 0
	}
	p.failures, p.failedAt = p.failures+1, time.Now()
	p.set(func() { p.failure = &report })
	p.noteError(report.Cause)
	if isBadRecord(report.Cause) {
		p.log.Error(fmt.Sprintf("Stopped: %v; it waits for a restart, a change of config, or the record to be skipped", report.Cause))
	} else {
		wait := fatalBackoff.Wait(p.failures)
		p.retryAt = time.Now().Add(wait)
		time.AfterFunc(wait, p.wake)
		p.log.Error(fmt.Sprintf("Stopped: %v; it is tried again in %s", report.Cause, wait.Round(time.Second)))
	}
	// A kafka input has left its group by now, and stays to report the lag. Another would go on reading.
	if !p.run.definition.gated {
		p.stop(0)
	}
}

func isBadRecord(cause error) bool {
	_, bad := errors.AsType[*fault.BadRecordError](cause)
	return bad
}

func (p *supervised) forgetFailure() {
	p.failures, p.retryAt = 0, time.Time{}
	p.set(func() { p.failure, p.idle = nil, status.Starting })
}

func (p *supervised) start(definition *Definition, target status.State) {
	host := &plugin.Host{Worker: p.supervisor.Worker, Memory: p.supervisor.Memory, OnError: p.noteError, OnDelivered: p.noteDelivered}
	idle := status.Starting
	if target == status.Paused {
		host.Gate.Close(0)
		idle = status.Paused
	}
	p.delivered.Store(false)
	run := Start(definition, host, p.log, p.wake)
	p.set(func() { p.run, p.idle = run, idle })
}

func (p *supervised) stop(grace time.Duration) {
	if p.run != nil {
		p.set(func() { p.closing = true })
		p.run.Stop(grace)
		p.set(func() { p.run, p.closing = nil, false })
	}
}

// announce logs a change of state, and tells of it.
func (p *supervised) announce() {
	var from, to status.Report
	p.set(func() {
		if from, to = p.shown, p.current(); to.State != from.State {
			p.shown = status.Report{State: to.State, Since: time.Now()}
		}
	})
	switch {
	case to.State == from.State:
		return
	case to.State == status.Waiting:
		p.noteError(to.Cause)
		p.log.Warn(fmt.Sprintf("The pipeline is %v", to))
	case to.State != status.Failed:
		p.log.Info(fmt.Sprintf("The pipeline is %v", to))
	}
	p.supervisor.Changed()
}
