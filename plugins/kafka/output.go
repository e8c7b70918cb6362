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
	eventHubsRequestBytes = 1046528  // Azure closes the connection on a larger request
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
				Description("The size limit of one record, and of a batch for one partition, before compression. The default is a broker's. At 1046528 or less, as Azure Event Hubs needs, it bounds whole requests too.").
				Default(brokerMaxMessageBytes).Advanced(),
			service.NewStringListField("exclude_header_prefixes").
				Description("Headers that start with one of these are left out. An empty string leaves out all.").
				Default([]string{}).Advanced(),
		).
		Fields(kafka.SecurityFields()...)
}

type output struct {
	cluster    kafka.Cluster
	topic, key *plugin.Interpolation
	codec      kgo.CompressionCodec
	maxBytes   int
	excluded   []string
	producer   *producer
}

func readOutput(c plugin.Config) *output {
	o := &output{
		cluster:  kafka.Read(c),
		topic:    c.Interpolation("topic"),
		key:      c.Interpolation("key"),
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

var spareOutgoing plugin.SlicePool[outgoing]

func (o *output) Write(ctx context.Context, batch *plugin.Batch) error {
	encode := o.encoder(batch)
	records, n := spareOutgoing.Get(len(batch.Records))[:len(batch.Records)], 0
	defer spareOutgoing.Put(records) // a write leaves nothing in flight
	for i := range batch.Good() {
		if err := encode(i, &records[n].Record); err != nil {
			batch.Fail(i, err)
			records[n] = outgoing{}
			continue
		}
		records[n].index, n = i, n+1
	}
	return o.producer.write(ctx, records[:n], func(i int, err error) bool {
		batch.Fail(i, err)
		return batch.OnError(i) != fault.Stop
	})
}

// encoder returns what makes a Kafka record of each of the batch's records.
func (o *output) encoder(batch *plugin.Batch) func(i int, encoded *kgo.Record) error {
	topicOf := o.topic.Over(batch)
	var keyOf func(int) (string, error)
	if o.key != nil {
		keyOf = o.key.Over(batch)
	}
	var validTopic string // the last one, to save checking it again
	return func(i int, encoded *kgo.Record) (err error) {
		r := &batch.Records[i]
		encoded.Key, encoded.Value, encoded.Headers = r.Key, r.Value, kafkaHeaders(r.HeadersWithout(o.excludes))
		if r.Timestamp >= 0 {
			encoded.Timestamp = time.UnixMilli(r.Timestamp)
		}
		if encoded.Topic, err = topicOf(i); err != nil {
			return err
		}
		if encoded.Topic != validTopic || validTopic == "" {
			if err := kafka.CheckTopic(encoded.Topic); err != nil {
				return fmt.Errorf("the interpolation in topic gave no valid name: %w", err)
			}
			validTopic = encoded.Topic
		}
		if keyOf != nil {
			key, err := keyOf(i)
			if err != nil {
				return err
			}
			encoded.Key = []byte(key)
		}
		return o.checkSize(encoded)
	}
}

func (o *output) excludes(h record.Header) bool {
	return slices.ContainsFunc(o.excluded, func(prefix string) bool { return strings.HasPrefix(h.Key, prefix) })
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
