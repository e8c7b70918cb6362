package kafka

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/nekton/nekton/internal/plugin"
)

// TryBrokers contacts every broker at the address it advertises, which a seed
// that answers says nothing about. It returns whether all of them answer.
func (c *Client) TryBrokers(ctx context.Context, findings plugin.Findings) bool {
	if err := c.Reach(ctx); err != nil {
		findings.Failed(err)
		return false
	}
	c.ReportIdentity(findings)
	metadata, err := c.describe(ctx)
	if err != nil {
		findings.Failed(err)
		return false
	}
	var answering []string
	for _, broker := range metadata.Brokers {
		address := net.JoinHostPort(broker.Host, strconv.Itoa(int(broker.Port)))
		bounded, cancel := context.WithTimeout(ctx, RequestTimeout)
		_, err := c.Broker(int(broker.NodeID)).Request(bounded, kmsg.NewPtrApiVersionsRequest())
		cancel()
		if err != nil {
			findings.Failed(fmt.Errorf("broker %d does not answer at %s, the address that it advertises: %w", broker.NodeID, address, err))
			continue
		}
		answering = append(answering, address)
	}
	if len(answering) < len(metadata.Brokers) {
		return false
	}
	findings.Passed("every broker answers: %s", strings.Join(answering, ", "))
	return true
}

// TryWriting asks whether a topic could be written. It does not create it.
func (c *Client) TryWriting(ctx context.Context, topic string, findings plugin.Findings) {
	metadata, err := c.describe(ctx, topic)
	if err != nil {
		findings.Failed(err)
		return
	}
	for _, described := range metadata.Topics {
		allowed := kadm.DecodeACLOperations(described.AuthorizedOperations)
		switch err := kerr.ErrorForCode(described.ErrorCode); {
		case errors.Is(err, kerr.UnknownTopicOrPartition):
			c.reportMissing(ctx, topic, metadata.Brokers, findings)
		case err != nil:
			findings.Failed(fmt.Errorf("topic %q: %w", topic, err))
		case len(allowed) == 0:
			findings.Passed("topic %q exists", topic)
			findings.Unchecked("the permission to write to topic %q, which the broker does not report", topic)
		case slices.Contains(allowed, kadm.OpWrite):
			findings.Passed("topic %q exists and may be written", topic)
		default:
			findings.Failed(fmt.Errorf("this user may not write to topic %q", topic))
		}
	}
}

func (c *Client) reportMissing(ctx context.Context, topic string, brokers []kmsg.MetadataResponseBroker, findings plugin.Findings) {
	ctx, cancel := context.WithTimeout(ctx, RequestTimeout)
	defer cancel()
	var described kadm.ResourceConfigs
	if len(brokers) > 0 {
		described, _ = kadm.NewClient(c.Client).DescribeBrokerConfigs(ctx, brokers[0].NodeID) // many users may not
	}
	for _, broker := range described {
		for _, config := range broker.Configs {
			if config.Key == "auto.create.topics.enable" && config.MaybeValue() == "false" {
				findings.Failed(fmt.Errorf("topic %q does not exist, and the broker does not create topics on demand", topic))
				return
			}
		}
	}
	findings.Warn("topic %q does not exist; unless the broker creates it on demand, writes will wait for it", topic)
}

func (c *Client) describe(ctx context.Context, topics ...string) (*kmsg.MetadataResponse, error) {
	ctx, cancel := context.WithTimeout(ctx, RequestTimeout)
	defer cancel()
	request := kmsg.NewPtrMetadataRequest()
	request.Topics, request.IncludeTopicAuthorizedOperations = []kmsg.MetadataRequestTopic{}, true // nil would mean all
	for _, topic := range topics {
		request.Topics = append(request.Topics, kmsg.MetadataRequestTopic{Topic: &topic})
	}
	response, err := request.RequestWith(ctx, c)
	if err != nil {
		return nil, c.Explain(err)
	}
	return response, nil
}
