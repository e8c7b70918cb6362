package check

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/record"
)

const (
	stopTimeout = 2 * time.Second
	// mostShown bounds the messages that are printed for one record, which may explode.
	mostShown = 10
)

// trace is what became of one record.
type trace struct {
	arrivals []arrival // at outputs
	withheld []arrival // at processors that do not run
	warnings []string
	lastLog  string
	// encoded maps bytes that a stand-in wrote to the text they came from.
	encoded map[string][]byte
}

type arrival struct {
	part  *part
	rec   *record.Record
	place string
	err   error
}

func (t *trace) remember(after, before []byte) {
	if !bytes.Equal(after, before) {
		t.encoded[string(after)] = before
	}
}

// note changes the trace of the record on its way, if there is one.
func (s *sandbox) note(change func(*trace)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.trace != nil {
		change(s.trace)
	}
}

func (s *sandbox) setTrace(t *trace) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.trace = t
}

func (s *sandbox) dryRun(ctx context.Context, feeds []feed) {
	for _, f := range feeds {
		if err := s.dryRunFeed(ctx, f); err != nil {
			s.report.about("").Failed(err)
			return
		}
	}
}

// dryRunFeed starts the pipeline even for no records, to see that it can start.
func (s *sandbox) dryRunFeed(ctx context.Context, f feed) error {
	stream, send, err := s.build(f.Input)
	if err != nil {
		return fmt.Errorf("the pipeline cannot be built: %w", err)
	}
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	go func() {
		fail(fmt.Errorf("the pipeline cannot start: %w", cmp.Or(stream.Run(context.Background()), context.Canceled)))
	}()
	ping := &record.Record{Meta: []record.Meta{{Name: metaPing, Value: true}}}
	if err := send(ctx, ping); err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	defer stream.StopWithin(stopTimeout) //nolint:errcheck // a processor that hangs is reported below

	onError := fault.Policy(cmp.Or(strings.ToLower(f.Text("on_error")), string(fault.Stop)))
	for _, r := range f.records {
		s.report.heading(fmt.Sprintf("Record: topic %s, partition %d, offset %d", r.Topic, r.Partition, r.Offset))
		if err := s.dryRunRecord(ctx, send, r, onError); err != nil {
			return err
		}
	}
	return nil
}

// dryRunRecord returns an error only if no other record can follow.
func (s *sandbox) dryRunRecord(ctx context.Context, send sendFunc, r *kgo.Record, onError fault.Policy) error {
	ctx, cancel := context.WithTimeoutCause(ctx, s.timeout, fmt.Errorf("the record is still in the pipeline after %s", s.timeout))
	defer cancel()
	delivery := record.NewDelivery(ctx, r.Topic, r.Partition, onError)
	rec := newRecord(r, delivery)
	t := &trace{encoded: map[string][]byte{}}
	s.show("before", "", rec, t)

	s.setTrace(t)
	refusal := send(ctx, rec)
	s.setTrace(nil)
	if cause := delivery.End(false); cause != nil {
		if t.lastLog != "" {
			cause = fmt.Errorf("%w; the last warning was: %s", cause, t.lastLog)
		}
		return cause
	}
	s.showOutcome(t, refusal, onError)
	return nil
}

// newRecord makes of a fetched record what the kafka input does.
func newRecord(r *kgo.Record, delivery *record.Delivery) *record.Record {
	rec := &record.Record{
		Key: r.Key, Value: r.Value, Topic: r.Topic, Partition: int64(r.Partition), Offset: r.Offset, Timestamp: r.Timestamp.UnixMilli(),
		Origin: record.Origin{Delivery: delivery, Offset: r.Offset},
	}
	for _, h := range r.Headers {
		rec.Headers = append(rec.Headers, record.Header(h))
	}
	return rec
}

func (s *sandbox) showOutcome(t *trace, refusal error, onError fault.Policy) {
	findings := s.report.about("")
	if len(t.withheld) > 0 { // whatever came out has missed a step
		for _, a := range t.withheld[:min(len(t.withheld), mostShown)] {
			s.show("then", fmt.Sprintf("at %v, which is not run", a.part), a.rec, t)
		}
		return
	}
	failures := []error{refusal}
	for _, a := range t.arrivals {
		failures = append(failures, a.err)
	}
	written := slices.DeleteFunc(t.arrivals, func(a arrival) bool { return a.err != nil })
	for _, a := range written[:min(len(written), mostShown)] {
		heading := "to " + a.part.Name
		if a.place != "" {
			heading += ": " + printable([]byte(a.place))
		}
		s.show("after", heading, a.rec, t)
	}
	if len(written) > mostShown {
		s.report.line("after", fmt.Sprintf("and %d more", len(written)-mostShown), nil)
	}
	for _, warning := range t.warnings {
		findings.Warn("%s", warning)
	}
	switch err := cmp.Or(failures...); {
	case err != nil && fault.KindOf(err) <= fault.KindBad:
		findings.Failed(fmt.Errorf("%w (a bad record: %s)", err, fault.Disposition(err, onError)))
	case err != nil:
		findings.Failed(err)
	case len(written) == 0:
		s.report.line("after", "nothing: the record is dropped", nil)
	}
}

func (s *sandbox) show(mark, heading string, rec *record.Record, t *trace) {
	var lines []string
	if heading != "" {
		lines = append(lines, heading)
	}
	lines = append(lines, "key     "+t.describe(rec.Key))
	for _, h := range rec.Headers {
		lines = append(lines, "header  "+printable([]byte(h.Key))+"="+printable(h.Value))
	}
	for _, line := range append(lines, "value   "+t.describe(rec.Value)) {
		s.report.line(mark, line, nil)
		mark = ""
	}
}

func (t *trace) describe(data []byte) string {
	if text, ok := t.encoded[string(data)]; ok {
		return fmt.Sprintf("%d bytes that encode %s", len(data), printable(text))
	}
	return printable(data)
}
