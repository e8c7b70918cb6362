package plugin

import (
	"context"
	"errors"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/record"
)

// Children are the processors, ours or Benthos's, that a field lists.
type Children []*service.OwnedProcessor

// Children builds the processors that a field lists.
func (c Config) Children(name string) Children { return Field(c, name, c.Parsed.FieldProcessorList) }

// Process implements Processor. The children see r as it reached their parent,
// and a child's failure comes back on its record.
func (children Children) Process(ctx context.Context, r *record.Record, out []*record.Record) ([]*record.Record, error) {
	batches, err := service.ExecuteProcessors(ctx, children, service.MessageBatch{messageOf(r).Copy()})
	if err != nil { // the pipeline is stopping
		return nil, fault.Transient(err)
	}
	for _, batch := range batches {
		for _, msg := range batch {
			out = append(out, RecordOf(msg))
		}
	}
	return out, nil
}

// Close closes every child.
func (children Children) Close(ctx context.Context) (err error) {
	for _, child := range children {
		err = errors.Join(err, child.Close(ctx))
	}
	return err
}
