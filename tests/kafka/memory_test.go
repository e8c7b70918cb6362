//go:build integration

package kafka

import (
	"crypto/rand"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/nekton/nekton/tests/internal/harness"
	"github.com/nekton/nekton/tests/internal/kafkatest"
)

// memoryLimit is what a process on default settings must stay under. These tests
// run without the race detector, which multiplies memory.
const memoryLimit = 600 << 20

func peakMemory(t *testing.T, p *harness.Process) int {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.Cmd.Process.Pid))
	require.NoError(t, err)
	kB, err := strconv.Atoi(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]))
	require.NoError(t, err)
	t.Logf("peak memory: %d MiB", kB>>10)
	return kB << 10
}

// expectAllWithinMemory runs records through processors, and counts what comes out.
func expectAllWithinMemory(t *testing.T, k kafkatest.Fake, processors string, records int) {
	p := job{brokers: k.Address, processors: processors, output: "{reject_errored: {drop: {}}}"}.start(t)
	k.WaitForGroup(group, "source")
	assert.Less(t, peakMemory(t, p), memoryLimit)
	assert.EqualValues(t, records, p.Metric("output_sent"))
	assert.Zero(t, p.Metric("nekton_retries"))
}

func TestIntegrationACompressibleTopicStaysWithinMemory(t *testing.T) {
	k := startKafka(t, 2)
	producer := k.Client(kgo.ProducerBatchCompression(kgo.ZstdCompression()), kgo.DefaultProduceTopic("source"), kgo.MaxBufferedBytes(64<<20))
	huge := make([]byte, 900_000)
	for n := range 8000 {
		value := huge
		if n < 5000 {
			value = []byte(strings.Repeat(rand.Text(), 2) + rand.Text())
		}
		producer.Produce(t.Context(), &kgo.Record{Key: []byte(strconv.Itoa(n)), Value: value}, nil)
	}
	require.NoError(t, producer.Flush(t.Context()))
	expectAllWithinMemory(t, k, "", 8000)
}

func TestIntegrationLongKeysThatFlattenRepeatsStayWithinMemory(t *testing.T) {
	k := startKafka(t, 1)
	fields := series(func(n int) string { return fmt.Sprintf(`"%d":1`, n) }, 1000)
	k.ProduceValues("source", slices.Repeat([]string{fmt.Sprintf(`{%q:{%s}}`, strings.Repeat("k", 28_000), strings.Join(fields, ","))}, 100)...)
	expectAllWithinMemory(t, k, "{flatten: {}}", 100)
}

func TestIntegrationRulesThatMultiplyARecordStayWithinMemory(t *testing.T) {
	k := startKafka(t, 4)
	lines := series(func(n int) string { return fmt.Sprintf(`{"sku":"SKU-%d","qty":1,"note":"xxxxxxxxxxxxxxxxxxxx"}`, n) }, 1000)
	for n := range int32(40) {
		k.Produce("source", &kgo.Record{Partition: n % 4, Value: fmt.Appendf(nil, `{"lines":[%s]}`, strings.Join(lines, ","))})
	}
	rules := harness.WriteFile(t, "rules.json", `[{"query":"*:*","template":{"{{#map lines}}":{"order":"{{$root}}"}}}]`)
	expectAllWithinMemory(t, k, fmt.Sprintf("{rules_transform: {file: %q}}", rules), 40)
}

func TestIntegrationARecordOver100MBIsReadAndNamed(t *testing.T) {
	t.Parallel()
	k := kafkatest.StartFake(t, kfake.BrokerConfigs(map[string]string{"message.max.bytes": "200000000"}))
	for _, topic := range []string{"source", "sink"} {
		k.CreateTopic(topic, 1)
	}
	producer := k.Client(kgo.BrokerMaxWriteBytes(200<<20), kgo.ProducerBatchMaxBytes(150<<20), kgo.ProducerBatchCompression(kgo.NoCompression()))
	require.NoError(t, producer.ProduceSync(t.Context(), &kgo.Record{Topic: "source", Value: make([]byte, 110_000_000)}).FirstErr())
	p := job{brokers: k.Address}.start(t)
	assert.Equal(t, 1, p.Wait())
	assert.Contains(t, p.Output(), "offset 0: the record is very large: 110000000 bytes")
	assert.Contains(t, p.Output(), "Stopped: topic source, partition 0, offset 0: the record is too large")
}
