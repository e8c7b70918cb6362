package move

import (
	"cmp"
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

// leavingTime is ample for a task that has stopped to leave its group.
const leavingTime = 10 * time.Second

type creation struct {
	Name         string            `json:"name"`
	Config       map[string]string `json:"config"`
	InitialState string            `json:"initial_state"`
}

// attempt is a plan, and the requests that may have taken effect so far.
type attempt struct {
	plan
	prepared, sourceStopped, destinationStarted bool
}

// move returns how it went, or else why it was undone.
func (m *mover) move(ctx context.Context, p plan) (outcome string, err error) {
	a := &attempt{plan: p, sourceStopped: p.resumed, destinationStarted: p.resumed}
	outcome, err = m.advance(ctx, a)
	ctx = context.WithoutCancel(ctx)
	if err == nil {
		if failure := m.note(ctx, p.name, nil); failure != nil {
			outcome += "; run this again to finish, since its note is left: " + failure.Error()
		}
		return outcome, nil
	}
	if failure := m.giveBack(ctx, a); failure != nil {
		return "", fmt.Errorf("%w. Undoing that failed too, so it may be stopped at both; run this again: %w", err, failure)
	}
	err = fmt.Errorf("%w. It is %s at the source, as before", err, strings.ToLower(p.state))
	if failure := m.cleanUp(ctx, a); failure != nil {
		err = fmt.Errorf("%w. A stopped connector is left at the destination: %w", err, failure)
	}
	return "", err
}

func (m *mover) advance(ctx context.Context, a *attempt) (outcome string, err error) {
	p := a.plan
	if err := m.prepare(ctx, a); err != nil {
		return "", err
	}
	if err := m.stop(ctx, m.to, p.name); err != nil { // an interrupted move may have got as far as starting it
		return "", err
	}
	a.sourceStopped, a.destinationStarted = true, false
	if err := m.stop(ctx, m.from, p.name); err != nil {
		return "", err
	}
	if err := m.awaitEmptyGroup(ctx, p.name, m.timeout); err != nil {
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
	a.destinationStarted = true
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
func (m *mover) prepare(ctx context.Context, a *attempt) (err error) {
	if a.config != nil {
		err = m.to.change(ctx, http.MethodPost, "/connectors", creation{a.name, a.config, api.Stopped})
	} else {
		err = m.patch(ctx, a.name, a.patch)
	}
	if a.prepared = err == nil; err != nil { // the connector there may be another move's
		return err
	}
	return m.note(ctx, a.name, &store.Move{State: a.state})
}

func (m *mover) patch(ctx context.Context, name string, changes map[string]*string) error {
	if len(changes) == 0 {
		return nil
	}
	return m.to.change(ctx, http.MethodPatch, connectapi.Path("connectors", name, "config"), changes)
}

// note keeps a note, or with nil drops it.
func (m *mover) note(ctx context.Context, name string, note *store.Move) (err error) {
	path := connectapi.Path("pipelines", name, "move")
	for _, s := range m.nekton {
		if note != nil {
			err = cmp.Or(err, s.Send(ctx, http.MethodPut, path, note))
		} else {
			err = cmp.Or(err, unlessAbsent(s.Send(ctx, http.MethodDelete, path, nil)))
		}
	}
	return err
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
	detail, err := connectapi.Get[api.PipelineDetail](ctx, m.nekton[0].Client, connectapi.Path("pipelines", name)+"?expand=group")
	if err == nil && detail.Group.Members == nil {
		err = errors.New(detail.Group.Error)
	}
	return detail, err
}

func (m *mover) awaitEmptyGroup(ctx context.Context, name string, timeout time.Duration) error {
	return until(ctx, timeout, func() error {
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

// giveBack has the source run the connector again, once the destination cannot.
func (m *mover) giveBack(ctx context.Context, a *attempt) error {
	if a.destinationStarted {
		if err := unlessAbsent(m.stop(ctx, m.to, a.name)); err != nil {
			return err
		}
		_ = m.awaitEmptyGroup(ctx, a.name, min(m.timeout, leavingTime)) // members that remain are somebody else's
	}
	if !a.sourceStopped {
		return nil
	}
	return m.from.request(ctx, a.name, a.state)
}

// cleanUp takes back what prepare did.
func (m *mover) cleanUp(ctx context.Context, a *attempt) error {
	switch {
	case !a.prepared:
		return nil
	case a.config != nil:
		return cmp.Or(unlessAbsent(m.to.change(ctx, http.MethodDelete, connectapi.Path("connectors", a.name), nil)), m.note(ctx, a.name, nil))
	}
	return cmp.Or(m.patch(ctx, a.name, a.revert), m.note(ctx, a.name, nil))
}
