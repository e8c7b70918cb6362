package rules

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/nekton/nekton/tests/internal/harness"
	"github.com/nekton/nekton/tests/internal/kafkatest"
)

const maxAge = time.Second

// rulesServer serves one rule that stamps records with a version. Version 0 is an outage.
type rulesServer struct {
	mu      sync.Mutex
	version int
	// early counts requests that came sooner than max-age after a good answer.
	answered time.Time
	early    int
}

func (s *rulesServer) set(version int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.version = version
}

func (s *rulesServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if time.Since(s.answered) < maxAge {
		s.early++
	}
	if s.version == 0 {
		w.WriteHeader(http.StatusServiceUnavailable)
		return
	}
	s.answered = time.Now()
	w.Header().Set("Cache-Control", "max-age=1, stale-while-revalidate=1, stale-if-error=2")
	w.Header().Set("ETag", fmt.Sprintf(`"%d"`, s.version))
	rules := fmt.Sprintf(`[{"name":"stamp","query":"n:[0 TO *]","template":[%d,"{{n}}"]}]`, s.version)
	http.ServeContent(w, r, "rules.json", time.Time{}, strings.NewReader(rules))
}

func startPipeline(t *testing.T, settings string) (kafkatest.Fake, *harness.Process) {
	kafka := kafkatest.StartFake(t)
	kafka.CreateTopic("in", 1)
	kafka.CreateTopic("out", 1)
	return kafka, harness.PipelineYAML(t, fmt.Sprintf(`
input:
  kafka: {seed_brokers: [%[1]q], topics: [in], consumer_group: g, on_error: skip, batching: {period: 20ms}}
pipeline:
  processors:
    - rules_transform: {%[2]s}
output:
  kafka: {seed_brokers: [%[1]q], topic: out}
`, kafka.Address, settings))
}

func TestRulesChangeFailAndReturnInMidStream(t *testing.T) {
	t.Parallel()
	rules := &rulesServer{version: 1}
	server := httptest.NewServer(rules)
	t.Cleanup(server.Close)
	kafka, process := startPipeline(t, "retry: {max_wait: 100ms}, url: "+server.URL)

	sent := 0
	streamUntil := func(what string, done func() bool) {
		harness.Until(t, what, func() bool {
			for range 5 {
				kafka.ProduceValues("in", fmt.Sprintf(`{"n":%d}`, sent))
				sent++
			}
			return done()
		})
	}
	stamped := func(version string) func() bool {
		return func() bool {
			return slices.ContainsFunc(kafkatest.Values(kafka.Records("out")), func(v string) bool { return strings.HasPrefix(v, "["+version) })
		}
	}
	logged := func(text string) func() bool {
		return func() bool { return strings.Contains(process.Output(), text) }
	}

	streamUntil("version 1 is in use", stamped("1"))
	rules.set(2)
	streamUntil("version 2 is in use", stamped("2"))
	rules.set(0)
	streamUntil("the outage is logged", logged("503 Service Unavailable"))
	streamUntil("the rules expire", logged("have expired: the server answered 503"))
	sentBeforeExpiry := sent
	streamUntil("records pile up", func() bool { return sent > sentBeforeExpiry+20 })
	assert.LessOrEqual(t, kafka.Count("out"), sentBeforeExpiry, "expired rules were used")
	assert.LessOrEqual(t, kafka.Committed("g", "in"), sentBeforeExpiry, "waiting records were committed")
	assert.Positive(t, process.Metric("nekton_rules_age_seconds"))
	rules.set(3)
	streamUntil("version 3 is in use", stamped("3"))
	kafka.WaitForGroup("g", "in")

	var versions []string
	values := kafkatest.Values(kafka.Records("out"))
	require.Len(t, values, sent)
	for n, value := range values {
		require.Equal(t, ","+strconv.Itoa(n)+"]", value[2:])
		versions = append(versions, value[1:2])
	}
	assert.Equal(t, []string{"1", "2", "3"}, slices.Compact(versions))
	assert.EqualValues(t, sent, process.Metric("nekton_rule_matches"))
	assert.EqualValues(t, 2, process.Metric("nekton_rules_reloads"))
	assert.Positive(t, process.Metric("nekton_rules_reload_failures"))
	assert.Zero(t, process.Stop())
	server.Close()
	assert.Zero(t, rules.early, "requests within max-age")
}

func TestExpiredRulesCanStopThePipeline(t *testing.T) {
	t.Parallel()
	path := harness.WriteFile(t, "rules.json", `[{"query":"*:*","template":"{{$this}}"}]`)
	kafka, process := startPipeline(t, "poll_interval: 10ms, expire_after: 200ms, on_expiry: stop, file: "+path)
	kafka.ProduceValues("in", `{"n":0}`)
	kafka.WaitForGroup("g", "in")

	require.NoError(t, os.WriteFile(path, []byte(`[{"query":"n:-5","template":1}]`), 0o600))
	harness.Until(t, "the rules expire", func() bool { return process.Metric("nekton_rules_age_seconds") >= 1 })
	kafka.ProduceValues("in", `{"n":1}`)
	assert.Equal(t, 1, process.Wait())
	assert.Contains(t, process.Output(), "have expired: rule 0: query: position 3")
	assert.Equal(t, 1, kafka.Committed("g", "in"), "on_error: skip must not apply")
	assert.Equal(t, 1, kafka.Count("out"))
}

func TestBadRulesAtStartUpAreFatal(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `[{"query":"n:-5","template":1}]`)
	}))
	t.Cleanup(server.Close)
	_, process := startPipeline(t, "url: "+server.URL)
	assert.Equal(t, 1, process.Wait())
	assert.Contains(t, process.Output(), "rule 0: query: position 3")
}

func TestShippedPipeline(t *testing.T) {
	t.Parallel()
	kafka := kafkatest.StartFake(t)
	for _, topic := range []string{"orders", "orders.actions", "orders.dead"} {
		kafka.CreateTopic(topic, 1)
	}
	key, headers := []byte("\xff{ 1"), []kgo.RecordHeader{{Key: "h", Value: []byte("1")}, {Key: "h"}}
	kafka.Produce("orders",
		&kgo.Record{Key: key},
		&kgo.Record{Key: key, Value: []byte("not JSON")},
		&kgo.Record{Key: key, Headers: headers, Value: []byte(`{"id":1,"status":"paid","note":"refund","lines":[{"sku":"A","qty":2}]}`)})
	harness.Pipeline(t, "config/rules_to_kafka.yaml", "KAFKA_BROKERS="+kafka.Address)
	kafka.WaitForGroup("nekton-rules", "orders")

	out := kafka.Records("orders.actions")
	assert.Equal(t, []string{`{"pick":[{"order":1,"line":0,"sku":"A","qty":2}]}`, `{"ticket":"order-1","note":"refund"}`}, kafkatest.Values(out))
	for _, r := range out {
		assert.Equal(t, key, r.Key)
		assert.Equal(t, headers, r.Headers)
	}
	assert.Equal(t, []string{"not JSON"}, kafkatest.Values(kafka.Records("orders.dead")))
}

func TestDemo(t *testing.T) {
	t.Parallel()
	demo := harness.Run(t, nil, "demo", "rules")
	assert.Zero(t, demo.Wait())
	assert.Contains(t, demo.Output(), `key 1001  {"alert":"Café Nord owes 1250.5 for order 1001","phone":null}`)
	assert.Contains(t, demo.Output(), `key 1003  {"ticket":"order-1003"`)
	assert.Contains(t, demo.Output(), `"customer.name" is missing`)
}

func TestAReloadThatFailsItsTestsIsRefused(t *testing.T) {
	t.Parallel()
	const file = "rules: [{query: '*:*', template: %s}]\ntests: [document: {id: 1}]"
	path := harness.WriteFile(t, "rules.yaml", fmt.Sprintf(file, "'{{id}}'"))
	change := func(template string) {
		require.NoError(t, os.Rename(harness.WriteFile(t, "next.yaml", fmt.Sprintf(file, template)), path))
	}
	kafka, process := startPipeline(t, "poll_interval: 10ms, require_tests: true, file: "+path)
	process.WaitFor("Loaded 1 rules")

	change("'{{idd}}'")
	process.WaitFor("test 0: rule 0: the template does not fit the record")
	kafka.ProduceValues("in", `{"id":7}`)
	kafka.WaitForGroup("g", "in")
	change("['{{id}}']")
	process.WaitFor("Reloaded 1 rules")
	harness.Until(t, "the new rules are in use", func() bool {
		kafka.ProduceValues("in", `{"id":8}`)
		return slices.Contains(kafkatest.Values(kafka.Records("out")), "[8]")
	})
	assert.Equal(t, "7", kafkatest.Values(kafka.Records("out"))[0])
}

func TestRulesRouteToTopics(t *testing.T) {
	t.Parallel()
	kafka := kafkatest.StartFake(t)
	for _, topic := range []string{"in", "out.eu", "rest"} {
		kafka.CreateTopic(topic, 1)
	}
	kafka.Produce("in", &kgo.Record{Key: []byte("k"), Value: []byte(`{"region":"eu"}`), Headers: []kgo.RecordHeader{{Key: "h", Value: []byte("v")}}})
	harness.PipelineYAML(t, fmt.Sprintf(`
input:
  kafka: {seed_brokers: [%[1]q], topics: [in], consumer_group: g}
pipeline:
  processors:
    - rules_transform:
        extended_rules: true
        default_topic: rest
        rules:
          - {query: '*:*', topic: 'out.{{region}}', template: '{{$topic}} {{$key}} {{$headers.h}}'}
          - {query: '*:*', template: 1, enabled: false}
          - {query: '*:*', template: 2}
output:
  kafka: {seed_brokers: [%[1]q], topic: '${! @kafka_topic }'}
`, kafka.Address))
	kafka.WaitForGroup("g", "in")
	assert.Equal(t, []string{`"in k v"`}, kafkatest.Values(kafka.Records("out.eu")))
	assert.Equal(t, []string{"2"}, kafkatest.Values(kafka.Records("rest")))
}
