package plugin

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/pipeline/private"
	"github.com/nekton/nekton/internal/plugin/status"
)

// Contained names a component whose whole config is another, one of Benthos's. As a processor, it
// turns a panic there into the failure of one pipeline. As an input, it lets Host.Abandon close it.
// Ours see to both by themselves.
const Contained = "nekton_contained"

var errCrash = fault.Fatal(errors.New("a record reached the crash processor"))

// ContainFailures adds Contained to an environment, and replaces crash, which would
// end the process.
func ContainFailures(env *service.Environment) error {
	return errors.Join(
		env.RegisterBatchProcessor(Contained, service.NewConfigSpec().Field(service.NewProcessorField("")),
			func(parsed *service.ParsedConfig, res *service.Resources) (service.BatchProcessor, error) {
				inner, err := inPlace(parsed, res).FieldProcessor()
				if err != nil {
					return nil, err
				}
				return contain(inner, res), nil
			}),
		env.RegisterBatchInput(Contained, service.NewConfigSpec().Field(service.NewInputField("")),
			func(parsed *service.ParsedConfig, res *service.Resources) (service.BatchInput, error) {
				inner, err := inPlace(parsed, res).FieldInput()
				if err != nil {
					return nil, err
				}
				host := HostOf(res)
				host.mu.Lock()
				host.inputs = append(host.inputs, inner)
				host.mu.Unlock()
				return containedInput{inner, host, host.own(inner.Close)}, nil
			}),
		env.RegisterBatchProcessor("crash", service.NewConfigSpec().Field(service.NewInterpolatedStringField("")),
			func(_ *service.ParsedConfig, res *service.Resources) (service.BatchProcessor, error) {
				return contain(crash{}, res), nil
			}),
	)
}

// inPlace keeps Contained's name out of the inner component's path, which errors, metrics and dead letters show.
func inPlace(parsed *service.ParsedConfig, res *service.Resources) *service.ParsedConfig {
	private.Field(parsed, "mgr").Set(private.Field(res, "mgr"))
	return parsed
}

// ContainedInputs returns the inputs that are inside a Contained.
func (h *Host) ContainedInputs() []*service.OwnedInput {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.inputs)
}

type containedInput struct {
	*service.OwnedInput
	host      *Host
	closeOnce closer
}

func (in containedInput) Connect(ctx context.Context) error { return in.host.awaitRelease(ctx) }

func (in containedInput) Close(ctx context.Context) error { return in.closeOnce(ctx) }

type crash struct{}

func (crash) ProcessBatch(context.Context, service.MessageBatch) ([]service.MessageBatch, error) {
	return nil, errCrash
}

func (crash) Close(context.Context) error { return nil }

type contained struct {
	service.BatchProcessor
	reporter *status.Reporter
}

func contain(inner service.BatchProcessor, res *service.Resources) contained {
	stream, path := placeOf(res)
	return contained{inner, StreamsOf(res).status(stream).Reporter(status.Component{Name: "the processor at " + path, Path: path})}
}

func (c contained) ProcessBatch(ctx context.Context, batch service.MessageBatch) ([]service.MessageBatch, error) {
	if len(batch) == 0 {
		return nil, nil
	}
	origin := originOf(batch[0])
	results, err := c.try(ctx, batch)
	if fault.KindOf(err) != fault.KindFatal {
		return results, err
	}
	if err = fmt.Errorf("%s: %w", c.reporter.Component().Name, err); origin.Delivery != nil {
		origin.Halt(err) // so the input does not take the dropped batch for written
		return nil, nil
	}
	c.reporter.Set(status.Failed, err)
	<-ctx.Done() // any answer would have another input acknowledge the batch
	return nil, err
}

func (c contained) try(ctx context.Context, batch service.MessageBatch) (_ []service.MessageBatch, err error) {
	defer fault.Recover(&err)
	return c.BatchProcessor.ProcessBatch(ctx, batch)
}
