package release

import (
	"encoding/json"
	"maps"
	"net"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/tests/internal/harness"
)

// metricsPipeline, in pipelines/, has every component that has a metric.
const metricsPipeline = "metrics.yaml"

// countedLater appear only when they first count, which startBusy makes them do.
var countedLater = []string{
	"nekton_records_skipped", "nekton_records_dead_lettered", "nekton_retries", "nekton_rule_skips",
	"nekton_rules_reloads", "nekton_rules_reload_failures",
}

// startBusy runs the metrics pipeline, which is the stream "pipeline" under
// streams, until each of its metrics has counted.
func (r release) startBusy(t *testing.T, command string) *harness.Process {
	const rules = `[{"name":"all","query":"id:*","template":"{{$this}}"},{"name":"none","query":"id:*","template":"{{absent}}","on_mismatch":"skip"}]`
	s := startServers(t)
	for _, topic := range []string{"in", "out", "dead"} {
		s.kafka.CreateTopic(topic, 1)
	}
	s.kafka.ProduceValues("in", `{"id":"1","email":"buyer@example.com"}`, `{"id":"2","email":2}`)
	s.ably.FailOnce()
	file := harness.WriteFile(t, "rules.json", rules)
	p := start(t, string(r), append(s.env(), "RULES_FILE="+file), command, s.aim(t, r.read(t, "pipelines/"+metricsPipeline)))
	untilCommitted(t, p, s.kafka, "skips", "in")
	untilCommitted(t, p, s.kafka, "dead-letters", "in")

	require.NoError(t, os.WriteFile(file, []byte("not JSON"), 0o600))
	until(t, p, "the rules fail to load", func() bool { return p.Metric("nekton_rules_reload_failures") > 0 })
	require.NoError(t, os.WriteFile(file, []byte(strings.Replace(rules, "absent", "missing", 1)), 0o600))
	for _, name := range countedLater {
		until(t, p, name+" counts", func() bool { return p.Metric(name) > 0 })
	}
	untilStatus(t, p, "/ready", http.StatusOK)
	return p
}

var (
	metricType  = regexp.MustCompile(`^# TYPE (\w+) (\w+)`)
	metricLabel = regexp.MustCompile(`(\w+)="(?:[^"\\]|\\.)*"`)
	// These depend on the version of Go or on the platform.
	unpinnedMetric = regexp.MustCompile(`^(go_|process_)`)
	// The manual names these two of them.
	documentedMetrics = []string{"process_cpu_seconds_total", "process_resident_memory_bytes"}
)

func describeMetrics(p *harness.Process) (lines facts) {
	_, page := p.Get("/metrics")
	name := ""
	for line := range strings.Lines(page) {
		family := metricType.FindStringSubmatch(line)
		if family != nil {
			name = family[1]
		}
		switch {
		case unpinnedMetric.MatchString(name) && !slices.Contains(documentedMetrics, name):
		case family != nil:
			lines.addf("%s is a %s", name, family[2])
		case !strings.HasPrefix(line, "#"):
			for _, label := range metricLabel.FindAllStringSubmatch(line, -1) {
				lines.addf("%s has the label %s", name, label[1])
			}
		}
	}
	return lines
}

// describeRoutes asks each route that the file names, so a route must answer and need not be listed.
func (r release) describeRoutes(t *testing.T, p *harness.Process, file string) (lines facts) {
	var routes []string
	if recording() {
		var listed map[string]string
		_, body := p.Get("/endpoints")
		require.NoError(t, json.Unmarshal([]byte(body), &listed))
		routes = slices.Collect(maps.Keys(listed))
	} else {
		for _, fact := range r.facts(t, file) {
			routes = append(routes, strings.Fields(fact)[1])
		}
	}
	variable := regexp.MustCompile(`\{.*?\}`)
	for _, route := range routes {
		status, _ := p.Get(variable.ReplaceAllString(route, "pipeline"))
		lines.addf("GET %s answers %d", route, status)
	}
	return lines
}

func TestRoutesAndMetrics(t *testing.T) {
	eachRelease(t, func(t *testing.T, r release) {
		for _, command := range []string{"run", "streams"} {
			t.Run(command, func(t *testing.T) {
				t.Parallel()
				p := r.startBusy(t, command)
				r.pinAtLeast(t, "metrics_"+command+".txt", describeMetrics(p))
				routes := "routes_" + command + ".txt"
				r.pinAtLeast(t, routes, r.describeRoutes(t, p, routes))
			})
		}
	})
}

// hangUp listens on loopback, and closes each connection at once.
func hangUp(t *testing.T) (address string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			conn.Close()
		}
	}()
	return listener.Addr().String()
}

func TestRoutesAndMetricsInAnOutage(t *testing.T) {
	eachRelease(t, func(t *testing.T, r release) {
		broker := hangUp(t)
		p := start(t, string(r), []string{"KAFKA_BROKERS=" + broker, "SINK_BROKERS=" + broker}, "run", copyPipeline)
		for _, name := range []string{"input_connection_failed", "output_connection_failed"} {
			until(t, p, name+" counts", func() bool { return p.Metric(name) > 0 })
		}
		untilStatus(t, p, "/ready", http.StatusServiceUnavailable)
		untilStatus(t, p, "/ping", http.StatusOK)
	})
}
