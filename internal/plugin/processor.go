package plugin

import (
	"cmp"
	"context"
	"fmt"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/plugin/status"
	"github.com/nekton/nekton/internal/record"
)

// Processor works on one record at a time, from several goroutines. It never
// sees a record that has already failed. If it has a Close method as in
// service.Closer, that is called at shutdown.
type Processor interface {
	// Process appends to out what r becomes: nothing, r itself, or copies of it.
	// It must not keep r. On failure its changes are discarded. An untyped error
	// is a bad record, and a transient one is retried until it passes.
	Process(ctx context.Context, r *record.Record, out []*record.Record) ([]*record.Record, error)
}

// PerBatch is a Processor that must treat a whole batch alike.
type PerBatch interface {
	// ForBatch returns the Processor for the next batch. Its errors are
	// transient or fatal.
	ForBatch(ctx context.Context) (Processor, error)
}

// InPlace is a Processor that changes each record and keeps it.
type InPlace func(ctx context.Context, r *record.Record) error

// Process implements Processor.
func (f InPlace) Process(ctx context.Context, r *record.Record, out []*record.Record) ([]*record.Record, error) {
	return append(out, r), f(ctx, r)
}

// RegisterProcessor adds a processor to Benthos. build need not check the
// Config's Err unless it starts something. lint may be nil.
func RegisterProcessor(name string, spec *service.ConfigSpec, lint Linter, build func(Config, *service.Resources) (Processor, error)) {
	Declare(Component{Type: "processor", Name: name, Spec: spec, Lint: lint})
	service.MustRegisterBatchProcessor(name, spec, func(parsed *service.ParsedConfig, res *service.Resources) (service.BatchProcessor, error) {
		config := NewConfig(parsed)
		inner, err := build(config, res)
		if err = cmp.Or(config.Err(), err); err != nil {
			return nil, err
		}
		return AdaptProcessor(name, inner, res), nil
	})
}

// RegisterPure adds a processor that needs nothing but its configuration, which
// lint can therefore check by building it.
func RegisterPure[P Processor](name string, spec *service.ConfigSpec, build func(Config) P) {
	RegisterProcessor(name, spec, LintWith(build), func(c Config, _ *service.Resources) (Processor, error) {
		return build(c), nil
	})
}

type processor struct {
	name           string
	inner          Processor
	reporter       *status.Reporter
	received, sent hiddenCount
	checked        func() record.Checked
	retrier        *Retrier
	closeOnce      closer
}

// AdaptProcessor makes a Benthos processor of one of ours.
func AdaptProcessor(name string, inner Processor, res *service.Resources) service.BatchProcessor {
	p := &processor{
		name: name, inner: inner, reporter: join(res, "processor", name, status.Running), checked: CheckedOf(res), retrier: NewRetrier(res, Forever),
		received: newHiddenCount(res, "processor_received"), sent: newHiddenCount(res, "processor_sent"),
	}
	p.closeOnce = HostOf(res).own(p.close)
	return p
}

func (p *processor) ProcessBatch(ctx context.Context, batch service.MessageBatch) ([]service.MessageBatch, error) {
	ctx, done := startWork(ctx, p.reporter, batch)
	defer done()
	s := &step{processor: p, ctx: ctx}
	if c := carrierOf(batch); c != nil {
		batch = s.processCarrier(c, batch[0])
	} else {
		batch = s.processMessages(make(service.MessageBatch, 0, len(batch)), batch)
	}
	if s.tellGrowth(); len(batch) == 0 {
		return nil, nil
	}
	return []service.MessageBatch{batch}, nil
}

// typed puts the processor's name on err, and acts on it if it is fatal.
func (p *processor) typed(origin record.Origin, err error) error {
	named := fmt.Errorf("%s: %w", p.name, err)
	switch fault.KindOf(err) {
	case fault.KindTransient:
		return fault.Transient(named)
	case fault.KindFatal:
		named = fault.Fatal(named)
		if origin.Delivery != nil {
			origin.Halt(named)
		} else {
			p.reporter.Set(status.Failed, named)
		}
		return named
	default:
		return &fault.BadRecordError{Err: named, OnError: fault.Disposition(err, "")}
	}
}

func (p *processor) Close(ctx context.Context) error { return p.closeOnce(ctx) }

func (p *processor) close(ctx context.Context) error {
	defer p.reporter.Leave(status.Finished)
	if inner, ok := p.inner.(service.Closer); ok {
		return inner.Close(ctx)
	}
	return nil
}
