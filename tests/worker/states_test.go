package worker

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/nekton/nekton/tests/internal/harness"
	"github.com/nekton/nekton/tests/internal/workertest"
)

func (w world) members(group string) int {
	groups, _ := w.kafka.Admin.DescribeGroups(context.Background(), group) // one that does not exist has none
	return len(groups[group].Members)
}

func (w world) awaitLag(worker *workertest.Worker, name string, lag int) {
	worker.AwaitPipeline(name, fmt.Sprint("has a lag of ", lag), func(p workertest.Pipeline) bool { return p.Lag != nil && *p.Lag == lag })
}

func TestAPausedPipelineHasCommittedAndKeepsItsPartitions(t *testing.T) {
	w := newWorld(t)
	folder := t.TempDir()
	write(t, folder, "copy.yaml", strings.Replace(w.pipeline("g", "", ""), "50ms", "1h", 1))
	worker := workertest.Start(t, folder)
	w.produce("first")
	w.awaitOutput("first")
	worker.Expect(http.StatusAccepted, put, "/connectors/copy/pause", "")
	worker.AwaitStatus("copy", "PAUSED: PAUSED")
	assert.Equal(t, 1, w.kafka.Committed("g", "in"))
	assert.Equal(t, 1, w.kafka.Owners("g"))
	assert.Contains(t, worker.Expect(http.StatusOK, get, "/metrics", ""), `nekton_pipeline_state{state="paused",stream="copy"} 1`)

	w.produce("second")
	w.awaitLag(worker, "copy", 1) // so it has been fetched
	assert.Equal(t, 1, w.kafka.Count("out"))
	worker.Expect(http.StatusAccepted, put, "/connectors/copy/resume", "")
	w.awaitOutput("second")

	worker.Expect(http.StatusNoContent, put, "/connectors/copy/stop", "")
	worker.AwaitStatus("copy", "STOPPED:")
	assert.Zero(t, w.members("g"))
	assert.Equal(t, []int{2, 2}, []int{w.kafka.Committed("g", "in"), w.kafka.Count("out")})
}

func TestAPauseCutsRetriesShortAndLosesNothing(t *testing.T) {
	w := newWorld(t)
	worker := w.start()
	w.sink.Down.Store(true)
	worker.Create("c", w.connector("c").With("connect.ems.error.policy", "RETRY", "connect.ems.retry.interval", "1000", "connect.ems.max.retries", "1000"))
	w.produce("held")
	assert.Contains(t, worker.AwaitState("c", "waiting").Cause, "503")
	worker.AwaitStatus("c", "RUNNING: RUNNING")
	assert.Regexp(t, `c +waiting +1 +the ems output: .*503`, nekton(t, 1, "status", worker.URL))

	worker.Expect(http.StatusAccepted, put, "/connectors/c/pause", "")
	worker.AwaitState("c", "paused")
	w.sink.Down.Store(false)
	assert.Regexp(t, `"state": "paused"`, nekton(t, 0, "status", "--json", worker.URL))
	assert.Zero(t, w.kafka.Committed("connect-c", "in"))
	worker.Expect(http.StatusAccepted, put, "/connectors/c/resume", "")
	w.sink.Await(t, "c", "held")
}

func TestRunningAfterARestartMeansTheNewRun(t *testing.T) {
	t.Parallel()
	var writes atomic.Int32
	hanging := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		if writes.Add(1) == 1 { // which makes the first run slow to close
			<-r.Context().Done()
		}
	}))
	t.Cleanup(hanging.Close)
	folder := t.TempDir()
	write(t, folder, "p.yaml", fmt.Sprintf("input: {generate: {mapping: root = 1, interval: 1h}}\noutput: {http_client: {url: %q, timeout: 1h}}", hanging.URL))
	worker := workertest.Start(t, folder)
	harness.Until(t, "it is writing", func() bool { return writes.Load() == 1 })
	worker.AwaitState("p", "running")

	asked := time.Now()
	worker.Expect(http.StatusNoContent, post, "/connectors/p/restart", "")
	assert.Greater(t, worker.AwaitState("p", "running").Since, asked)
}

func TestAFatalErrorIsTriedAgainAndABadRecordWaitsForAPerson(t *testing.T) {
	w := newWorld(t)
	worker := w.start()
	w.sink.SetKey("AppKey another")
	w.kafka.Produce("dead", &kgo.Record{Value: []byte("secret payload")}, row("a", "after"))
	worker.Create("poisoned", w.connector("poisoned").With("topics", "dead"))
	worker.Create("refused", w.connector("refused"))
	w.produce("first")

	assert.Contains(t, worker.AwaitStatus("poisoned", "RUNNING: FAILED").Tasks[0].Trace, "topic dead, partition 0, offset 0")
	assert.Contains(t, worker.AwaitState("refused", "failed").Cause, "401")
	worker.Expect(http.StatusOK, get, "/ready", "")
	w.sink.SetKey(workertest.Key)
	w.sink.Await(t, "refused", "first")
	worker.AwaitState("refused", "running")
	assert.Equal(t, 1, strings.Count(worker.Output(), "it waits for a restart"), "the bad record was tried once in all that time")
	w.awaitLag(worker, "poisoned", 2)

	worker.Expect(http.StatusNoContent, post, "/connectors/poisoned/tasks/0/restart", "")
	harness.Until(t, "it has failed again", func() bool { return strings.Count(worker.Output(), "it waits for a restart") == 2 })
	const position = `{"topic":"dead","partition":0,"offset":%d}`
	worker.Expect(http.StatusConflict, post, "/pipelines/poisoned/skip", fmt.Sprintf(position, 1))
	worker.Expect(http.StatusNoContent, post, "/pipelines/poisoned/skip", fmt.Sprintf(position, 0))
	w.sink.Await(t, "poisoned", "after")
	worker.Expect(http.StatusConflict, post, "/pipelines/poisoned/skip", fmt.Sprintf(position, 0))
	assert.NotContains(t, worker.Output()+worker.Expect(http.StatusOK, get, "/pipelines/poisoned", ""), "secret payload")
}

func TestOnePipelinesTroubleTouchesNoOther(t *testing.T) {
	w := newWorld(t)
	folder := t.TempDir()
	w.kafka.Produce("in", &kgo.Record{Value: []byte(`{"n":9223372036854775807}`)})
	write(t, folder, "healthy.yaml", w.pipeline("healthy", "", "{mapping: 'root = this'}"))
	write(t, folder, "panics.yaml", w.pipeline("panics", "on_error: skip", "{branch: {request_map: 'root = range(0, this.n)', processors: [{noop: {}}]}}"))
	write(t, folder, "crashes.yaml", w.pipeline("crashes", "", "{crash: now}"))
	write(t, folder, "generates.yaml", "input: {generate: {mapping: root = 1}}\npipeline: {processors: [{crash: now}]}\noutput: {drop: {}}")
	write(t, folder, "constant.yaml", w.pipeline("constant", "", "{mapping: 'root = range(0, 9223372036854775807)'}"))
	write(t, folder, "slow.yaml", w.pipeline("slow", "", fmt.Sprintf(`{rules_transform: {url: "http://%s"}}`, harness.FreeAddress(t))))
	write(t, folder, "half-built.yaml", w.pipeline("half-built", "", "{rules_transform: {file: /absent/rules.json}}"))
	write(t, folder, "broken.yaml", "input: [")
	write(t, folder, "ends.yaml", "input: {generate: {count: 1, mapping: root = 1}}\noutput: {drop: {}}")
	worker := workertest.Start(t, folder)

	for name, cause := range map[string]string{
		"panics": "a panic", "crashes": "crash processor", "generates": "crash processor", "constant": "a panic", "half-built": "rules.json", "broken": "broken.yaml",
	} {
		assert.Contains(t, worker.AwaitState(name, "failed").Cause, cause, name)
		assert.Zero(t, w.kafka.Committed(name, "in"), name)
	}
	worker.AwaitPipeline("slow", "says what it waits for", func(p workertest.Pipeline) bool {
		return p.State == "starting" && strings.Contains(p.Cause, "loading rules")
	})
	worker.AwaitState("ends", "finished")
	assert.Zero(t, w.members("half-built"))
	w.produce("later")
	w.awaitOutput("later")
	worker.Expect(http.StatusOK, get, "/ready", "")
	assert.Contains(t, worker.Expect(http.StatusOK, get, "/metrics", ""), `processor_received{label="",path="root.pipeline.processors.0",stream="healthy"} 2`)
	assert.Zero(t, worker.Stop())
}

func TestStuckPipelinesShareOneBudgetAndStarveNoOther(t *testing.T) {
	w := newWorld(t)
	const stuck, budget = 6, 4 << 20
	worker := w.start("--max-buffered-bytes", "4MiB")
	for i := range 400 { // 20 MB, in batches that a fetch can take one by one
		w.kafka.Produce("in", row(fmt.Sprint(i), strings.Repeat("x", 50_000)))
	}
	for i := range stuck {
		worker.Expect(http.StatusCreated, post, "/connectors", creation(fmt.Sprint("stuck", i), w.connector("stuck"), `,"initial_state":"PAUSED"`))
	}
	worker.Create("healthy", w.connector("healthy"))
	w.kafka.WaitForGroup("connect-healthy", "in")
	var buffered int
	for line := range strings.Lines(worker.Expect(http.StatusOK, get, "/metrics", "")) {
		if strings.HasPrefix(line, "nekton_buffered_bytes{") {
			var bytes float64
			_, err := fmt.Sscan(line[strings.LastIndexByte(line, ' '):], &bytes)
			require.NoError(t, err)
			buffered += int(bytes)
		}
	}
	assert.Greater(t, buffered, budget/4)
	assert.Less(t, buffered, 2*budget, "alone, each would hold the whole topic")
}

func TestOffsetsChangeOnlyWhileStoppedAndTheGroupIsEmpty(t *testing.T) {
	w := newWorld(t)
	worker := w.start()
	worker.Create("c", w.connector("c").With("consumer.override.group.instance.id", "static"))
	w.produce("a", "b")
	w.kafka.WaitForGroup("connect-c", "in")
	groups, err := w.kafka.Admin.DescribeGroups(context.Background(), "connect-c")
	require.NoError(t, err)
	assert.Equal(t, "static-"+worker.HTTP, *groups["connect-c"].Members[0].InstanceID)

	const back = `{"offsets":[{"partition":{"kafka_topic":"in","kafka_partition":0},"offset":{"kafka_offset":1}}]}`
	assert.Contains(t, worker.Expect(http.StatusBadRequest, patch, "/connectors/c/offsets", back), "STOPPED")
	worker.Expect(http.StatusNoContent, put, "/connectors/c/stop", "")
	worker.Expect(http.StatusOK, patch, "/connectors/c/offsets", back)
	assert.JSONEq(t, back, worker.Expect(http.StatusOK, get, "/connectors/c/offsets", ""))
	assert.Regexp(t, `c +stopped +1 `, nekton(t, 0, "status", worker.URL))

	other := harness.PipelineYAML(t, w.pipeline("connect-c", "", ""))
	w.kafka.WaitForGroup("connect-c", "in")
	assert.Contains(t, worker.Expect(http.StatusInternalServerError, del, "/connectors/c/offsets", ""), "is active")
	assert.Zero(t, other.Stop())
	worker.Expect(http.StatusOK, del, "/connectors/c/offsets", "")
	worker.Expect(http.StatusAccepted, put, "/connectors/c/resume", "")
	harness.Until(t, "it has read all again", func() bool { return len(w.sink.Rows("c")) == 4 })
}

func TestAPauseHoldsEvenBehindAnOutputThatRetriesByItself(t *testing.T) {
	w := newWorld(t)
	var requests atomic.Int32
	sink := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		w.WriteHeader(http.StatusServiceUnavailable)
	}))
	t.Cleanup(sink.Close)
	input, _, _ := strings.Cut(w.pipeline("g", "", ""), "\n")
	worker := workertest.Start(t, harness.WriteFile(t, "p.yaml", fmt.Sprintf(
		"%s\noutput: {reject_errored: {http_client: {url: %q, retries: 1000000, retry_period: 10ms}}}", input, sink.URL)))
	w.produce("x")
	harness.Until(t, "it retries", func() bool { return requests.Load() > 1 })
	worker.Expect(http.StatusAccepted, put, "/connectors/p/pause", "")
	worker.AwaitState("p", "paused")
	before := requests.Load()
	w.produce("y")
	w.awaitLag(worker, "p", 2)
	assert.Equal(t, before, requests.Load())
	assert.Equal(t, 1, w.kafka.Owners("g"))
}

func TestARetryShowsAsFailedUntilItHasWritten(t *testing.T) {
	w := newWorld(t)
	worker := w.start()
	w.sink.SetKey("AppKey another")
	w.produce("x")
	worker.Create("c", w.connector("c").With("connect.ems.commit.interval.ms", "4000"))
	worker.AwaitState("c", "failed")
	harness.Until(t, "it has failed again", func() bool { return strings.Count(worker.Output(), "it is tried again") > 1 })
	assert.Equal(t, 1, strings.Count(worker.Output(), "The pipeline is running"))
}

func TestBenthossOwnComponentsShowTheirTroubleAndNoPayload(t *testing.T) {
	w := newWorld(t)
	folder := t.TempDir()
	write(t, folder, "out.yaml", fmt.Sprintf("input: {generate: {mapping: root = 1}}\noutput: {socket: {network: tcp, address: %q}}", harness.FreeAddress(t)))
	write(t, folder, "in.yaml", fmt.Sprintf("input: {socket: {network: tcp, address: %q}}\noutput: {drop: {}}", harness.FreeAddress(t)))
	write(t, folder, "maps.yaml", w.pipeline("g", "", "{mapping: 'root = this.v.number()'}"))
	worker := workertest.Start(t, folder)
	w.produce("card-number")
	assert.Contains(t, worker.AwaitState("out", "waiting").Cause, "output cannot connect")
	assert.Contains(t, worker.AwaitState("in", "waiting").Cause, "input cannot connect")
	assert.Contains(t, worker.AwaitState("maps", "failed").Cause, "failed at pipeline.processors.0 (")
	assert.NotRegexp(t, "card-number|nekton_contained|path=.*path=", worker.Output())
}
