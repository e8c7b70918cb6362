package rules

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/plugin/status"
	"github.com/nekton/nekton/internal/record"
)

// reminderInterval is how often a lasting failure is logged again.
const reminderInterval = time.Minute

var errNoAnswer = errors.New("there is no answer yet")

type reloadPolicy struct {
	expireAfter time.Duration
	onExpiry    expiryAction
	backoff     plugin.Backoff
	patience    time.Duration // bounds the attempts in time, as backoff does in number
}

// A snapshot is the last good rules and what has happened since. It never changes.
type snapshot struct {
	rules     *version
	confirmed time.Time
	lifetime  lifetime

	failure             error // of the latest attempt
	failuresSinceExpiry int
	superseded          chan struct{}
}

// A reloader is the processor for rules that can change. One goroutine keeps them up to
// date, so the origin sees the same requests whatever the traffic.
type reloader struct {
	reloadPolicy
	origin  origin
	compile func([]byte) (*version, error)
	latest  atomic.Pointer[snapshot]

	// The outcome of compiling the latest file, good or bad.
	file       []byte
	compiled   *version
	compileErr error

	log               *service.Logger
	loggedFailure     time.Time
	reloads, failures *service.MetricCounter
	age               *service.MetricGauge

	stop    context.CancelFunc
	running sync.WaitGroup
}

func startReloader(o origin, policy reloadPolicy, res *service.Resources, compile func([]byte) (*version, error)) (*reloader, error) {
	r := &reloader{
		reloadPolicy: policy, origin: o, compile: compile, log: res.Logger(),
		reloads:  res.Metrics().NewCounter("nekton_rules_reloads"),
		failures: res.Metrics().NewCounter("nekton_rules_reload_failures"),
		age:      res.Metrics().NewGauge("nekton_rules_age_seconds"),
	}
	ctx, stop := context.WithCancel(context.Background())
	r.stop = stop
	if _, remote := o.(*server); remote {
		if starting, oneOfMany := plugin.StartingAlone(res, "rules_transform"); oneOfMany {
			r.running.Go(func() { r.awaitFirst(ctx, res, starting) })
			return r, nil
		}
	}
	if err := r.loadFirst(plugin.NewRetrier(res, policy.backoff)); err != nil {
		stop()
		o.close()
		return nil, fmt.Errorf("loading rules from %s: %w", o, err)
	}
	r.keepUp(ctx)
	return r, nil
}

// keepUp starts the work that follows the first rules.
func (r *reloader) keepUp(ctx context.Context) {
	r.reloads.Incr(0) // so that alerts see the first increase
	r.failures.Incr(0)
	r.running.Go(func() { r.keepFresh(ctx) })
	r.running.Go(func() { r.reportAge(ctx) })
}

// awaitFirst is loadFirst for one of several streams. It never gives up on an
// outage, since nothing would start the stream again.
func (r *reloader) awaitFirst(ctx context.Context, res *service.Resources, starting *status.Reporter) {
	defer starting.Clear()
	endless := r.backoff
	endless.Attempts = 0
	err := plugin.NewRetrier(res, endless).Do(ctx, func() error {
		err := r.load(ctx)
		if err == nil {
			return nil
		}
		if err = fmt.Errorf("loading rules from %s: %w", r.origin, err); fault.KindOf(err) == fault.KindFatal {
			return err
		}
		starting.Set(status.Starting, err)
		return fault.Transient(err)
	})
	switch {
	case err == nil:
		r.keepUp(ctx)
	case ctx.Err() == nil:
		starting.Set(status.Failed, err)
		<-ctx.Done()
	}
}

func (r *reloader) loadFirst(retrier *plugin.Retrier) error {
	ctx, cancel := context.WithTimeout(context.Background(), r.patience)
	defer cancel()
	var latest error
	err := retrier.Do(ctx, func() error {
		if latest = r.load(ctx); latest == nil || fault.KindOf(latest) == fault.KindFatal {
			return latest
		}
		return fault.Transient(fmt.Errorf("the rules server: %w", latest))
	})
	if err != nil && ctx.Err() != nil {
		return fmt.Errorf("gave up after %s: %w", r.patience, cmp.Or(latest, ctx.Err()))
	}
	return err
}

// load asks the origin once and, if it has good rules, puts them to use.
func (r *reloader) load(ctx context.Context) error {
	file, life, err := r.origin.fetch(ctx)
	if err != nil {
		return err
	}
	previous := r.latest.Load()
	if previous == nil || !bytes.Equal(file, r.file) {
		r.file, r.loggedFailure = file, time.Time{}
		r.compiled, r.compileErr = r.compile(file)
	}
	switch {
	case r.compileErr != nil:
		return fault.Fatal(r.compileErr)
	case previous == nil:
		r.log.Infof("Loaded %d rules from %s", len(r.compiled.set.Rules), r.origin)
	case previous.rules != r.compiled:
		r.reloads.Incr(1)
		r.log.Infof("Reloaded %d rules from %s", len(r.compiled.set.Rules), r.origin)
	case previous.failure != nil:
		r.log.Infof("The rules from %s are available again", r.origin)
	}
	r.loggedFailure = time.Time{}
	r.publish(snapshot{rules: r.compiled, confirmed: time.Now(), lifetime: life})
	return nil
}

func (r *reloader) publish(s snapshot) {
	s.superseded = make(chan struct{})
	if previous := r.latest.Swap(&s); previous != nil {
		close(previous.superseded)
	}
}

func (r *reloader) keepFresh(ctx context.Context) {
	for failures := 0; ; {
		wait := min(r.latest.Load().lifetime.fresh, r.expireAfter)
		if failures > 0 {
			wait = r.backoff.Wait(failures)
		}
		if !plugin.Sleep(ctx, wait) {
			return
		}
		if err := r.load(ctx); err == nil {
			failures = 0
		} else if ctx.Err() == nil {
			failures++
			r.fail(err)
		}
	}
}

func (r *reloader) fail(err error) {
	s := *r.latest.Load()
	s.failure = err
	left := time.Until(r.expiry(&s))
	if left <= 0 {
		s.failuresSinceExpiry++
	}
	r.failures.Incr(1)
	if time.Since(r.loggedFailure) >= reminderInterval {
		r.loggedFailure = time.Now()
		r.log.Errorf("Cannot reload the rules from %s; the last good ones serve for another %s: %v", r.origin, max(left, 0).Round(time.Second), err)
	}
	r.publish(s)
}

func (r *reloader) reportAge(ctx context.Context) {
	for tick := time.Tick(time.Second); ctx.Err() == nil; {
		r.age.Set(int64(time.Since(r.latest.Load().confirmed).Seconds()))
		select {
		case <-ctx.Done():
		case <-tick:
		}
	}
}

// expiry returns when the rules may no longer be used.
func (r *reloader) expiry(s *snapshot) time.Time {
	grace := s.lifetime.whileAsking
	if s.failure != nil {
		grace = max(grace, s.lifetime.whileFailing)
	}
	return s.confirmed.Add(min(min(s.lifetime.fresh, r.expireAfter)+grace, r.expireAfter))
}

// ForBatch returns the current rules. If they have expired, it waits a moment for new ones
// before it fails, so that a routine refresh is not reported as trouble.
func (r *reloader) ForBatch(ctx context.Context) (plugin.Processor, error) {
	s := r.latest.Load()
	if s == nil {
		return nil, fault.Transient(fmt.Errorf("the rules from %s have not been loaded yet", r.origin))
	}
	if time.Now().After(r.expiry(s)) {
		select {
		case <-s.superseded:
		case <-time.After(time.Second):
		case <-ctx.Done():
		}
		s = r.latest.Load()
	}
	overdue := time.Since(r.expiry(s))
	if overdue <= 0 {
		return s.rules, nil
	}
	expired := fmt.Errorf("the rules from %s have expired: %w", r.origin, cmp.Or(s.failure, errNoAnswer))
	if r.onExpiry == stopPipeline && (s.failuresSinceExpiry >= r.backoff.Attempts || overdue >= r.patience) {
		return nil, fault.Fatal(expired)
	}
	return nil, fault.Transient(expired)
}

// Process is there to make a reloader a Processor; batches use ForBatch.
func (r *reloader) Process(ctx context.Context, rec *record.Record, out []*record.Record) ([]*record.Record, error) {
	rules, err := r.ForBatch(ctx)
	if err != nil {
		return nil, err
	}
	return rules.Process(ctx, rec, out)
}

func (r *reloader) Close(context.Context) error {
	r.stop()
	r.running.Wait()
	r.origin.close()
	return nil
}
