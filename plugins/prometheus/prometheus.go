// Package prometheus registers the prometheus metrics exporter.
package prometheus

import (
	"net/http"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/plugin/metrics"
)

func init() {
	spec := service.NewConfigSpec().
		Summary("Serves metrics for Prometheus at `/metrics`. It is the default exporter.").
		Description("Timings are histograms in seconds, so a name that ends in `_ns` ends in `_seconds` here.").
		Field(service.NewBoolField("runtime").Description("Add the process's CPU and memory, and the Go runtime's metrics.").Default(true))
	plugin.Declare(plugin.Component{Type: "metrics", Name: "prometheus", Spec: spec})
	service.MustRegisterMetricsExporter("prometheus", spec, newExporter)
}

type exporter struct {
	*metrics.Exporter
	handler http.Handler
}

func newExporter(parsed *service.ParsedConfig, _ *service.Logger) (service.MetricsExporter, error) {
	c, series := plugin.NewConfig(parsed), metrics.NewExporter()
	return exporter{series, metrics.Handler(series, c.Bool("runtime"))}, c.Err()
}

func (e exporter) HandlerFunc() http.HandlerFunc { return e.handler.ServeHTTP }
