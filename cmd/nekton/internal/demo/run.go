package demo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"time"

	"github.com/redpanda-data/benthos/v4/public/service"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/nekton/nekton/config"
	"github.com/nekton/nekton/internal/plugin"
)

const (
	patience    = time.Minute
	stopTimeout = 5 * time.Second
)

func (sc scenario) runDemo(ctx context.Context, out io.Writer, keep bool) error {
	s := new(sandbox)
	defer s.close()
	if err := s.open(); err != nil {
		return err
	}
	if sc.run != nil {
		return sc.run(ctx, s, out, keep)
	}
	pipeline, err := config.Files.ReadFile(sc.pipeline)
	if err != nil {
		return err
	}
	samples, err := sc.prepare(s)
	if err != nil {
		return err
	}

	heading(out, "The pipeline: config/"+sc.pipeline)
	fmt.Fprintf(out, "%s", pipeline)
	heading(out, "In: topic "+sourceTopic)
	if err := s.produce(ctx, out, samples); err != nil {
		return err
	}

	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	if err := s.run(string(pipeline), fail); err != nil {
		return err
	}
	bounded, cancel := context.WithTimeoutCause(ctx, patience, errors.New("the pipeline did not finish within a minute"))
	defer cancel()
	offset, err := s.showResult(bounded, out, int64(len(samples)))
	for keep && err == nil {
		fmt.Fprintf(out, "\nKafka is at %s. Produce to %s to see more, or press Ctrl+C.\n", s.broker, sourceTopic)
		if offset, err = s.showResult(ctx, out, offset+1); errors.Is(err, context.Canceled) {
			return nil
		}
	}
	return err
}

func (s *sandbox) produce(ctx context.Context, out io.Writer, samples []sample) error {
	records := make([]*kgo.Record, len(samples))
	for i, sample := range samples {
		fmt.Fprintf(out, "%-9s key %s  %s\n", sample.note, printable(sample.key), cmp.Or(sample.shown, printable(sample.value)))
		records[i] = &kgo.Record{Key: sample.key, Value: sample.value}
	}
	return s.client.ProduceSync(ctx, records...).FirstErr()
}

// run starts the pipeline, which calls fail if it stops.
func (s *sandbox) run(pipeline string, fail func(error)) error {
	builder := service.NewStreamBuilder()
	builder.SetEnvVarLookupFunc(func(name string) (string, bool) {
		value, ok := s.env[name]
		return value, ok
	})
	if err := builder.SetYAML(pipeline); err != nil {
		return err
	}
	builder.SetHTTPMux(http.NewServeMux())           // in place of a listening server
	builder.SetLogger(slog.New(slog.DiscardHandler)) // the demo prints the failures itself
	stream, err := builder.Build()
	if err != nil {
		return err
	}
	plugin.OnFatal(fail)
	go func() { fail(stream.Run(context.Background())) }()
	s.onClose(func() { _ = stream.StopWithin(stopTimeout) })
	return nil
}

// showResult waits until the pipeline has reached offset, and returns where it is.
func (s *sandbox) showResult(ctx context.Context, out io.Writer, offset int64) (int64, error) {
	offset, err := s.waitForCommit(ctx, offset)
	if err != nil {
		return 0, err
	}
	heading(out, "Out")
	if err := s.report(ctx, out); err != nil {
		return 0, err
	}
	letters, err := s.records(ctx, deadLetterTopic)
	if len(letters) > 0 {
		heading(out, "Dead letters: topic "+deadLetterTopic)
	}
	for _, letter := range letters {
		fmt.Fprintf(out, "key %s  %s\n", printable(letter.Key), printable(letter.Value))
		for _, h := range letter.Headers {
			if h.Key == "__connect.errors.exception.message" {
				fmt.Fprintf(out, "  because %s\n", h.Value)
			}
		}
	}
	return offset, err
}

func heading(out io.Writer, text string) { fmt.Fprintf(out, "\n== %s\n\n", text) }
