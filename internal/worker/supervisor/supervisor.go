// Package supervisor runs many pipelines in one process, each apart from the others.
// It is told what should run, and reports what does.
package supervisor

import (
	"log/slog"
	"maps"
	"slices"
	"sync"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/plugin/status"
)

// Spec is what is wanted of one pipeline.
type Spec struct {
	// Definition is nil if no version of the pipeline can be used.
	Definition *Definition
	// Problem is why its latest version cannot.
	Problem error
	// FallsBack has the previous Definition run again if this one cannot be built.
	FallsBack bool
	// Target is Running, Paused or Stopped.
	Target status.State
	// Revision changes when a person has acted, which gives a failed pipeline another try.
	Revision int64
}

// Supervisor is safe for concurrent use, once its fields are set.
type Supervisor struct {
	Worker string
	Memory *plugin.Memory
	Log    *slog.Logger
	// Redact removes secrets from what is reported.
	Redact func(string) string
	// Changed hears that a pipeline's state has changed. It must not block.
	Changed func()

	mu        sync.Mutex
	pipelines map[string]*supervised
	closing   bool
	running   sync.WaitGroup
}

// Apply starts, changes and removes pipelines, to match. It does not wait for that.
func (s *Supervisor) Apply(specs map[string]Spec) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closing {
		return
	}
	if s.pipelines == nil {
		s.pipelines = map[string]*supervised{}
	}
	for name, p := range s.pipelines {
		if _, wanted := specs[name]; !wanted {
			p.request(func(r *requests) { r.removed, r.restart = true, true })
		}
	}
	for name, spec := range specs {
		p, known := s.pipelines[name]
		if !known {
			p = newSupervised(s, name)
			s.pipelines[name] = p
		}
		if p.request(func(r *requests) { r.spec, r.removed = spec, false }); !known {
			s.running.Go(p.supervise)
		}
	}
}

// forget reports whether a removed pipeline is still not wanted.
func (s *Supervisor) forget(p *supervised) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.requests.removed {
		delete(s.pipelines, p.name)
	}
	return p.requests.removed
}

// Restart starts a pipeline afresh, unless it is stopped.
func (s *Supervisor) Restart(name string, onlyIfFailed bool) {
	if p := s.find(name); p != nil && (!onlyIfFailed || p.report(false).State == status.Failed) {
		p.request(func(r *requests) { r.restart = true })
	}
}

// ForgetTopics empties the list of topics that a pipeline has read.
func (s *Supervisor) ForgetTopics(name string) {
	if p := s.find(name); p != nil {
		p.topics.Clear()
		s.Changed()
	}
}

func (s *Supervisor) find(name string) *supervised {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.pipelines[name]
}

func (s *Supervisor) all() []*supervised {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Collect(maps.Values(s.pipelines)), (*supervised).isRemoved)
}

// Reports returns how each pipeline is, by its name.
func (s *Supervisor) Reports() map[string]Report {
	reports := map[string]Report{}
	for _, p := range s.all() {
		reports[p.name] = p.report(true)
	}
	return reports
}

// Report returns how one pipeline is.
func (s *Supervisor) Report(name string) (_ Report, found bool) {
	if p := s.find(name); p != nil && !p.isRemoved() {
		return p.report(true), true
	}
	return Report{}, false
}

// Fallback returns the definition that runs in place of one that could not be built, or nil.
func (s *Supervisor) Fallback(name string) (d *Definition) {
	if p := s.find(name); p != nil {
		p.set(func() {
			if p.rejected != nil {
				d = p.lastGood
			}
		})
	}
	return d
}

// Close stops every pipeline, all at once, and waits for them.
func (s *Supervisor) Close() {
	s.mu.Lock()
	s.closing = true
	for _, p := range s.pipelines {
		p.request(func(r *requests) { r.removed, r.shutdown = true, true })
	}
	s.mu.Unlock()
	s.running.Wait()
}

var stateGauge = prometheus.NewDesc("nekton_pipeline_state", "", []string{"stream", "state"}, nil)

// Describe implements prometheus.Collector.
func (s *Supervisor) Describe(chan<- *prometheus.Desc) {}

// Collect implements prometheus.Collector. Each series has its pipeline's name as the label stream.
func (s *Supervisor) Collect(series chan<- prometheus.Metric) {
	for _, p := range s.all() {
		current := p.report(false).State
		for _, state := range status.States {
			value := 0.0
			if state == current {
				value = 1
			}
			if metric, err := prometheus.NewConstMetric(stateGauge, prometheus.GaugeValue, value, p.name, string(state)); err == nil {
				series <- metric
			}
		}
		if run := p.currentRun(); run != nil {
			prometheus.WrapCollectorWith(prometheus.Labels{"stream": p.name}, run.series).Collect(series)
		}
	}
}
