package kafka

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/redpanda-data/benthos/v4/public/service"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/nekton/nekton/internal/client/kafka"
	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/record"
)

const (
	brokerMaxMessageBytes = 1048588  // a broker's default message.max.bytes
	largestMessageBytes   = 96 << 20 // fits a broker's default request limit
	recordFramingBytes    = 70       // about what a batch of one adds to its record
)

var codecs = map[string]kgo.CompressionCodec{
	"none": kgo.NoCompression(), "gzip": kgo.GzipCompression(), "snappy": kgo.SnappyCompression(),
	"lz4": kgo.Lz4Compression(), "zstd": kgo.ZstdCompression(),
}

var codecNames = []string{"none", "gzip", "snappy", "lz4", "zstd"}

func init() {
	plugin.RegisterOutput("kafka", outputSpec(), plugin.LintWith(readOutput), func(c plugin.Config, res *service.Resources) (plugin.Sink, error) {
		o := readOutput(c)
		o.producer = newProducer(o.cluster, plugin.NewRetrier(res, plugin.Forever), o.maxBytes, o.codec)
		return o, nil
	})
}

func outputSpec() *service.ConfigSpec {
	return service.NewConfigSpec().
		Categories("Services").
		Summary("Writes records to Kafka in order, idempotently and with `acks=all`.").
		Description(`A record keeps its key, timestamp and headers, and a tombstone is written as a null value. All metadata but nekton's own becomes headers. A key lands on the partition that Java's producer chooses; null keys are spread.

A record that is too large, or that the topic refuses, is a bad record. A broker that is down and a topic that does not exist yet are waited for. Refused credentials or permissions are fatal. The topic is created if the broker creates topics on demand.`).
		Fields(
			kafka.BrokersField(),
			service.NewInterpolatedStringField("topic").Description("The topic to write to.").Examples("orders", "clean.${! @kafka_topic }"),
			service.NewInterpolatedStringField("key").Description("The key. Unset, it is the record's own, null or not.").Example("${! this.id }").Optional(),
			service.NewStringEnumField("compression", codecNames...).Description("How to compress batches.").Default("none"),
			service.NewIntField("max_message_bytes").
				Description("The size limit of one record, and of a batch for one partition, before compression. The default is a broker's.").
				Default(brokerMaxMessageBytes).Advanced(),
			service.NewStringListField("exclude_header_prefixes").
				Description("Headers that start with one of these are left out. An empty string leaves out all.").
				Default([]string{}).Advanced(),
		).
		Fields(kafka.SecurityFields()...)
}

type output struct {
	cluster    kafka.Cluster
	topic, key *service.InterpolatedString
	codec      kgo.CompressionCodec
	maxBytes   int
	excluded   []string
	producer   *producer
}

func readOutput(c plugin.Config) *output {
	o := &output{
		cluster:  kafka.Read(c),
		topic:    plugin.Field(c, "topic", c.Parsed.FieldInterpolatedString),
		key:      plugin.Field(c, "key", c.Parsed.FieldInterpolatedString),
		codec:    codecs[plugin.Enum(c, "compression", codecNames...)],
		maxBytes: c.Int("max_message_bytes", 512),
		excluded: c.Strings("exclude_header_prefixes"),
	}
	if o.maxBytes > largestMessageBytes {
		c.Failf("max_message_bytes", "must be at most %d", largestMessageBytes)
	}
	if o.topic != nil {
		if name, static := o.topic.Static(); static {
			c.Check("topic", kafka.CheckTopic(name))
		}
	}
	return o
}

func (o *output) Connect(ctx context.Context) error { return o.producer.reach(ctx) }

func (o *output) Write(ctx context.Context, batch *plugin.Batch) error {
	route := o.router(batch.Messages)
	records := make([]outgoing, 0, len(batch.Messages))
	for i, msg := range batch.Good() {
		r := o.newRecord(msg)
		err := route(i, &r)
		if err == nil {
			err = o.checkSize(&r)
		}
		if err != nil {
			batch.Fail(i, err)
			continue
		}
		records = append(records, outgoing{Record: r, index: i})
	}
	return o.producer.write(ctx, records, func(i int, err error) bool {
		batch.Fail(i, err)
		return batch.OnError(i) != fault.Stop
	})
}

func (o *output) newRecord(msg *service.Message) kgo.Record {
	headers := record.Headers(msg)
	for _, prefix := range o.excluded {
		headers = slices.DeleteFunc(headers, func(h record.Header) bool { return strings.HasPrefix(h.Key, prefix) })
	}
	r := kgo.Record{Key: record.Key.Get(msg), Value: record.Value.Get(msg), Headers: kafkaHeaders(headers)}
	if millis, ok := record.Number(msg, record.MetaTimestamp); ok && millis >= 0 {
		r.Timestamp = time.UnixMilli(millis)
	}
	return r
}

// router returns what sets the topic and key of the batch's records.
func (o *output) router(batch service.MessageBatch) func(i int, r *kgo.Record) error {
	checked, static := o.topic.Static()
	var topics, keys *service.MessageBatchInterpolationExecutor
	if !static {
		topics, checked = batch.InterpolationExecutor(o.topic), "unchecked"
	}
	if o.key != nil {
		keys = batch.InterpolationExecutor(o.key)
	}
	return func(i int, r *kgo.Record) (err error) {
		r.Topic = checked
		if topics != nil {
			if r.Topic, err = topics.TryString(i); err != nil {
				return fault.Hide("the interpolation in topic failed", err)
			}
		}
		if r.Topic != checked {
			if err := kafka.CheckTopic(r.Topic); err != nil {
				return fmt.Errorf("the interpolation in topic gave no valid name: %w", err)
			}
			checked = r.Topic
		}
		if keys != nil {
			key, err := keys.TryBytes(i)
			if err != nil {
				return fault.Hide("the interpolation in key failed", err)
			}
			r.Key = append([]byte{}, key...)
		}
		return nil
	}
}

func (o *output) checkSize(r *kgo.Record) error {
	size := recordFramingBytes + len(r.Key) + len(r.Value)
	for _, h := range r.Headers {
		size += len(h.Key) + len(h.Value) + 2
	}
	if size > o.maxBytes {
		return fmt.Errorf("the record is too large: %d bytes, and max_message_bytes is %d", size, o.maxBytes)
	}
	return nil
}

func (o *output) Close(context.Context) error {
	o.producer.close()
	return nil
}
