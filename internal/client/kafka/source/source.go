// Package source looks at what a kafka input reads, from outside its consumer
// group. Only the commits, Forget and Hold change anything.
package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/nekton/nekton/internal/client/kafka"
	"github.com/nekton/nekton/internal/pipeline"
	"github.com/nekton/nekton/internal/plugin"
)

// patience bounds one call, which may take several requests.
const patience = 20 * time.Second

// ErrActive is why a group's offsets cannot be changed.
var ErrActive = errors.New("stop every process that uses it first; one that crashed or has an instance_id stays a member for its session_timeout")

// Source is a kafka input's cluster, topics and group.
type Source struct {
	Client *kafka.Client
	Group  string
	// StartOffset is where a partition without a committed offset starts.
	StartOffset string
	// DeadLetterTopic may be empty.
	DeadLetterTopic string

	cluster       kafka.Cluster
	subscription  kafka.Subscription
	readCommitted bool
	admin         *kadm.Client
}

// Open reads a kafka input's settings. It does not connect.
func Open(input *pipeline.Component) (*Source, error) {
	parsed, err := input.Parsed()
	if err != nil {
		return nil, err
	}
	c := plugin.NewConfig(parsed)
	s := &Source{
		Group:           c.NonBlank("consumer_group"),
		StartOffset:     plugin.Enum(c, "start_offset", "earliest", "latest", "committed"),
		DeadLetterTopic: strings.TrimSpace(c.String("dead_letter_topic")),
		cluster:         kafka.Read(c),
		subscription:    kafka.ReadSubscription(c),
		readCommitted:   c.Bool("read_committed"),
	}
	if err := c.Err(); err != nil {
		return nil, fmt.Errorf("%v: %w", input, err)
	}
	if s.Client, err = s.cluster.NewClient(); err != nil {
		return nil, err
	}
	s.admin = kadm.NewClient(s.Client.Client)
	return s, nil
}

// Close drops the connections.
func (s *Source) Close() { s.Client.Close() }

// Partition is where the group stands in one partition.
type Partition struct {
	Topic  string
	Number int32
	// Start is the oldest offset, and End the one after the newest that the input may read.
	Start, End int64
	Committed  int64 // negative if there is none
	// PastEnd is set if the log has not reached Committed, as when a topic is created anew.
	PastEnd bool
	// Next is where the input would start now. An open transaction can hold End before it.
	Next  int64
	Owner string // empty if there is none
	// Metadata is what was committed with the offset.
	Metadata string
}

func (p Partition) String() string { return fmt.Sprintf("topic %s, partition %d", p.Topic, p.Number) }

// Lag counts the offsets still to be read.
func (p Partition) Lag() int64 { return max(p.End-p.Next, 0) }

// Expired reports whether records were deleted before the group read them.
func (p Partition) Expired() bool { return 0 <= p.Committed && p.Committed < p.Start }

// State is the group and its partitions at one moment.
type State struct {
	Topics     []string
	Partitions []Partition // in order
	Members    int
	// MayJoin is false if the broker says that the group is not this user's to read.
	MayJoin bool
	// Missing names the topics that do not exist.
	Missing error
}

// State fails if none of the topics exists.
func (s *Source) State(ctx context.Context) (State, error) {
	if err := s.Client.Reach(ctx); err != nil {
		return State{}, err
	}
	survey, err := s.Client.Survey(ctx, s.subscription)
	if err != nil || len(survey.Topics) == 0 {
		return State{}, cmp.Or(err, survey.Missing)
	}
	// In this order, a running group's offsets cannot pass the ends.
	group, committed, err := s.Describe(ctx)
	if err != nil {
		return State{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	starts, err := s.listed(s.admin.ListStartOffsets(ctx, survey.Topics...))
	if err != nil {
		return State{}, err
	}
	logEnds, err := s.listed(s.admin.ListEndOffsets(ctx, survey.Topics...))
	ends := logEnds
	if err == nil && s.readCommitted {
		ends, err = s.listed(s.admin.ListCommittedOffsets(ctx, survey.Topics...))
	}
	if err != nil {
		return State{}, err
	}

	allowed := group.Allowed
	state := State{
		Topics: survey.Topics, Missing: survey.Missing, Members: len(group.Members),
		MayJoin: len(allowed) == 0 || slices.Contains(allowed, kadm.OpRead),
	}
	starts.Each(func(start kadm.ListedOffset) {
		end, _ := ends.Lookup(start.Topic, start.Partition)
		p := Partition{Topic: start.Topic, Number: start.Partition, Start: start.Offset, End: max(end.Offset, start.Offset), Committed: -1}
		if offset, ok := committed.Lookup(p.Topic, p.Number); ok {
			logEnd, _ := logEnds.Lookup(p.Topic, p.Number)
			p.Committed, p.PastEnd, p.Metadata = offset.At, offset.At > logEnd.Offset, offset.Metadata
		}
		p.Next, p.Owner = s.next(p), owner(group, p)
		state.Partitions = append(state.Partitions, p)
	})
	slices.SortFunc(state.Partitions, func(a, b Partition) int {
		return cmp.Or(cmp.Compare(a.Topic, b.Topic), cmp.Compare(a.Number, b.Number))
	})
	return state, nil
}

func (s *Source) next(p Partition) int64 {
	switch {
	case (p.Committed < 0 || p.PastEnd) && s.StartOffset == "latest":
		return p.End
	case p.PastEnd:
		return p.Start
	}
	return max(p.Committed, p.Start)
}

// describeGroup takes a group that does not exist for an empty one.
func (s *Source) describeGroup(ctx context.Context) (kafka.Group, kadm.OffsetResponses, error) {
	group, err := s.Client.DescribeGroup(ctx, s.Group)
	if err != nil {
		return group, nil, err
	}
	committed, err := s.admin.FetchOffsets(ctx, s.Group)
	if err = cmp.Or(err, committed.Error()); errors.Is(err, kerr.GroupIDNotFound) {
		err = nil
	}
	return group, committed, err
}

func owner(group kafka.Group, p Partition) string {
	for _, member := range group.Members {
		if member.Assigned.Lookup(p.Topic, p.Number) {
			return member.String()
		}
	}
	return ""
}

// OffsetsAt returns each partition's first offset with a timestamp at or after
// a time, or its end if there is none.
func (s *Source) OffsetsAt(ctx context.Context, at time.Time, partitions []Partition) ([]int64, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var topics []string
	for _, p := range partitions {
		topics = append(topics, p.Topic)
	}
	// A negative timestamp would ask for something else.
	listed, err := s.listed(s.admin.ListOffsetsAfterMilli(ctx, max(at.UnixMilli(), 0), slices.Compact(topics)...))
	if err != nil {
		return nil, err
	}
	offsets := make([]int64, len(partitions))
	for i, p := range partitions {
		found, ok := listed.Lookup(p.Topic, p.Number)
		if !ok || found.Offset < 0 {
			return nil, fmt.Errorf("%v: the broker gave no offset for that time", p)
		}
		offsets[i] = min(found.Offset, p.End)
	}
	return offsets, nil
}

// Commit sets the group's offset in each partition. The broker refuses if the
// group has members, even ones that joined since State.
func (s *Source) Commit(ctx context.Context, partitions []Partition, offsets []int64) error {
	var request kadm.Offsets
	for i, p := range partitions {
		request.AddOffset(p.Topic, p.Number, offsets[i], -1)
	}
	return s.CommitOffsets(ctx, request)
}

// CommitOffsets is Commit for offsets that may have metadata.
func (s *Source) CommitOffsets(ctx context.Context, request kadm.Offsets) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	switch err := s.admin.CommitAllOffsets(ctx, s.Group, request); {
	case err == nil:
		return nil
	case errors.Is(err, kerr.UnknownMemberID), errors.Is(err, kerr.RebalanceInProgress), errors.Is(err, kerr.IllegalGeneration):
		return fmt.Errorf("group %q is active: %w", s.Group, ErrActive)
	default:
		return fmt.Errorf("committing offsets, of which some may have changed: %w", s.explain(err))
	}
}

func (s *Source) listed(offsets kadm.ListedOffsets, err error) (kadm.ListedOffsets, error) {
	if err = cmp.Or(err, offsets.Error()); err != nil {
		return nil, fmt.Errorf("listing offsets: %w", s.explain(err))
	}
	return offsets, nil
}

// explain looks into kadm's error for several brokers, which does not unwrap.
func (s *Source) explain(err error) error {
	if shards, ok := errors.AsType[*kadm.ShardErrors](err); ok && len(shards.Errs) > 0 {
		err = shards.Errs[0].Err
	}
	return s.Client.Explain(err)
}
