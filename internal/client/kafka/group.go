package kafka

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"
)

// Group is a consumer group as its coordinator describes it.
type Group struct {
	Members []Member
	// Allowed is what this user may do with it, if the broker says.
	Allowed []kadm.ACLOperation
}

// Member is a process in a Group.
type Member struct {
	ClientID, Host string
	Assigned       kadm.TopicsSet
}

func (m Member) String() string { return m.ClientID + "@" + strings.TrimPrefix(m.Host, "/") }

// DescribeGroup takes a group that does not exist for an empty one. It sees groups
// on the classic protocol and on Kafka 4's, which each need their own request.
func (c *Client) DescribeGroup(ctx context.Context, name string) (Group, error) {
	admin := kadm.NewClient(c.Client)
	classic, err := admin.DescribeGroups(ctx, name)
	if err = cmp.Or(err, classic.Error()); err != nil && !errors.Is(err, kerr.GroupIDNotFound) {
		return Group{}, err
	}
	group := Group{Allowed: classic[name].AuthorizedOperations}
	for _, m := range classic[name].Members {
		member := Member{ClientID: m.ClientID, Host: m.ClientHost}
		if assigned, ok := m.Assigned.AsConsumer(); ok {
			for _, topic := range assigned.Topics {
				member.Assigned.Add(topic.Topic, topic.Partitions...)
			}
		}
		group.Members = append(group.Members, member)
	}
	if state := classic[name].State; state != "" && state != "Dead" {
		return group, nil
	}

	versions, err := kmsg.NewPtrApiVersionsRequest().RequestWith(ctx, c)
	if err != nil || !kversion.FromApiVersionsResponse(versions).HasKey(kmsg.ConsumerGroupDescribe.Int16()) {
		return group, err
	}
	modern, err := admin.DescribeConsumerGroups(ctx, name)
	if err = cmp.Or(err, modern[name].Err); errors.Is(err, kerr.GroupIDNotFound) || errors.Is(err, kerr.UnsupportedVersion) {
		return group, nil
	}
	group.Allowed = modern[name].AuthorizedOperations
	for _, m := range modern[name].Members {
		group.Members = append(group.Members, Member{m.ClientID, m.ClientHost, m.Assignment})
	}
	return group, err
}
