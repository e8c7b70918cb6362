// Package worker is "nekton worker": many pipelines in one process, and many such
// processes as one cluster.
//
// Every worker runs every pipeline, and Kafka's consumer groups share out the partitions,
// so there is no leader and nothing to assign. A Worker joins three parts:
//
//   - The store has the connectors' configs and the requested states, and what the
//     other workers say of themselves.
//   - The catalog, here, turns configs and files into checked pipelines, and does so
//     again when a file or a secret changes.
//   - The supervisor runs them.
//
// A request only writes to the store. Each worker, this one too, acts once it reads that back.
package worker

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/nekton/nekton/internal/convert/configfile"
	"github.com/nekton/nekton/internal/pipeline"
	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/worker/providers"
	"github.com/nekton/nekton/internal/worker/store"
	"github.com/nekton/nekton/internal/worker/supervisor"
)

// Options are what the command line says.
type Options struct {
	// ID is the host and port by which others know the worker. It may be set until Run.
	ID string
	// Properties is Connect's worker file. Without one there is no cluster, and no connectors.
	Properties configfile.File
	// Paths are files and folders of pipelines.
	Paths []string
	// MaxBufferedBytes is the budget of all pipelines together.
	MaxBufferedBytes int64
	Loader           *pipeline.Loader
	Log              *slog.Logger
}

// Worker is safe for concurrent use. Until Ready, only that may be called.
type Worker struct {
	Options
	machine     string
	providers   *providers.Providers
	mayOverride func(key string) bool
	store       store.Store
	supervisor  supervisor.Supervisor
	history     history

	unready atomic.Pointer[error]
	outage  atomic.Pointer[outage]
	stale   chan struct{} // the store has changed, or a file has been loaded
	changed chan struct{} // there is news for the other workers
	// retryFiles has the files with a problem loaded again in the next round.
	retryFiles   atomic.Bool
	loadingTurns chan struct{}
	// writing makes a check and the write that rests on it one step, as far as this worker goes.
	writing sync.Mutex
	// accepted is the config that a request is storing, so that it is not converted again when it is read back.
	accepted atomic.Pointer[source]

	mu                sync.Mutex
	connection        connection
	watcher           watcher
	listingProblem    lastingProblem
	files, connectors map[string]*source
	sources           atomic.Pointer[map[string]*source] // both, for those who must not wait for the lock
}

// New checks the properties. It contacts nothing.
func New(o Options) (*Worker, error) {
	w := &Worker{
		Options: o, stale: make(chan struct{}, 1), changed: make(chan struct{}, 1), loadingTurns: make(chan struct{}, mostLoading),
		files: map[string]*source{}, connectors: map[string]*source{}, listingProblem: lastingProblem{what: "Cannot look for pipelines"},
	}
	w.machine, _ = os.Hostname() // without it, workers are told apart by their ids alone
	w.sources.Store(&map[string]*source{})
	w.setUnready(errors.New("it is starting"))
	w.store = store.Store{Log: o.Log, Changed: func() { plugin.Wake(w.stale) }, OnCommand: w.obey}
	w.supervisor = supervisor.Supervisor{
		Memory: &plugin.Memory{Limit: o.MaxBufferedBytes}, Log: o.Log, Redact: o.Loader.Redact, Changed: func() { plugin.Wake(w.changed) },
	}
	var warnings []string
	var err error
	if w.providers, warnings, err = providers.New(o.Properties.Map(), o.Loader); err != nil {
		return nil, err
	}
	for _, warning := range warnings {
		o.Log.Warn(warning)
	}
	if w.mayOverride, err = overridePolicy(o.Properties.Map()); err == nil && w.HasCluster() {
		w.connection, err = w.readConnection()
	}
	return w, err
}

// HasCluster reports whether the worker was given properties.
func (w *Worker) HasCluster() bool { return len(w.Properties.Entries) > 0 }

// Resolved returns the worker's properties with their references replaced.
func (w *Worker) Resolved() map[string]string {
	return w.resolve(w.Properties, "", inputs{}).file.Map()
}

// KafkaClusterID is empty without a cluster.
func (w *Worker) KafkaClusterID() string { return w.store.ClusterID }

// Metrics has every pipeline's series.
func (w *Worker) Metrics() prometheus.Collector { return &w.supervisor }

// Ready returns why the worker cannot answer yet, or any more. Its pipelines have no part in that.
func (w *Worker) Ready() error { return *w.unready.Load() }

func (w *Worker) setUnready(cause error) { w.unready.Store(&cause) }

// Run runs the pipelines until ctx ends, and then stops them.
func (w *Worker) Run(ctx context.Context) error {
	w.supervisor.Worker = w.ID
	defer w.store.Close()
	if err := w.openStore(ctx); err != nil {
		if ctx.Err() != nil {
			return nil
		}
		return err
	}
	w.watch(true)
	w.setUnready(nil)
	w.Log.Info("The worker has started", "worker", w.ID, "pipelines", len(*w.sources.Load()))

	publishing, stopPublishing := context.WithCancel(context.WithoutCancel(ctx))
	var publisher sync.WaitGroup
	publisher.Go(func() { w.publish(publishing) })
	for rounds := time.Tick(watchPeriod); ctx.Err() == nil; {
		select {
		case <-w.stale:
			w.refresh()
		case <-rounds:
			w.watch(false)
		case <-ctx.Done():
		}
	}
	w.setUnready(errors.New("it is shutting down"))
	w.Log.Info("The worker is stopping its pipelines")
	w.supervisor.Close()
	stopPublishing()
	publisher.Wait()
	return nil
}

func (w *Worker) obey(name string, c store.Command) {
	if c.Worker != "" && c.Worker != w.identity().Key() {
		return
	}
	switch c.Action {
	case store.Restart, store.RestartFailed:
		w.retryFiles.Store(true)
		w.supervisor.Restart(name, c.Action == store.RestartFailed)
	case store.ForgetTopics:
		w.supervisor.ForgetTopics(name)
	}
}
