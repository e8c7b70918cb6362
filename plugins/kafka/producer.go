package kafka

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/nekton/nekton/internal/client/kafka"
	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/record"
)

// silenceLimit is how long a write may go unanswered before that is reported.
const silenceLimit = 2 * time.Second

// producer writes records in order. Each write has a client to itself, because
// a shared one mixes the records of several writes in one request: one write's
// bad record would fail the others', and a cancelled write would be resent with
// them. Here, cancelling closes the client, after which nothing is sent.
type producer struct {
	clients *clientPool
	retrier *plugin.Retrier
}

func newProducer(cluster kafka.Cluster, retrier *plugin.Retrier, maxBytes int, codec kgo.CompressionCodec) *producer {
	return &producer{retrier: retrier, clients: newClientPool(cluster,
		kgo.RequiredAcks(kgo.AllISRAcks()),
		kgo.RecordPartitioner(kgo.StickyKeyPartitioner(nil)), // Java's murmur2
		kgo.ProducerBatchMaxBytes(int32(maxBytes)),
		kgo.ProducerBatchCompression(codec),
		kgo.AllowAutoTopicCreation(), // if the broker allows it, as with Java's producer
		kgo.ManualFlushing(),
		kgo.MaxBufferedRecords(math.MaxInt32),
		kgo.BrokerMaxWriteBytes(int32(requestLimit(maxBytes))),
		// Gives up only where no duplicate can result, and so lets us log the cause.
		kgo.RecordRetries(3),
	)}
}

// requestLimit bounds a request, which holds batches for many partitions. Whoever
// lowers max_message_bytes may have a service that limits whole requests.
func requestLimit(maxBytes int) int {
	const (
		framing       = 1024
		brokerDefault = 100 << 20
	)
	if maxBytes > eventHubsRequestBytes {
		return brokerDefault
	}
	return min(maxBytes+framing, eventHubsRequestBytes)
}

// outgoing is a record and its place in the caller's batch.
type outgoing struct {
	kgo.Record
	index int
}

// write returns once every record is stored or refused for good. refused learns
// of each bad record, and returns whether to go on.
func (p *producer) write(ctx context.Context, records []outgoing, refused func(index int, err error) bool) error {
	size := len(records)
	for len(records) > 0 {
		chunk := records[:min(size, len(records))]
		sent := len(chunk)
		err := p.retrier.Do(ctx, func() (err error) {
			chunk, err = p.attempt(ctx, chunk)
			return err
		})
		// What is left of the chunk moves up to the records that follow it.
		records = records[sent-len(chunk):]
		copy(records, chunk)
		switch {
		case err == nil:
		case fault.KindOf(err) != fault.KindBad:
			return err
		case sent > 1: // a broker refuses a whole request, so halve it to find the culprit
			size = max(1, len(chunk)/2)
		case refused(records[0].index, err):
			records = records[1:]
			size = len(records)
		default:
			return nil
		}
	}
	return nil
}

// attempt sends records once. It moves those that failed to the front and
// returns them, with the gravest of their errors. Within a partition they are
// always a suffix, so sending them again keeps the order.
func (p *producer) attempt(ctx context.Context, records []outgoing) (failed []outgoing, gravest error) {
	client, err := p.clients.take(ctx)
	if err != nil {
		return records, err
	}
	client.HoldTo(record.LeaseOf(ctx))
	failures, err := p.flush(ctx, client, records)
	if err != nil {
		return records, err
	}
	topicIsGone := false
	failed = records[:0]
	for i := 0; len(failed) < len(failures); i++ {
		r := &records[i]
		cause := failures[&r.Record]
		if cause == nil {
			continue
		}
		topicIsGone = topicIsGone || errors.Is(cause, kerr.UnknownTopicID) || errors.Is(cause, kerr.UnknownTopicOrPartition)
		if err := produceError(client, r.Topic, cause); fault.KindOf(err) > fault.KindOf(gravest) {
			gravest = err
		}
		failed = append(failed, outgoing{index: r.index, Record: kgo.Record{
			Topic: r.Topic, Key: r.Key, Value: r.Value, Headers: r.Headers, Timestamp: r.Timestamp,
		}})
	}
	if p.clients.put(client); topicIsGone {
		p.clients.closeIdle() // a client never follows a topic that is created again
	}
	return failed, gravest
}

// flush waits for an answer to every record. On an error it has closed the client.
func (p *producer) flush(ctx context.Context, client *kafka.Client, records []outgoing) (failures map[*kgo.Record]error, _ error) {
	var answers sync.WaitGroup
	answers.Add(len(records))
	failures = map[*kgo.Record]error{}
	answered := func(r *kgo.Record, err error) { // franz-go calls it for one record at a time
		if err != nil {
			failures[r] = err
		}
		answers.Done()
	}
	for i := range records {
		client.Produce(ctx, &records[i].Record, answered)
	}
	defer answers.Wait()
	for {
		wait, cancel := context.WithTimeout(ctx, silenceLimit)
		err := client.Flush(wait)
		cancel()
		if err == nil {
			return failures, nil
		}
		err = client.Explain(errors.New("a write is not answered"))
		if ctx.Err() != nil || fault.KindOf(err) == fault.KindFatal {
			client.Close()
			return failures, err
		}
		p.retrier.Report(ctx, err)
	}
}

func produceError(client *kafka.Client, topic string, err error) error {
	kafkaErr, _ := errors.AsType[*kerr.Error](err)
	switch kafkaErr {
	case nil:
		return client.Explain(err)
	case kerr.MessageTooLarge, kerr.RecordListTooLarge:
		return fault.Bad(fmt.Errorf("the record is too large for topic %q; see the topic's max.message.bytes", topic))
	case kerr.InvalidRecord, kerr.InvalidTimestamp:
		return fault.Bad(fmt.Errorf("topic %q refuses the record, as a compacted topic does a null key: %w", topic, err))
	case kerr.UnknownTopicOrPartition, kerr.UnknownTopicID:
		return fault.Transient(fmt.Errorf("topic %q does not exist", topic))
	default:
		return client.Explain(fmt.Errorf("writing to topic %q: %w", topic, err))
	}
}

// reach checks that the cluster answers.
func (p *producer) reach(ctx context.Context) error {
	client, err := p.clients.take(ctx)
	if err != nil {
		return err
	}
	defer p.clients.put(client)
	return client.Reach(ctx)
}

func (p *producer) close() { p.clients.close() }

func kafkaHeaders(headers []record.Header) []kgo.RecordHeader {
	if len(headers) == 0 {
		return nil
	}
	converted := make([]kgo.RecordHeader, len(headers))
	for i, h := range headers {
		converted[i] = kgo.RecordHeader(h)
	}
	return converted
}
