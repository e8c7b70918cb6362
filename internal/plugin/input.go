package plugin

import (
	"context"
	"time"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/plugin/status"
	"github.com/nekton/nekton/internal/record"
)

// Attempt is some records that an input sends through the pipeline together.
type Attempt interface {
	Delivery() *record.Delivery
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

// ErrDisconnected is Read's way to have Connect called again.
var ErrDisconnected = service.ErrNotConnected

// reconnectWait paces an input's attempts to connect, each of which Benthos logs.
const reconnectWait = 2 * time.Second

// Source is an input's own logic.
type Source interface {
	// Connect is retried until it succeeds or returns a fatal error.
	Connect(ctx context.Context) error
	// Read waits for an attempt, for as long as ctx lasts.
	Read(ctx context.Context) (Attempt, error)
	// Close comes when Benthos has every answer, or has given up on them.
	Close(ctx context.Context) error
}

// RegisterInput adds an input to Benthos. build gets the Reporter through which
// the Source fails its pipeline, and sees that something else has.
func RegisterInput[C any](name string, spec *service.ConfigSpec, lint Linter, read func(Config) C, build func(C, *service.Resources, *status.Reporter) (Source, error)) {
	Declare(Component{Type: "input", Name: name, Spec: spec, Lint: lint})
	service.MustRegisterBatchInput(name, spec, func(parsed *service.ParsedConfig, res *service.Resources) (_ service.BatchInput, err error) {
		config := NewConfig(parsed)
		conf := read(config)
		if err := config.Err(); err != nil {
			return nil, err
		}
		in := &input{
			host: HostOf(res), reporter: join(res, "input", name, status.Starting), whileFailing: status.Starting,
			received: newHiddenCount(res, "input_received"),
		}
		if in.source, err = build(conf, res, in.reporter); err != nil {
			in.reporter.Clear()
			return nil, err
		}
		streams := StreamsOf(res)
		if streams.hasInput.Store(true); streams.answersReady.Load() {
			return in, nil
		}
		return &reconnectingInput{input: in}, nil
	})
}

type input struct {
	source       Source
	host         *Host
	reporter     *status.Reporter
	received     hiddenCount
	whileFailing status.State // the state while Connect fails
}

func (in *input) Connect(ctx context.Context) error {
	if err := in.host.awaitRelease(ctx); err != nil {
		return err
	}
	if in.reporter.Status().Report().State != status.Failed {
		err := connect(ctx, in.source.Connect)
		switch {
		case err == nil:
			in.whileFailing = status.Waiting
			in.reporter.Set(status.Running, nil)
			return nil
		case fault.KindOf(err) != fault.KindFatal:
			in.reporter.Set(in.whileFailing, err)
			return service.NewErrBackOff(err, reconnectWait)
		}
		in.reporter.Set(status.Failed, err)
	}
	// Any answer would have Benthos log a failure to connect, or end the stream.
	<-ctx.Done()
	return ctx.Err()
}

func connect(ctx context.Context, try func(context.Context) error) (err error) {
	defer fault.Recover(&err)
	return try(ctx)
}

func (in *input) ReadBatch(ctx context.Context) (service.MessageBatch, service.AckFunc, error) {
	a, err := in.source.Read(ctx)
	if err != nil {
		return nil, nil, err
	}
	if a.Delivery().Checked.DirectSteps > 0 {
		in.received.add(a.Len())
		batch, ack := Pack(a)
		return batch, ack, nil
	}
	batch, ack := Messages(a)
	return batch, ack, nil
}

func (in *input) Close(ctx context.Context) error {
	defer in.reporter.Leave(status.Stopped)
	return in.source.Close(ctx)
}
