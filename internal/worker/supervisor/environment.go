package supervisor

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/plugin/metrics"
)

// exporterName's whole config is a key of exporters. Benthos can be given an exporter only by a config.
const exporterName = "nekton_worker"

var (
	exporters    sync.Map
	lastExporter atomic.Int64
)

// environment has every component and template, and those that only a Run uses.
var environment = sync.OnceValues(func() (*service.Environment, error) {
	env := service.GlobalEnvironment().Clone()
	return env, errors.Join(plugin.ContainFailures(env),
		env.RegisterMetricsExporter(exporterName, service.NewConfigSpec().Field(service.NewIntField("")),
			func(parsed *service.ParsedConfig, _ *service.Logger) (service.MetricsExporter, error) {
				key, err := parsed.FieldInt()
				series, _ := exporters.Load(int64(key))
				return withoutContainers{series.(*metrics.Exporter)}, err
			}))
})

// exportTo returns the config of an exporter, which is good until done.
func exportTo(series *metrics.Exporter) (config string, done func()) {
	key := lastExporter.Add(1)
	exporters.Store(key, series)
	return fmt.Sprintf("%s: %d", exporterName, key), func() { exporters.Delete(key) }
}

// withoutContainers leaves out the series of each plugin.Contained, which has the path of
// the processor in it and would count every record a second time.
type withoutContainers struct{ *metrics.Exporter }

func (e withoutContainers) NewCounterCtor(name string, labels ...string) service.MetricsExporterCounterCtor {
	return unlessContainer[service.MetricsExporterCounter](e.Exporter.NewCounterCtor(name, labels...), labels, discarded{})
}

func (e withoutContainers) NewTimerCtor(name string, labels ...string) service.MetricsExporterTimerCtor {
	return unlessContainer[service.MetricsExporterTimer](e.Exporter.NewTimerCtor(name, labels...), labels, discarded{})
}

func unlessContainer[Series any](create func(...string) Series, labels []string, instead Series) func(...string) Series {
	i := slices.Index(labels, "label")
	return func(values ...string) Series {
		if i >= 0 && i < len(values) && strings.HasPrefix(values[i], containerLabel) {
			return instead
		}
		return create(values...)
	}
}

type discarded struct{}

func (discarded) Incr(int64)   {}
func (discarded) Timing(int64) {}
