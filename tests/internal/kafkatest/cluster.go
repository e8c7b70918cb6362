// Package kafkatest gives tests a Kafka cluster on loopback: franz-go's
// in-process one, or Apache Kafka itself.
package kafkatest

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/nekton/nekton/tests/internal/harness"
)

// Cluster is a test's own view of a cluster.
type Cluster struct {
	Address string
	Admin   *kadm.Client

	t       testing.TB
	options []kgo.Opt
	client  *kgo.Client
}

// Fake is an in-process cluster, which can be told to misbehave.
type Fake struct {
	*Cluster
	Server *kfake.Cluster
}

// StartFake starts a single in-process broker.
func StartFake(t testing.TB, options ...kfake.Opt) Fake {
	t.Helper()
	server, err := kfake.NewCluster(append([]kfake.Opt{kfake.NumBrokers(1), kfake.GroupMinSessionTimeout(time.Second)}, options...)...)
	require.NoError(t, err)
	t.Cleanup(server.Close)
	return Fake{Connect(t, server.ListenAddrs()[0]), server}
}

// Connect returns a view of the cluster at an address, or several with commas between.
func Connect(t testing.TB, address string, options ...kgo.Opt) *Cluster {
	t.Helper()
	c := &Cluster{Address: address, t: t, options: append(options, kgo.SeedBrokers(strings.Split(address, ",")...), kgo.MetadataMinAge(10*time.Millisecond))}
	c.client = c.Client(kgo.RecordPartitioner(pinnable{}), kgo.UnknownTopicRetries(-1))
	c.Admin = kadm.NewClient(c.client)
	return c
}

// For returns the same view, reporting to a subtest.
func (c *Cluster) For(t testing.TB) *Cluster {
	view := *c
	view.t = t
	return &view
}

// Client returns a new client, which is closed when the test ends.
func (c *Cluster) Client(options ...kgo.Opt) *kgo.Client {
	c.t.Helper()
	client, err := kgo.NewClient(append(options, c.options...)...)
	require.NoError(c.t, err)
	c.t.Cleanup(client.Close)
	return client
}

func (c *Cluster) context() context.Context {
	ctx, cancel := context.WithTimeout(context.Background(), harness.Patience)
	c.t.Cleanup(cancel)
	return ctx
}

// CreateTopic creates a topic, with settings given as name, value, name, value.
func (c *Cluster) CreateTopic(name string, partitions int32, settings ...string) {
	c.t.Helper()
	configs := map[string]*string{}
	for i := 0; i < len(settings); i += 2 {
		configs[settings[i]] = &settings[i+1]
	}
	_, err := c.Admin.CreateTopic(c.context(), partitions, 1, configs, name)
	require.NoError(c.t, err)
}

// Produce writes records to a topic. One with a key goes where Java would put
// it, unless its Partition is above 0; one without goes to its Partition.
func (c *Cluster) Produce(topic string, records ...*kgo.Record) {
	c.t.Helper()
	for _, r := range records {
		r.Topic = topic
	}
	require.NoError(c.t, c.client.ProduceSync(c.context(), records...).FirstErr())
}

// ProduceValues writes records without keys to partition 0.
func (c *Cluster) ProduceValues(topic string, values ...string) {
	c.t.Helper()
	records := make([]*kgo.Record, len(values))
	for i, value := range values {
		records[i] = &kgo.Record{Value: []byte(value)}
	}
	c.Produce(topic, records...)
}

// Count returns how many records a topic has been given, or -1 if the cluster
// cannot say at the moment.
func (c *Cluster) Count(topic string) (total int) {
	ends, err := c.Admin.ListEndOffsets(c.context(), topic)
	if err != nil || ends.Error() != nil {
		return -1
	}
	ends.Each(func(end kadm.ListedOffset) { total += int(end.Offset) })
	return total
}

// Records returns all that a topic holds now, in order within each partition.
func (c *Cluster) Records(topic string) []*kgo.Record {
	c.t.Helper()
	return c.WaitForRecords(topic, 0)
}

// WaitForRecords is Records, once the topic holds at least n.
func (c *Cluster) WaitForRecords(topic string, n int) []*kgo.Record {
	c.t.Helper()
	count := 0
	harness.Until(c.t, "topic "+topic+" has enough records", func() bool {
		count = c.Count(topic)
		return count >= n
	})
	reader := c.Client(kgo.ConsumeTopics(topic), kgo.KeepControlRecords())
	defer reader.Close()
	var records []*kgo.Record
	for ctx := c.context(); len(records) < count; {
		fetches := reader.PollFetches(ctx)
		require.NoError(c.t, fetches.Err())
		records = append(records, fetches.Records()...)
	}
	return records
}

// Values returns the records' values.
func Values(records []*kgo.Record) []string {
	values := make([]string, len(records))
	for i, r := range records {
		values[i] = string(r.Value)
	}
	return values
}

// Committed returns the sum of a group's offsets on a topic, or -1 if the
// cluster cannot say at the moment.
func (c *Cluster) Committed(group, topic string) (total int) {
	offsets, err := c.Admin.FetchOffsets(c.context(), group)
	if err != nil && !isUnknownGroup(err) {
		return -1
	}
	for _, offset := range offsets[topic] {
		total += int(max(offset.At, 0))
	}
	return total
}

// WaitForGroup waits until the group has committed all that the topic holds.
func (c *Cluster) WaitForGroup(group, topic string) {
	c.t.Helper()
	harness.Until(c.t, "group "+group+" has caught up", func() bool {
		count := c.Count(topic)
		return count >= 0 && c.Committed(group, topic) == count
	})
}

// Owners returns how many members of a stable group hold partitions.
func (c *Cluster) Owners(group string) (owners int) {
	groups, err := c.Admin.DescribeGroups(c.context(), group)
	if err != nil || groups[group].State != "Stable" {
		return 0
	}
	for _, member := range groups[group].Members {
		if assigned, ok := member.Assigned.AsConsumer(); ok && len(assigned.Topics) > 0 {
			owners++
		}
	}
	return owners
}

func isUnknownGroup(err error) bool { return errors.Is(err, kerr.GroupIDNotFound) }

type pinnable struct{}

func (p pinnable) ForTopic(string) kgo.TopicPartitioner { return p }
func (pinnable) RequiresConsistency(*kgo.Record) bool   { return true }

func (pinnable) Partition(r *kgo.Record, partitions int) int {
	if r.Key == nil || r.Partition > 0 {
		return int(r.Partition)
	}
	return murmur2.Partition(r, partitions)
}

var murmur2 = kgo.StickyKeyPartitioner(nil).ForTopic("")
