package qlik

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/nekton/nekton/internal/client/ems/standin"
	"github.com/nekton/nekton/tests/internal/harness"
	"github.com/nekton/nekton/tests/internal/kafkatest"
)

const (
	authorization = "AppKey k3y"
	metadataTopic = "sap-metadata"
	group         = "sap-to-ems"
)

// world is a task's tables, Kafka and EMS, for the shipped pipeline to run between.
type world struct {
	task
	t        testing.TB
	kafka    *kafkatest.Cluster
	ems      *standin.Server
	endpoint string
	tables   []*table
	// intercept, if set, sees each request first, and returns whether it has answered.
	intercept atomic.Pointer[func(http.ResponseWriter, *http.Request) bool]
}

func newWorld(t testing.TB, kafka *kafkatest.Cluster, tables int, partitions int32) *world {
	w := &world{task: task{Rand: rand.New(rand.NewPCG(17, 17))}, t: t, kafka: kafka, ems: standin.New(authorization)}
	front := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		if intercept := w.intercept.Load(); intercept == nil || !(*intercept)(out, r) {
			w.ems.ServeHTTP(out, r)
		}
	}))
	t.Cleanup(front.Close)
	w.endpoint = front.URL + standin.Path
	kafka.CreateTopic(metadataTopic, 2)
	var topics []string
	for n := range tables {
		w.tables = append(w.tables, newTable(t, n, encoding(n)%encodings))
		topics = append(topics, w.tables[n].topic())
	}
	created, err := kafka.Admin.CreateTopics(t.Context(), partitions, 1, nil, topics...)
	require.NoError(t, err)
	require.NoError(t, created.Error())
	return w
}

func (w *world) env() []string {
	return []string{"KAFKA_BROKERS=" + w.kafka.Address, "EMS_ENDPOINT=" + w.endpoint, "EMS_AUTHORIZATION=" + authorization, "COMMIT_INTERVAL=50ms", "RETRY_INTERVAL=50ms"}
}

// pipeline is the shipped one, with short timers and these replacements of its text.
func (w *world) pipeline(replacements ...string) string {
	text, err := os.ReadFile(harness.Path("config/qlik_task_to_ems.yaml"))
	require.NoError(w.t, err)
	replacements = append(replacements, "regexp_topics: true", "regexp_topics: true\n    session_timeout: 3s\n    commit_period: 100ms")
	return harness.WriteFile(w.t, "pipeline.yaml", strings.NewReplacer(replacements...).Replace(string(text)))
}

func (w *world) announce(tables ...*table) {
	var records []*kgo.Record
	for _, tb := range tables {
		r := tb.announce()
		r.Key, records = []byte(tb.name), append(records, r)
	}
	w.kafka.Produce(metadataTopic, records...)
}

func (w *world) changeEach(n int) {
	for _, tb := range w.tables {
		records := make([]*kgo.Record, n)
		for i := range records {
			records[i] = w.change(tb)
		}
		w.kafka.Produce(tb.topic(), records...)
	}
}

func (w *world) drain(tables ...*table) {
	for _, tb := range tables {
		w.kafka.WaitForGroup(group, tb.topic())
	}
}

// requireEqualToSource compares the stand-in's live rows with the source's.
func (w *world) requireEqualToSource(tables ...*table) {
	for _, tb := range tables {
		var lines []string
		_, rows := w.ems.Table(tb.topic())
		for _, r := range rows {
			if r["__deleted"] == "false" {
				lines = append(lines, tb.line(r))
			}
		}
		slices.Sort(lines)
		require.Equal(w.t, tb.lines(), lines, tb.name)
	}
}

// live puts every table through a full load, changes of each kind and an added
// column, and kills the pipeline while EMS has an upload that it has not answered.
func (w *world) live(kills int) {
	w.announce(w.tables...)
	for _, tb := range w.tables {
		w.kafka.Produce(tb.topic(), w.fullLoad(tb, ids/2)...)
	}
	w.changeEach(20)
	for kill := range kills {
		var uploads atomic.Int64
		reached := int64(len(w.tables) * (kill + 1) / 2)
		hang := func(_ http.ResponseWriter, r *http.Request) bool {
			if uploads.Add(1) < reached {
				return false
			}
			w.ems.ServeHTTP(httptest.NewRecorder(), r)
			_, _ = io.Copy(io.Discard, r.Body) // or the server would not notice the kill
			<-r.Context().Done()
			return true
		}
		w.intercept.Store(&hang)
		p := harness.Pipeline(w.t, w.pipeline(), w.env()...)
		w.changeEach(10)
		harness.Until(w.t, "an upload is left unanswered", func() bool { return uploads.Load() >= reached })
		for n, tb := range w.tables {
			if n%kills == kill {
				tb.columns = append(tb.columns, column{"ADDED", "STRING"})
				w.announce(tb)
			}
		}
		w.changeEach(10)
		p.Kill()
	}
	w.intercept.Store(nil)
	p := harness.Pipeline(w.t, w.pipeline(), w.env()...)
	w.changeEach(20)
	w.drain(w.tables...)
	assert.Positive(w.t, p.Metric("nekton_qlik_key_changes"))
	require.Zero(w.t, p.Stop())
}

func TestEveryEncodingEndsEqualToTheSource(t *testing.T) {
	t.Parallel()
	w := newWorld(t, kafkatest.StartFake(t).Cluster, int(encodings), 3)
	w.live(1)
	w.requireEqualToSource(w.tables...)
}

func waitForStatus(t *testing.T, p *harness.Process, text string) {
	harness.Until(t, "the status says "+text, func() bool {
		_, body := p.Get("/ready")
		return strings.Contains(body, text)
	})
}

// One thread and one upload at a time show that a table that waits holds neither.
func TestATableThatWaitsHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	w := newWorld(t, kafkatest.StartFake(t).Cluster, 3, 1)
	early, refused, sound := w.tables[0], w.tables[1], w.tables[2]
	late := early.announce()
	w.announce(refused, sound)
	var status atomic.Int64
	status.Store(http.StatusBadRequest)
	refuse := func(out http.ResponseWriter, r *http.Request) bool {
		if r.URL.Query().Get("targetName") != refused.topic() || status.Load() == 0 {
			return false
		}
		out.WriteHeader(int(status.Load()))
		return true
	}
	w.intercept.Store(&refuse)
	p := harness.Pipeline(t, w.pipeline("pipeline:\n", "pipeline:\n  threads: 1\n", "  ems:\n", "  ems:\n    max_in_flight: 1\n"), w.env()...)
	w.kafka.Produce(early.topic(), w.change(early)) // alone, since the status gives one cause
	waitForStatus(t, p, "waiting for the metadata of a table named like topic")
	w.changeEach(20)
	w.drain(sound)
	assert.Zero(t, w.kafka.Committed(group, early.topic())+w.kafka.Committed(group, refused.topic()))

	w.kafka.Produce(metadataTopic, late)
	w.drain(early)
	waitForStatus(t, p, "EMS answered 400")
	waitForStatus(t, p, refused.topic())
	status.Store(0)
	w.drain(refused)
	w.requireEqualToSource(w.tables...)
	_, metrics := p.Get("/metrics")
	assert.Regexp(t, `nekton_ems_uploaded_rows\{.*table="sap.T002"`, metrics)

	status.Store(http.StatusUnauthorized)
	w.changeEach(1)
	assert.NotZero(t, p.Wait(), "refused credentials stop every table")
}

func TestAWaitingTablesBacklogLeavesRoomForOthers(t *testing.T) {
	t.Parallel()
	w := newWorld(t, kafkatest.StartFake(t).Cluster, 2, 1)
	waiting, sound := w.tables[0], w.tables[1]
	late := waiting.announce()
	w.announce(sound)
	for range 100 { // twice the budget
		w.kafka.Produce(waiting.topic(), w.fullLoad(waiting, 100)...)
	}
	p := harness.Pipeline(t, w.pipeline("    batching:", "    max_buffered_bytes: 2000000\n    batching:"), append(w.env(), "COMMIT_INTERVAL=1s")...)
	waitForStatus(t, p, "waiting for the metadata")
	w.kafka.Produce(sound.topic(), w.change(sound))
	w.drain(sound)
	w.requireEqualToSource(sound)

	w.kafka.Produce(metadataTopic, late)
	w.drain(waiting)
	w.requireEqualToSource(waiting)
}

func TestCheckShowsEachTable(t *testing.T) {
	t.Parallel()
	w := newWorld(t, kafkatest.StartFake(t).Cluster, 8, 1)
	w.announce(w.tables...)
	w.changeEach(1)
	p := harness.Run(t, w.env(), "check", w.pipeline())
	assert.Zero(t, p.Wait())
	for _, tb := range w.tables {
		assert.Contains(t, p.Output(), fmt.Sprintf("table %s, version 1, key MANDT, ID: MANDT string, ID int32, NETWR decimal(15,2), ERDAT date", tb.topic()))
	}
	assert.Contains(t, p.Output(), "table sap.T000, key MANDT, ID, ordered by __changeSequence: CHANGED TIMESTAMP(MILLIS), ERDAT DATE, ID INT32,")
	assert.Empty(t, w.ems.Uploads())
}

func TestTheDemo(t *testing.T) {
	t.Parallel()
	p := harness.Run(t, nil, "demo", "task")
	require.Zero(t, p.Wait())
	for _, line := range []string{`The EMS table sap.KNA1`, `LAND1 +STRING +\(null\) +FR`, `ERDAT +DATE +2026-01-30 +\(null\)`, `POSNR +INT32 +10 +20\n.*\n__deleted +STRING +true +false`} {
		assert.Regexp(t, line, p.Stdout.String())
	}
}
