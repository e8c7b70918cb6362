package plugin

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/plugin/status"
	"github.com/nekton/nekton/internal/record"
)

// Sink is an output's own logic. Write is called from several goroutines.
type Sink interface {
	// Connect is retried until it succeeds or returns a fatal error.
	Connect(ctx context.Context) error
	// Write stores what batch.Good yields before it returns, retrying transient
	// failures for as long as ctx lasts. It reports single records with
	// batch.Fail. An error fails all the others, and is transient if untyped.
	Write(ctx context.Context, batch *Batch) error
	Close(ctx context.Context) error
}

// RegisterOutput adds an output to Benthos, and max_in_flight to its spec.
// build need not check the Config's Err unless it starts something. lint may be nil.
func RegisterOutput(name string, spec *service.ConfigSpec, lint Linter, build func(Config, *service.Resources) (Sink, error)) {
	spec = spec.Field(service.NewIntField("max_in_flight").
		Description("How many batches to write at once. The `kafka` input sends one per partition, so order holds at any value. Behind other inputs, order needs 1.").
		Default(64).Advanced())
	Declare(Component{Type: "output", Name: name, Spec: spec, Lint: lint})
	service.MustRegisterBatchOutput(name, spec, func(parsed *service.ParsedConfig, res *service.Resources) (service.BatchOutput, service.BatchPolicy, int, error) {
		config := NewConfig(parsed)
		inFlight := config.Int("max_in_flight", 1)
		sink, err := build(config, res)
		if err = cmp.Or(config.Err(), err); err != nil {
			return nil, service.BatchPolicy{}, 0, err
		}
		o := &output{
			name: name, sink: sink, log: res.Logger(), reporter: join(res, "output", name, status.Starting),
			sent:    newHiddenCount(res, "output_sent"),
			written: res.Metrics().NewCounter("nekton_records_written"),
			skipped: res.Metrics().NewCounter("nekton_records_skipped"),
		}
		o.sole = strings.TrimSuffix(o.reporter.Component().Path, ".reject_errored") == "output"
		o.idle = newIdleWatch(name, parsed, res, o.reporter.Another())
		o.closeOnce = HostOf(res).own(o.close)
		if StreamsOf(res).answersReady.Load() {
			return o, service.BatchPolicy{}, inFlight, nil
		}
		return newReconnectingOutput(o), service.BatchPolicy{}, inFlight, nil
	})
}

type output struct {
	name              string
	sink              Sink
	log               *service.Logger
	reporter          *status.Reporter
	idle              *idleWatch
	closeOnce         closer
	sole              bool // the pipeline has no other output
	bufferWarning     sync.Once
	partitionWarnings sync.Map // by their text
	// stopped holds a fatal error that no input of ours was there to take.
	stopped atomic.Pointer[error]

	sent             hiddenCount
	written, skipped *service.MetricCounter
}

func (o *output) Connect(ctx context.Context) error {
	if o.stopped.Load() != nil {
		return nil
	}
	switch err := connect(ctx, o.sink.Connect); {
	case err == nil:
		o.reporter.Set(status.Running, nil)
		o.idle.start()
	case fault.KindOf(err) == fault.KindFatal:
		o.stop(err) // and count as connected, so that batches come here and fail
	default:
		o.reporter.Set(status.Starting, err)
		return err
	}
	return nil
}

func (o *output) WriteBatch(ctx context.Context, messages service.MessageBatch) error {
	if cause := o.stopped.Load(); cause != nil {
		// Another input would send a failed batch again and again. If the program
		// is not about to exit, holding the batch is quieter.
		if fatalHandler.Load() == nil && deliveryOf(messages) == nil {
			<-ctx.Done()
		}
		return *cause
	}
	if len(messages) > 0 && acknowledged(messages[0].Context()) {
		o.bufferWarning.Do(func() {
			o.log.Warn("Records are committed before they are written, as behind a buffer, so a crash or a stop loses them. Remove the buffer.")
		})
	}
	ctx, done := startWork(ctx, o.reporter, messages)
	defer done()
	return o.write(ctx, messages)
}

func (o *output) write(ctx context.Context, messages service.MessageBatch) error {
	if ctx.Err() != nil {
		return ErrAbandoned
	}
	if err := record.LeaseOf(ctx).Check(); err != nil {
		return err
	}
	o.warnOfAddedPartitions(deliveryOf(messages))
	c := carrierOf(messages)
	batch := NewBatch(recordsOf(c, messages)...)
	o.idle.writeBegan()
	err := o.writeToSink(ctx, batch)
	if err != nil && fault.KindOf(err) == fault.Untyped {
		err = fault.Transient(err)
	}
	batch.failUnwritten(err)
	if c != nil && batch.failures != nil {
		messages = unpack(c.records)
	}
	written, err := o.report(batch, messages)
	if c != nil && err == nil {
		c.taken = true
		o.sent.add(len(c.records))
	}
	o.noteWritten(batch)
	o.written.Incr(int64(written))
	o.idle.writeEnded(written > 0)
	return err
}

func (o *output) writeToSink(ctx context.Context, batch *Batch) (err error) {
	defer fault.Recover(&err)
	return o.sink.Write(ctx, batch)
}

func recordsOf(c *carrier, messages service.MessageBatch) []record.Record {
	if c != nil {
		return c.records
	}
	records := make([]record.Record, len(messages))
	for i, msg := range messages {
		readMessage(&records[i], msg)
	}
	return records
}

// noteWritten tells the input of a pipeline that nobody has checked what its
// acknowledgement may not.
func (o *output) noteWritten(batch *Batch) {
	for i := range batch.Records {
		r := &batch.Records[i]
		if r.Origin.Delivery == nil || r.Origin.Checked.Acknowledgements {
			continue
		}
		if o.sole {
			r.Origin.Notes.SoleOutput.Store(true)
		}
		if batch.Failure(i) == nil {
			r.Origin.Notes.Written(r)
		}
	}
}

// report turns the batch's failures into the error that Benthos expects.
func (o *output) report(batch *Batch, messages service.MessageBatch) (written int, _ error) {
	var failed *service.BatchError
	written = len(batch.Records)
	for i, err := range batch.failures {
		if err == nil {
			continue
		}
		written--
		if o.disposeOf(batch.Records[i].Origin, err) {
			continue
		}
		if failed == nil {
			failed = service.NewBatchError(messages, err)
		}
		failed = failed.Failed(i, err)
	}
	if failed == nil {
		return written, nil
	}
	return written, failed
}

// disposeOf acts on a fatal error and, behind other inputs, on a bad record's
// own policy. It returns true if nothing is left to report.
func (o *output) disposeOf(origin record.Origin, err error) bool {
	behindOurs := origin.Delivery != nil
	kind, policy := fault.KindOf(err), fault.Disposition(err, "")
	switch {
	case behindOurs && kind == fault.KindFatal:
		origin.Halt(fmt.Errorf("%s: %w", o.name, err))
	case behindOurs:
	case kind == fault.KindFatal, kind == fault.KindBad && policy == fault.Stop:
		o.stop(err)
	case kind == fault.KindBad && policy == fault.Skip:
		o.log.Warnf("Skipped a record: %v", err)
		o.skipped.Incr(1)
		return true
	}
	return false
}

func (o *output) stop(cause error) {
	cause = fault.Fatal(fmt.Errorf("%s: %w", o.name, cause))
	o.stopped.CompareAndSwap(nil, &cause)
	o.reporter.Set(status.Failed, cause)
}

func (o *output) Close(ctx context.Context) error { return o.closeOnce(ctx) }

func (o *output) close(ctx context.Context) error {
	defer o.reporter.Leave(status.Finished)
	o.idle.close(ctx)
	return o.sink.Close(ctx)
}
