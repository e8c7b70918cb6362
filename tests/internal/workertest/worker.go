// Package workertest drives a worker through its REST API, whether it is nekton's or Kafka Connect's.
package workertest

import (
	"bytes"
	"io"
	"maps"
	"net/http"
	"net/url"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/tests/internal/harness"
)

// Worker is a process with the API.
type Worker struct {
	*harness.Process
	URL string
	t   testing.TB
}

// Launch starts "nekton worker" on an address. Env holds NAME=value pairs.
func Launch(t testing.TB, address string, env []string, args ...string) *Worker {
	t.Helper()
	return Of(t, harness.Start(t, harness.Command(t, env, append([]string{"worker", "--listen", address}, args...)...)), address)
}

// Start is Launch on a free port, and returns once the worker is ready.
func Start(t testing.TB, args ...string) *Worker {
	t.Helper()
	return Launch(t, harness.FreeAddress(t), nil, args...).Await()
}

// Of takes a process that serves the API at an address.
func Of(t testing.TB, p *harness.Process, address string) *Worker {
	p.HTTP = address
	return &Worker{p, "http://" + address, t}
}

// For returns the same worker, reporting to a subtest.
func (w Worker) For(t testing.TB) *Worker {
	w.t = t
	return &w
}

// Await returns once the worker is healthy.
func (w *Worker) Await() *Worker {
	w.t.Helper()
	harness.Until(w.t, "the worker is healthy", func() bool {
		require.True(w.t, w.Running(), "the worker exited")
		status, _ := w.Ask(http.MethodGet, "/health", "")
		return status == http.StatusOK
	})
	return w
}

var client = http.Client{Timeout: harness.Patience, Transport: &http.Transport{IdleConnTimeout: time.Second}}

// Ask makes a request with a JSON body, and headers given as name, value. The status is 0 if nothing answers.
func (w *Worker) Ask(method, path, body string, headers ...string) (status int, answer string) {
	w.t.Helper()
	request, err := http.NewRequest(method, w.URL+path, bytes.NewReader([]byte(body)))
	require.NoError(w.t, err)
	request.Header.Set("Content-Type", "application/json")
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	if host := request.Header.Get("Host"); host != "" {
		request.Host = host
	}
	response, err := client.Do(request)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(text)
}

// Expect is Ask for a request that must get a certain status.
func (w *Worker) Expect(status int, method, path, body string) (answer string) {
	w.t.Helper()
	got, answer := w.Ask(method, path, body)
	require.Equal(w.t, status, got, "%s %s: %s", method, path, answer)
	return answer
}

// Get decodes an answer that must be 200.
func Get[Answer any](w *Worker, path string) (answer Answer) {
	w.t.Helper()
	require.NoError(w.t, json.Unmarshal([]byte(w.Expect(http.StatusOK, http.MethodGet, path, "")), &answer))
	return answer
}

// Config is a connector's.
type Config map[string]string

// With returns a copy with keys given as name, value. An empty value removes its key.
func (c Config) With(pairs ...string) Config {
	changed := maps.Clone(c)
	for i := 0; i < len(pairs); i += 2 {
		if changed[pairs[i]] = pairs[i+1]; pairs[i+1] == "" {
			delete(changed, pairs[i])
		}
	}
	return changed
}

func (c Config) String() string {
	text, _ := json.Marshal(map[string]string(c), json.Deterministic(true)) // of valid text
	return string(text)
}

// Create adds a connector.
func (w *Worker) Create(name string, config Config) {
	w.t.Helper()
	harness.Until(w.t, "the connector is created", func() bool {
		status, answer := w.Ask(http.MethodPut, "/connectors/"+url.PathEscape(name)+"/config", config.String())
		require.Contains(w.t, []int{http.StatusCreated, http.StatusConflict}, status, answer) // Connect's answer during a rebalance
		return status == http.StatusCreated
	})
}

// Status is Connect's answer at /status.
type Status struct {
	Connector State   `json:"connector"`
	Tasks     []State `json:"tasks"`
}

// State is a connector's or a task's.
type State struct {
	State    string `json:"state"`
	WorkerID string `json:"worker_id"`
	Trace    string `json:"trace"`
}

// String is as in "RUNNING: RUNNING FAILED".
func (s Status) String() string {
	text := s.Connector.State + ":"
	for _, task := range s.Tasks {
		text += " " + task.State
	}
	return text
}

// AwaitStatus waits until a connector's Status prints as wanted.
func (w *Worker) AwaitStatus(name, wanted string) (s Status) {
	w.t.Helper()
	harness.Until(w.t, name+" is "+wanted, func() bool {
		status, answer := w.Ask(http.MethodGet, "/connectors/"+url.PathEscape(name)+"/status", "")
		s = Status{}
		return status == http.StatusOK && json.Unmarshal([]byte(answer), &s) == nil && s.String() == wanted
	})
	return s
}

// Count returns how many connectors have a Status that prints as wanted.
func (w *Worker) Count(wanted string) (n int) {
	w.t.Helper()
	for _, c := range Get[map[string]map[string]Status](w, "/connectors?expand=status") {
		if c["status"].String() == wanted {
			n++
		}
	}
	return n
}

// Pipeline is nekton's answer at /pipelines/NAME.
type Pipeline struct {
	State   string    `json:"state"`
	Cause   string    `json:"cause"`
	Refused string    `json:"refused_change"`
	Lag     *int      `json:"lag"`
	Since   time.Time `json:"since"`
}

// AwaitPipeline waits until a pipeline exists and meets a condition.
func (w *Worker) AwaitPipeline(name, what string, met func(Pipeline) bool) (p Pipeline) {
	w.t.Helper()
	harness.Until(w.t, name+" "+what, func() bool {
		status, answer := w.Ask(http.MethodGet, "/pipelines/"+url.PathEscape(name), "")
		p = Pipeline{}
		return status == http.StatusOK && json.Unmarshal([]byte(answer), &p) == nil && met(p)
	})
	return p
}

// AwaitState waits for one of nekton's states.
func (w *Worker) AwaitState(name, state string) Pipeline {
	w.t.Helper()
	return w.AwaitPipeline(name, "is "+state, func(p Pipeline) bool { return p.State == state })
}
