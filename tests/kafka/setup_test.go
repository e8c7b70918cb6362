// Package kafka tests delivery through the built binary.
package kafka

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/nekton/nekton/tests/internal/harness"
	"github.com/nekton/nekton/tests/internal/kafkatest"
)

const (
	group  = "movers"
	unwrap = "qlik_extract_new_record_state: {}"
	secret = "s3cr3t-payload"
)

// job is a pipeline from the topic "source" to, by default, the topic "sink".
type job struct {
	brokers    string
	input      string // more fields, in flow style
	processors string
	output     string
	top        string // more sections
}

func (j job) yaml() string {
	if j.output == "" {
		j.output = kafkaSink(j.brokers, "")
	}
	return fmt.Sprintf("input: {kafka: {seed_brokers: [%q], topics: [source], consumer_group: %s, commit_period: 50ms, %s}}\n"+
		"pipeline: {threads: 4, processors: [%s]}\noutput: %s\n%s", j.brokers, group, j.input, j.processors, j.output, j.top)
}

func (j job) start(t *testing.T) *harness.Process { return harness.PipelineYAML(t, j.yaml()) }

func kafkaSink(brokers, fields string) string {
	return fmt.Sprintf("{kafka: {seed_brokers: [%q], topic: sink, %s}}", brokers, fields)
}

// startKafka starts a parallel test with a source of so many partitions, and a
// sink and a dead letter topic of one.
func startKafka(t *testing.T, partitions int32) kafkatest.Fake {
	t.Parallel()
	k := kafkatest.StartFake(t)
	k.CreateTopic("source", partitions)
	k.CreateTopic("sink", 1)
	k.CreateTopic("dead", 1)
	return k
}

func row(n int) string { return fmt.Sprintf(`{"n":%d}`, n) }

func event(n int) string { return `{"data":` + row(n) + `,"headers":{"operation":"INSERT"}}` }

// series returns form(n) for n from 0 up to end, but for some.
func series(form func(int) string, end int, except ...int) []string {
	values := []string{}
	for n := range end {
		if !slices.Contains(except, n) {
			values = append(values, form(n))
		}
	}
	return values
}

func header(r *kgo.Record, name string) string {
	for _, h := range r.Headers {
		if h.Key == name {
			return string(h.Value)
		}
	}
	return ""
}

// httpSink is a server for Benthos's own http_client output.
type httpSink struct {
	url string

	mu       sync.Mutex
	accepted []string
}

// startHTTPSink answers each request with the status that decide gives.
func startHTTPSink(t *testing.T, decide func(r *http.Request, body string) int) *httpSink {
	sink := new(httpSink)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		status := decide(r, string(body))
		if status == http.StatusOK {
			sink.mu.Lock()
			sink.accepted = append(sink.accepted, string(body))
			sink.mu.Unlock()
		}
		w.WriteHeader(status)
	}))
	t.Cleanup(server.Close)
	sink.url = server.URL
	return sink
}

func (s *httpSink) output(path string) string {
	return fmt.Sprintf("{reject_errored: {http_client: {url: %q, retries: 0, timeout: 2m}}}", s.url+path)
}

func (s *httpSink) bodies() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.accepted)
}
