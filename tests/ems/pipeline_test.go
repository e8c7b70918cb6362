package ems

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/nekton/nekton/internal/client/ems/standin"
	"github.com/nekton/nekton/tests/internal/harness"
	"github.com/nekton/nekton/tests/internal/kafkatest"
)

const (
	authorization = "Bearer test"
	table         = "t"
	source        = "source"
	group         = "group"
)

// pipeline is a configuration from Kafka to EMS. Its parts are YAML in flow style.
type pipeline struct{ input, processors, output string }

func (p pipeline) yaml(broker, endpoint string) string {
	return fmt.Sprintf(`
input:
  kafka: {seed_brokers: [%q], topics: [%s], consumer_group: %s, commit_period: 100ms, %s}
pipeline:
  processors: [%s]
output:
  ems: {endpoint: %q, authorization: %s, table: %s, %s}
`, broker, source, group, p.input, p.processors, endpoint+standin.Path, authorization, table, p.output)
}

// world is an in-process Kafka and a stand-in, for the binary to run between.
type world struct {
	kafkatest.Fake
	ems   *standin.Server
	front *httptest.Server
	// fault, if set, takes requests in place of the stand-in.
	fault atomic.Pointer[http.HandlerFunc]
}

func newWorld(t *testing.T, values ...string) *world {
	t.Parallel()
	w := &world{Fake: kafkatest.StartFake(t), ems: standin.New(authorization)}
	w.CreateTopic(source, 1)
	w.ProduceValues(source, values...)
	serve := http.HandlerFunc(w.ems.ServeHTTP)
	w.front = httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) { (*cmp.Or(w.fault.Load(), &serve))(out, r) }))
	t.Cleanup(w.front.Close)
	return w
}

func (w *world) run(t *testing.T, p pipeline) *harness.Process {
	return harness.PipelineYAML(t, p.yaml(w.Address, w.front.URL))
}

func (w *world) drain(t *testing.T, p pipeline) *harness.Process {
	nekton := w.run(t, p)
	w.WaitForGroup(group, source)
	require.Equal(t, 0, nekton.Stop())
	return nekton
}

func (w *world) files() (rows [][]standin.Row) {
	for _, upload := range w.ems.Uploads() {
		rows = append(rows, upload.Rows)
	}
	return rows
}

const bare = "embed_kafka_metadata: false"

func TestTwoRecordsAFileAndARestart(t *testing.T) {
	w := newWorld(t, `{"a":1}`, `{"a":2}`, `{"a":3,"b":1}`, `{"a":3,"b":1}`)
	w.drain(t, pipeline{input: "batching: {count: 2, period: 1h}", output: bare})
	want := [][]standin.Row{{{"a": "1"}, {"a": "2"}}, {{"a": "3", "b": "1"}, {"a": "3", "b": "1"}}}
	require.Equal(t, want, w.files())

	w.ProduceValues(source, `{"a":5}`)
	w.drain(t, pipeline{output: bare})
	assert.Equal(t, append(want, []standin.Row{{"a": "5"}}), w.files(), "nothing is sent twice")
}

func TestASteadyTrickleDoesNotPutOffTheUpload(t *testing.T) {
	w := newWorld(t)
	w.run(t, pipeline{input: "batching: {count: 0, period: 500ms}"})
	harness.Until(t, "a file holds several records", func() bool {
		w.ProduceValues(source, `{"a":1}`)
		files := w.files()
		return len(files) > 0 && len(files[len(files)-1]) > 1
	})
}

func TestACrashDuringAnUploadLosesAndLeavesNothing(t *testing.T) {
	w := newWorld(t, `{"a":1}`)
	arrived := make(chan struct{})
	hang := http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		close(arrived)
		<-r.Context().Done()
	})
	w.fault.Store(&hang)
	dir := t.TempDir()
	p := pipeline{input: "instance_id: one", output: bare + ", tmp_dir: " + strconv.Quote(dir)}
	nekton := w.run(t, p)
	<-arrived
	time.Sleep(300 * time.Millisecond) // three chances to commit
	nekton.Kill()
	assert.Zero(t, w.Committed(group, source))
	left, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Empty(t, left)

	w.fault.Store(nil)
	w.drain(t, p)
	assert.Equal(t, [][]standin.Row{{{"a": "1"}}}, w.files())
}

func TestARefusedKeyStopsEvenUnderContinue(t *testing.T) {
	w := newWorld(t, `{"a":1}`)
	refuse := http.HandlerFunc(standin.New("Bearer other").ServeHTTP)
	w.fault.Store(&refuse)
	nekton := w.run(t, pipeline{input: "on_error: skip", output: "error_policy: continue"})
	assert.Equal(t, 1, nekton.Wait())
	assert.Contains(t, nekton.Output(), "401 Unauthorized")
	assert.Zero(t, w.Committed(group, source))
}

func TestEveryAttemptIsTimed(t *testing.T) {
	w := newWorld(t, `{"a":1}`)
	failOnce := http.HandlerFunc(func(out http.ResponseWriter, _ *http.Request) {
		w.fault.Store(nil)
		out.WriteHeader(http.StatusServiceUnavailable)
	})
	w.fault.Store(&failOnce)
	nekton := w.run(t, pipeline{output: "error_policy: retry, retry_interval: 1ms"})
	w.WaitForGroup(group, source)
	assert.Equal(t, 2.0, nekton.Metric("nekton_ems_upload_seconds_count"))
	assert.Equal(t, 1.0, nekton.Metric("nekton_ems_uploaded_files"))
}

func TestACastKeepsMixedNumbersInOneColumn(t *testing.T) {
	w := newWorld(t, `{"n":2}`, `{"n":2.5}`)
	w.drain(t, pipeline{input: "batching: {count: 2, period: 1h}", processors: `connect_cast: {spec: ["n:float64"]}, flatten: {}`, output: bare})
	assert.Equal(t, [][]standin.Row{{{"n": "2"}, {"n": "2.5"}}}, w.files())
	assert.Equal(t, "DOUBLE", w.ems.Uploads()[0].Columns[0].Type)
}

func TestXMLBecomesColumns(t *testing.T) {
	w := newWorld(t, `<r><a id="1"><b>x</b><b>y</b></a><p c="EUR">5</p></r>`)
	w.drain(t, pipeline{processors: "schema_decode: {format: xml}, flatten: {}", output: bare})
	assert.Equal(t, [][]standin.Row{{{"a_id": "1", "a_b": `["x","y"]`, "p": "5", "p_c": "EUR"}}}, w.files())
}

func TestContinueSkipsInvalidRowsOneByOne(t *testing.T) {
	w := newWorld(t, `[]`, `{"a":{"b":1},"a_b":2}`, `{"1x":1}`, `{"a":{"b":3}}`)
	log := w.drain(t, pipeline{processors: "flatten: {}", output: bare + ", error_policy: continue"}).Output()
	assert.Equal(t, [][]standin.Row{{{"a_b": "3"}}}, w.files())
	assert.Regexp(t, "expected an object", log)
}

func TestExplodedRowsKeepTheirRecordsMetadata(t *testing.T) {
	w := newWorld(t, `{"items":[{"i":1,"n":{"x":"s"}},{"i":2}]}`, `{"items":[]}`)
	w.drain(t, pipeline{processors: "obfuscate: {fields: [items.value.n.x]}, explode: {}, flatten: {}", output: "primary_keys: [i]"})
	require.Len(t, w.ems.Uploads(), 1)
	upload := w.ems.Uploads()[0]
	assert.Contains(t, upload.FileName, "_rows-1.parquet")
	require.Len(t, upload.Rows, 2)
	assert.Equal(t, "*****", upload.Rows[0]["n_x"])
	for i, row := range upload.Rows {
		assert.Equal(t, []string{strconv.Itoa(i + 1), "0_0"}, []string{row["i"], row["kafkaPartitionOffset"]})
	}
}

func TestTheManualsWayToCopyTheKey(t *testing.T) {
	page, err := os.ReadFile(harness.Path("docs/ems.md"))
	require.NoError(t, err)
	mapping := regexp.MustCompile(`root = .*@kafka_key.*`).Find(page)
	w := newWorld(t)
	w.CreateTopic("dead", 1)
	w.Produce(source,
		&kgo.Record{Key: []byte("k1"), Value: []byte(`{"n":9007199254740993}`)}, &kgo.Record{Key: []byte("k1")}, &kgo.Record{Value: []byte(`{"n":1}`)})
	w.drain(t, pipeline{
		input: "on_error: dead_letter, dead_letter_topic: dead", processors: fmt.Sprintf("mapping: %q, flatten: {}", mapping), output: bare + ", primary_keys: [id]",
	})
	assert.Equal(t, [][]standin.Row{{{"id": "k1", "n": "9007199254740993", "__celonis_order": "0"}}}, w.files())
	assert.Equal(t, []string{`{"n":1}`}, kafkatest.Values(w.Records("dead")))
}

func TestOnlyTheDeadLetterHoldsWhatCouldNotBeMasked(t *testing.T) {
	const unmaskable = `{"email":"s3cr3t","phone":1}`
	w := newWorld(t, unmaskable, `{"email":"s3cr3t"}`)
	w.CreateTopic("dead", 1)
	log := w.drain(t, pipeline{
		input: "on_error: dead_letter, dead_letter_topic: dead", processors: "obfuscate: {fields: [email, phone]}, flatten: {}", output: bare,
	}).Output()
	assert.Equal(t, [][]standin.Row{{{"email": "*****"}}}, w.files())
	assert.NotContains(t, log, "s3cr3t")
	letters := w.Records("dead")
	require.Equal(t, []string{unmaskable}, kafkatest.Values(letters))
	for _, header := range letters[0].Headers {
		assert.NotContains(t, string(header.Value), "s3cr3t")
	}
}

func TestDemo(t *testing.T) {
	t.Parallel()
	demo := harness.Run(t, nil, "demo", "ems")
	require.Equal(t, 0, demo.Wait())
	for _, line := range []string{
		`id +INT64 +1001 +1002 +1004`, `email +STRING( +\*{5}){3}`, `status +STRING +paid +new +new`,
		`ordered_at +TIMESTAMP\(MILLIS\) .*10:00:00.123 `, `__deleted +STRING +false +true +false`, `because .*primary key "id"`,
	} {
		assert.Regexp(t, line, demo.Stdout.String())
	}
}
