package contract

import (
	"fmt"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/redpanda-data/benthos/v4/public/service"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/nekton/nekton/internal/plugin/plugintest"
	"github.com/nekton/nekton/tests/internal/kafkatest"
)

func init() {
	outputCases = append(outputCases, outputCase{
		name:             "kafka",
		start:            startKafka,
		good:             func(n int) *service.Message { return plugintest.Message(strconv.Itoa(n)) },
		bad:              func() *service.Message { return plugintest.Message(strings.Repeat(secret, 100_000)) },
		writesTombstones: true,
		accepts:          []string{"empty", "text", "cut off", "bad escape", "bad number", "trailing text", "invalid UTF-8", "binary", "too deep"},
	})
}

func startKafka(t *testing.T) server {
	kafka := kafkatest.StartFake(t, kfake.SeedTopics(1, "sink"))
	var down atomic.Bool
	outage := kafka.Server.Fault(kfake.Fault{
		Keys: []kmsg.Key{kmsg.Produce}, Err: kerr.NotEnoughReplicas, Count: -1,
		When: func(kmsg.Request) bool { return down.Load() },
	})
	return server{
		config:  fmt.Sprintf(`{seed_brokers: [%q], topic: sink}`, kafka.Address),
		setDown: down.Store,
		refused: outage.Hits,
		written: func() (written []int) {
			for _, r := range kafka.Records("sink") {
				n, _ := strconv.Atoi(string(r.Value))
				if r.Value == nil {
					n = tombstoneID
				}
				written = append(written, n)
			}
			return written
		},
	}
}
