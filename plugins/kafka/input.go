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
	"github.com/nekton/nekton/internal/plugin/status"
)

// surveyPeriod is how often the brokers, the topics and the lag are checked.
const surveyPeriod = 5 * time.Second

func init() {
	lint := func(c plugin.Config) []string { return readInputConfig(c).warnings() }
	plugin.RegisterInput("kafka", inputSpec(), lint, readInputConfig, newInput)
}

// input keeps a consumer running, hands its attempts to Benthos, and watches the cluster.
type input struct {
	*reader
	admin       *kafka.Client
	missing     *plugin.Retrier // reports topics that do not exist
	handover    chan *attempt
	unreachable chan struct{}

	started bool
	current atomic.Pointer[consumer]
	running sync.WaitGroup
	// foreign holds the group's members that have been warned of.
	foreign map[string]bool
	// open ends with Close. working ends before that if the pipeline fails.
	open, working context.Context
	close         func()
}

func newInput(conf *inputConfig, res *service.Resources, reporter *status.Reporter) (plugin.Source, error) {
	host := plugin.HostOf(res)
	if host.Feeds != nil {
		return newFedInput(*conf, res, reporter), nil
	}
	if conf.instanceID != "" && host.Worker != "" {
		conf.instanceID += "-" + host.Worker
	}
	admin, err := conf.cluster.NewClient()
	if err != nil {
		return nil, err
	}
	in := &input{
		admin: admin, missing: plugin.NewRetrier(res, plugin.Forever), foreign: map[string]bool{},
		handover: make(chan *attempt), unreachable: make(chan struct{}, 1),
	}
	in.reader = newReader(conf, res, reporter, in.handover)
	in.open, in.close = context.WithCancel(context.Background())
	in.working, _ = reporter.Status().Until(in.open, func(r status.Report) bool { return r.State == status.Failed })
	context.AfterFunc(in.open, host.Memory.Join())
	host.OnCommit(in.commit)
	return in, nil
}

func (in *input) commit(ctx context.Context) error {
	c := in.current.Load()
	if c == nil || c.usable.Err() != nil { // one that closes commits by itself
		return nil
	}
	c.commitMu.Lock()
	defer c.commitMu.Unlock()
	return c.commit(ctx, c.partitions())
}

func (in *input) Connect(ctx context.Context) error {
	if err := in.admin.Reach(ctx); err != nil {
		return err
	}
	survey, err := in.admin.Survey(ctx, in.conf.subscription)
	if err != nil || in.started {
		return err
	}
	if in.topics.update(survey.Shapes); len(survey.Topics) == 0 {
		return survey.Missing
	}
	in.warnOfForeignMembers(ctx, in.admin, in.foreign)
	c, err := startConsumer(in.working, in.reader)
	if in.started = err == nil; in.started {
		in.running.Go(func() { in.run(c) })
	}
	return err
}

// run sees one consumer after another to its end.
func (in *input) run(c *consumer) {
	cluster := in.reporter.Another()
	defer cluster.Clear()
	for {
		in.current.Store(c)
		in.watch(c, cluster)
		switch {
		case in.open.Err() != nil:
			c.close(closeTimeout)
			return
		case in.working.Err() != nil:
			in.reportLagAfterFailure(c)
			return
		}
		c.close(in.conf.revokeTimeout)
		var err error
		if c, err = startConsumer(in.working, in.reader); err != nil {
			in.stop(err)
			return
		}
	}
}

// watch reports what franz-go would wait for in silence, while c is usable.
func (in *input) watch(c *consumer, cluster *status.Reporter) {
	for ctx := c.usable; ctx.Err() == nil; plugin.Sleep(ctx, untilTick(surveyPeriod)) {
		survey, err := c.survey(ctx, in.admin, in.conf.subscription)
		switch {
		case ctx.Err() != nil:
		case fault.KindOf(err) == fault.KindFatal:
			in.stop(err)
		case err != nil:
			plugin.Wake(in.unreachable)
			cluster.Set(status.Waiting, err)
		case len(survey.Topics) == 0:
			in.missing.Report(plugin.ReportingTo(ctx, cluster, nil), survey.Missing)
		default:
			if cluster.Clear(); survey.Missing != nil {
				in.missing.Report(ctx, survey.Missing)
			}
			if c.observe(ctx, in.admin, survey); c.rebalanced.Swap(false) {
				in.warnOfForeignMembers(ctx, in.admin, in.foreign)
			}
		}
	}
}

// reportLagAfterFailure leaves the group, and then follows the group's lag in the
// partitions that it gave up, since nobody may be reading them now.
func (in *input) reportLagAfterFailure(c *consumer) {
	partitions := c.partitions()
	for _, p := range partitions {
		p.keepLag(true)
		defer p.keepLag(false)
	}
	c.close(in.conf.revokeTimeout)
	for ctx := in.open; ctx.Err() == nil; plugin.Sleep(ctx, surveyPeriod) {
		c.observeFromOutside(ctx, in.admin, partitions)
	}
}

func (in *input) Read(ctx context.Context) (plugin.Attempt, error) {
	if in.deliverer.growth.Wait(ctx); in.working.Err() == nil {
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
	in.deliverer.abandon() // Benthos answers no batch any more
	in.running.Wait()
	in.deliverer.close()
	in.admin.Close()
	return nil
}
