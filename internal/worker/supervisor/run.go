package supervisor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"reflect"
	"regexp"
	"sync/atomic"
	"time"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/pipeline/private"
	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/plugin/metrics"
	"github.com/nekton/nekton/internal/plugin/status"
)

// closeTimeout is ample for a stream that has no batch in it.
const closeTimeout = 2 * time.Second

var errUnbuilt = errors.New("the pipeline cannot be built")

// Run is one life of a pipeline, from being built to being closed.
type Run struct {
	definition *Definition
	host       *plugin.Host
	log        *slog.Logger
	status     *status.Status
	series     *metrics.Exporter
	began      time.Time

	// stream is set once all of it is built. Stop leaves stopped here, so that a stream
	// which is built only afterwards is never released.
	stream atomic.Pointer[service.Stream]
	ended  chan struct{}
}

var stopped = new(service.Stream)

// Start builds and runs a pipeline in the background. changed hears of each change of
// its state, and must not block or use the Run.
func Start(d *Definition, host *plugin.Host, log *slog.Logger, changed func()) *Run {
	r := &Run{definition: d, host: host, log: log, status: status.New(), series: metrics.NewExporter(), began: time.Now(), ended: make(chan struct{})}
	whole := r.status.Join(status.Component{Name: "the pipeline"}, status.Starting, func() func(from, to status.Report) {
		return func(_, _ status.Report) { changed() }
	})
	go func() {
		defer changed()
		defer close(r.ended)
		if err := r.run(whole); err != nil {
			whole.Set(status.Failed, unbuilt(err))
		}
	}()
	return r
}

// unbuilt leaves out the labels that the user has not written.
func unbuilt(err error) error {
	if containerInError.MatchString(err.Error()) {
		err = errors.New(containerInError.ReplaceAllString(err.Error(), ""))
	}
	return fmt.Errorf("%w: %w", errUnbuilt, err)
}

var containerInError = regexp.MustCompile(`'` + containerLabel + `\w+' `)

func (r *Run) run(whole *status.Reporter) (err error) {
	defer fault.Recover(&err)
	stream, err := r.build()
	if err != nil {
		return err
	}
	r.host.Attach(stream.Resources(), r.status, r.definition.checked)
	var built atomic.Bool
	defer func() {
		if !built.Load() {
			ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
			defer cancel()
			r.host.Abandon(ctx)
		}
	}()
	started := make(chan struct{})
	onStart(stream, func() {
		defer close(started)
		if !r.stream.CompareAndSwap(nil, stream) {
			_ = stream.StopWithin(closeTimeout) // our inputs were never released
			return
		}
		r.host.Release()
		whole.Set(status.Running, nil)
		if paths := r.definition.foreignEnds(); paths != nil {
			go r.watchConnections(stream, paths)
		}
	})
	r.definition.Setup.Main.BuildSharedOutputs(stream.Resources())
	if err = stream.Run(context.Background()); !wasStarted(stream) {
		return err
	}
	built.Store(true)
	<-started
	return nil // an error in closing has been logged
}

// onStart has Benthos call started once a stream is built. It has no public call for that.
func onStart(stream *service.Stream, started func()) {
	private.Field(stream, "onStart").Set(reflect.ValueOf(started))
}

func wasStarted(stream *service.Stream) bool { return !private.Field(stream, "strm").IsNil() }

func (r *Run) build() (*service.Stream, error) {
	env, err := environment()
	if err != nil {
		return nil, err
	}
	builder := env.NewStreamBuilder()
	builder.DisableLinting() // done already, with the right line numbers
	if err := builder.SetYAML(r.definition.text); err != nil {
		return nil, err
	}
	for _, file := range r.definition.Setup.Resources {
		text, err := file.Render()
		if err = cmp.Or(err, builder.AddResourcesYAML(text)); err != nil {
			return nil, err
		}
	}
	builder.SetHTTPMux(http.NewServeMux()) // in place of a listening server
	builder.SetLogger(slog.New(componentLog{Handler: r.log.Handler()}))
	config, done := exportTo(r.series)
	defer done()
	if err := builder.SetMetricsYAML(config); err != nil {
		return nil, err
	}
	return builder.Build()
}

// Report returns the pipeline's status.
func (r *Run) Report() status.Report {
	report := r.status.Report()
	select {
	case <-r.ended:
		if report.State != status.Failed {
			return status.Report{State: status.Finished}
		}
	default:
	}
	return report
}

// pause lets the batches in flight finish, or cancels them after grace, and commits. It reports
// whether all have left. nekton's outputs would not write one that has not, but Benthos's may.
func (r *Run) pause(grace time.Duration) (empty bool) {
	if r.Report().Troubled() {
		grace = 0 // they would not finish
	}
	empty = r.host.Gate.Close(grace)
	ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
	defer cancel()
	if err := r.host.Commit(ctx); err != nil {
		r.log.Warn("Some records may be delivered again: " + err.Error())
	}
	return empty
}

// Stop pauses the pipeline and closes it. It does not wait for one that is still being built.
func (r *Run) Stop(grace time.Duration) {
	stream := r.stream.Swap(stopped)
	if stream == nil || stream == stopped {
		return
	}
	timeout := closeTimeout
	if r.pause(grace); !r.definition.gated && !r.Report().Troubled() {
		timeout += grace
	}
	// By the first timeout, Benthos has told the components to give up. The input then still has to leave its group.
	if stream.StopWithin(timeout) != nil && stream.StopWithin(2*closeTimeout) != nil {
		r.log.Warn("A component has not closed in time, and is left behind")
	}
}
