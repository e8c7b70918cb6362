package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/nekton/nekton/cmd/nekton/internal/connectapi"
	"github.com/nekton/nekton/cmd/nekton/internal/status"
	workercommand "github.com/nekton/nekton/cmd/nekton/internal/worker"
	"github.com/nekton/nekton/internal/client/ems/standin"
	"github.com/nekton/nekton/internal/convert/configfile"
	"github.com/nekton/nekton/internal/pipeline"
	"github.com/nekton/nekton/internal/plugin"
	pipelinestatus "github.com/nekton/nekton/internal/plugin/status"
	"github.com/nekton/nekton/internal/worker"
)

func init() {
	scenarios = append(scenarios, scenario{name: "worker", summary: "A worker takes three connectors through Connect's API, and shows them in its console", run: runWorker})
}

const demoKey = "AppKey demo-key"

// demoStates has the state in which each connector ends up. Each reads the topic of its name.
var demoStates = map[string]pipelinestatus.State{"orders": pipelinestatus.Running, "invoices": pipelinestatus.Waiting, "payments": pipelinestatus.Failed}

func runWorker(ctx context.Context, s *sandbox, out io.Writer, keep bool) error {
	healthy, stopEMS, err := standin.New(demoKey).Listen()
	if err != nil {
		return err
	}
	s.onClose(stopEMS)
	down := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) }))
	s.onClose(down.Close)
	if _, err := kadm.NewClient(s.client).CreateTopics(ctx, 1, 1, nil, "invoices", "payments"); err != nil {
		return err
	}
	client, err := s.startWorker(ctx)
	if err != nil {
		return err
	}

	heading(out, "POST "+client.String()+"/connectors")
	for name, endpoint := range map[string]string{"orders": healthy, "payments": healthy, "invoices": down.URL + standin.Path} {
		request := connectorRequest(name, endpoint)
		if err := client.Send(ctx, http.MethodPost, "/connectors", request); err != nil {
			return err
		}
		if name == "orders" {
			_ = json.MarshalEncode(jsontext.NewEncoder(out, jsontext.WithIndent("  ")), request, json.Deterministic(true)) // it has just been sent
		}
	}
	fmt.Fprintln(out, "\nTwo more are like it. The sink of invoices is down, and the topic payments has a record that is not JSON.")
	err = errors.Join(s.produceRows(ctx, 5), s.client.ProduceSync(ctx, &kgo.Record{Topic: "payments", Value: []byte("<payment/>")}).FirstErr())
	if err = errors.Join(err, awaitDemoStates(ctx, client)); err != nil {
		return err
	}

	heading(out, "nekton status "+client.String())
	if err := status.Show(ctx, client, out, false); !errors.Is(err, status.ErrTrouble) {
		return err
	}
	fmt.Fprintf(out, "\nThe console is at %s/ui/\n", client)
	if !keep {
		fmt.Fprintln(out, "To keep the worker running and open that, use: nekton demo worker --keep")
		return nil
	}
	fmt.Fprintf(out, "Kafka is at %s, and records keep arriving. Press Ctrl+C to end.\n", s.broker)
	for plugin.Sleep(ctx, 500*time.Millisecond) {
		if err := s.produceRows(ctx, 1+rand.N(8)); ctx.Err() == nil && err != nil {
			return err
		}
	}
	return nil
}

func (s *sandbox) startWorker(ctx context.Context) (*connectapi.Client, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	w, err := worker.New(worker.Options{
		ID: listener.Addr().String(), MaxBufferedBytes: 64 << 20, Loader: new(pipeline.Loader), Log: slog.New(slog.DiscardHandler),
		Properties: configfile.FromMap(map[string]string{"bootstrap.servers": s.broker, "group.id": group}),
	})
	if err != nil {
		return nil, err
	}
	var server workercommand.Server
	server.Add(listener, nil)
	running, stop := context.WithCancel(context.WithoutCancel(ctx))
	var serving sync.WaitGroup
	serving.Go(func() { _ = server.Serve(running, w, "demo", true) }) // if it fails, the worker is not ready
	s.onClose(func() {
		stop()
		serving.Wait()
	})
	for deadline := time.Now().Add(patience); w.Ready() != nil; {
		if time.Now().After(deadline) || !plugin.Sleep(ctx, 20*time.Millisecond) {
			return nil, fmt.Errorf("the worker has not started: %w", w.Ready())
		}
	}
	return connectapi.New(listener.Addr().String())
}

type createRequest struct {
	Name   string            `json:"name"`
	Config map[string]string `json:"config"`
}

func connectorRequest(name, endpoint string) createRequest {
	return createRequest{name, map[string]string{
		"connector.class": "com.celonis.kafka.connect.ems.sink.EmsSinkConnector", "topics": name,
		"value.converter": "org.apache.kafka.connect.json.JsonConverter", "value.converter.schemas.enable": "false",
		"connect.ems.endpoint": endpoint, "connect.ems.authorization.key": demoKey, "connect.ems.target.table": name,
		"connect.ems.data.primary.key": "id", "connect.ems.commit.interval.ms": "200",
		"connect.ems.error.policy": "RETRY", "connect.ems.retry.interval": "1000", "connect.ems.max.retries": "1000000",
		"connect.ems.obfuscation.fields": "card", "connect.ems.obfuscation.method": "fix",
	}}
}

// produceRows writes n rows to each topic.
func (s *sandbox) produceRows(ctx context.Context, n int) error {
	var records []*kgo.Record
	for topic := range demoStates {
		for range n {
			row := fmt.Sprintf(`{"id":%d,"amount":%d.%02d,"card":"4111%012d"}`, rand.N(1000), rand.N(500), rand.N(100), rand.N(int64(1e12)))
			records = append(records, &kgo.Record{Topic: topic, Value: []byte(row)})
		}
	}
	return s.client.ProduceSync(ctx, records...).FirstErr()
}

func awaitDemoStates(ctx context.Context, client *connectapi.Client) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for plugin.Sleep(ctx, 100*time.Millisecond) {
		all, err := connectapi.Get[[]worker.Pipeline](ctx, client, "/pipelines")
		if err != nil || !slices.ContainsFunc(all, func(p worker.Pipeline) bool {
			return p.State != demoStates[p.Name] || p.State == pipelinestatus.Running && (len(p.Topics()) == 0 || p.Lag == nil || *p.Lag > 0)
		}) {
			return err
		}
	}
	return ctx.Err()
}
