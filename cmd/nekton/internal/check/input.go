package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/nekton/nekton/cmd/nekton/internal/display"
	"github.com/nekton/nekton/internal/client/kafka/source"
	"github.com/nekton/nekton/internal/pipeline"
)

// feed is an input and the records taken from it.
type feed struct {
	pipeline.Input
	records []*kgo.Record
}

// tryInput returns the records to try.
func (k *check) tryInput(ctx context.Context, input *pipeline.Component) []*kgo.Record {
	findings := k.report.about(input.String())
	if input.Name != "kafka" {
		findings.Unchecked("the input and its records, since only a kafka input can be read without consuming")
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, k.timeout)
	defer cancel()
	records, err := k.trySource(ctx, input, findings)
	if err != nil {
		findings.Failed(err)
	}
	if len(records) == 0 {
		findings.Unchecked("what becomes of its records, since none was read")
	}
	return records
}

func (k *check) trySource(ctx context.Context, input *pipeline.Component, findings *findings) ([]*kgo.Record, error) {
	s, err := source.Open(input)
	if err != nil {
		return nil, cmp.Or(errors.Unwrap(err), err) // the findings name the input already
	}
	defer s.Close()
	if !s.Client.TryBrokers(ctx, findings) {
		return nil, nil
	}
	if topic := input.Text("dead_letter_topic"); topic != "" {
		s.Client.TryWriting(ctx, topic, k.report.about(input.String()+", dead letters"))
	}
	state, err := s.State(ctx)
	if err != nil {
		return nil, err
	}
	describe(s, state, findings)
	return sample(ctx, s, state.Partitions, k.records)
}

func describe(s *source.Source, state source.State, findings *findings) {
	if state.Missing != nil {
		findings.Failed(state.Missing)
	}
	findings.Passed("%s to read, in %s", display.Count(len(state.Partitions), "partition"), strings.Join(state.Topics, ", "))
	var lag int64
	uncommitted := 0
	for _, p := range state.Partitions {
		lag += p.Lag()
		if p.Committed < 0 {
			uncommitted++
		} else if p.Expired() || p.PastEnd {
			findings.Warn("%v: the committed offset is %d, but the partition starts at %d and ends at %d", p, p.Committed, p.Start, p.End)
		}
	}
	switch {
	case !state.MayJoin:
		findings.Failed(fmt.Errorf("this user may not join group %q", s.Group))
	case uncommitted > 0 && s.StartOffset == "committed":
		findings.Failed(fmt.Errorf("group %q has no offset for %s, and start_offset is committed", s.Group, display.Count(uncommitted, "partition")))
	default:
		findings.Passed("group %q has %s and a lag of %d", s.Group, display.Count(state.Members, "member"), lag)
	}
}

// sample takes up to n records, spread over the partitions: those that the group
// would read next, or the newest if it has caught up.
func sample(ctx context.Context, s *source.Source, partitions []source.Partition, n int) (sampled []*kgo.Record, err error) {
	waiting := slices.DeleteFunc(slices.Clone(partitions), func(p source.Partition) bool { return p.Lag() == 0 })
	sampled, err = spread(waiting, n, func(p source.Partition) ([]*kgo.Record, error) { return s.Read(ctx, p, p.Next, n) })
	if err != nil || len(sampled) > 0 {
		return sampled, err
	}
	return spread(partitions, n, func(p source.Partition) ([]*kgo.Record, error) {
		window := 2 * n // a transaction's marker may follow each record
		records, err := s.Read(ctx, p, max(p.Start, p.End-int64(window)), window)
		return records[max(0, len(records)-n):], err
	})
}

// spread takes records from the partitions in turn, and returns them in order.
func spread(partitions []source.Partition, n int, read func(source.Partition) ([]*kgo.Record, error)) (taken []*kgo.Record, err error) {
	var queues [][]*kgo.Record
	for _, p := range partitions {
		if len(queues) == n {
			break
		}
		records, err := read(p)
		if err != nil {
			return nil, err
		}
		if len(records) > 0 {
			queues = append(queues, records)
		}
	}
	for turn := range n {
		for _, queue := range queues {
			if turn < len(queue) && len(taken) < n {
				taken = append(taken, queue[turn])
			}
		}
	}
	slices.SortStableFunc(taken, func(a, b *kgo.Record) int {
		return cmp.Or(cmp.Compare(a.Topic, b.Topic), cmp.Compare(a.Partition, b.Partition))
	})
	return taken, nil
}
