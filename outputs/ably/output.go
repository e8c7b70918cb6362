package ably

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/record"
)

func init() {
	plugin.RegisterOutput("ably", outputSpec(), plugin.LintWith(readOutput), newOutput)
}

func outputSpec() *service.ConfigSpec {
	return service.NewConfigSpec().
		Categories("Services").
		Summary("Publishes records to Ably channels that are named after their fields.").
		Description(`Each channel gets a partition's records in order. Throttling and outages are retried with the same message ids, so Ably drops what it already has. A message that Ably will never accept is a bad record. Bad credentials and a disabled account stop the pipeline.

The key and the headers travel in `+"`extras`"+`. A tombstone becomes a message with no `+"`data`"+`, and fails to map if a template has a path below `+"`value`"+`.`).
		Fields(
			service.NewStringField("key").
				Description("An API key that may publish, as `app.keyId:secret`.").Secret(),
			service.NewStringField("client_id").
				Description("The client id that subscribers see on each message.").Default(""),
		).
		Fields(mapperFields()...).
		Fields(
			service.NewStringAnnotatedEnumField("on_failed_mapping", map[string]string{
				"stop": "Stop the pipeline.",
				"skip": "Log the failure and drop the record.",
				"dlq":  "Write the record to the input's `dead_letter_topic`.",
			}).Description("What happens to a record that gives no valid channel or name. If unset, the input's `on_error` decides.").Optional(),
			service.NewIntField("max_message_bytes").
				Description("The account's limit on the size of a message, which also bounds the messages that are published to a channel together. Pro and Enterprise plans allow 262144. A larger message is a bad record.").
				Default(64<<10),
			rateLimitsField(),
			service.NewIntField("requests_per_batch").
				Description("How many requests one batch may have on the wire, each for different channels. Order holds at any value.").
				Default(10).Advanced(),
		).
		Fields(endpointFields()...).
		Example("A channel for each team", "Records with no `teamId` are dropped.", `
output:
  ably:
    key: ${ABLY_API_KEY}
    channel: "chat-#{value.teamId}"
    message_name: "#{topic}"
    on_failed_mapping: skip
`)
}

var mappingPolicies = map[string]fault.Policy{"stop": fault.Stop, "skip": fault.Skip, "dlq": fault.DeadLetter}

// pushWarningInterval keeps a producer's faulty push headers from flooding the log.
const pushWarningInterval = 10 * time.Second

type output struct {
	mapper           *mapper
	endpoint         endpoint
	pacer            *pacer
	clientID         string
	maxMessageBytes  int
	requestsPerBatch int

	client      *client
	retrier     *plugin.Retrier
	latency     *service.MetricTimer
	log         *service.Logger
	pushWarning atomic.Int64 // when the last one was
}

// readOutput leaves the key alone, since lint runs without secrets.
func readOutput(c plugin.Config) *output {
	o := &output{
		mapper:           readMapper(c),
		endpoint:         readEndpoint(c),
		pacer:            readPacer(c.In("rate_limits")),
		clientID:         c.String("client_id"),
		maxMessageBytes:  c.Int("max_message_bytes", 1),
		requestsPerBatch: c.Int("requests_per_batch", 1),
	}
	o.mapper.onFailedMapping = mappingPolicies[plugin.Enum(c, "on_failed_mapping", "stop", "skip", "dlq")]
	if o.clientID == "*" {
		c.Failf("client_id", `"*" is reserved by Ably`)
	}
	return o
}

func newOutput(c plugin.Config, res *service.Resources) (plugin.Sink, error) {
	o := readOutput(c)
	key := c.NonBlank("key")
	if err := c.Err(); err != nil {
		return nil, err
	}
	o.retrier, o.log = plugin.NewRetrier(res, plugin.Forever), res.Logger()
	o.latency = res.Metrics().NewTimer("nekton_ably_publish_ns")
	var err error
	o.client, err = newClient(o.endpoint, key, o.clientID)
	return o, err
}

// Connect does nothing: only a publish shows whether the key may publish.
func (o *output) Connect(context.Context) error { return nil }

func (o *output) Write(ctx context.Context, batch *plugin.Batch) error {
	p := publication{output: o, batch: batch, end: len(batch.Records)}
	byChannel := map[string]*queue{}
	for i, rec := range batch.Good() {
		m, err := o.prepare(rec)
		if err != nil {
			batch.Fail(i, err)
			continue
		}
		m.index = i
		q := byChannel[m.channel]
		if q == nil {
			q = new(queue)
			byChannel[m.channel] = q
			p.queues = append(p.queues, q)
		}
		q.waiting = append(q.waiting, m)
	}
	return p.run(ctx)
}

func (o *output) prepare(rec *record.Record) (*message, error) {
	m, err := o.mapper.message(rec)
	if err != nil {
		return nil, err
	}
	if m.size += len(o.clientID); m.size > o.maxMessageBytes {
		return nil, fmt.Errorf("the message has %d bytes with its name and extras; max_message_bytes is %d", m.size, o.maxMessageBytes)
	}
	if !fitsRequest(m) {
		return nil, fmt.Errorf("as JSON, the message and its channel's name pass Ably's limit of %d bytes for a request", maxBodyBytes)
	}
	if m.pushErr != nil {
		now, last := time.Now().UnixNano(), o.pushWarning.Load()
		if now-last >= int64(pushWarningInterval) && o.pushWarning.CompareAndSwap(last, now) {
			o.log.Warnf("Publishing without a push notification, because header %s is unusable: %v", pushHeader, m.pushErr)
		}
	}
	return m, nil
}

func (o *output) Close(context.Context) error {
	o.client.close()
	return nil
}
