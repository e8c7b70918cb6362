package plugin

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/plugin/status"
)

const (
	// idlePeriod is how often an output that writes nothing tries its sink.
	idlePeriod  = 10 * time.Second
	idleTimeout = 15 * time.Second
)

// idleWatch asks an output's Reacher while no write shows how its sink is.
type idleWatch struct {
	build    func() (Reacher, error)
	probe    Reacher // built when first needed
	reporter *status.Reporter

	writing atomic.Int32
	stored  atomic.Bool // since the last round

	start   func()
	cancel  context.CancelFunc
	running sync.WaitGroup
}

func newIdleWatch(name string, parsed *service.ParsedConfig, res *service.Resources, reporter *status.Reporter) *idleWatch {
	ctx, cancel := context.WithCancel(context.Background())
	w := &idleWatch{reporter: reporter, cancel: cancel, start: func() {}}
	if build := reachers[name]; build != nil {
		w.build = func() (Reacher, error) { return build(NewConfig(parsed), res) }
		w.start = sync.OnceFunc(func() { w.running.Go(func() { w.run(ctx) }) })
	}
	return w
}

func (w *idleWatch) writeBegan() { w.writing.Add(1) }

// writeEnded takes a stored message as better proof than a Probe's.
func (w *idleWatch) writeEnded(stored bool) {
	if stored {
		w.stored.Store(true)
		w.reporter.Clear()
	}
	w.writing.Add(-1)
}

func (w *idleWatch) run(ctx context.Context) {
	for Sleep(ctx, idlePeriod) {
		if w.stored.Swap(false) || w.writing.Load() > 0 {
			continue
		}
		err := w.try(ctx)
		if err != nil && Sleep(ctx, UnreadyAfter) { // one lost connection is no outage
			err = w.try(ctx)
		}
		if err == nil || w.stored.Load() {
			w.reporter.Clear()
		} else if ctx.Err() == nil {
			w.reporter.Set(status.Waiting, fmt.Errorf("cannot reach its sink: %w", err))
		}
	}
}

func (w *idleWatch) try(ctx context.Context) error {
	if w.probe == nil {
		built, err := w.build()
		if err != nil {
			return err
		}
		w.probe = built
	}
	ctx, cancel := context.WithTimeout(ctx, idleTimeout)
	defer cancel()
	return w.probe.Reach(ctx)
}

func (w *idleWatch) close(ctx context.Context) {
	w.cancel()
	w.running.Wait()
	w.reporter.Clear()
	if w.probe != nil {
		_ = w.probe.Close(ctx) // it has written nothing
	}
}
