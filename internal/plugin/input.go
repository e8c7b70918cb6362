package plugin

import (
	"context"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/record"
)

// Attempt is some records that an input sends through the pipeline together.
type Attempt interface {
	Len() int
	// Record fills r with one of them.
	Record(i int, r *record.Record)
	// Acknowledge takes the pipeline's answer, which Failures explains.
	Acknowledge(answer error)
}

// Messages returns an attempt as Benthos takes it.
func Messages(a Attempt) (service.MessageBatch, service.AckFunc) {
	batch := make(service.MessageBatch, a.Len())
	var r record.Record
	for i := range batch {
		a.Record(i, &r)
		batch[i] = NewMessage(&r)
	}
	return batch, func(_ context.Context, answer error) error {
		a.Acknowledge(answer)
		return nil
	}
}

// Source is an input's own logic.
type Source interface {
	Connect(ctx context.Context) error
	Read(ctx context.Context) (Attempt, error)
	// Close comes when Benthos has every answer, or has given up on them.
	Close(ctx context.Context) error
}

// RegisterInput adds an input to Benthos.
func RegisterInput(name string, spec *service.ConfigSpec, lint Linter, build func(Config, *service.Resources) (Source, error)) {
	Declare(Component{Type: "input", Name: name, Spec: spec, Lint: lint})
	service.MustRegisterBatchInput(name, spec, func(parsed *service.ParsedConfig, res *service.Resources) (service.BatchInput, error) {
		source, err := build(NewConfig(parsed), res)
		return input{source}, err
	})
}

type input struct{ Source }

func (in input) ReadBatch(ctx context.Context) (service.MessageBatch, service.AckFunc, error) {
	a, err := in.Read(ctx)
	if err != nil {
		return nil, nil, err
	}
	batch, ack := Messages(a)
	return batch, ack, nil
}
