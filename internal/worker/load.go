package worker

import (
	"cmp"
	"errors"
	"sync"
	"time"

	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/pipeline"
	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/worker/supervisor"
)

// A few files are loaded at a time. One that takes longer than its turn, as with heavy
// rules or a stalled mount, goes on beside the others.
const (
	mostLoading = 4
	loadingTurn = 250 * time.Millisecond
)

// load runs without the lock, so that a slow file holds up nothing else.
func (w *Worker) load(name string, old *source, paths []string) {
	w.loadingTurns <- struct{}{}
	endTurn := sync.OnceFunc(func() { <-w.loadingTurns })
	defer time.AfterFunc(loadingTurn, endTurn).Stop()
	next := source{path: paths[0], paths: paths, inputs: inputs{}, revision: old.revision + 1}
	if next.definition, next.problem = w.loadFile(next.path, next.inputs); len(paths) > 1 {
		next.definition, next.problem = nil, errSameName(paths)
	}
	endTurn()

	w.mu.Lock()
	defer w.mu.Unlock()
	if w.files[name] == old { // and has not been deleted meanwhile
		w.files[name] = w.succeed(name, old, next)
		plugin.Wake(w.stale)
	}
}

// loadFile checks a pipeline as "nekton run" does.
func (w *Worker) loadFile(path string, in inputs) (_ *supervisor.Definition, err error) {
	defer fault.Recover(&err) // the linter runs a mapping's constant parts
	text, err := in.read(path)
	if err != nil {
		return nil, err
	}
	for _, secret := range w.Loader.SecretFiles(string(text)) {
		_, _ = in.read(secret) // to have it watched
	}
	file, err := w.Loader.Parse(pipeline.Source{Path: path, Text: string(text)})
	if err != nil {
		return nil, err
	}
	definition, err := supervisor.Define(&pipeline.Setup{Main: file})
	if err = cmp.Or(err, errors.Join(file.Lint()...)); err != nil {
		return nil, err
	}
	return definition, nil
}
