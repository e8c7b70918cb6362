package plugin

import (
	"context"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/record"
)

// AddProducer gives a stream an input, and returns what sends one record through
// it and waits for the answer.
func AddProducer(builder *service.StreamBuilder) (func(context.Context, *record.Record) error, error) {
	send, err := builder.AddProducerFunc()
	return func(ctx context.Context, r *record.Record) error { return send(ctx, NewMessage(r)) }, err
}

// Consumer is a Benthos output that hands over every record, failed or not, and
// acknowledges it.
type Consumer func(*record.Record)

// Write implements service.Output.
func (consume Consumer) Write(_ context.Context, msg *service.Message) error {
	consume(RecordOf(msg))
	return nil
}

// Connect implements service.Output.
func (Consumer) Connect(context.Context) error { return nil }

// Close implements service.Output.
func (Consumer) Close(context.Context) error { return nil }
