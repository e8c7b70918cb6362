package check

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
	sandbox *sandbox
	part    *part
}

func (s *sandbox) registerStandIns(env *service.Environment) error {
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
		s.sandbox.note(func(t *trace) { t.withheld = append(t.withheld, arrival{part: s.part, rec: rec.Copy()}) })
		return nil, nil
	}
	key, value := rec.Key, rec.Value
	out, err := substitute.Process(ctx, rec, out)
	if err != nil {
		return nil, err
	}
	s.sandbox.note(func(t *trace) {
		for _, result := range out {
			t.remember(result.Key, key)
			t.remember(result.Value, value)
		}
	})
	return out, nil
}

// write accepts everything, since some of Benthos's outputs would retry a refusal for ever.
func (s standIn) write(rec *record.Record) {
	a := arrival{part: s.part, rec: rec.Copy(), err: rec.Err}
	if previewer, ok := s.part.probe.(plugin.Previewer); ok && a.err == nil {
		if a.place, a.err = previewer.Preview(rec); a.err != nil {
			a.err = fmt.Errorf("%s: %w", s.part.Name, a.err)
		}
	}
	s.sandbox.note(func(t *trace) { t.arrivals = append(t.arrivals, a) })
}
