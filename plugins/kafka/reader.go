package kafka

import (
	"sync"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/plugin/status"
)

// smallestGrowth keeps a tiny max_buffered_bytes from cutting every batch to one record.
const smallestGrowth = 16 << 20

// reader is the part of the input that lasts from one consumer to the next. A
// consumer is replaced when its lease lapses or a topic is created again.
type reader struct {
	conf      *inputConfig
	host      *plugin.Host
	log       *service.Logger
	reporter  *status.Reporter
	deliverer *deliverer
	budget    *budget
	pinned    pinnedFetches
	topics    *topicHistory
	trouble   *plugin.Retrier

	lag          *service.MetricGauge
	read, missed *service.MetricCounter

	// leaving holds, for each partition that is given up while its batch is still
	// in the pipeline, a channel that closes when the batch is out. Getting the
	// partition back must not put a second batch there.
	leaving sync.Map
}

func newReader(conf *inputConfig, res *service.Resources, reporter *status.Reporter, handover chan<- *attempt) *reader {
	metrics, host := res.Metrics(), plugin.HostOf(res)
	return &reader{
		conf: conf, host: host, log: res.Logger(), reporter: reporter,
		deliverer: newDeliverer(conf, res, reporter.Status(), handover),
		budget:    &budget{limit: conf.budget, freed: make(chan struct{}, 1), gauge: metrics.NewGauge("nekton_buffered_bytes"), process: host.Memory},
		topics:    newTopicHistory(),
		trouble:   plugin.NewRetrier(res, plugin.Forever),
		lag:       metrics.NewGauge("nekton_kafka_lag", "topic", "partition"),
		read:      metrics.NewCounter("nekton_records_read"),
		missed:    metrics.NewCounter("nekton_records_missed", "topic", "partition"),
	}
}

// stop fails the pipeline, upon which the input closes the consumer. It does not block.
func (r *reader) stop(cause error) { r.reporter.Set(status.Failed, cause) }
