package operate

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	emsstandin "github.com/nekton/nekton/internal/client/ems/standin"
	"github.com/nekton/nekton/tests/internal/harness"
)

// stream is one pipeline in a running nekton.
type stream struct {
	*harness.Process
	t     *testing.T
	ready string // the route
}

// underRunAndStreams runs a test twice. start runs the job in one of the two ways.
func underRunAndStreams(t *testing.T, test func(t *testing.T, j *job, start func() stream)) {
	t.Parallel()
	t.Run("run", func(t *testing.T) {
		j, _ := newJob(t, 1)
		test(t, j, func() stream { return stream{j.start(), t, "/ready"} })
	})
	t.Run("streams", func(t *testing.T) {
		j, _ := newJob(t, 1)
		test(t, j, j.startStream)
	})
}

// startStream starts the job as the stream "p".
func (j *job) startStream() stream {
	address := harness.FreeAddress(j.t)
	p := harness.Start(j.t, harness.Command(j.t, j.env, "streams", "--set", "http.address="+address, j.file()))
	p.HTTP = address
	return stream{p, j.t, "/p/ready"}
}

type readiness struct {
	State, Error string
	Since        time.Time
	Statuses     []struct {
		Path      string
		Connected bool
	}
}

// disconnected lists the paths that the answer blames.
func (r readiness) disconnected() (paths []string) {
	for _, s := range r.Statuses {
		if !s.Connected {
			paths = append(paths, s.Path)
		}
	}
	return paths
}

// becomes waits until the route and the metric agree on a state, with this text in its cause.
func (s stream) becomes(state string, code int, cause string) (answer readiness) {
	s.t.Helper()
	series := regexp.MustCompile(`(?m)^nekton_pipeline_state\{.*state="(\w+)".*\} 1$`)
	harness.Until(s.t, fmt.Sprintf("the pipeline is %s because of %q", state, cause), func() bool {
		status, body := s.Get(s.ready)
		_, metrics := s.Get("/metrics")
		current := series.FindAllStringSubmatch(metrics, -1)
		answer = readiness{}
		return status == code && json.Unmarshal([]byte(body), &answer) == nil && answer.State == state &&
			strings.Contains(answer.Error, cause) && len(current) == 1 && current[0][1] == state
	})
	return answer
}

func (s stream) waits(cause string) readiness {
	s.t.Helper()
	return s.becomes("waiting", http.StatusServiceUnavailable, cause)
}

func (s stream) runs() {
	s.t.Helper()
	s.becomes("running", http.StatusOK, "")
}

func TestAFailedStreamShowsItsCauseAndItsTrueLag(t *testing.T) {
	j, _ := newJob(t, 1)
	j.processors = unwrap
	j.kafka.ProduceValues("source", event(0), "broken", event(2))
	s := j.startStream()
	s.becomes("failed", http.StatusServiceUnavailable, "offset 1: qlik_extract_new_record_state")
	lagBecomes := func(want float64) {
		harness.Until(t, fmt.Sprint("the lag is ", want), func() bool { return j.kafka.Owners(group) == 0 && s.Metric("nekton_kafka_lag") == want })
	}
	lagBecomes(2)
	j.kafka.ProduceValues("source", event(3), event(4))
	lagBecomes(4)
	j.expect(0, "offsets skip --partition 0 --yes")
	lagBecomes(3)
	status, body := s.Get("/ready")
	assert.Equal(t, http.StatusServiceUnavailable, status)
	assert.Contains(t, body, "p: failed: topic source, partition 0, offset 1")
	assert.NotContains(t, s.Output(), "Failed to connect")

	text, err := os.ReadFile(j.file())
	require.NoError(t, err)
	request, err := http.NewRequest(http.MethodPut, "http://"+s.HTTP+"/streams/p", bytes.NewReader(text))
	require.NoError(t, err)
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	require.NoError(t, response.Body.Close())
	s.runs()
	j.kafka.WaitForRecords("sink", 4)
}

func TestAMissingTopicIsStarting(t *testing.T) {
	underRunAndStreams(t, func(t *testing.T, j *job, start func() stream) {
		_, err := j.kafka.Admin.DeleteTopic(t.Context(), "source")
		require.NoError(t, err)
		s := start()
		s.becomes("starting", http.StatusServiceUnavailable, `topic "source" does not exist`)
		j.kafka.CreateTopic("source", 1)
		s.runs()
	})
}

func TestAMissingDeadLetterTopicIsWaiting(t *testing.T) {
	underRunAndStreams(t, func(t *testing.T, j *job, start func() stream) {
		j.input, j.processors = "on_error: dead_letter, dead_letter_topic: dead", unwrap
		s := start()
		s.runs()
		j.kafka.ProduceValues("source", "broken")
		assert.Contains(t, s.waits("the dead letter topic: topic source, partition 0").Error, "dead")
		j.kafka.CreateTopic("dead", 1)
		s.runs()
		j.kafka.WaitForRecords("dead", 1)
	})
}

func TestASilentSinkIsWaitingAndTheInputIsNotBlamed(t *testing.T) {
	underRunAndStreams(t, func(t *testing.T, j *job, start func() stream) {
		table, answer := emsstandin.New("AppKey k3y"), make(chan struct{})
		release := sync.OnceFunc(func() { close(answer) })
		pool, _ := counted(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			<-answer
			table.ServeHTTP(w, r)
		}))
		pool.Start()
		t.Cleanup(release)
		j.output = fmt.Sprintf("{ems: {endpoint: %q, authorization: AppKey k3y, table: t, timeout: 2m}}", pool.URL+emsstandin.Path)
		s := start()
		s.runs()
		j.kafka.ProduceValues("source", row(0))
		waiting := s.waits("the ems output: topic source, partition 0: the sink does not answer")
		assert.Equal(t, []string{"output"}, waiting.disconnected())
		assert.NotZero(t, waiting.Since)
		s.WaitFor("The pipeline is waiting: the ems output")
		release()
		s.runs()
		j.kafka.WaitForGroup(group, "source")
		assert.NotContains(t, s.Output(), "Failed to connect")
	})
}

func TestAFailingBenthosOutputIsNamed(t *testing.T) {
	underRunAndStreams(t, func(t *testing.T, j *job, start func() stream) {
		j.output = fmt.Sprintf("{reject_errored: {http_client: {url: 'http://%s', retries: 0}}}", harness.FreeAddress(t))
		j.kafka.ProduceValues("source", row(0))
		assert.Equal(t, []string{"output"}, start().waits("the output: topic source, partition 0, offset 0").disconnected())
	})
}

func TestASharedOutputHoldsOnlyTheStreamWhoseBatchItHas(t *testing.T) {
	j, _ := newJob(t, 1)
	resources := harness.WriteFile(t, "resources.yaml", fmt.Sprintf("output_resources: [{label: shared, kafka: {seed_brokers: [%q], topic: absent}}]", j.kafka.Address))
	idle := harness.WriteFile(t, "idle.yaml", fmt.Sprintf("input: {kafka: {seed_brokers: [%q], topics: [sink], consumer_group: idle}}\noutput: {resource: shared}", j.kafka.Address))
	j.output = "{resource: shared}"
	j.kafka.ProduceValues("source", row(0))
	address := harness.FreeAddress(t)
	p := harness.Start(t, harness.Command(t, nil, "streams", "--set", "http.address="+address, "-r", resources, j.file(), idle))
	p.HTTP = address
	harness.Until(t, "one stream waits", func() bool {
		_, body := p.Get("/ready")
		return strings.HasPrefix(body, "streams p are not connected\np: waiting: the kafka output")
	})
}

func lastLine(p *harness.Process) string {
	lines := strings.Split(strings.TrimSpace(p.Stdout.String()), "\n")
	return lines[len(lines)-1]
}

func TestTheLastLineAfterAStopIsItsCause(t *testing.T) {
	j, _ := newJob(t, 1)
	j.processors = unwrap
	j.kafka.ProduceValues("source", "broken")
	p := j.start()
	assert.Equal(t, 1, p.Wait())
	assert.Contains(t, lastLine(p), "Stopped: topic source, partition 0, offset 0: qlik_extract_new_record_state")
	assert.NotContains(t, p.Output(), "Failed to connect")
}

func TestAFatalErrorBehindStdinDoesNotWaitForTheShutdownTimeout(t *testing.T) {
	t.Parallel()
	pool, _ := counted(t, emsstandin.New("AppKey k3y"))
	pool.Start()
	cmd := harness.Command(t, nil, "run", harness.WriteFile(t, "p.yaml", fmt.Sprintf(
		"http: {enabled: false}\nshutdown_timeout: 1h\ninput: {stdin: {}}\noutput: {ems: {endpoint: %q, authorization: AppKey wrong, table: t}}", pool.URL+emsstandin.Path)))
	stdin, err := cmd.StdinPipe() // stays open
	require.NoError(t, err)
	p := harness.Start(t, cmd)
	_, err = fmt.Fprintln(stdin, row(0))
	require.NoError(t, err)
	assert.Equal(t, 1, p.Wait())
	assert.Contains(t, lastLine(p), "Stopped: ems: EMS answered 401")
}

func TestARulesServerThatIsDownHoldsOnlyItsOwnStream(t *testing.T) {
	j, _ := newJob(t, 1)
	var up atomic.Bool
	rules, requests := counted(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if !up.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		fmt.Fprint(w, `[{"query":"*:*","template":{"m":"{{n}}"}}]`)
	}))
	rules.Start()
	j.processors = fmt.Sprintf("{rules_transform: {url: %q, retry: {max_retries: 1, max_wait: 50ms}}}", rules.URL)
	other := harness.WriteFile(t, "other.yaml", "input: {generate: {mapping: root = 1}}\noutput: {drop: {}}")
	address := harness.FreeAddress(t)
	s := stream{harness.Start(t, harness.Command(t, nil, "streams", "--set", "http.address="+address, j.file(), other)), t, "/p/ready"}
	s.HTTP = address
	s.becomes("starting", http.StatusServiceUnavailable, "the rules_transform processor: loading rules from")
	j.kafka.ProduceValues("source", row(1))
	harness.Until(t, "the other stream runs, and this one keeps asking", func() bool {
		status, _ := s.Get("/other/ready")
		return status == http.StatusOK && requests.Load() > 5
	})
	up.Store(true)
	assert.Equal(t, `{"m":1}`, string(j.kafka.WaitForRecords("sink", 1)[0].Value))
	s.runs()
}
