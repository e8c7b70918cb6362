package plugin

import (
	"cmp"
	"context"
	"fmt"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/record"
)

// Processor works on one message at a time, from several goroutines. It never
// sees a message that has already failed. If it has a Close method as in
// service.Closer, that is called at shutdown.
type Processor interface {
	// Process appends to out what msg becomes: nothing, msg itself, or copies
	// of it. On failure it must leave msg as it was. An untyped error is a bad
	// record, and a transient one is retried until it passes.
	Process(ctx context.Context, msg *service.Message, out service.MessageBatch) (service.MessageBatch, error)
}

// PerBatch is a Processor that must treat a whole batch alike.
type PerBatch interface {
	// ForBatch returns the Processor for the next batch. Its errors are
	// transient or fatal.
	ForBatch(ctx context.Context) (Processor, error)
}

// InPlace is a Processor that changes each message and keeps it.
type InPlace func(ctx context.Context, msg *service.Message) error

// Process implements Processor.
func (f InPlace) Process(ctx context.Context, msg *service.Message, out service.MessageBatch) (service.MessageBatch, error) {
	return append(out, msg), f(ctx, msg)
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
		return &processor{name: name, inner: inner, log: res.Logger(), retrier: NewRetrier(res, Forever)}, nil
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
	name    string
	inner   Processor
	log     *service.Logger
	retrier *Retrier
}

func (p *processor) ProcessBatch(ctx context.Context, batch service.MessageBatch) ([]service.MessageBatch, error) {
	ctx, _, release := watched(ctx, batch)
	defer release()

	out := make(service.MessageBatch, 0, len(batch))
	var current Processor
	var halt error // fails the rest of the batch, so that nothing overtakes
	for _, msg := range batch {
		if msg.GetError() != nil {
			out = append(out, msg)
			continue
		}
		err := halt
		if err == nil {
			err = p.retrier.Do(ctx, func() error { return p.step(ctx, &current, msg, &out) })
			if err == nil {
				continue
			}
			if err = p.typed(msg, err); fault.KindOf(err) != fault.KindBad {
				halt = err
			}
		}
		msg.SetError(InProcessor(p.name, err))
		out = append(out, msg)
	}
	if len(out) == 0 {
		return nil, nil
	}
	return []service.MessageBatch{out}, nil
}

// step processes one message, choosing the batch's Processor on first use.
func (p *processor) step(ctx context.Context, current *Processor, msg *service.Message, out *service.MessageBatch) error {
	if *current == nil {
		chosen := p.inner
		if perBatch, ok := chosen.(PerBatch); ok {
			var err error
			if chosen, err = perBatch.ForBatch(ctx); err != nil {
				return err
			}
		}
		*current = chosen
	}
	grown, err := (*current).Process(ctx, msg, *out)
	if err == nil {
		*out = grown
	}
	return err
}

// typed puts the processor's name on err, and acts on it if it is fatal.
func (p *processor) typed(msg *service.Message, err error) error {
	named := fmt.Errorf("%s: %w", p.name, err)
	switch fault.KindOf(err) {
	case fault.KindTransient:
		return fault.Transient(named)
	case fault.KindFatal:
		named = fault.Fatal(named)
		if origin, ok := record.OriginOf(msg); ok {
			origin.Halt(named)
		} else {
			ReportFatal(p.log, named)
		}
		return named
	default:
		return &fault.BadRecordError{Err: named, OnError: fault.Disposition(err, "")}
	}
}

func (p *processor) Close(ctx context.Context) error {
	if closer, ok := p.inner.(service.Closer); ok {
		return closer.Close(ctx)
	}
	return nil
}
