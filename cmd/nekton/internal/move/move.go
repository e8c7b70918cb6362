package move

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/nekton/nekton/cmd/nekton/internal/connectapi"
	"github.com/nekton/nekton/cmd/nekton/internal/display"
	"github.com/nekton/nekton/internal/worker/api"
	"github.com/nekton/nekton/internal/worker/store"
)

// shortestWatch is for a connector with nothing to deliver, whose start may still fail.
const shortestWatch = 2 * time.Second

type creation struct {
	Name         string            `json:"name"`
	Config       map[string]string `json:"config"`
	InitialState string            `json:"initial_state"`
}

// move returns how it went, or else why it was undone.
func (m *mover) move(ctx context.Context, p plan) (outcome string, err error) {
	if outcome, err = m.advance(ctx, p); err == nil {
		return outcome, m.note(context.WithoutCancel(ctx), p.name, nil)
	}
	if failure := m.undo(context.WithoutCancel(ctx), p); failure != nil {
		return "", fmt.Errorf("%w. Undoing that failed too, so it may be stopped at both; run this again: %w", err, failure)
	}
	return "", fmt.Errorf("%w. It is %s at the source, as before", err, strings.ToLower(p.state))
}

func (m *mover) advance(ctx context.Context, p plan) (outcome string, err error) {
	if err := m.prepare(ctx, p); err != nil {
		return "", err
	}
	// An interrupted move may have got as far as starting it.
	if err := m.stopBoth(ctx, p.name); err != nil {
		return "", err
	}
	there, err := m.from.offsets(ctx, p.name)
	if err != nil {
		return "", err
	}
	here, err := m.to.offsets(ctx, p.name)
	if err != nil {
		return "", err
	}
	if !maps.Equal(there, here) {
		return "", errors.New("the two workers see different offsets, so they do not use one consumer group; compare consumer.group.id in their properties")
	}
	if p.state == api.Stopped {
		return "moved, and stopped as it was", nil
	}
	if err := m.to.request(ctx, p.name, p.state); err != nil {
		return "", err
	}
	if err := until(ctx, m.timeout, func() error { return m.checkIs(ctx, p) }); err != nil {
		return "", err
	}
	if p.state == api.Paused {
		return "moved, and paused as it was", nil
	}
	return m.watchRun(ctx, p, here)
}

// prepare leaves a stopped connector at the destination, and the note.
func (m *mover) prepare(ctx context.Context, p plan) (err error) {
	if p.config != nil {
		err = m.to.change(ctx, http.MethodPost, "/connectors", creation{p.name, p.config, api.Stopped})
	} else if len(p.patch) > 0 {
		err = m.to.change(ctx, http.MethodPatch, connectapi.Path("connectors", p.name, "config"), p.patch)
	}
	if err != nil {
		return err
	}
	return m.note(ctx, p.name, &store.Move{State: p.state})
}

func (m *mover) note(ctx context.Context, name string, note *store.Move) error {
	path := connectapi.Path("pipelines", name, "move")
	if note != nil {
		return m.nekton.Send(ctx, http.MethodPut, path, note)
	}
	if err := m.nekton.Send(ctx, http.MethodDelete, path, nil); connectapi.Status(err) != http.StatusNotFound {
		return err
	}
	return nil
}

// stopBoth returns once nothing can write or commit for the connector.
func (m *mover) stopBoth(ctx context.Context, name string) error {
	for _, s := range []side{m.to, m.from} {
		if err := m.stop(ctx, s, name); err != nil {
			return err
		}
	}
	return m.awaitEmptyGroup(ctx, name)
}

func (m *mover) stop(ctx context.Context, s side, name string) error {
	if err := s.request(ctx, name, api.Stopped); err != nil {
		return err
	}
	return until(ctx, m.timeout, func() error {
		status, err := s.status(ctx, name)
		if err == nil && (status.Connector.State != api.Stopped || len(status.Tasks) > 0) {
			return fmt.Errorf("it has not stopped at %s", s)
		}
		return err
	})
}

func (m *mover) detail(ctx context.Context, name string) (api.PipelineDetail, error) {
	detail, err := connectapi.Get[api.PipelineDetail](ctx, m.nekton, connectapi.Path("pipelines", name)+"?expand=group")
	if err == nil && detail.Group.Members == nil {
		err = errors.New(detail.Group.Error)
	}
	return detail, err
}

func (m *mover) awaitEmptyGroup(ctx context.Context, name string) error {
	return until(ctx, m.timeout, func() error {
		detail, err := m.detail(ctx, name)
		if err == nil && *detail.Group.Members > 0 {
			return fmt.Errorf("group %s still has %s", detail.Group.Name, display.Count(*detail.Group.Members, "member"))
		}
		return err
	})
}

// checkIs returns nil if the connector and all its tasks are in the planned state at the destination.
func (m *mover) checkIs(ctx context.Context, p plan) error {
	status, err := m.to.status(ctx, p.name)
	if err != nil {
		return err
	}
	states := []api.State{status.Connector}
	for _, task := range status.Tasks {
		states = append(states, task.State)
	}
	if i := slices.IndexFunc(states, func(s api.State) bool { return s.State == api.Failed }); i >= 0 {
		cause, _, _ := strings.Cut(states[i].Trace, "\n\tat ") // Java's frames follow
		return finalError{fmt.Errorf("it failed at the destination: %s", cause)}
	}
	if m.to.isNekton() { // whose RUNNING includes waiting for a sink
		detail, err := connectapi.Get[api.PipelineDetail](ctx, m.to.Client, connectapi.Path("pipelines", p.name))
		if err != nil {
			return err
		} else if detail.InTrouble {
			return fmt.Errorf("it is %s at the destination: %s", detail.State, detail.Cause)
		}
	}
	// Connect gives a connector that goes from stopped to paused no tasks.
	if slices.ContainsFunc(states, func(s api.State) bool { return s.State != p.state }) || len(status.Tasks) == 0 && p.state == api.Running {
		return fmt.Errorf("it is not %s at the destination", strings.ToLower(p.state))
	}
	return nil
}

// watchRun waits for a commit, since a wrong key or table shows only at the first write.
func (m *mover) watchRun(ctx context.Context, p plan, before map[string]int64) (outcome string, err error) {
	began := time.Now()
	err = until(ctx, m.watch+m.timeout, func() error {
		if err := m.checkIs(ctx, p); err != nil {
			return err
		}
		detail, err := m.detail(ctx, p.name)
		if err != nil {
			return err
		}
		lag, watched := detail.Group.Lag(), time.Since(began)
		switch hasJoined := *detail.Group.Members > 0; {
		case hasCommitted(detail, before):
			outcome = "moved; it runs, and has committed"
		case hasJoined && watched >= min(shortestWatch, m.watch) && (lag == nil || *lag == 0):
			outcome = "moved; it runs, and has had nothing to deliver yet"
		case hasJoined && watched >= m.watch:
			outcome = fmt.Sprintf("moved; it runs, but has committed nothing in %s, so keep an eye on it", m.watch)
		default:
			return errors.New("it has not joined its group")
		}
		return nil
	})
	return outcome, err
}

func hasCommitted(detail api.PipelineDetail, before map[string]int64) bool {
	for _, p := range detail.Group.Partitions {
		if p.Committed != nil && *p.Committed > before[fmt.Sprint(p.Topic, "/", p.Partition)] {
			return true
		}
	}
	return false
}

// undo gives the connector back to the source. A connector that the destination had before stays there, stopped.
func (m *mover) undo(ctx context.Context, p plan) error {
	err := m.stop(ctx, m.to, p.name)
	if connectapi.Status(err) == http.StatusNotFound {
		err = nil
	}
	if err != nil {
		return err
	}
	// The source must not share the group with a destination that is still leaving. If members
	// remain, they are somebody else's, and were there before.
	if status, err := m.from.status(ctx, p.name); err == nil && status.Connector.State == api.Stopped {
		_ = m.briefly().awaitEmptyGroup(ctx, p.name)
	}
	if err := m.from.request(ctx, p.name, p.state); err != nil {
		return err
	}
	if p.config != nil {
		if err := m.to.change(ctx, http.MethodDelete, connectapi.Path("connectors", p.name), nil); err != nil && connectapi.Status(err) != http.StatusNotFound {
			return err
		}
	}
	return m.note(ctx, p.name, nil)
}

func (m mover) briefly() *mover {
	m.timeout = min(m.timeout, 10*time.Second)
	return &m
}
