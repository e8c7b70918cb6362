package plugin

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/plugin/status"
	"github.com/nekton/nekton/internal/record"
)

// Host is what a program that builds a pipeline itself, as the worker does, gives to
// its components. Under Benthos's own commands they get the zero value.
type Host struct {
	// Worker tells this process from the others that run the same pipeline.
	Worker string
	Memory *Memory // nil for no limit but the pipeline's own
	Gate   Gate
	// Feeds, if set, is what the kafka input reads in place of its topics.
	Feeds <-chan *Feed
	// OnError hears of each failure that the pipeline goes on from, and OnDelivered of the
	// topic of each batch that it has got through. Either may be nil.
	OnError     func(error)
	OnDelivered func(string)
	// Returning is set before a stop if the process will soon be back, so that a static
	// member keeps its place in the group.
	Returning atomic.Bool

	released  chan struct{}
	abandoned bool

	mu      sync.Mutex
	closers []closer
	inputs  []*service.OwnedInput
	commits []func(context.Context) error
}

// Feed is some records of one partition, in the order of their offsets.
type Feed struct {
	Records []record.Record
	Lease   *record.Lease
	// Done is closed once Finished, Failures and Err are set.
	Done chan struct{}
	// Finished counts the leading records that were written, or are among the Failures.
	Finished int
	Failures map[int64]error // by offset
	Err      error           // why the others were not finished
}

type hostKey struct{}

// Attach must come between building a stream and running it. Our inputs then do not
// connect before Release.
func (h *Host) Attach(res *service.Resources, pipeline *status.Status, checked record.Checked) {
	h.released = make(chan struct{})
	res.SetGeneric(hostKey{}, h)
	streams := StreamsOf(res)
	streams.byName[""], streams.checked[""] = pipeline, checked
	streams.AnswerReady()
}

// HostOf returns the Host of the pipeline that res belongs to.
func HostOf(res *service.Resources) *Host {
	if host, attached := res.GetGeneric(hostKey{}); attached {
		return host.(*Host)
	}
	return new(Host)
}

// Attached reports whether a program has given this Host to the pipeline.
func (h *Host) Attached() bool { return h.released != nil }

// Release lets the inputs connect, once the whole pipeline is built.
func (h *Host) Release() { close(h.released) }

// Abandon takes Release's place for a pipeline that could be built only in part.
// Benthos keeps no handle to those parts, so they are closed from here.
func (h *Host) Abandon(ctx context.Context) {
	h.abandoned = true
	close(h.released)
	h.mu.Lock()
	closers := slices.Clone(h.closers)
	h.mu.Unlock()
	for _, closePart := range closers {
		_ = closePart(ctx) // it has written nothing
	}
}

func (h *Host) awaitRelease(ctx context.Context) error {
	if !h.Attached() {
		return nil
	}
	select {
	case <-h.released:
	case <-ctx.Done():
		return ctx.Err()
	}
	if h.abandoned {
		return service.ErrEndOfInput
	}
	return nil
}

type closer func(context.Context) error

// own returns a closer that works once, whether Benthos or Abandon calls it.
func (h *Host) own(closePart closer) closer {
	var once sync.Once
	guarded := func(ctx context.Context) (err error) {
		defer fault.Recover(&err)
		once.Do(func() { err = closePart(ctx) })
		return err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.closers = append(h.closers, guarded)
	return guarded
}

// OnCommit registers an input's way to commit what it has written.
func (h *Host) OnCommit(commit func(context.Context) error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.commits = append(h.commits, commit)
}

// Commit has every input commit now.
func (h *Host) Commit(ctx context.Context) error {
	h.mu.Lock()
	commits := slices.Clone(h.commits)
	h.mu.Unlock()
	for _, commit := range commits {
		if err := commit(ctx); err != nil {
			return err
		}
	}
	return nil
}

// NoteError calls OnError.
func (h *Host) NoteError(err error) {
	if h.OnError != nil {
		h.OnError(err)
	}
}

// NoteDelivered calls OnDelivered.
func (h *Host) NoteDelivered(topic string) {
	if h.OnDelivered != nil {
		h.OnDelivered(topic)
	}
}
