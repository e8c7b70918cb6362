package kafka

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/client/kafka"
	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/plugin"
)

const (
	// surveyPeriod is how often the brokers, the topics and the lag are checked.
	surveyPeriod = 5 * time.Second
	// reconnectWait paces the attempts to connect, each of which Benthos logs.
	reconnectWait = 2 * time.Second
	// stuckPoll is how soon /ready notices that an output is back.
	stuckPoll = 100 * time.Millisecond
)

func init() {
	plugin.RegisterInput("kafka", inputSpec(), func(c plugin.Config) []string { return readInputConfig(c).warnings() }, newInput)
}

// input connects a consumer to Benthos, and watches the cluster's health.
type input struct {
	conf  *inputConfig
	res   *service.Resources
	admin *kafka.Client

	consumer    *consumer // nil until the first Connect succeeds
	handover    chan *attempt
	held        *attempt // taken by Connect for the next ReadBatch
	unreachable chan struct{}

	outages  *plugin.Outages
	sinkDown chan struct{}
	announce bool // ReadBatch has taken a signal from sinkDown for Connect

	stopOnce sync.Once
	stopped  chan struct{}
	cause    atomic.Pointer[error]

	running context.Context
	close   context.CancelFunc
	watcher sync.WaitGroup
}

func newInput(c plugin.Config, res *service.Resources) (plugin.Source, error) {
	conf := readInputConfig(c)
	if err := c.Err(); err != nil {
		return nil, err
	}
	admin, err := conf.cluster.NewClient()
	if err != nil {
		return nil, err
	}
	in := &input{
		conf: conf, res: res, admin: admin,
		handover: make(chan *attempt), unreachable: make(chan struct{}, 1), stopped: make(chan struct{}),
		outages: plugin.OutagesOf(res), sinkDown: make(chan struct{}, 1),
	}
	in.running, in.close = context.WithCancel(context.Background())
	return in, nil
}

func (in *input) Connect(ctx context.Context) error {
	if in.cause.Load() == nil {
		if answered, answer := in.holdWhileStuck(ctx); answered {
			return answer
		}
		err := in.connect(ctx)
		switch {
		case err == nil:
			return nil
		case fault.KindOf(err) != fault.KindFatal:
			return service.NewErrBackOff(err, reconnectWait)
		}
		in.stop(err)
	}
	// Staying disconnected, rather than ending, is what makes /ready fail.
	select {
	case <-ctx.Done():
	case <-time.After(time.Second): // a program that exits on a stop need not hear it twice
	}
	return service.NewErrBackOff(*in.cause.Load(), plugin.StoppedReminder)
}

// holdWhileStuck stays disconnected while a Benthos output keeps failing, since
// most of those never fail /ready themselves, and while an idle output's sink is
// down. It connects for a moment whenever there is an attempt to hand over.
func (in *input) holdWhileStuck(ctx context.Context) (answered bool, answer error) {
	for in.stuck() && ctx.Err() == nil && in.cause.Load() == nil {
		if cause := in.outages.Cause(); cause != nil && in.announce {
			in.announce = false
			return true, service.NewErrBackOff(cause, time.Millisecond) // for /ready and the log
		}
		select {
		case in.held = <-in.handover:
			return true, nil
		case <-in.sinkDown:
			in.announce = true
		case <-time.After(stuckPoll):
		}
	}
	return false, nil
}

func (in *input) stuck() bool {
	return in.consumer != nil && (in.consumer.deliverer.stuck() || in.outages.Cause() != nil)
}

func (in *input) connect(ctx context.Context) error {
	if err := in.admin.Reach(ctx); err != nil {
		return err
	}
	survey, err := in.admin.Survey(ctx, in.conf.subscription)
	if err != nil || in.consumer != nil {
		return err
	}
	if len(survey.Topics) == 0 {
		return survey.Missing
	}
	if in.consumer, err = startConsumer(in.conf, in.res, in.handover, in.stop); err != nil {
		return err
	}
	in.watcher.Go(in.watch)
	return nil
}

// watch says what franz-go would wait for in silence, and winds the consumer
// down after a stop.
func (in *input) watch() {
	defer in.outages.Listen(in.sinkDown)()
	missing := plugin.NewRetrier(in.res, plugin.Forever)
	for {
		survey, err := in.admin.Survey(in.running, in.conf.subscription)
		switch {
		case fault.KindOf(err) == fault.KindFatal:
			in.stop(err)
		case err != nil:
			signal(in.unreachable)
		default:
			if survey.Missing != nil {
				missing.Report(in.running, survey.Missing)
			}
			in.consumer.observe(in.running, in.admin, survey)
		}
		select {
		case <-time.After(surveyPeriod):
		case <-in.stopped:
			in.consumer.close(in.conf.revokeTimeout)
			return
		case <-in.running.Done():
			return
		}
	}
}

// stop ends the input for good. It does not block.
func (in *input) stop(cause error) {
	in.stopOnce.Do(func() {
		in.cause.Store(&cause)
		close(in.stopped)
		plugin.ReportFatal(in.res.Logger(), cause)
	})
}

func (in *input) Read(ctx context.Context) (plugin.Attempt, error) {
	if a := in.held; a != nil {
		in.held = nil
		return a, nil
	}
	if in.cause.Load() != nil || in.stuck() {
		return nil, service.ErrNotConnected
	}
	select {
	case a := <-in.handover:
		return a, nil
	case <-in.unreachable:
		return nil, service.ErrNotConnected
	case <-in.sinkDown:
		in.announce = true
		return nil, service.ErrNotConnected
	case <-in.stopped:
		return nil, service.ErrNotConnected
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// Close comes when Benthos has every answer, or has given up on them.
func (in *input) Close(context.Context) error {
	in.close()
	if in.consumer != nil {
		in.consumer.abandonPipeline()
		in.consumer.close(closeTimeout)
	}
	in.watcher.Wait()
	in.admin.Close()
	return nil
}

// signal wakes the receiver of a channel of capacity one, without waiting.
func signal(wake chan<- struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}
