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
		env.RegisterProcessor(standInName, spec(), func(parsed *service.ParsedConfig, _ *service.Resources) (service.Processor, error) {
			return build(parsed)
		}),
		env.RegisterOutput(standInName, spec(), func(parsed *service.ParsedConfig, _ *service.Resources) (service.Output, int, error) {
			output, err := build(parsed)
			return output, 1, err
		}),
	)
}

func (s standIn) Process(_ context.Context, msg *service.Message) (service.MessageBatch, error) {
	if msg.GetError() != nil {
		return service.MessageBatch{msg}, nil //nolint:nilerr // the failure travels on the message
	}
	substitute, ok := s.part.probe.(plugin.Processor)
	if !ok {
		s.sandbox.note(func(t *trace) { t.withheld = append(t.withheld, arrival{part: s.part, msg: msg.DeepCopy()}) })
		return nil, nil
	}
	key, value := record.Key.Get(msg), record.Value.Get(msg)
	out, err := substitute.Process(msg.Context(), msg, nil)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.part.Name, err)
	}
	s.sandbox.note(func(t *trace) {
		for _, result := range out {
			t.remember(record.Key.Get(result), key)
			t.remember(record.Value.Get(result), value)
		}
	})
	return out, nil
}

// Write accepts everything, since some of Benthos's outputs would retry a refusal for ever.
func (s standIn) Write(_ context.Context, msg *service.Message) error {
	a := arrival{part: s.part, msg: msg.DeepCopy(), err: msg.GetError()}
	if previewer, ok := s.part.probe.(plugin.Previewer); ok && a.err == nil {
		if a.place, a.err = previewer.Preview(msg); a.err != nil {
			a.err = fmt.Errorf("%s: %w", s.part.Name, a.err)
		}
	}
	s.sandbox.note(func(t *trace) { t.arrivals = append(t.arrivals, a) })
	return nil
}

func (standIn) Connect(context.Context) error { return nil }
func (standIn) Close(context.Context) error   { return nil }
