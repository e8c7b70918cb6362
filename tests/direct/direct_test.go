// Package direct shows that the direct path cannot be seen from outside.
package direct

import (
	"context"
	"flag"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	_ "github.com/redpanda-data/benthos/v4/public/components/pure"
	"github.com/redpanda-data/benthos/v4/public/service"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/nekton/nekton/internal/pipeline"
	"github.com/nekton/nekton/internal/pipeline/checks"
	"github.com/nekton/nekton/internal/plugin"
	_ "github.com/nekton/nekton/plugins"
	"github.com/nekton/nekton/tests/internal/harness"
	"github.com/nekton/nekton/tests/internal/kafkatest"
)

var (
	ours = []string{
		"{qlik_extract_new_record_state: {delete_mode: soft, add_headers: [operation]}}",
		"{qlik_extract_new_record_state: {}}",
		"{qlik_timestamp_converter: {fields: [at], target_type: Timestamp}}",
		"{label: flat, flatten: {}}",
		"{explode: {}}",
		"{obfuscate: {fields: [card]}}",
		"{connect_insert_header: {header: trace, value_literal: added}}",
		"{connect_drop_headers: {headers: [trace]}}",
		"{connect_value_to_key: {fields: [id]}}",
		"{connect_regex_router: {regex: '(.*)', replacement: $1.routed}}",
		"{connect_filter: {predicate: {type: record_is_tombstone}}}",
		"{connect_when: {predicate: {type: has_header_key, name: trace}, processors: [{mapping: 'meta seen = @kafka_offset'}, {lowercase_keys: {}}]}}",
		`{rules_transform: {rules: [{name: all, query: '*:*', template: {copy: '{{$this}}'}}, {query: 'id:1', template: {id: '{{id}}'}}]}}`,
	}
	benthos = []string{
		"{noop: {}}",
		`{mapping: 'meta rule = "%v %v".format(@nekton_rule_name, @kafka_topic)'}`,
		"{mutation: 'meta trace = deleted()'}",
		"{try: [{flatten: {}}]}",
	}
	outputs = []string{
		"{kafka: {seed_brokers: [BROKER], topic: sink}}",
		"{kafka: {seed_brokers: [BROKER], topic: sink, key: '${! @kafka_topic }', max_message_bytes: 512}}",
		"{reject_errored: {kafka: {seed_brokers: [BROKER], topic: sink, key: '${! batch_index() }-${! @trace }'}}, processors: [{lowercase_keys: {}}]}",
		"{fallback: [{kafka: {seed_brokers: [BROKER], topic: sink}}]}",
	}
	values = []string{
		`{"data":{"id":1,"card":"41","at":"2020-01-31 10:00:00"},"headers":{"operation":"INSERT"}}`,
		`{"data":{"id":2,"card":41,"at":"never"},"headers":{"operation":"UPDATE"}}`,
		`{"data":null,"beforeData":{"id":1},"headers":{"operation":"DELETE"}}`,
		`{"id":1,"card":"41","at":1580464800000000,"Nested":{"a":1}}`,
		`{"rows":[{"id":1,"card":"41"},{"id":2,"card":41},{"id":3}]}`,
		`{"id":4,"note":"` + strings.Repeat("long ", 100) + `"}`,
		"broken", "",
	}
)

func pick[T any](random *rand.Rand, from ...T) T { return from[random.IntN(len(from))] }

// A job is a random pipeline and its records.
type job struct {
	yaml    string
	records []*kgo.Record
}

func newJob(random *rand.Rand) (j job) {
	var steps []string
	for range random.IntN(5) {
		if step := pick(random, pick(random, ours, ours, ours, benthos)...); !slices.Contains(steps, step) {
			steps = append(steps, step)
		}
	}
	// Half of the jobs have few kinds of record, so that whole batches pass.
	kinds := pick(random, values, []string{pick(random, values[:5]...)})
	for n := range 12 {
		r := &kgo.Record{Key: pick(random, nil, []byte{}, []byte("k")), Timestamp: time.UnixMilli(int64(1 + n))}
		if random.IntN(10) > 0 {
			r.Value = []byte(pick(random, kinds...))
		}
		for range random.IntN(3) {
			r.Headers = append(r.Headers, kgo.RecordHeader{Key: pick(random, "trace", "other", "kafka_key"), Value: pick(random, nil, []byte("h"))})
		}
		j.records = append(j.records, r)
	}
	first := random.IntN(len(steps) + 1)
	j.yaml = fmt.Sprintf(`input:
  kafka: {seed_brokers: [BROKER], topics: [source], consumer_group: g, commit_period: 10ms,
    on_error: dead_letter, dead_letter_topic: dead, batching: {count: 4, period: 1m}}
  processors: [%s]
pipeline: {processors: [%s]}
output: %s
metrics: {prometheus: {runtime: false}}`, strings.Join(steps[:first], ", "), strings.Join(steps[first:], ", "), pick(random, outputs...))
	return j
}

// outcome is all that a run shows.
type outcome struct{ written, deadLetters, counts []string }

var count = regexp.MustCompile(`(?m)^(input_received|(processor|output)_(batch_)?(received|sent|error)|nekton_(records|rule|obfuscated)_\w+)\{.*`)

// run returns what the job does, and how many of its steps were on the direct path.
func (j job) run(t *testing.T, direct bool) (o outcome, steps int) {
	k := kafkatest.StartFake(t, kfake.NumBrokers(1), kfake.SeedTopics(1, "source", "sink", "dead"))
	for _, r := range j.records {
		k.Produce("source", &kgo.Record{Key: r.Key, Value: r.Value, Headers: r.Headers, Timestamp: r.Timestamp})
	}
	text := strings.ReplaceAll(j.yaml, "BROKER", strconv.Quote(k.Address))
	file, err := new(pipeline.Loader).Parse(pipeline.Source{Text: text})
	require.NoError(t, err)
	checked := checks.Run([]*pipeline.File{file}, nil, true).Checked[file]
	if !direct {
		checked.DirectSteps = 0
	}

	builder, mux := service.NewStreamBuilder(), http.NewServeMux()
	builder.DisableLinting() // which objects to an empty list of processors
	require.NoError(t, builder.SetYAML(text))
	builder.SetHTTPMux(mux)
	builder.SetLogger(slog.New(slog.DiscardHandler))
	stream, err := builder.Build()
	require.NoError(t, err)
	streams := plugin.StreamsOf(stream.Resources())
	streams.AnswerReady()
	streams.SetChecked("", checked)
	go func() { _ = stream.Run(context.Background()) }()
	k.WaitForGroup("g", "source")
	metrics := httptest.NewRecorder()
	mux.ServeHTTP(metrics, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	require.NoError(t, stream.StopWithin(harness.Patience))

	describe := func(topic string) (records []string) {
		for _, r := range k.Records(topic) {
			records = append(records, fmt.Sprintf("%#v %#v %#v %d", r.Key, r.Value, r.Headers, r.Timestamp.UnixMilli()))
		}
		return records
	}
	o = outcome{describe("sink"), describe("dead"), count.FindAllString(metrics.Body.String(), -1)}
	require.NotEmpty(t, o.counts)
	return o, checked.DirectSteps
}

var jobs = flag.Uint64("jobs", 60, "how many random pipelines to try")

func TestBothPathsGiveTheSameRecordsErrorsAndCounts(t *testing.T) {
	var direct atomic.Uint64
	t.Cleanup(func() { assert.Greater(t, direct.Load(), *jobs/2, "most jobs are to start on the direct path") })
	for seed := range *jobs {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			j := newJob(rand.New(rand.NewPCG(seed, 0)))
			want, _ := j.run(t, false)
			got, steps := j.run(t, true)
			assert.Equal(t, want, got, j.yaml)
			direct.Add(uint64(min(steps, 1)))
		})
	}
}

func TestEveryShippedPipelineStaysOnTheDirectPath(t *testing.T) {
	paths, err := filepath.Glob(harness.Path("config/*.yaml"))
	require.NoError(t, err)
	paths = slices.DeleteFunc(paths, func(path string) bool { return strings.HasSuffix(path, "_benthos_test.yaml") })
	require.NotEmpty(t, paths)
	for _, path := range paths {
		file, err := new(pipeline.Loader).Load(pipeline.Source{Path: path})
		require.NoError(t, err)
		direct := checks.Run([]*pipeline.File{file}, nil, true).Direct[file]
		assert.True(t, direct.Steps > 0 && direct.Ends == nil, "%s: %v", path, direct)
	}
}

func TestTheBinarySaysWhereThePathEndsAndDropCountsRecords(t *testing.T) {
	t.Parallel()
	k := kafkatest.StartFake(t, kfake.SeedTopics(1, "source"))
	k.ProduceValues("source", values[0], values[0], values[0])
	for name, c := range map[string]struct{ processors, top, says string }{
		"ours":   {ours[1], "", "batches stay on the direct path"},
		"nested": {"{connect_when: {predicate: {type: record_is_tombstone}, processors: [{lowercase_keys: {}}]}}", "", "connect_when at p.yaml:2 takes batches off"},
		"mixed":  {ours[1] + ", " + benthos[0], "", "noop at p.yaml:2 takes batches off the direct path"},
		"buffer": {ours[1], "buffer: {memory: {}} # nekton:allow buffer", "memory at p.yaml:5 takes batches off"},
	} {
		path := harness.WriteFile(t, "p.yaml", fmt.Sprintf("input: {kafka: {seed_brokers: [%q], topics: [source], consumer_group: %s}}\n"+
			"pipeline: {processors: [%s]}\noutput: {reject_errored: {drop: {}}}\nlogger: {level: debug}\n%s", k.Address, name, c.processors, c.top))
		assert.Contains(t, harness.Run(t, nil, "check", path).Output(), c.says)
		p := harness.Pipeline(t, path)
		harness.Until(t, "all three are counted", func() bool { return p.Metric("output_sent") == 3 && p.Metric("input_received") == 3 })
		assert.Contains(t, p.Output(), c.says)
	}
}
