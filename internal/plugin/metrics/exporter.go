// Package metrics keeps Benthos's metrics as Prometheus series.
package metrics

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	dto "github.com/prometheus/client_model/go"
	"github.com/redpanda-data/benthos/v4/public/service"
)

// buckets run from a processor's microseconds to an upload's minutes.
var buckets = []float64{.0001, .001, .005, .025, .1, .25, 1, 2.5, 10, 30, 120}

// Exporter keeps one vector for each name and set of labels. Benthos gives one
// name different labels in different components, which a registry accepts only
// from a collector that describes nothing beforehand.
type Exporter struct {
	mu      sync.Mutex
	vectors map[vectorKey]prometheus.Collector
}

type vectorKey struct{ kind, name, labels string }

// NewExporter returns one with no series.
func NewExporter() *Exporter { return &Exporter{vectors: map[vectorKey]prometheus.Collector{}} }

// Handler serves a collector's series, and those of the process and of Go if runtime is set.
func Handler(series prometheus.Collector, runtime bool) http.Handler {
	registry := prometheus.NewRegistry()
	if registry.MustRegister(series); runtime {
		registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	}
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError})
}

// Describe implements prometheus.Collector.
func (e *Exporter) Describe(chan<- *prometheus.Desc) {}

// Collect implements prometheus.Collector.
func (e *Exporter) Collect(metrics chan<- prometheus.Metric) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, vector := range e.vectors {
		vector.Collect(metrics)
	}
}

// Sample is the value of one series of a counter or a gauge.
type Sample struct {
	Name  string
	Path  string // of the component
	Value int64
}

// Samples returns the series that have one of these names.
func (e *Exporter) Samples(names ...string) (samples []Sample) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for key, vector := range e.vectors {
		if !slices.Contains(names, key.name) {
			continue
		}
		series := make(chan prometheus.Metric, 16)
		go func() {
			defer close(series)
			vector.Collect(series)
		}()
		for each := range series {
			var m dto.Metric
			_ = each.Write(&m) // it fails only for a type that is not made here
			sample := Sample{Name: key.name, Value: int64(m.GetCounter().GetValue() + m.GetGauge().GetValue())}
			if i := slices.IndexFunc(m.GetLabel(), func(l *dto.LabelPair) bool { return l.GetName() == "path" }); i >= 0 {
				sample.Path = strings.TrimPrefix(m.GetLabel()[i].GetValue(), "root.")
			}
			samples = append(samples, sample)
		}
	}
	return samples
}

func vector[V prometheus.Collector](e *Exporter, kind, name string, labels []string, create func() V) V {
	key := vectorKey{kind, name, strings.Join(labels, "\x00")}
	e.mu.Lock()
	defer e.mu.Unlock()
	if _, ok := e.vectors[key]; !ok {
		e.vectors[key] = create()
	}
	return e.vectors[key].(V)
}

// NewCounterCtor implements service.MetricsExporter.
func (e *Exporter) NewCounterCtor(name string, labels ...string) service.MetricsExporterCounterCtor {
	v := vector(e, "counter", name, labels, func() *prometheus.CounterVec {
		return prometheus.NewCounterVec(prometheus.CounterOpts{Name: name}, labels)
	})
	return func(values ...string) service.MetricsExporterCounter {
		return counter{v.WithLabelValues(fit(values, labels)...)}
	}
}

// NewGaugeCtor implements service.MetricsExporter.
func (e *Exporter) NewGaugeCtor(name string, labels ...string) service.MetricsExporterGaugeCtor {
	v := vector(e, "gauge", name, labels, func() *prometheus.GaugeVec {
		return prometheus.NewGaugeVec(prometheus.GaugeOpts{Name: name}, labels)
	})
	return func(values ...string) service.MetricsExporterGauge {
		return gauge{v.WithLabelValues(fit(values, labels)...)}
	}
}

// NewTimerCtor implements service.MetricsExporter.
func (e *Exporter) NewTimerCtor(name string, labels ...string) service.MetricsExporterTimerCtor {
	name = strings.TrimSuffix(strings.TrimSuffix(name, "_ns"), "_seconds") + "_seconds"
	v := vector(e, "timer", name, labels, func() *prometheus.HistogramVec {
		return prometheus.NewHistogramVec(prometheus.HistogramOpts{Name: name, Buckets: buckets}, labels)
	})
	return func(values ...string) service.MetricsExporterTimer {
		return timer{v.WithLabelValues(fit(values, labels)...)}
	}
}

// fit gives one valid value for each label, since the client panics on others
// and the metric processor takes its values from messages.
func fit(values, labels []string) []string {
	fitted := make([]string, len(labels))
	for i := range min(len(values), len(labels)) {
		fitted[i] = strings.ToValidUTF8(values[i], "\uFFFD")
	}
	return fitted
}

// Close implements service.MetricsExporter.
func (e *Exporter) Close(context.Context) error { return nil }

type counter struct{ prometheus.Counter }

func (c counter) Incr(n int64)          { c.IncrFloat64(float64(n)) }
func (c counter) IncrFloat64(n float64) { c.Add(max(n, 0)) }

type gauge struct{ inner prometheus.Gauge }

func (g gauge) Set(n int64)          { g.inner.Set(float64(n)) }
func (g gauge) SetFloat64(n float64) { g.inner.Set(n) }

type timer struct{ prometheus.Observer }

func (t timer) Timing(nanos int64) { t.Observe(time.Duration(nanos).Seconds()) }
