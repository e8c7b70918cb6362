package operate

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gopkg.in/yaml.v3"

	ablystandin "github.com/nekton/nekton/internal/client/ably/standin"
	emsstandin "github.com/nekton/nekton/internal/client/ems/standin"
	hbasestandin "github.com/nekton/nekton/internal/client/hbase/standin"
	"github.com/nekton/nekton/tests/internal/harness"
)

const (
	alertsFile    = "resources/monitoring/prometheus_alerts.yaml"
	dashboardFile = "resources/monitoring/grafana_dashboard.json"
)

func read(t *testing.T, name string) []byte {
	text, err := os.ReadFile(harness.Path(name))
	require.NoError(t, err)
	return text
}

// query is PromQL, and the text that shows its labels.
type query struct {
	Expr    string
	Caption string `json:"legendFormat"`
}

func dashboardQueries(t *testing.T) (queries []query) {
	var dashboard struct {
		Templating struct{ List []struct{ Query string } }
		Panels     []struct{ Targets []query }
	}
	require.NoError(t, json.Unmarshal(read(t, dashboardFile), &dashboard))
	for _, variable := range dashboard.Templating.List {
		if match := regexp.MustCompile(`^label_values\((.+), (\w+)\)$`).FindStringSubmatch(variable.Query); match != nil {
			queries = append(queries, query{match[1], "{{" + match[2] + "}}"})
		}
	}
	for _, panel := range dashboard.Panels {
		queries = append(queries, panel.Targets...)
	}
	for i := range queries {
		queries[i].Expr = strings.ReplaceAll(queries[i].Expr, "$__rate_interval", "1m")
	}
	require.NotEmpty(t, queries)
	return queries
}

func alertQueries(t *testing.T) (queries []query) {
	var file struct {
		Groups []struct {
			Rules []struct {
				Expr        string
				Annotations struct{ Summary string }
			}
		}
	}
	require.NoError(t, yaml.Unmarshal(read(t, alertsFile), &file))
	for _, rule := range file.Groups[0].Rules {
		queries = append(queries, query{rule.Expr, rule.Annotations.Summary})
	}
	require.NotEmpty(t, queries)
	return queries
}

var (
	word       = regexp.MustCompile(`\b[A-Za-z_]\w*`)
	quoted     = regexp.MustCompile(`"[^"]*"`)
	labelList  = regexp.MustCompile(`\{([^}]*)\}|\b(?:by|on) \(([^)]*)\)`)
	notAMetric = regexp.MustCompile(`\w+\(|\b(and|or|unless|offset|sum|max)\b`)
	shownLabel = regexp.MustCompile(`\{\{ ?(?:\$labels\.)?(\w+) ?\}\}`)
)

// names returns the metrics and the labels that a query or a scraped line uses.
func (q query) names() (metrics, labels []string) {
	expr := quoted.ReplaceAllString(q.Expr, "")
	for _, list := range labelList.FindAllStringSubmatch(expr, -1) {
		labels = append(labels, word.FindAllString(list[1]+list[2], -1)...)
	}
	for _, shown := range shownLabel.FindAllStringSubmatch(q.Caption, -1) {
		labels = append(labels, shown[1])
	}
	return word.FindAllString(notAMetric.ReplaceAllString(labelList.ReplaceAllString(expr, " "), " "), -1), labels
}

// exported maps each metric to its labels, from pipelines that between them do
// all that is measured.
func exported(t *testing.T) map[string][]string {
	j, _ := newJob(t, 1)
	j.kafka.CreateTopic("dead", 1)
	j.kafka.ProduceValues("source", `{"n":1,"email":"a@example.com"}`, `{"email":"b@example.com"}`, "broken")
	channels, err := ablystandin.Start(ablystandin.Options{})
	require.NoError(t, err)
	t.Cleanup(channels.Close)
	var failedOnce atomic.Bool
	table := emsstandin.New("AppKey k3y")
	pool, _ := counted(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if failedOnce.Swap(true) {
			table.ServeHTTP(w, r)
		} else {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	pool.Start()
	cluster, err := hbasestandin.Start(hbasestandin.Options{})
	require.NoError(t, err)
	t.Cleanup(cluster.Close)
	rules := harness.WriteFile(t, "rules.json", `[{"query":"*:*","template":{"email":"{{email}}"}},{"query":"*:*","template":{"n":"{{n}}"},"on_mismatch":"skip"}]`)
	j.input = "on_error: dead_letter, dead_letter_topic: dead"
	j.processors = fmt.Sprintf("{obfuscate: {fields: [email], method: sha1}}, {rules_transform: {file: %q}}", rules)
	j.output = fmt.Sprintf(`{switch: {cases: [
  {continue: true, output: {ems: {endpoint: %q, authorization: AppKey k3y, table: t, error_policy: retry, retry_interval: 1ms}}},
  {continue: true, output: {hbase: {zookeeper_quorum: [%q]}, processors: [
    {mapping: 'root = if !errored() { {"data": {"id": 1}, "headers": {"operation": "INSERT"}} }'},
    {cdc_normalize: {format: qlik, table: t, primary_keys: [id]}}]}},
  {continue: true, output: {ems: {endpoint: %[1]q, authorization: AppKey k3y, table: '${! "many" + @kafka_topic }'}, processors: [
    {mapping: 'root = if !errored() { {"data": {"id": 2, "v": null}, "beforeData": {"id": 1}, "headers": {"operation": "UPDATE", "columnMask": "01"}} }'},
    {qlik_extract_new_record_state: {primary_keys: [id]}}]}},
  {output: {ably: {url: %[3]q, key: %[4]q, channel: "c#{value.n}", on_failed_mapping: skip}}}]}}`, pool.URL+emsstandin.Path, cluster.ZooKeeper, channels.URL, ablystandin.Key)
	working := j.startStream().Process
	j.kafka.WaitForGroup(group, "source")

	nobody := harness.FreeAddress(t)
	cutOff := harness.PipelineYAML(t, fmt.Sprintf("input: {kafka: {seed_brokers: [%q], topics: [t], consumer_group: g}}\noutput: {kafka: {seed_brokers: [%[1]q], topic: t}}", nobody))
	harness.Until(t, "connections have failed", func() bool {
		return cutOff.Metric("input_connection_failed") > 0 && cutOff.Metric("output_connection_failed") > 0
	})
	_, body := cutOff.Get("/metrics")
	require.Contains(t, body, "\ninput_received{", "the queries know a pipeline by it, even one that has never connected")

	found := map[string][]string{"up": {"job", "instance"}} // Prometheus adds these
	for _, p := range []*harness.Process{working, cutOff} {
		_, body := p.Get("/metrics")
		for line := range strings.Lines(body) {
			if metrics, labels := (query{Expr: line}).names(); line[0] != '#' {
				found[metrics[0]] = slices.Concat(found[metrics[0]], labels, found["up"])
			}
		}
	}
	return found
}

func TestMonitoringUsesTheNamesThatAreExported(t *testing.T) {
	found := exported(t)
	var charted []string
	for _, q := range dashboardQueries(t) {
		metrics, _ := q.names()
		charted = append(charted, metrics...)
	}
	for _, q := range append(dashboardQueries(t), alertQueries(t)...) {
		metrics, labels := q.names()
		require.NotEmpty(t, metrics, q.Expr)
		if slices.ContainsFunc(metrics, func(metric string) bool { return strings.HasPrefix(metric, "nekton_") }) {
			assert.Contains(t, labels, "stream", "%s mixes up streams", q.Expr)
		}
		for _, metric := range metrics {
			has, ok := found[metric]
			if assert.True(t, ok, "%s is not exported", metric) {
				assert.Subset(t, has, labels, q.Expr)
			}
		}
	}

	var documented []string
	for _, row := range regexp.MustCompile("(?m)^\\| (`[a-z_]+`(?:, `[a-z_]+`)*) \\| (?:counter|gauge|histogram) \\|").FindAllSubmatch(read(t, "docs/operations.md"), -1) {
		documented = append(documented, word.FindAllString(string(row[1]), -1)...)
	}
	for _, metric := range documented {
		assert.True(t, found[metric] != nil || found[metric+"_bucket"] != nil, "%s is documented but not exported", metric)
	}
	for metric := range found {
		if strings.HasPrefix(metric, "nekton_") && !strings.HasSuffix(metric, "_sum") && !strings.HasSuffix(metric, "_count") {
			assert.Contains(t, documented, strings.TrimSuffix(metric, "_bucket"))
			assert.Contains(t, charted, metric)
		}
	}
}
