package worker

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"time"

	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/plugin/status"
	"github.com/nekton/nekton/internal/worker/store"
	"github.com/nekton/nekton/internal/worker/supervisor"
)

// source is where a pipeline comes from, a file or a connector's config, and what has
// been made of it. It is replaced, never changed.
type source struct {
	path   string
	paths  []string // all that have the pipeline's name
	config map[string]string

	inputs     inputs
	revision   int64
	definition *supervisor.Definition // the latest that was sound, if any
	problem    error                  // with the latest version
	loading    bool                   // a later version is being checked
	attempts   int                    // that have had this problem
	retryAt    time.Time
}

// problemBackoff paces the attempts at a file whose problem may lie in another, such as one that it imports.
var problemBackoff = plugin.Backoff{First: time.Second, Max: 5 * time.Minute}

func (s *source) isDue(now bool) bool {
	return s.problem != nil && (now || time.Now().After(s.retryAt))
}

// succeed returns what takes a source's place. A version with a problem leaves the one before it running.
func (w *Worker) succeed(name string, old *source, next source) *source {
	log := w.Log.With("stream", name)
	if next.problem != nil {
		if old.problem != nil && old.problem.Error() == next.problem.Error() {
			next.attempts = old.attempts + 1
		}
		if next.retryAt = time.Now().Add(problemBackoff.Wait(next.attempts + 1)); old.definition != nil {
			next.definition, next.revision = old.definition, old.revision
		}
	}
	switch {
	case next.attempts > 0: // it has been logged
	case next.problem != nil && old.definition != nil:
		log.Error("The change is refused, and the pipeline runs as it was: " + next.problem.Error())
	case next.problem != nil:
		log.Error("The pipeline cannot start: " + next.problem.Error())
	case !next.definition.SameAs(old.definition):
		for _, warning := range next.definition.Warnings {
			if next.path != "" {
				log.Warn(warning)
			} else { // most connectors have a few
				log.Info("Converting the config: " + warning)
			}
		}
		if old.definition != nil {
			log.Info("A file or a secret has changed, so the pipeline restarts")
		}
	}
	return &next
}

// watchConnectors brings the connectors' sources up to date with the store and with their secrets.
func (w *Worker) watchConnectors(entries map[string]store.Entry, hasChanged func(inputs) bool) (changed bool) {
	maps.DeleteFunc(w.connectors, func(name string, _ *source) bool { return !entries[name].IsConnector() })
	for name, entry := range entries {
		old := w.connectors[name]
		switch {
		case !entry.IsConnector():
			continue
		case old == nil || old.revision != entry.ConfigOffset:
			old = new(source) // what the cluster has replaced must not go on running here
		case !hasChanged(old.inputs):
			continue
		}
		var next source
		switch accepted := w.accepted.Load(); {
		case entry.ConfigErr != nil:
			next.problem = entry.ConfigErr
		case accepted != nil && maps.Equal(accepted.config, entry.Config):
			next = *accepted
		default:
			next = w.sourceOf(entry.Config)
		}
		next.revision = entry.ConfigOffset
		w.connectors[name], changed = w.succeed(name, old, next), true
	}
	return changed
}

func (w *Worker) sourceOf(config map[string]string) source {
	s := source{config: config, inputs: inputs{}}
	s.definition, s.problem = w.convert(config, s.inputs)
	return s
}

// refresh has the supervisor run what the store now asks for.
func (w *Worker) refresh() {
	w.mu.Lock()
	defer w.mu.Unlock()
	entries := w.store.Entries()
	w.watchConnectors(entries, func(inputs) bool { return false })
	w.apply(entries)
}

// watch is one round of looking at every file.
func (w *Worker) watch(first bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.watcher.nextRound()
	w.watchConnection()
	entries := w.store.Entries()
	if files, connectors := w.watchFiles(first, w.retryFiles.Swap(false)), w.watchConnectors(entries, w.watcher.hasChanged); files || connectors {
		w.apply(entries)
	}
}

// apply needs the lock.
func (w *Worker) apply(entries map[string]store.Entry) {
	sources, specs := maps.Clone(w.files), map[string]supervisor.Spec{}
	maps.Copy(sources, w.connectors)
	for name, s := range sources {
		entry := entries[name]
		spec := supervisor.Spec{
			Definition: s.definition, Problem: s.problem, FallsBack: s.path != "",
			Target: cmp.Or(entry.Target, status.Running), Revision: s.revision + entry.StopOffset,
		}
		if file := w.files[name]; file != nil && file != s {
			spec.Problem = errors.Join(spec.Problem, fmt.Errorf("%s does not run, since a connector has its name", file.path))
		}
		if entry.TargetErr != nil { // it may be meant to be stopped
			spec.Definition, spec.Problem = nil, entry.TargetErr
		}
		specs[name] = spec
	}
	w.sources.Store(&sources)
	w.supervisor.Apply(specs)
	plugin.Wake(w.changed)
}

func (w *Worker) source(name string) *source { return (*w.sources.Load())[name] }

// lastingProblem logs a failure when it starts and when it changes, and not each time it is met.
type lastingProblem struct{ what, text string }

func (p *lastingProblem) note(log *slog.Logger, err error) {
	if err == nil {
		p.text = ""
	} else if p.text != err.Error() {
		p.text = err.Error()
		log.Warn(p.what + ": " + p.text)
	}
}
