package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/nekton/nekton/internal/client/kafka"
	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/plugin"
)

const (
	writeTimeout = 10 * time.Second
	// largestRecord is before compression. The broker's own limit is on what is left after it.
	largestRecord = 16 << 20
)

// journal is an ordered log of keyed records, each of which is applied once it is read back.
type journal interface {
	append(ctx context.Context, records ...*kgo.Record) error
	// sync returns once all that anybody has appended so far is applied.
	sync(ctx context.Context) error
}

// memory is the journal of a worker that has no cluster.
type memory struct {
	apply func([]*kgo.Record)
	mu    sync.Mutex
	next  int64
}

func (m *memory) append(_ context.Context, records ...*kgo.Record) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, r := range records {
		r.Offset, m.next = m.next, m.next+1
	}
	m.apply(records)
	return nil
}

func (*memory) sync(context.Context) error { return nil }

// topic is a journal in a Kafka topic of one partition.
type topic struct {
	name  string
	apply func([]*kgo.Record)
	log   *slog.Logger

	mu       sync.Mutex
	client   *kafka.Client
	next     int64         // the offset after the last that is applied
	advanced chan struct{} // closed and replaced when next moves
	stop     func()
}

// create makes the topic unless it is there, and refuses one that would lose records.
func create(ctx context.Context, client *kafka.Client, name string, replicas int16) error {
	admin := kadm.NewClient(client.Client)
	survey, err := client.Survey(ctx, kafka.Named(name))
	if err != nil {
		return err
	}
	if survey.Topics == nil {
		// Compaction never touches the newest segment, and the default one is a gigabyte.
		settings := map[string]*string{"cleanup.policy": new("compact"), "segment.bytes": new("67108864")}
		_, err := admin.CreateTopic(ctx, 1, cmp.Or(replicas, int16(min(survey.Brokers, 3))), settings, name)
		if refusal, ok := errors.AsType[*kerr.Error](err); ok && !refusal.Retriable && refusal != kerr.TopicAlreadyExists && refusal != kerr.InvalidReplicationFactor {
			return fault.Fatal(fmt.Errorf("cannot create topic %s; create it with one partition and cleanup.policy=compact: %w", name, err))
		} else if !errors.Is(err, kerr.TopicAlreadyExists) {
			return explain(client, name, err)
		}
	}
	if partitions := survey.Shapes[name].Partitions; partitions > 1 {
		return fault.Fatal(fmt.Errorf("topic %s has %d partitions, and needs exactly one to keep its records in order", name, partitions))
	}
	described, _ := admin.DescribeTopicConfigs(ctx, name) // many users may not
	for _, resource := range described {
		for _, setting := range resource.Configs {
			if setting.Key == "cleanup.policy" && setting.MaybeValue() != "compact" {
				return fault.Fatal(fmt.Errorf("topic %s has cleanup.policy=%s, so Kafka would delete what the workers keep there; set it to compact", name, setting.MaybeValue()))
			}
		}
	}
	return nil
}

func explain(client *kafka.Client, name string, err error) error {
	if shards, ok := errors.AsType[*kadm.ShardErrors](err); ok && len(shards.Errs) > 0 {
		err = shards.Errs[0].Err
	}
	if err != nil {
		return fmt.Errorf("topic %s: %w", name, client.Explain(err))
	}
	return nil
}

// offsetIn returns the offset of the topic's one partition.
func offsetIn(listed kadm.ListedOffsets, name string, err error) (int64, error) {
	offset, found := listed.Lookup(name, 0)
	if err = cmp.Or(err, offset.Err); err == nil && !found {
		err = kerr.UnknownTopicOrPartition
	}
	return offset.Offset, err
}

// connect starts to follow the topic from t.next, in place of any earlier connection.
func (t *topic) connect(cluster kafka.Cluster) error {
	t.close()
	t.mu.Lock()
	defer t.mu.Unlock()
	client, err := cluster.NewClient(
		kgo.ConsumePartitions(map[string]map[int32]kgo.Offset{t.name: {0: kgo.NewOffset().At(t.next)}}),
		kgo.DefaultProduceTopic(t.name), kgo.ProducerLinger(0), kgo.ProducerBatchMaxBytes(largestRecord), kgo.ProducerBatchCompression(kgo.SnappyCompression()),
		// An idempotent write cannot be given up, and a repeated record does no harm here.
		kgo.DisableIdempotentWrite(), kgo.RecordDeliveryTimeout(writeTimeout),
	)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(context.Background())
	var following sync.WaitGroup
	following.Go(func() { t.follow(ctx, client) })
	t.client, t.stop = client, func() {
		cancel()
		following.Wait()
		client.Close()
	}
	return nil
}

func (t *topic) follow(ctx context.Context, client *kafka.Client) {
	for {
		fetches := client.PollFetches(ctx)
		if records := fetches.Records(); len(records) > 0 {
			t.apply(records)
			t.mu.Lock()
			t.next = records[len(records)-1].Offset + 1
			close(t.advanced)
			t.advanced = make(chan struct{})
			t.mu.Unlock()
		}
		if err := fetches.Err(); ctx.Err() != nil {
			return
		} else if err != nil {
			t.log.Warn("Cannot read " + explain(client, t.name, err).Error())
			plugin.Sleep(ctx, plugin.Forever.Max)
		}
	}
}

func (t *topic) state() (client *kafka.Client, next int64, advanced <-chan struct{}) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.client, t.next, t.advanced
}

func (t *topic) append(ctx context.Context, records ...*kgo.Record) error {
	client, _, _ := t.state()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), writeTimeout) // a client that hangs up must not cut a change in two
	defer cancel()
	return explain(client, t.name, client.ProduceSync(ctx, records...).FirstErr())
}

func (t *topic) sync(ctx context.Context) error {
	client, _, _ := t.state()
	listed, err := kadm.NewClient(client.Client).ListEndOffsets(ctx, t.name)
	end, err := offsetIn(listed, t.name, err)
	for err == nil {
		_, next, advanced := t.state()
		if next >= end {
			return nil
		}
		select {
		case <-advanced:
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
	return explain(client, t.name, err)
}

func (t *topic) close() {
	t.mu.Lock()
	stop := t.stop
	t.stop = nil
	t.mu.Unlock()
	if stop != nil {
		stop()
	}
}
