package kafka

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/nekton/nekton/tests/internal/harness"
)

func TestAHeldUpPartitionLeavesTheBudgetToOthersAndLosesNothing(t *testing.T) {
	k := startKafka(t, 2)
	backlog := series(func(n int) string { return fmt.Sprintf("%03d %s", n, strings.Repeat("x", 5000)) }, 200)
	for values := range slices.Chunk(backlog, 5) {
		k.ProduceValues("source", values...)
	}
	var down atomic.Bool
	down.Store(true)
	sink := startHTTPSink(t, func(_ *http.Request, body string) int {
		if down.Load() && body != "free" {
			return http.StatusServiceUnavailable
		}
		return http.StatusOK
	})
	p := job{brokers: k.Address, input: "max_buffered_bytes: 200000, batching: {period: 1s}", output: sink.output("/")}.start(t)
	harness.Until(t, "a batch is handed back", func() bool { return p.Metric("nekton_retries") > 0 })

	k.Produce("source", &kgo.Record{Partition: 1, Value: []byte("free")})
	harness.Until(t, "the other partition is committed", func() bool { return k.Committed(group, "source") == 1 })
	down.Store(false)
	k.WaitForGroup(group, "source")
	assert.Equal(t, append([]string{"free"}, backlog...), sink.bodies())
}
