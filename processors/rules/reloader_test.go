package rules

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/redpanda-data/benthos/v4/public/service"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/rules/ruleset"
)

// A scriptedOrigin serves a name as its rules. The names "down" and "bad" do as they say.
type scriptedOrigin struct {
	cacheControl string

	mu       sync.Mutex
	name     string
	delay    time.Duration
	requests int
}

func (o *scriptedOrigin) String() string { return "the script" }
func (o *scriptedOrigin) close()         {}

func (o *scriptedOrigin) serve(name string, delay time.Duration) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.name, o.delay = name, delay
}

func (o *scriptedOrigin) count() int {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.requests
}

func (o *scriptedOrigin) fetch(ctx context.Context) ([]byte, lifetime, error) {
	o.mu.Lock()
	name, delay := o.name, o.delay
	o.requests++
	o.mu.Unlock()
	select {
	case <-ctx.Done():
		return nil, lifetime{}, ctx.Err()
	case <-time.After(delay):
	}
	if name == "down" {
		return nil, lifetime{}, errors.New("it is down")
	}
	return []byte(name), lifetimeOf(http.Header{"Cache-Control": {o.cacheControl}}, 10*time.Second), nil
}

func (o *scriptedOrigin) start(t *testing.T, onExpiry expiryAction) (*reloader, error) {
	policy := reloadPolicy{
		expireAfter: 30 * time.Minute, onExpiry: onExpiry, patience: 5 * time.Minute,
		backoff: plugin.Backoff{First: 50 * time.Millisecond, Max: 5 * time.Second, Attempts: 11},
	}
	r, err := startReloader(o, policy, service.MockResources(), func(file []byte) (*version, error) {
		if string(file) == "bad" {
			return nil, errors.New("they are bad")
		}
		return &version{set: &ruleset.Set{}, labels: []string{string(file)}}, nil
	})
	if err == nil {
		t.Cleanup(func() { require.NoError(t, r.Close(context.Background())) })
	}
	return r, err
}

// A step moves the clock to a time, checks what a batch gets there, and may change the origin.
type step struct {
	at    time.Duration
	want  string // the rules' name, "waits" or "stops"
	serve string
	delay time.Duration
}

func TestLifeOfRules(t *testing.T) {
	const s, m = time.Second, time.Minute
	const manual = "max-age=20, stale-while-revalidate=10, stale-if-error=600"
	failing := func(how string) []step {
		return []step{{want: "v1", serve: how}, {at: 25 * s, want: "v1"}, {at: 619 * s, want: "v1"}, {at: 621 * s, want: "waits"}, {at: 60 * m, want: "waits", serve: "v2"}, {at: 61 * m, want: "v2"}}
	}
	for name, c := range map[string]struct {
		cacheControl string
		stop         bool
		steps        []step
	}{
		"fresh for max-age":               {manual, false, []step{{want: "v1", serve: "v2"}, {at: 19 * s, want: "v1"}, {at: 21 * s, want: "v2"}}},
		"stale while revalidating":        {manual, false, []step{{want: "v1", serve: "v2", delay: 15 * s}, {at: 29 * s, want: "v1"}, {at: 31 * s, want: "waits"}, {at: 36 * s, want: "v2"}}},
		"a quick refresh is awaited":      {"max-age=20", false, []step{{want: "v1", serve: "v2", delay: s / 2}, {at: 20*s + s/10, want: "v2"}}},
		"stale-if-error ends":             {manual, false, failing("down")},
		"bad rules are like an outage":    {manual, false, failing("bad")},
		"no grace unless it is given":     {"max-age=20", false, []step{{want: "v1", serve: "down"}, {at: 21 * s, want: "waits"}}},
		"no headers":                      {"", false, []step{{want: "v1", serve: "v2"}, {at: 9 * s, want: "v1"}, {at: 11 * s, want: "v2", serve: "down"}, {at: 30 * m, want: "v2"}, {at: 31 * m, want: "waits"}}},
		"the hard expiry outranks grace":  {"max-age=20, stale-if-error=86400", false, []step{{want: "v1", serve: "down"}, {at: 29 * m, want: "v1"}, {at: 31 * m, want: "waits"}}},
		"the hard expiry outranks age":    {"max-age=86400", false, []step{{want: "v1", serve: "v2"}, {at: 29 * m, want: "v1"}, {at: 31 * m, want: "v2"}}},
		"stop retries first":              {manual, true, []step{{want: "v1", serve: "down"}, {at: 619 * s, want: "v1"}, {at: 630 * s, want: "waits"}, {at: 700 * s, want: "stops"}}},
		"stop gives up on a mute server":  {"max-age=20", true, []step{{want: "v1", serve: "v2", delay: 60 * m}, {at: 5 * m, want: "waits"}, {at: 6 * m, want: "stops"}}},
		"going back to the earlier rules": {manual, false, []step{{want: "v1", serve: "bad"}, {at: 25 * s, want: "v1", serve: "v1"}, {at: 60 * m, want: "v1"}}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				o, start, onExpiry := &scriptedOrigin{name: "v1", cacheControl: c.cacheControl}, time.Now(), waitForRules
				if c.stop {
					onExpiry = stopPipeline
				}
				r, err := o.start(t, onExpiry)
				require.NoError(t, err)
				for _, step := range c.steps {
					time.Sleep(time.Until(start.Add(step.at)))
					rules, err := r.ForBatch(t.Context())
					got := map[fault.Kind]string{fault.KindTransient: "waits", fault.KindFatal: "stops"}[fault.KindOf(err)]
					if err == nil {
						got = rules.(*version).labels[0]
					}
					assert.Equal(t, step.want, got, "at %s", step.at)
					if step.serve != "" {
						o.serve(step.serve, step.delay)
					}
				}
			})
		})
	}
}

func TestRequestsFollowTheClockAndNotTheTraffic(t *testing.T) {
	for cacheControl, want := range map[string]int{"max-age=20": 5, "": 10, "no-store": 100} {
		synctest.Test(t, func(t *testing.T) {
			o := &scriptedOrigin{name: "v1", cacheControl: cacheControl}
			r, err := o.start(t, waitForRules)
			require.NoError(t, err)
			for range 9_999 {
				time.Sleep(10 * time.Millisecond)
				_, err := r.ForBatch(t.Context())
				require.NoError(t, err)
			}
			assert.Equal(t, want, o.count(), "in 100 s with %q", cacheControl)
		})
	}
}

func TestStartUp(t *testing.T) {
	for _, c := range []struct {
		name     string
		delay    time.Duration
		want     string
		requests int
	}{
		{"bad", 0, "they are bad", 1},
		{"down", 0, "gave up after 11 attempts", 11},
		{"v1", time.Hour, "gave up after 5m0s", 1},
	} {
		synctest.Test(t, func(t *testing.T) {
			o := &scriptedOrigin{name: c.name, delay: c.delay}
			_, err := o.start(t, waitForRules)
			assert.ErrorContains(t, err, c.want)
			assert.Equal(t, c.requests, o.count())
		})
	}
}

func TestLifetimeOf(t *testing.T) {
	const s = time.Second
	for _, c := range []struct {
		header http.Header
		want   lifetime
	}{
		{http.Header{"Cache-Control": {`public,MAX-AGE="20"`, "stale-if-error=600 , stale-while-revalidate=10"}}, lifetime{20 * s, 10 * s, 600 * s}},
		{http.Header{"Cache-Control": {"max-age=20"}, "Age": {"15"}}, lifetime{fresh: 5 * s}},
		{http.Header{"Cache-Control": {"max-age=20, stale-if-error=600, must-revalidate"}}, lifetime{fresh: 20 * s}},
		{http.Header{"Cache-Control": {"max-age=soon"}}, lifetime{fresh: s}},
		{http.Header{"Cache-Control": {"max-age=99999999999999999999"}}, lifetime{fresh: (1<<31 - 1) * s}},
		{http.Header{"Cache-Control": {"no-cache, max-age=20"}}, lifetime{fresh: s}},
		{http.Header{"Cache-Control": {"stale-if-error=60"}}, lifetime{10 * s, 60 * s, 60 * s}},
		{http.Header{"Date": {"Mon, 01 Jan 2024 00:00:00 GMT"}, "Expires": {"Mon, 01 Jan 2024 00:01:00 GMT"}}, lifetime{fresh: 60 * s}},
		{http.Header{"Expires": {"0"}}, lifetime{fresh: s}},
		{http.Header{"Cache-Control": {"public"}, "Age": {"15"}}, polled(10 * s)},
	} {
		assert.Equal(t, c.want, lifetimeOf(c.header, 10*s), "%v", c.header)
	}
}
