package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/nekton/nekton/internal/client/kafka"
	"github.com/nekton/nekton/internal/plugin"
)

const groupPoll = 100 * time.Millisecond

// As returns a view of another group and topic on the same cluster. It shares s's connections.
func (s *Source) As(group, topic string) *Source {
	other := *s
	other.Group, other.subscription, other.StartOffset, other.readCommitted = group, kafka.Named(topic), "earliest", false
	return &other
}

// Describe returns the group and all its offsets, whichever topics exist.
func (s *Source) Describe(ctx context.Context) (kafka.Group, kadm.OffsetResponses, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	group, committed, err := s.describeGroup(ctx)
	for kerr.IsRetriable(err) && plugin.Sleep(ctx, groupPoll) { // as while a new cluster sets up its coordinators
		group, committed, err = s.describeGroup(ctx)
	}
	if err != nil {
		err = fmt.Errorf("group %q: %w", s.Group, s.explain(err))
	}
	return group, committed, err
}

// AwaitEmpty returns ErrActive if the group still has members after some time.
func (s *Source) AwaitEmpty(ctx context.Context, limit time.Duration) error {
	for deadline := time.Now().Add(limit); ; {
		group, _, err := s.Describe(ctx)
		if err != nil || len(group.Members) == 0 {
			return err
		}
		if time.Now().After(deadline) || !plugin.Sleep(ctx, groupPoll) {
			return fmt.Errorf("group %q is active, with the members %q: %w", s.Group, group.Members, ErrActive)
		}
	}
}

// Forget deletes the group's offsets in some partitions, or the whole group if none is given.
func (s *Source) Forget(ctx context.Context, partitions ...Partition) (err error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if len(partitions) == 0 {
		_, err = s.admin.DeleteGroup(ctx, s.Group)
	} else {
		var set kadm.TopicsSet
		for _, p := range partitions {
			set.Add(p.Topic, p.Number)
		}
		deleted, failure := s.admin.DeleteOffsets(ctx, s.Group, set)
		err = cmp.Or(failure, deleted.Error())
	}
	if err == nil || errors.Is(err, kerr.GroupIDNotFound) {
		return nil
	}
	return fmt.Errorf("deleting offsets of group %q: %w", s.Group, s.explain(err))
}
