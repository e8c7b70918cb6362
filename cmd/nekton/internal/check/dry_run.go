package check

import (
	"context"
	"fmt"
	"slices"

	"github.com/nekton/nekton/internal/client/kafka"
	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/pipeline/dryrun"
	"github.com/nekton/nekton/internal/record"
)

// mostShown bounds the messages that are printed for one record, which may explode.
const mostShown = 10

func (k *check) dryRun(ctx context.Context, sandbox *dryrun.Sandbox, feeds []feed) {
	for _, f := range feeds {
		if err := k.dryRunFeed(ctx, sandbox, f); err != nil {
			k.report.about("").Failed(err)
			return
		}
	}
}

// dryRunFeed starts the pipeline even for no records, to see that it can start.
func (k *check) dryRunFeed(ctx context.Context, sandbox *dryrun.Sandbox, f feed) error {
	stream, err := sandbox.Start(ctx, f.Input)
	if err != nil {
		return err
	}
	defer stream.Stop()
	for _, r := range f.records {
		k.report.heading(fmt.Sprintf("Record: topic %s, partition %d, offset %d", r.Topic, r.Partition, r.Offset))
		k.show("before", "", new(kafka.RecordOf(r)), nil)
		t, err := stream.Send(ctx, r)
		if err != nil {
			return err
		}
		k.showOutcome(t, stream.OnError)
	}
	return nil
}

func (k *check) showOutcome(t *dryrun.Trace, onError fault.Policy) {
	findings, err := k.report.about(""), t.Err()
	if len(t.Withheld) > 0 { // whatever came out has missed a step
		for _, a := range t.Withheld[:min(len(t.Withheld), mostShown)] {
			k.show("then", fmt.Sprintf("at %v, which is not run", a.At), a.Record, t.Encoded)
		}
		return
	}
	written := slices.DeleteFunc(t.Arrivals, func(a dryrun.Arrival) bool { return a.Err != nil })
	for _, a := range written[:min(len(written), mostShown)] {
		heading := "to " + a.At.Name
		if a.Place != "" {
			heading += ": " + printable([]byte(a.Place))
		}
		k.show("after", heading, a.Record, t.Encoded)
	}
	if len(written) > mostShown {
		k.report.line("after", fmt.Sprintf("and %d more", len(written)-mostShown), nil)
	}
	for _, warning := range t.Warnings {
		findings.Warn("%s", warning)
	}
	switch {
	case err != nil && fault.KindOf(err) <= fault.KindBad:
		findings.Failed(fmt.Errorf("%w (a bad record: %s)", err, fault.Disposition(err, onError)))
	case err != nil:
		findings.Failed(err)
	case len(written) == 0:
		k.report.line("after", "nothing: the record is dropped", nil)
	}
}

func (k *check) show(mark, heading string, rec *record.Record, encoded map[string][]byte) {
	describe := func(data []byte) string {
		if text, ok := encoded[string(data)]; ok {
			return fmt.Sprintf("%d bytes that encode %s", len(data), printable(text))
		}
		return printable(data)
	}
	var lines []string
	if heading != "" {
		lines = append(lines, heading)
	}
	lines = append(lines, "key     "+describe(rec.Key))
	for _, h := range rec.Headers {
		lines = append(lines, "header  "+printable([]byte(h.Key))+"="+printable(h.Value))
	}
	for _, line := range append(lines, "value   "+describe(rec.Value)) {
		k.report.line(mark, line, nil)
		mark = ""
	}
}
