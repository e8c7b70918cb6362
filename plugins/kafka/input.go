package kafka

import (
	"context"
	"sync"
	"time"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/client/kafka"
	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/plugin/status"
)

// surveyPeriod is how often the brokers, the topics and the lag are checked.
const surveyPeriod = 5 * time.Second

func init() {
	lint := func(c plugin.Config) []string { return readInputConfig(c).warnings() }
	plugin.RegisterInput("kafka", inputSpec(), lint, readInputConfig, newInput)
}

// input starts a consumer, hands its attempts to Benthos, and watches the cluster.
type input struct {
	conf     *inputConfig
	res      *service.Resources
	reporter *status.Reporter
	admin    *kafka.Client

	consumer    *consumer // nil until the first Connect succeeds
	handover    chan *attempt
	unreachable chan struct{}

	// open ends with Close. working ends before that if the pipeline fails.
	open, working context.Context
	close         func()
	watcher       sync.WaitGroup
}

func newInput(conf *inputConfig, res *service.Resources, reporter *status.Reporter) (plugin.Source, error) {
	admin, err := conf.cluster.NewClient()
	if err != nil {
		return nil, err
	}
	in := &input{
		conf: conf, res: res, reporter: reporter, admin: admin,
		handover: make(chan *attempt), unreachable: make(chan struct{}, 1),
	}
	in.open, in.close = context.WithCancel(context.Background())
	in.working, _ = reporter.Status().Until(in.open, func(r status.Report) bool { return r.State == status.Failed })
	return in, nil
}

func (in *input) Connect(ctx context.Context) error {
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
	if in.consumer, err = startConsumer(in.conf, in.res, in.reporter, in.handover); err != nil {
		return err
	}
	in.watcher.Go(func() {
		in.watch()
		if in.open.Err() == nil {
			in.reportLagAfterFailure()
		}
	})
	return nil
}

// watch reports what franz-go would wait for in silence.
func (in *input) watch() {
	missing, cluster := plugin.NewRetrier(in.res, plugin.Forever), in.reporter.Another()
	defer cluster.Clear()
	for ctx := in.working; ctx.Err() == nil; plugin.Sleep(ctx, surveyPeriod) {
		survey, err := in.admin.Survey(ctx, in.conf.subscription)
		switch {
		case ctx.Err() != nil:
		case fault.KindOf(err) == fault.KindFatal:
			in.consumer.stop(err)
		case err != nil:
			signal(in.unreachable)
			cluster.Set(status.Waiting, err)
		case len(survey.Topics) == 0:
			missing.Report(plugin.ReportingTo(ctx, cluster, nil), survey.Missing)
		default:
			if cluster.Clear(); survey.Missing != nil {
				missing.Report(ctx, survey.Missing)
			}
			in.consumer.observe(ctx, in.admin, survey)
		}
	}
}

// reportLagAfterFailure leaves the group, and then follows the group's lag in the
// partitions that it gave up, since nobody may be reading them now.
func (in *input) reportLagAfterFailure() {
	partitions := in.consumer.partitions()
	for _, p := range partitions {
		p.keepLag(true)
		defer p.keepLag(false)
	}
	in.consumer.close(in.conf.revokeTimeout)
	for ctx := in.open; ctx.Err() == nil; plugin.Sleep(ctx, surveyPeriod) {
		in.consumer.observeFromOutside(ctx, in.admin, partitions)
	}
}

func (in *input) Read(ctx context.Context) (plugin.Attempt, error) {
	if in.working.Err() == nil {
		select {
		case a := <-in.handover:
			return a, nil
		case <-in.unreachable:
			return nil, plugin.ErrDisconnected
		case <-in.working.Done():
		case <-ctx.Done():
		}
	}
	<-ctx.Done()
	return nil, ctx.Err()
}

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
