package kafka

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/record"
)

// deadLetterTopic writes bad records as Kafka Connect's dead letter queue does.
type deadLetterTopic struct {
	name, group string
	producer    *producer
}

func newDeadLetterTopic(conf *inputConfig, retrier *plugin.Retrier) *deadLetterTopic {
	// Only the broker limits the size, and compression helps an oversized record fit.
	producer := newProducer(conf.cluster, retrier, largestMessageBytes, kgo.Lz4Compression())
	return &deadLetterTopic{name: conf.deadLetterTopic, group: conf.group, producer: producer}
}

func (d *deadLetterTopic) write(ctx context.Context, source topicPartition, letters []badRecord) error {
	records := make([]outgoing, len(letters))
	for i, bad := range letters {
		records[i] = outgoing{index: i, Record: kgo.Record{
			Topic: d.name, Key: bad.key, Value: bad.value,
			Headers: kafkaHeaders(slices.Concat(bad.headers, d.errorHeaders(source, bad))),
		}}
		if bad.timestamp >= 0 {
			records[i].Timestamp = time.UnixMilli(bad.timestamp)
		}
	}
	culprit := letters[0]
	var refusal error
	var err error
	for len(records) > 0 && err == nil && refusal == nil {
		n := fitOneRequest(records)
		err = d.producer.write(ctx, records[:n], func(i int, err error) bool {
			culprit, refusal = letters[i], fault.Fatal(err)
			return false
		})
		records = records[n:]
	}
	if err == nil && refusal == nil {
		return nil
	}
	if err == nil {
		err = refusal
	}
	return fmt.Errorf("%v, offset %d: %s; its dead letter cannot be written: %w", source, culprit.offset, culprit.err.Error(), err)
}

// fitOneRequest returns how many records, and at least one, the strictest service
// takes at once. Dead letters have no max_message_bytes to go by.
func fitOneRequest(records []outgoing) (n int) {
	size := recordSize(&records[0].Record)
	for n = 1; n < len(records); n++ {
		if size += recordFramingBytes + recordSize(&records[n].Record); size > eventHubsRequestBytes/2 {
			break
		}
	}
	return n
}

func (d *deadLetterTopic) errorHeaders(source topicPartition, bad badRecord) []record.Header {
	stage, component := "TASK_PUT", "output"
	if path, ok := plugin.FailedProcessor(bad.err); ok {
		stage, component = "TRANSFORMATION", path
	}
	header := func(name, value string) record.Header {
		return record.Header{Key: "__connect.errors." + name, Value: []byte(value)}
	}
	return []record.Header{
		header("topic", source.topic),
		header("partition", strconv.Itoa(int(source.partition))),
		header("offset", strconv.FormatInt(bad.offset, 10)),
		header("connector.name", d.group),
		header("task.id", "0"),
		header("stage", stage),
		header("class.name", component),
		header("exception.class.name", "BadRecord"),
		header("exception.message", bad.err.Error()),
	}
}

func (d *deadLetterTopic) close() { d.producer.close() }
