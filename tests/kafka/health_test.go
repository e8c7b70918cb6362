package kafka

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/nekton/nekton/tests/internal/harness"
	"github.com/nekton/nekton/tests/internal/kafkatest"
)

func TestReadyFailsWhileTheSinkIsDownAndNothingIsRepeated(t *testing.T) {
	k := startKafka(t, partitions)
	sink := kafkatest.StartFake(t, kfake.SeedTopics(1, "sink"))
	p := job{brokers: k.Address, output: kafkaSink(sink.Address, "")}.start(t)
	waitForReadiness(t, p, http.StatusOK)

	outage := sink.Server.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Produce}, Err: kerr.NotEnoughReplicas, Count: -1})
	for n := range partitions {
		k.Produce("source", &kgo.Record{Partition: int32(n), Value: []byte(row(n))})
	}
	waitForReadiness(t, p, http.StatusServiceUnavailable)
	harness.Until(t, "/ready names the cause", func() bool {
		_, body := p.Get("/ready")
		return strings.Contains(body, "NOT_ENOUGH_REPLICAS") || strings.Contains(body, "not answered")
	})
	assert.Contains(t, p.Output(), "Retrying: topic source, partition ")

	outage.Remove()
	k.WaitForGroup(group, "source")
	waitForReadiness(t, p, http.StatusOK)
	assert.ElementsMatch(t, series(row, partitions), kafkatest.Values(sink.Records("sink")))
	assert.EqualValues(t, partitions, p.Metric("nekton_records_written"))
}

func TestReadyFailsWhileABenthosOutputIsStuckThoughOtherPartitionsMove(t *testing.T) {
	k := startKafka(t, 2)
	var down atomic.Bool
	down.Store(true)
	sink := startHTTPSink(t, func(_ *http.Request, body string) int {
		if down.Load() && body == "stuck" {
			return http.StatusServiceUnavailable
		}
		return http.StatusOK
	})
	p := job{brokers: k.Address, output: sink.output("/")}.start(t)
	waitForReadiness(t, p, http.StatusOK)
	k.ProduceValues("source", "stuck")
	waitForReadiness(t, p, http.StatusServiceUnavailable)

	k.Produce("source", &kgo.Record{Partition: 1, Value: []byte("free")})
	harness.Until(t, "the other partition is committed", func() bool { return k.Committed(group, "source") == 1 })
	down.Store(false)
	waitForReadiness(t, p, http.StatusOK)
	k.WaitForGroup(group, "source")
	assert.Equal(t, []string{"free", "stuck"}, sink.bodies())
	assert.EqualValues(t, 2, p.Metric("nekton_records_read"), "a retry is not a read")
}

func TestShutdownBehindASinkThatIsDownCommitsWhatWasWritten(t *testing.T) {
	k := startKafka(t, 1)
	sink := kafkatest.StartFake(t, kfake.SeedTopics(1, "sink"))
	p := job{brokers: k.Address, output: kafkaSink(sink.Address, ""), top: "shutdown_timeout: 8s"}.start(t)
	k.ProduceValues("source", "written")
	sink.WaitForRecords("sink", 1)
	waitForReadiness(t, p, http.StatusOK)
	k.WaitForGroup(group, "source")

	sink.Server.Close()
	k.ProduceValues("source", "unwritten")
	waitForReadiness(t, p, http.StatusServiceUnavailable)
	assert.Zero(t, p.Stop())
	assert.Equal(t, 1, k.Committed(group, "source"))
	assert.Zero(t, k.Owners(group))
}
