package move

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/nekton/nekton/cmd/nekton/internal/connectapi"
	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/worker/api"
)

const pollPeriod = 250 * time.Millisecond

// side is the source or the destination.
type side struct {
	*connectapi.Client
	info       api.ServerInfo
	connectors map[string]api.Expansion // as they were at the start
}

func (s side) isNekton() bool { return s.info.Version == api.Version }

func openSide(ctx context.Context, flag, address string) (s side, err error) {
	if s.Client, err = connectapi.New(address); err == nil {
		s.info, err = connectapi.Get[api.ServerInfo](ctx, s.Client, "/")
	}
	if err == nil {
		s.connectors, err = connectapi.Get[map[string]api.Expansion](ctx, s.Client, "/connectors?expand=info&expand=status")
	}
	if err != nil {
		return s, fmt.Errorf("--%s: %w", flag, err)
	}
	return s, nil
}

func (m *mover) connect(ctx context.Context, from, to string) (err error) {
	if m.from, err = openSide(ctx, "from", from); err != nil {
		return err
	}
	if m.to, err = openSide(ctx, "to", to); err != nil {
		return err
	}
	switch m.nekton = slices.DeleteFunc([]side{m.to, m.from}, func(s side) bool { return !s.isNekton() }); {
	case m.from.info.KafkaClusterID != m.to.info.KafkaClusterID:
		return fmt.Errorf("the workers are on different Kafka clusters, %q and %q, so no connector would carry on from its offsets",
			m.from.info.KafkaClusterID, m.to.info.KafkaClusterID)
	case len(m.nekton) == 0:
		return errors.New("neither worker is nekton, and Connect cannot tell when a group is empty")
	}
	return nil
}

// change repeats a request that Connect turns away while its workers rebalance.
func (s side) change(ctx context.Context, method, path string, body any) error {
	for attempt := 1; ; attempt++ {
		err := s.Send(ctx, method, path, body)
		if connectapi.Status(err) != http.StatusConflict || s.isNekton() || attempt == 40 || !plugin.Sleep(ctx, pollPeriod) {
			return err
		}
	}
}

var verbs = map[string]string{api.Running: "resume", api.Paused: "pause", api.Stopped: "stop"}

func (s side) request(ctx context.Context, name, state string) error {
	return s.change(ctx, http.MethodPut, connectapi.Path("connectors", name, verbs[state]), nil)
}

func (s side) status(ctx context.Context, name string) (api.ConnectorStatus, error) {
	return connectapi.Get[api.ConnectorStatus](ctx, s.Client, connectapi.Path("connectors", name, "status"))
}

// offsets returns what the connector's group has committed, by topic and partition.
func (s side) offsets(ctx context.Context, name string) (map[string]int64, error) {
	answer, err := connectapi.Get[api.Offsets](ctx, s.Client, connectapi.Path("connectors", name, "offsets"))
	offsets := map[string]int64{}
	for _, o := range answer.Offsets {
		offsets[fmt.Sprint(o.Partition.Topic, "/", o.Partition.Partition)] = o.Offset.Offset
	}
	return offsets, err
}

// unlessAbsent is for a request whose aim is met if there is no such connector.
func unlessAbsent(err error) error {
	if connectapi.Status(err) == http.StatusNotFound {
		return nil
	}
	return err
}

// finalError ends an until at once.
type finalError struct{ error }

// until calls try until it returns nil or a finalError, and at the timeout returns its last error.
func until(ctx context.Context, timeout time.Duration, try func() error) error {
	for deadline := time.Now().Add(timeout); ; {
		err := try()
		switch {
		case err == nil, errors.As(err, new(finalError)):
			return err
		case time.Now().After(deadline):
			return fmt.Errorf("after %s, %w", timeout, err)
		case !plugin.Sleep(ctx, pollPeriod):
			return errors.New("it was interrupted")
		}
	}
}
