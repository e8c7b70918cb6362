package kafka

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/redpanda-data/benthos/v4/public/service"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/nekton/nekton/internal/client/kafka"
	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/plugin"
)

type startOffset string

const (
	startEarliest  startOffset = "earliest"
	startLatest    startOffset = "latest"
	startCommitted startOffset = "committed"
)

const missedWarn, missedStop = "warn", "stop"

func inputSpec() *service.ConfigSpec {
	return service.NewConfigSpec().
		Categories("Services").
		Summary("Reads Kafka topics as a member of a consumer group, at least once and in order within each partition.").
		Description("Each partition has one batch in the pipeline at a time, and partitions run in parallel. An offset is committed only when its record and all before it are written, skipped or dead-lettered. [Delivery](../delivery.md) has the guarantees, and [Records](../records.md) the metadata. A null value becomes a tombstone.").
		Fields(
			kafka.BrokersField(),
			service.NewStringListField("topics").Description("The topics to read. An item may hold several names, separated by commas.").Example([]string{"orders"}),
			service.NewBoolField("regexp_topics").Description("Take `topics` as regular expressions. One must match a whole name, unless it starts with `^` or ends with `$`. New topics are found within 30 seconds.").Default(false),
			service.NewStringField("consumer_group").Description("The group that shares the partitions and holds the offsets."),
			service.NewStringAnnotatedEnumField("start_offset", map[string]string{
				string(startEarliest):  "At its oldest record.",
				string(startLatest):    "At its end, which is committed at once. A topic or partition that appears while the group is running is read from its start.",
				string(startCommitted): "Nowhere: stop with an error.",
			}).Description("Where to start a partition for which the group has no offset.").Default(string(startEarliest)),
			service.NewStringAnnotatedEnumField("on_error", map[string]string{
				string(fault.Stop):       "Commit nothing from the record on, and exit with status 1.",
				string(fault.Skip):       "Log its position, count it and go on.",
				string(fault.DeadLetter): "Write the original record to `dead_letter_topic` and go on.",
			}).Description("What to do with a bad record. Outages are always waited out.").Default(string(fault.Stop)),
			service.NewStringAnnotatedEnumField("on_missed_records", map[string]string{
				missedWarn: "Log their offsets, count them in `nekton_records_missed` and go on.",
				missedStop: "Deliver what was fetched before them, and stop as on a fatal error.",
			}).Description("What to do when records were deleted before they were read, or the group's offset is past the end of its partition.").Default(missedWarn),
			service.NewStringField("dead_letter_topic").Description("A topic on the same cluster for bad records, as they were read, with Kafka Connect's `__connect.errors.*` headers.").Default(""),
			service.NewObjectField("batching",
				service.NewIntField("count").Description("The most records in a batch. 0 sets no limit.").Default(500),
				service.NewIntField("byte_size").Description("A batch is sent once its keys, values and headers reach this size. 0 sets no limit.").Default(0),
				service.NewDurationField("period").Description("How long a batch's first record may wait for more. While the partition has a backlog, anything above 0 counts as at least 50ms.").Default("5ms"),
			).Description("When a partition's batch is sent: at the first of these limits, or when `max_buffered_bytes` is reached."),
			service.NewIntField("max_buffered_bytes").
				Description(fmt.Sprintf("The budget for records that are fetched and not yet written, over all partitions. A record counts as its size plus %d bytes. At the limit, batches are sent early and fetching waits. Processors may add as much again before their batch is cut short.", entryOverhead)).
				Default(64<<20),
			service.NewDurationField("fetch_interval").Description("How often to fetch while there is no backlog, at most `1s`. On a quiet topic that saves most of the CPU, and delays a record by up to this much. `0s` fetches each record as it arrives.").Default("50ms"),
			service.NewBoolField("read_committed").Description("Read only what committed transactions wrote.").Default(false).Advanced(),
			service.NewDurationField("commit_period").Description("How often offsets are committed. After a crash, up to this much is delivered again.").Default("1s").Advanced(),
			service.NewDurationField("session_timeout").Description("How long the group waits for a member that has crashed. A slow output does not count against it.").Default("45s").Advanced(),
			service.NewDurationField("rebalance_timeout").Description("How long the group waits for its members to rejoin.").Default("60s").Advanced(),
			service.NewDurationField("revoke_timeout").Description("How long handing a partition over may take. Its batch gets half of this to finish, is then cancelled, and gets the rest to leave the pipeline.").Default("10s").Advanced(),
			service.NewStringField("instance_id").Description("A static member id, unique to this process, with which it keeps its partitions through a restart.").Default("").Advanced(),
			service.NewStringField("rack").Description("This process's rack, to fetch from a nearby replica.").Default("").Advanced(),
		).
		Fields(kafka.SecurityFields()...)
}

type inputConfig struct {
	cluster                          kafka.Cluster
	subscription                     kafka.Subscription
	group                            string
	start                            startOffset
	onError                          fault.Policy
	deadLetterTopic                  string
	batching                         batching
	budget                           int
	readCommitted                    bool
	commitPeriod                     time.Duration
	revokeTimeout                    time.Duration
	fetchInterval                    time.Duration
	stopOnMissed                     bool
	clientID, instanceID             string
	sessionTimeout, rebalanceTimeout time.Duration
	groupOptions                     []kgo.Opt
}

func readInputConfig(c plugin.Config) *inputConfig {
	limits := c.In("batching")
	conf := &inputConfig{
		cluster:         kafka.Read(c),
		subscription:    kafka.ReadSubscription(c),
		group:           c.NonBlank("consumer_group"),
		start:           plugin.Enum(c, "start_offset", startEarliest, startLatest, startCommitted),
		onError:         plugin.Enum(c, "on_error", fault.Stop, fault.Skip, fault.DeadLetter),
		deadLetterTopic: strings.TrimSpace(c.String("dead_letter_topic")),
		batching: batching{
			count:  orUnlimited(limits.Int("count", 0)),
			bytes:  orUnlimited(limits.Int("byte_size", 0)),
			period: limits.Duration("period", 0),
		},
		budget:           c.Int("max_buffered_bytes", 1024),
		readCommitted:    c.Bool("read_committed"),
		commitPeriod:     c.Duration("commit_period", 10*time.Millisecond),
		revokeTimeout:    c.Duration("revoke_timeout", 0),
		stopOnMissed:     plugin.Enum(c, "on_missed_records", missedWarn, missedStop) == missedStop,
		fetchInterval:    c.Duration("fetch_interval", 0),
		clientID:         c.String("client_id"),
		instanceID:       c.String("instance_id"),
		sessionTimeout:   c.Duration("session_timeout", time.Second),
		rebalanceTimeout: c.Duration("rebalance_timeout", time.Second),
	}
	if conf.fetchInterval > time.Second {
		c.Failf("fetch_interval", "must be at most 1s; to collect larger batches, raise batching.period")
	}
	if conf.deadLetterTopic != "" {
		c.Check("dead_letter_topic", kafka.CheckTopic(conf.deadLetterTopic))
	} else if conf.onError == fault.DeadLetter {
		c.Failf("dead_letter_topic", "is needed with on_error: dead_letter")
	}

	conf.groupOptions = []kgo.Opt{
		kgo.ConsumerGroup(conf.group),
		kgo.Balancers(kgo.CooperativeStickyBalancer()),
		kgo.SessionTimeout(conf.sessionTimeout),
		kgo.HeartbeatInterval(min(conf.sessionTimeout/3, 3*time.Second)), // members learn of a rebalance from it
		kgo.RebalanceTimeout(conf.rebalanceTimeout),
		kgo.ConsumeStartOffset(kgo.NewOffset().AtStart()),
		kgo.ConsumeResetOffset(kgo.NoResetOffset()), // franz-go would pass over deleted records in silence
		kgo.Rack(c.String("rack")),
	}
	if conf.readCommitted {
		conf.groupOptions = append(conf.groupOptions, kgo.FetchIsolationLevel(kgo.ReadCommitted()))
	}
	if conf.start == startCommitted {
		conf.groupOptions = append(conf.groupOptions, kgo.ConsumeStartOffset(kgo.NewOffset().AtCommitted()))
	}
	return conf
}

const unlimited = math.MaxInt

func orUnlimited(limit int) int {
	if limit == 0 {
		return unlimited
	}
	return limit
}

// warnings names the batching limits that the budget never lets a batch reach.
func (conf *inputConfig) warnings() (warnings []string) {
	const advice = "so max_buffered_bytes (%d) always cuts batches first; raise it to hold a batch for each partition"
	if count := conf.batching.count; count != unlimited && count > conf.budget/entryOverhead {
		warnings = append(warnings, fmt.Sprintf("batching.count (%d) can never be reached: even empty records count %d bytes each, "+advice, count, entryOverhead, conf.budget))
	}
	if bytes := conf.batching.bytes; bytes != unlimited && bytes > conf.budget {
		warnings = append(warnings, fmt.Sprintf("batching.byte_size (%d) can never be reached: it is over the budget, "+advice, bytes, conf.budget))
	}
	return warnings
}
