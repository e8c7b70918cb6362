package kafka

import (
	"context"
	"fmt"
	"slices"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/nekton/nekton/internal/client/kafka"
	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/record"
)

func init() {
	plugin.RegisterOutputProbe("kafka", func(c plugin.Config, _ *service.Resources) (plugin.Reacher, error) {
		p := &outputProbe{output: readOutput(c)}
		if err := c.Err(); err != nil {
			return nil, err
		}
		var err error
		p.client, err = p.output.cluster.NewClient()
		return p, err
	})
}

type outputProbe struct {
	output *output // without a producer
	client *kafka.Client
	topics []string // where the previews went
}

func (p *outputProbe) Preview(previewed *record.Record) (string, error) {
	var r kgo.Record
	if err := p.output.encoder(plugin.NewBatch(*previewed))(0, &r); err != nil {
		return "", err
	}
	if !slices.Contains(p.topics, r.Topic) {
		p.topics = append(p.topics, r.Topic)
	}
	if p.output.key != nil {
		return fmt.Sprintf("topic %s, under the key %q", r.Topic, r.Key), nil
	}
	return "topic " + r.Topic, nil
}

func (p *outputProbe) Try(ctx context.Context, findings plugin.Findings) {
	if !p.client.TryBrokers(ctx, findings) {
		return
	}
	if topic, static := p.output.topic.Static(); static {
		p.topics = []string{topic}
	} else {
		findings.Unchecked("the topics that other records would go to")
	}
	for _, topic := range p.topics {
		p.client.TryWriting(ctx, topic, findings)
	}
}

// Reach needs only one broker to answer, since a cluster is made to survive the loss of others.
func (p *outputProbe) Reach(ctx context.Context) error { return p.client.Reach(ctx) }

func (p *outputProbe) Close(context.Context) error {
	p.client.Close()
	return nil
}
