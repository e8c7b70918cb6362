package worker

import (
	"context"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/worker/store"
)

// publishGap gathers changes, since a hundred pipelines start together.
const publishGap = 100 * time.Millisecond

func (w *Worker) identity() store.Member { return store.Member{ID: w.ID, Machine: w.machine} }

// self describes this worker, with all its pipelines.
func (w *Worker) self() store.Member {
	m := w.identity()
	m.Pipelines, m.Files = w.supervisor.Reports(), map[string]string{}
	for name, s := range *w.sources.Load() {
		if s.path != "" {
			m.Files[name] = s.path
		}
	}
	return m
}

// publish tells the other workers how this one is, regularly and on each change, and at last that it has gone.
func (w *Worker) publish(ctx context.Context) {
	problem := lastingProblem{what: "The other workers cannot be told of this one"}
	for beats := time.Tick(store.Heartbeat); plugin.Sleep(ctx, publishGap); {
		var self store.Member
		select {
		case <-beats:
			self = w.self()
			w.history.add(append(w.store.Peers(self), self))
		case <-w.changed:
			self = w.self()
		case <-ctx.Done():
			continue
		}
		if w.HasCluster() {
			problem.note(w.Log, w.store.Publish(ctx, self))
		}
	}
	if problem.text == "" { // otherwise it would only delay the exit
		problem.note(w.Log, w.store.Leave(ctx, w.identity()))
	}
}

// HistorySpan is how far back a pipeline's History goes.
const HistorySpan = 3 * time.Minute

// history keeps each pipeline's rate over all workers, at every heartbeat.
type history struct {
	mu    sync.Mutex
	rates map[string][]float64
}

func (h *history) add(members []store.Member) {
	now := map[string]float64{}
	for _, m := range members {
		for name, report := range m.Pipelines {
			now[name] += report.Rate
		}
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	rates := make(map[string][]float64, len(now))
	for name, rate := range now {
		all := slices.Concat(h.rates[name], []float64{math.Round(10*rate) / 10})
		rates[name] = all[max(len(all)-HistoryLength, 0):]
	}
	h.rates = rates
}

// HistoryLength is how many rates cover HistorySpan.
const HistoryLength = int(HistorySpan / store.Heartbeat)

// History returns a pipeline's recent rates, the latest last.
func (w *Worker) History(name string) []float64 {
	w.history.mu.Lock()
	defer w.history.mu.Unlock()
	return slices.Clone(w.history.rates[name])
}
