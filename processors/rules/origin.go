package rules

import (
	"context"
	"math"
	"time"

	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/rules/ruleset"
)

// An origin is where rules that can change come from.
type origin interface {
	// String names it without any secret.
	String() string
	// fetch returns the rules as they are now. An error that is marked fatal is not
	// worth retrying at start-up.
	fetch(ctx context.Context) ([]byte, lifetime, error)
	close()
}

// A lifetime says how long fetched rules may be used.
type lifetime struct {
	fresh time.Duration // until it is time to ask again
	// Beyond that: while the answer is awaited, and while the origin fails.
	whileAsking, whileFailing time.Duration
}

// polled is the lifetime of rules whose origin states none: only expire_after ends it.
func polled(interval time.Duration) lifetime {
	const unlimited = math.MaxInt64 / 2
	return lifetime{fresh: interval, whileAsking: unlimited, whileFailing: unlimited}
}

// A fileOrigin is read in full at each poll. Unlike change events and modification times,
// that works through network mounts and the symlink swaps of Kubernetes.
type fileOrigin struct {
	path     string
	interval time.Duration
}

func (f *fileOrigin) String() string { return f.path }

func (f *fileOrigin) fetch(context.Context) ([]byte, lifetime, error) {
	data, err := ruleset.ReadFile(f.path)
	if err != nil {
		return nil, lifetime{}, fault.Fatal(err)
	}
	return data, polled(f.interval), nil
}

func (f *fileOrigin) close() {}
