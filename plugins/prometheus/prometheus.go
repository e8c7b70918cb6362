// Package prometheus registers the prometheus metrics exporter.
package prometheus

import (
	"context"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/plugin"
)

// buckets run from a processor's microseconds to an upload's minutes.
var buckets = []float64{.0001, .001, .005, .025, .1, .25, 1, 2.5, 10, 30, 120}

func init() {
	spec := service.NewConfigSpec().
		Summary("Serves metrics for Prometheus at `/metrics`. It is the default exporter.").
		Description("Timings are histograms in seconds, so a name that ends in `_ns` ends in `_seconds` here.").
		Field(service.NewBoolField("runtime").Description("Add the process's CPU and memory, and the Go runtime's metrics.").Default(true))
	plugin.Declare(plugin.Component{Type: "metrics", Name: "prometheus", Spec: spec})
	service.MustRegisterMetricsExporter("prometheus", spec, newExporter)
}

// exporter keeps one vector for each name and set of labels. Benthos gives one
// name different labels in different components, which a registry accepts only
// from a collector that describes nothing beforehand.
type exporter struct {
	registry *prometheus.Registry

	mu      sync.Mutex
	vectors map[string]prometheus.Collector
}

func newExporter(parsed *service.ParsedConfig, _ *service.Logger) (service.MetricsExporter, error) {
	e := &exporter{registry: prometheus.NewRegistry(), vectors: map[string]prometheus.Collector{}}
	e.registry.MustRegister(e)
	c := plugin.NewConfig(parsed)
	if c.Bool("runtime") {
		e.registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	}
	return e, c.Err()
}

func (e *exporter) Describe(chan<- *prometheus.Desc) {}

func (e *exporter) Collect(metrics chan<- prometheus.Metric) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, vector := range e.vectors {
		vector.Collect(metrics)
	}
}

func vector[V prometheus.Collector](e *exporter, kind, name string, labels []string, create func() V) V {
	key := strings.Join(append([]string{kind, name}, labels...), "\x00")
	e.mu.Lock()
	defer e.mu.Unlock()
	if _, ok := e.vectors[key]; !ok {
		e.vectors[key] = create()
	}
	return e.vectors[key].(V)
}

func (e *exporter) NewCounterCtor(name string, labels ...string) service.MetricsExporterCounterCtor {
	v := vector(e, "counter", name, labels, func() *prometheus.CounterVec {
		return prometheus.NewCounterVec(prometheus.CounterOpts{Name: name}, labels)
	})
	return func(values ...string) service.MetricsExporterCounter {
		return counter{v.WithLabelValues(fit(values, labels)...)}
	}
}

func (e *exporter) NewGaugeCtor(name string, labels ...string) service.MetricsExporterGaugeCtor {
	v := vector(e, "gauge", name, labels, func() *prometheus.GaugeVec {
		return prometheus.NewGaugeVec(prometheus.GaugeOpts{Name: name}, labels)
	})
	return func(values ...string) service.MetricsExporterGauge {
		return gauge{v.WithLabelValues(fit(values, labels)...)}
	}
}

func (e *exporter) NewTimerCtor(name string, labels ...string) service.MetricsExporterTimerCtor {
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

func (e *exporter) HandlerFunc() http.HandlerFunc {
	return promhttp.HandlerFor(e.registry, promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError}).ServeHTTP
}

func (e *exporter) Close(context.Context) error { return nil }

type counter struct{ prometheus.Counter }

func (c counter) Incr(n int64)          { c.IncrFloat64(float64(n)) }
func (c counter) IncrFloat64(n float64) { c.Add(max(n, 0)) }

type gauge struct{ inner prometheus.Gauge }

func (g gauge) Set(n int64)          { g.inner.Set(float64(n)) }
func (g gauge) SetFloat64(n float64) { g.inner.Set(n) }

type timer struct{ prometheus.Observer }

func (t timer) Timing(nanos int64) { t.Observe(time.Duration(nanos).Seconds()) }
