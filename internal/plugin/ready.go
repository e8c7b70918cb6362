package plugin

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/plugin/status"
)

// In someone else's Benthos, a component can fail /ready in only one way: it
// answers ErrNotConnected, and then fails to connect with the text to show. This
// file does that while the pipeline's status is troubled. Our own program answers
// /ready from the status, and uses none of it.

// announcement is a failure to connect that Benthos follows with another try at once.
func announcement(report status.Report) error {
	return service.NewErrBackOff(fmt.Errorf("the pipeline is %v", report), time.Millisecond)
}

// reconnectingInput is disconnected while the pipeline is troubled, except for a
// moment whenever it has an attempt to hand over.
type reconnectingInput struct {
	*input
	feigning  bool
	announced time.Time
	held      Attempt // taken by Connect for the next ReadBatch
}

func (in *reconnectingInput) ReadBatch(ctx context.Context) (service.MessageBatch, service.AckFunc, error) {
	if held := in.held; held != nil {
		in.held = nil
		batch, ack := Messages(held)
		return batch, ack, nil
	}
	untroubled, cancel := in.reporter.Status().Until(ctx, status.Report.Troubled)
	defer cancel()
	batch, ack, err := in.input.ReadBatch(untroubled)
	if in.feigning = errors.Is(err, context.Canceled) && ctx.Err() == nil; in.feigning {
		err = service.ErrNotConnected
	}
	return batch, ack, err
}

func (in *reconnectingInput) Connect(ctx context.Context) error {
	if !in.feigning {
		return in.input.Connect(ctx)
	}
	if report := in.reporter.Status().Report(); report.Troubled() && time.Since(in.announced) > troubleLogInterval {
		in.announced = time.Now()
		return announcement(report)
	}
	troubled, cancel := in.reporter.Status().Until(ctx, func(r status.Report) bool { return !r.Troubled() })
	defer cancel()
	in.held, _ = in.source.Read(troubled) // a real failure comes again
	if troubled.Err() != nil {
		in.announced = time.Time{}
	}
	return ctx.Err()
}

// reconnectingOutput is disconnected while a write is slow and the pipeline is
// troubled. Benthos then offers the batch again. Starting over would repeat what
// was written, so the write is parked: it goes on, and the second offer collects
// its result. One write is parked at a time, because Benthos reconnects under a lock.
type reconnectingOutput struct {
	*output
	slot   chan struct{} // holds a token while a write is parked
	parked atomic.Pointer[parkedWrite]
	writes sync.WaitGroup
}

type parkedWrite struct {
	batch     uintptr
	report    status.Report
	result    chan error
	announced atomic.Bool
}

func newReconnectingOutput(o *output) *reconnectingOutput {
	return &reconnectingOutput{output: o, slot: make(chan struct{}, 1)}
}

func (o *reconnectingOutput) WriteBatch(ctx context.Context, batch service.MessageBatch) error {
	if w := o.parked.Load(); w != nil && w.batch == identity(batch) {
		if !w.announced.Load() { // the previous parked write has just reset Benthos's view
			return service.ErrNotConnected
		}
		result := <-w.result
		o.parked.Store(nil)
		<-o.slot
		return result
	}
	w := &parkedWrite{batch: identity(batch), result: make(chan error, 1)}
	o.writes.Go(func() { w.result <- o.output.WriteBatch(ctx, batch) })
	var slot chan<- struct{}
	for {
		select {
		case err := <-w.result:
			return err
		case <-time.After(UnreadyAfter / 2):
			if slot, w.report = nil, o.reporter.Status().Report(); w.report.Troubled() && w.batch != 0 {
				slot = o.slot
			}
		case slot <- struct{}{}:
			o.parked.Store(w)
			return service.ErrNotConnected
		}
	}
}

func (o *reconnectingOutput) Connect(ctx context.Context) error {
	if w := o.parked.Load(); w != nil {
		if !w.announced.Swap(true) {
			return announcement(w.report)
		}
		return nil
	}
	err := o.output.Connect(ctx)
	if cause := o.stopped.Load(); cause != nil && fatalHandler.Load() == nil {
		return service.NewErrBackOff(*cause, time.Minute)
	}
	return err
}

func (o *reconnectingOutput) Close(ctx context.Context) error {
	o.writes.Wait()
	return o.output.Close(ctx)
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
