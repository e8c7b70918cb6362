package dryrun

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/redpanda-data/benthos/v4/public/service"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/nekton/nekton/internal/client/kafka"
	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/pipeline"
	"github.com/nekton/nekton/internal/record"
)

const stopTimeout = 2 * time.Second

// Trace is what became of one record.
type Trace struct {
	Arrivals []Arrival // at outputs
	Withheld []Arrival // at processors that do not run
	Warnings []string
	// Refusal is the pipeline's answer.
	Refusal error
	// Encoded maps bytes that a stand-in wrote to the text they came from.
	Encoded map[string][]byte

	lastLog string
}

// Arrival is a record at a component that has been replaced.
type Arrival struct {
	At     *pipeline.Component
	Record *record.Record
	Place  string // where an output would put it
	Err    error  // why it would not
}

// Err is the first failure, or nil.
func (t *Trace) Err() error {
	err := t.Refusal
	for _, a := range t.Arrivals {
		err = cmp.Or(err, a.Err)
	}
	return err
}

func (t *Trace) remember(after, before []byte) {
	if !bytes.Equal(after, before) {
		t.Encoded[string(after)] = before
	}
}

// note changes the trace of the record on its way, if there is one.
func (s *Sandbox) note(change func(*Trace)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.trace != nil {
		change(s.trace)
	}
}

func (s *Sandbox) setTrace(t *Trace) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.trace = t
}

// Stream is the sandbox running behind one input.
type Stream struct {
	// OnError is the input's.
	OnError fault.Policy

	sandbox *Sandbox
	stream  *service.Stream
	send    sendFunc
}

// Start returns once the stream takes records. The caller must stop it.
func (s *Sandbox) Start(ctx context.Context, input pipeline.Input) (*Stream, error) {
	stream, send, err := s.build(input)
	if err != nil {
		return nil, fmt.Errorf("the pipeline cannot be built: %w", err)
	}
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	go func() {
		fail(fmt.Errorf("the pipeline cannot start: %w", cmp.Or(run(stream), context.Canceled)))
	}()
	started := &Stream{fault.Policy(cmp.Or(strings.ToLower(input.Text("on_error")), string(fault.Stop))), s, stream, send}
	if err := send(ctx, &record.Record{Meta: []record.Meta{{Name: metaPing, Value: true}}}); err != nil {
		started.Stop()
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	return started, nil
}

func run(stream *service.Stream) (err error) {
	defer fault.Recover(&err)
	return stream.Run(context.Background())
}

// Stop does not wait for a processor that hangs, which Send has reported.
func (s *Stream) Stop() { _ = s.stream.StopWithin(stopTimeout) }

// Send takes one record at a time. It returns an error only if no other can follow.
func (s *Stream) Send(ctx context.Context, r *kgo.Record) (*Trace, error) {
	timeout := s.sandbox.timeout
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("the record is still in the pipeline after %s", timeout))
	defer cancel()
	delivery, t := record.NewDelivery(ctx, r.Topic, r.Partition, s.OnError), &Trace{Encoded: map[string][]byte{}}
	rec := kafka.RecordOf(r)
	rec.Origin = record.Origin{Delivery: delivery, Offset: r.Offset}

	s.sandbox.setTrace(t)
	refusal := s.send(ctx, &rec)
	s.sandbox.setTrace(nil)
	cause := delivery.End(false)
	if t.Refusal = refusal; cause != nil && t.lastLog != "" {
		cause = fmt.Errorf("%w; the last warning was: %s", cause, t.lastLog)
	}
	return t, cause
}

// warningLog is a log handler that passes warnings on.
type warningLog func(text string)

func (warningLog) Enabled(_ context.Context, level slog.Level) bool { return level == slog.LevelWarn }
func (w warningLog) WithAttrs([]slog.Attr) slog.Handler             { return w }
func (w warningLog) WithGroup(string) slog.Handler                  { return w }

func (w warningLog) Handle(_ context.Context, entry slog.Record) error {
	w(entry.Message)
	return nil
}
