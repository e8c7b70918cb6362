package plugin

import (
	"context"
	"errors"
	"sync"
	"time"
)

// ErrPaused is the cause of an attempt that a closing Gate has cut short.
var ErrPaused = errors.New("the pipeline is paused")

// leavingTime is how long a cancelled attempt gets to leave the pipeline.
const leavingTime = time.Second

// Gate pauses a pipeline: an input passes through it for each attempt. The zero value
// is open. It is safe for concurrent use.
type Gate struct {
	mu     sync.Mutex
	opens  chan struct{} // nil while it is open
	inside map[*passage]struct{}
}

type passage struct {
	cancel context.CancelCauseFunc
	left   chan struct{}
}

// Enter waits until the gate is open, or fails once wait has ended. It returns a
// context, derived from parent, for the attempt. The caller must leave afterwards.
func (g *Gate) Enter(wait, parent context.Context) (attempt context.Context, leave func(), err error) {
	g.mu.Lock()
	for g.opens != nil {
		opens := g.opens
		g.mu.Unlock()
		select {
		case <-opens:
		case <-wait.Done():
			return nil, nil, ErrAbandoned
		}
		g.mu.Lock()
	}
	defer g.mu.Unlock()
	if g.inside == nil {
		g.inside = map[*passage]struct{}{}
	}
	p := &passage{left: make(chan struct{})}
	attempt, p.cancel = context.WithCancelCause(parent)
	g.inside[p] = struct{}{}
	return attempt, func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		delete(g.inside, p)
		p.cancel(nil)
		close(p.left)
	}, nil
}

// Close lets no attempt start. Those under way get some time to finish, and are then
// cancelled with ErrPaused. It reports whether all have left.
func (g *Gate) Close(grace time.Duration) (empty bool) {
	g.mu.Lock()
	if g.opens == nil {
		g.opens = make(chan struct{})
	}
	var inside []*passage
	for p := range g.inside {
		inside = append(inside, p)
	}
	g.mu.Unlock()

	if allLeave(inside, grace) {
		return true
	}
	for _, p := range inside {
		p.cancel(ErrPaused)
	}
	return allLeave(inside, leavingTime)
}

func allLeave(inside []*passage, timeout time.Duration) bool {
	deadline := time.After(timeout)
	for _, p := range inside {
		select {
		case <-p.left:
		case <-deadline:
			return false
		}
	}
	return true
}

// Open undoes Close.
func (g *Gate) Open() {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.opens != nil {
		close(g.opens)
		g.opens = nil
	}
}
