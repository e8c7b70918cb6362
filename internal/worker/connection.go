package worker

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/redpanda-data/benthos/v4/public/service"
	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/nekton/nekton/internal/client/kafka"
	"github.com/nekton/nekton/internal/convert"
	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/pipeline"
	"github.com/nekton/nekton/internal/plugin"
)

const (
	// openTimeout bounds one attempt to create and read the two topics.
	openTimeout  = 30 * time.Second
	newTopicWait = 50 * time.Millisecond
)

// connection is how the worker itself reaches Kafka.
type connection struct {
	cluster  kafka.Cluster
	group    string
	replicas int16 // 0 if the properties do not say
	text     string
	inputs   inputs
}

func (w *Worker) readConnection() (c connection, err error) {
	c.inputs = inputs{}
	resolved := w.resolve(w.Properties, convert.WorkerSuffix, c.inputs)
	fields, report := convert.WorkerConnection(resolved.file)
	if faults := resolved.faultsIn(report); faults != nil {
		return c, faults
	}
	properties := resolved.file.Map()
	if c.group = strings.TrimSpace(properties["group.id"]); c.group == "" {
		return c, Invalid{{Subject: "group.id" + convert.WorkerSuffix, Text: "is required, and names the cluster of workers"}}
	}
	if text := strings.TrimSpace(properties["config.storage.replication.factor"]); text != "" {
		replicas, err := strconv.ParseInt(text, 10, 16)
		if c.replicas = int16(replicas); err != nil || replicas < -1 {
			return c, Invalid{{Subject: "config.storage.replication.factor" + convert.WorkerSuffix, Text: "must be a number of brokers, or -1"}}
		}
	}
	if refusals := report.Refusals(); refusals != nil {
		resolved.hideIn(refusals)
		return c, Invalid(refusals)
	}
	// As a pipeline's input, so that the loader fills in its variables and learns its secrets.
	file, err := w.Loader.Parse(pipeline.Source{Path: "the worker's connection", Text: fields})
	if err != nil {
		return c, err
	}
	if c.text, err = file.Components[0].YAML(); err != nil {
		return c, err
	}
	parsed, err := service.NewConfigSpec().Field(kafka.BrokersField()).Fields(kafka.SecurityFields()...).ParseYAML(c.text, nil)
	if err != nil {
		return c, err
	}
	config := plugin.NewConfig(parsed)
	c.cluster = kafka.Read(config)
	return c, config.Err()
}

// openStore waits out an outage. No pipeline starts before it, since any may be meant to be stopped.
func (w *Worker) openStore(ctx context.Context) error {
	if !w.HasCluster() {
		w.store.OpenInMemory()
		return nil
	}
	problem := lastingProblem{what: "The worker is waiting for Kafka"}
	for failures := 1; ctx.Err() == nil; failures++ {
		bounded, cancel := context.WithTimeout(ctx, openTimeout)
		err := w.store.Open(bounded, w.connection.cluster, w.connection.group, w.connection.replicas)
		cancel()
		switch {
		case err == nil, fault.KindOf(err) == fault.KindFatal:
			return err
		case kerr.IsRetriable(err) && failures < 10: // as with a topic that has just been created
			plugin.Sleep(ctx, newTopicWait)
		case ctx.Err() == nil:
			problem.note(w.Log, err)
			w.setUnready(fmt.Errorf("it is waiting for Kafka: %w", err))
			plugin.Sleep(ctx, plugin.Forever.Wait(failures))
		}
	}
	return ctx.Err()
}

// watchConnection follows a secret of the worker's own.
func (w *Worker) watchConnection() {
	if !w.watcher.hasChanged(w.connection.inputs) {
		return
	}
	next, err := w.readConnection()
	if err == nil && next.text != w.connection.text {
		w.Log.Info("A secret has changed, so the worker connects to Kafka again")
		w.connection.text, err = next.text, w.store.Reconnect(next.cluster)
	}
	if w.connection.inputs = next.inputs; err != nil {
		w.Log.Error("The change is refused, and the worker stays connected as it was: " + err.Error())
	}
}
