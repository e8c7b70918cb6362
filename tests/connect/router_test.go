package connect

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/nekton/nekton/tests/internal/harness"
	"github.com/nekton/nekton/tests/internal/kafkatest"
)

func TestOffsetsAndDeadLettersIgnoreARouter(t *testing.T) {
	kafka := kafkatest.StartFake(t)
	for _, topic := range []string{"prod.orders", "orders", "dead"} {
		kafka.CreateTopic(topic, 1)
	}
	kafka.ProduceValues("prod.orders", `not JSON`, `{"id":1}`)
	p := harness.PipelineYAML(t, `
input:
  kafka: {seed_brokers: ["${BROKERS}"], topics: [prod.orders], consumer_group: test, on_error: dead_letter, dead_letter_topic: dead}
pipeline:
  processors:
    - connect_regex_router: {regex: '(?<env>\w+)\.(?<table>.*)', replacement: "${{table}}"}
    - connect_insert_field: {topic_field: topic}
output:
  kafka: {seed_brokers: ["${BROKERS}"], topic: "${! @kafka_topic }"}
`, "BROKERS="+kafka.Address)

	assert.Equal(t, []string{`{"id":1,"topic":"orders"}`}, kafkatest.Values(kafka.WaitForRecords("orders", 1)))
	assert.Contains(t, kafka.WaitForRecords("dead", 1)[0].Headers, kgo.RecordHeader{Key: "__connect.errors.topic", Value: []byte("prod.orders")})
	assert.Zero(t, p.Stop())
	assert.Equal(t, 2, kafka.Committed("test", "prod.orders"))
}
