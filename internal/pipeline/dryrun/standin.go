package dryrun

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/record"
)

// standIn takes a part's place as a processor or an output, and adds what
// reaches it to the trace.
type standIn struct {
	sandbox *Sandbox
	part    *part
}

func (s *Sandbox) registerStandIns(env *service.Environment) error {
	spec := func() *service.ConfigSpec { return service.NewConfigSpec().Field(service.NewStringField("")) }
	build := func(parsed *service.ParsedConfig) (standIn, error) {
		text, _ := parsed.FieldString()
		i, err := strconv.Atoi(text)
		if err != nil {
			return standIn{}, err
		}
		return standIn{s, s.parts[i]}, nil
	}
	return errors.Join(
		env.RegisterBatchProcessor(standInName, spec(), func(parsed *service.ParsedConfig, res *service.Resources) (service.BatchProcessor, error) {
			processor, err := build(parsed)
			if err != nil {
				return nil, err
			}
			return plugin.AdaptProcessor(processor.part.Name, processor, res), nil
		}),
		env.RegisterOutput(standInName, spec(), func(parsed *service.ParsedConfig, _ *service.Resources) (service.Output, int, error) {
			output, err := build(parsed)
			return plugin.Consumer(output.write), 1, err
		}),
	)
}

func (s standIn) Process(ctx context.Context, rec *record.Record, out []*record.Record) ([]*record.Record, error) {
	substitute, ok := s.part.probe.(plugin.Processor)
	if !ok {
		s.sandbox.note(func(t *Trace) { t.Withheld = append(t.Withheld, Arrival{At: s.part.Component, Record: rec.Copy()}) })
		return nil, nil
	}
	key, value := rec.Key, rec.Value
	out, err := substitute.Process(ctx, rec, out)
	if err != nil {
		return nil, err
	}
	s.sandbox.note(func(t *Trace) {
		for _, result := range out {
			t.remember(result.Key, key)
			t.remember(result.Value, value)
		}
	})
	return out, nil
}

// write accepts everything, since some of Benthos's outputs would retry a refusal for ever.
func (s standIn) write(rec *record.Record) {
	a := Arrival{At: s.part.Component, Record: rec.Copy(), Err: rec.Err}
	if a.Err == nil && s.part.hidesProcessors() {
		s.sandbox.note(func(t *Trace) { t.Withheld = append(t.Withheld, a) })
		return
	}
	if previewer, ok := s.part.probe.(plugin.Previewer); ok && a.Err == nil {
		if a.Place, a.Err = previewer.Preview(rec); a.Err != nil {
			a.Err = fmt.Errorf("%s: %w", s.part.Name, a.Err)
		}
	}
	s.sandbox.note(func(t *Trace) { t.Arrivals = append(t.Arrivals, a) })
}
