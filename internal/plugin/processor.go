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
	name     string
	inner    Processor
	reporter *status.Reporter
	checked  func() record.Checked
	retrier  *Retrier
}

// AdaptProcessor makes a Benthos processor of one of ours.
func AdaptProcessor(name string, inner Processor, res *service.Resources) service.BatchProcessor {
	return &processor{name: name, inner: inner, reporter: join(res, "processor", name, status.Running), checked: CheckedOf(res), retrier: NewRetrier(res, Forever)}
}

func (p *processor) ProcessBatch(ctx context.Context, batch service.MessageBatch) ([]service.MessageBatch, error) {
	ctx, done := startWork(ctx, p.reporter, batch)
	defer done()

	out := make(service.MessageBatch, 0, len(batch))
	s := &step{processor: p}
	try := func() error { return s.try(ctx) }
	var halt error // fails the rest of the batch, so that nothing overtakes
	for i, msg := range batch {
		if readMessage(&s.before, msg); s.before.Origin.IsCutOff() {
			continue
		}
		if s.before.Err != nil {
			out = append(out, p.fail(batch, i, s.before.Err, false))
			continue
		}
		err := halt
		if err == nil {
			if err = p.retrier.Do(ctx, try); err == nil {
				out = s.appendResults(out, msg)
				s.noteGrowth()
				continue
			}
			if err = p.typed(s.before.Origin, err); fault.KindOf(err) != fault.KindBad {
				halt = err
			}
		}
		out = append(out, p.fail(batch, i, InProcessor(p.name, err), true))
	}
	if s.tellGrowth(); len(out) == 0 {
		return nil, nil
	}
	return []service.MessageBatch{out}, nil
}

// step is the work on one record. A batch reuses it for each of its records.
type step struct {
	*processor
	current         Processor // chosen at the batch's first record
	before, working record.Record
	results         []*record.Record
	grown           int // since the delivery was last told
}

func (s *step) try(ctx context.Context) (err error) {
	if s.current == nil {
		chosen := s.inner
		if perBatch, ok := chosen.(PerBatch); ok {
			if chosen, err = perBatch.ForBatch(ctx); err != nil {
				return err
			}
		}
		s.current = chosen
	}
	s.working = s.before
	s.results, err = s.current.Process(ctx, &s.working, s.results[:0])
	return err
}

// noteGrowth tells the delivery how much larger the results are than their source.
func (s *step) noteGrowth() {
	const (
		messageBytes = 600 // about what a message costs beside its payload
		worthTelling = 64 << 10
	)
	grown := -messageBytes - len(s.before.Value)
	for _, r := range s.results {
		grown += messageBytes + len(r.Value)
	}
	if s.grown += max(grown, 0); s.grown >= worthTelling {
		s.tellGrowth()
	}
}

func (s *step) tellGrowth() {
	if origin := s.before.Origin; origin.Delivery != nil && s.grown > 0 {
		origin.Grow(origin.Offset, s.grown)
	}
	s.grown = 0
}

// appendResults turns the results back into messages, which derive from msg.
func (s *step) appendResults(out service.MessageBatch, msg *service.Message) service.MessageBatch {
	for i, r := range s.results {
		switch {
		case r.Message != s.before.Message: // Children made it
			out = append(out, messageOf(r))
			continue
		case i == 0:
			writeChanges(msg, &s.before, r)
		}
		result := msg
		if len(s.results) > 1 {
			// Copies share msg's metadata until theirs differs from the first
			// result's. A later step could change msg under them, so it stays behind.
			result = msg.Copy()
			writeChanges(result, s.results[0], r)
		}
		out = append(out, result)
	}
	return out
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

func (p *processor) Close(ctx context.Context) error {
	defer p.reporter.Leave(status.Finished)
	if closer, ok := p.inner.(service.Closer); ok {
		return closer.Close(ctx)
	}
	return nil
}
