package worker

import (
	"context"
	"time"
)

// groupTimeout lets a page show while Kafka does not answer.
const groupTimeout = 4 * time.Second

// Group is a pipeline's consumer group, as Kafka has it.
type Group struct {
	Name string `json:"name,omitempty"`
	// Members is nil if the group could not be described.
	Members    *int        `json:"members"`
	Partitions []Partition `json:"partitions"`
	// Error says why something is missing here.
	Error string `json:"error,omitempty"`
}

// Partition is where a group stands in one partition.
type Partition struct {
	Topic     string `json:"topic"`
	Partition int32  `json:"partition"`
	Committed *int64 `json:"committed"`
	End       int64  `json:"end"`
	Lag       int64  `json:"lag"`
	Owner     string `json:"owner,omitempty"`
}

// Group asks Kafka about a pipeline's group.
func (w *Worker) Group(ctx context.Context, name string) (group Group) {
	ctx, cancel := context.WithTimeout(ctx, groupTimeout)
	defer cancel()
	if err := w.describeGroup(ctx, name, &group); err != nil {
		group.Error = w.Loader.Redact(err.Error())
	}
	return group
}

func (w *Worker) describeGroup(ctx context.Context, name string, group *Group) error {
	s, err := w.Source(name, "")
	if err != nil {
		return err
	}
	defer s.Close()
	group.Name = s.Group
	described, _, err := s.Describe(ctx) // which State leaves out if no topic exists
	if err != nil {
		return err
	}
	group.Members = new(len(described.Members))
	state, err := s.State(ctx)
	for _, p := range state.Partitions {
		shown := Partition{Topic: p.Topic, Partition: p.Number, End: p.End, Lag: p.Lag(), Owner: p.Owner}
		if p.Committed >= 0 {
			shown.Committed = &p.Committed
		}
		group.Partitions = append(group.Partitions, shown)
	}
	return err
}

// Lag is nil if no partition is known.
func (g Group) Lag() (lag *int64) {
	for _, p := range g.Partitions {
		if lag == nil {
			lag = new(int64)
		}
		*lag += p.Lag
	}
	return lag
}
