package plugin

import (
	"reflect"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redpanda-data/benthos/v4/public/service"
)

// UnreadyAfter is how long work may keep failing before /ready does.
const UnreadyAfter = 2 * time.Second

// readiness fails /ready while a write is being retried. Benthos allows that in
// one way: the write answers ErrNotConnected, and Benthos reconnects and offers
// the batch again. Starting over would repeat what was already written, so the
// write is parked instead: it goes on, and the second offer collects its result.
// One write is parked at a time, because Benthos reconnects under a lock.
type readiness struct {
	slot   chan struct{} // holds a token while a write is parked
	parked atomic.Pointer[write]
	writes sync.WaitGroup
}

// write is a batch on its way to the sink.
type write struct {
	first     uintptr
	watch     *watch
	result    chan error
	announced atomic.Bool
}

func newReadiness() *readiness { return &readiness{slot: make(chan struct{}, 1)} }

// run returns the result of do, or ErrNotConnected once it has parked it.
func (r *readiness) run(batch service.MessageBatch, watch *watch, do func() error) error {
	w := &write{watch: watch, result: make(chan error, 1)}
	r.writes.Go(func() { w.result <- do() })

	failed := watch.failed
	var overdue <-chan time.Time
	var slot chan<- struct{}
	for {
		select {
		case err := <-w.result:
			return err
		case <-failed:
			failed, overdue = nil, time.After(UnreadyAfter)
		case <-overdue:
			if w.first = identity(batch); w.first != 0 {
				slot = r.slot
			}
		case slot <- struct{}{}:
			r.parked.Store(w)
			return service.ErrNotConnected
		}
	}
}

// collect waits for the parked write, if this batch is its second offer.
func (r *readiness) collect(batch service.MessageBatch) (isParked bool, result error) {
	w := r.parked.Load()
	if w == nil || w.first != identity(batch) {
		return false, nil
	}
	if !w.announced.Load() { // the previous parked write has just reset the status
		return true, service.ErrNotConnected
	}
	result = <-w.result
	r.parked.Store(nil)
	<-r.slot
	return true, result
}

// reconnect answers Connect for a parked write. It fails once, so that /ready
// names the cause.
func (r *readiness) reconnect() (isParked bool, answer error) {
	w := r.parked.Load()
	if w != nil && !w.announced.Swap(true) {
		answer = service.NewErrBackOff(w.watch.cause, time.Millisecond)
	}
	return w != nil, answer
}

// identity tells a batch from any other, copies included. Benthos wraps the same
// parts in new messages for each offer. It is 0 if Benthos ever changes that
// field, which costs only the readiness.
func identity(batch service.MessageBatch) uintptr {
	if len(batch) == 0 {
		return 0
	}
	if part := reflect.ValueOf(batch[0]).Elem().FieldByName("part"); part.Kind() == reflect.Pointer {
		return part.Pointer()
	}
	return 0
}
