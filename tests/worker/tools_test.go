package worker

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/nekton/nekton/tests/internal/harness"
	"github.com/nekton/nekton/tests/internal/workertest"
)

func TestTapShowsOnlyWhatIsMaskedAndJoinsNoGroup(t *testing.T) {
	w := newWorld(t)
	w.produce("old")
	tap := func(processors string) *harness.Process {
		p := harness.Start(t, harness.Command(t, nil, "tap", "-n", "2", harness.WriteFile(t, "p.yaml", w.pipeline("g", "", processors))))
		p.WaitFor("Following in")
		return p
	}
	const mask = "{obfuscate: {fields: [card], method: fix}}"
	masked, plain, cut := tap(mask), tap(""), tap(`{command: {name: "false"}}, `+mask)
	w.kafka.Produce("in", &kgo.Record{Key: []byte("4111"), Value: []byte(`{"card":"4111","id":7}`)}, &kgo.Record{Value: []byte(`{"card":"4111`)})
	for _, p := range []*harness.Process{masked, plain, cut} {
		assert.Zero(t, p.Wait())
		assert.NotContains(t, p.Output(), "offset 0")
	}
	assert.Regexp(t, `^topic in, partition 0, offset 1, to kafka\n  value   \{"card":"\*+","id":7\}\ntopic in, partition 0, offset 2: fails: obfuscate`, masked.Stdout.String())
	assert.Contains(t, cut.Output(), "which is not run here")
	assert.NotContains(t, masked.Stdout.String()+cut.Stdout.String(), "4111")
	assert.Contains(t, plain.Output(), "key     4111")
	groups, err := w.kafka.Admin.ListGroups(t.Context())
	require.NoError(t, err)
	assert.Empty(t, groups)
	assert.Zero(t, w.kafka.Count("out"))
}

func TestTapShowsNothingOfMaskingThatItDoesNotRun(t *testing.T) {
	w := newWorld(t)
	input, _, _ := strings.Cut(w.pipeline("g", "", ""), "\n")
	template := harness.WriteFile(t, "t.yaml", `{name: masked, type: output, mapping: 'root = {"reject_errored": {"drop": {}}, "processors": [{"obfuscate": {"fields": ["v"], "method": "fix"}}]}'}`)
	p := harness.Start(t, harness.Command(t, nil, "tap", "-n", "1", "-t", template, harness.WriteFile(t, "p.yaml", input+"\noutput: {masked: {}}")))
	p.WaitFor("Following in")
	w.produce("card-number")
	assert.Zero(t, p.Wait())
	assert.Contains(t, p.Output(), "which is not run here")
	assert.NotContains(t, p.Output(), "card-number")
}

func TestLiveRecordsComeFromTheVersionInForceAndCannotEndTheWorker(t *testing.T) {
	w := newWorld(t)
	folder := t.TempDir()
	write(t, folder, "p.yaml", w.pipeline("g", "", "{obfuscate: {fields: [k, v], method: fix}}, {mutation: 'root.n = range(0, this.n | 1)'}"))
	worker := workertest.Start(t, folder, "--allow-live-records")
	worker.AwaitState("p", "running")
	write(t, folder, "p.yaml", w.pipeline("g", "", "{rules_transform: {file: /absent/rules.json}}"))
	worker.AwaitPipeline("p", "refuses the change", func(p workertest.Pipeline) bool { return p.Refused != "" })

	response, err := http.Post(worker.URL+"/ui/pipelines/p/records", "", nil) // which returns once it is following
	require.NoError(t, err)
	defer response.Body.Close()
	w.kafka.Produce("in", row("card-number", "card-number"), &kgo.Record{Value: []byte(`{"n":9223372036854775807}`)})
	events, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	assert.Regexp(t, `(?s)\*\*\*.*a panic`, string(events))
	assert.NotContains(t, string(events), "card-number")
	worker.Expect(http.StatusOK, get, "/ready", "")
}

func TestWhatAWorkerHidesBecomesAVariable(t *testing.T) {
	t.Parallel()
	config := workertest.Config{
		"connector.class": "JdbcSinkConnector", "topics": "t", "connection.url": "[hidden]", "consumer.override.security.protocol": "SASL_SSL",
		"consumer.override.sasl.mechanism": "PLAIN", "consumer.override.sasl.jaas.config": "[hidden]", "dialect.name": "PostgreSqlDatabaseDialect",
	}
	out := nekton(t, 0, "convert", harness.WriteFile(t, "c.json", creation("c", config, "")))
	assert.Contains(t, out, "${SQL_DSN}")
	assert.Contains(t, out, "${KAFKA_PASSWORD}")
}

func TestCheckAndOffsetsTakeSeveralFiles(t *testing.T) {
	w := newWorld(t)
	w.produce("x")
	folder := t.TempDir()
	a, b := write(t, folder, "a.yaml", w.pipeline("a", "", "")), write(t, folder, "b.yaml", w.pipeline("b", "", ""))
	broken := harness.WriteFile(t, "broken.yaml", "input: [")
	assert.Equal(t, 2, strings.Count(nekton(t, 0, "check", a, b), "0 failures"))
	assert.Regexp(t, `(?s)b.yaml is valid.*1 of 3 pipelines failed: \S+broken.yaml`, nekton(t, 1, "check", broken, folder))
	assert.Regexp(t, `(?s)Group a has 0 members and a lag of 1.*Group b has`, nekton(t, 0, "offsets", a, b))
	nekton(t, 0, "offsets", folder, "reset", "--to", "end", "--yes")
	assert.Equal(t, []int{1, 1}, []int{w.kafka.Committed("a", "in"), w.kafka.Committed("b", "in")})
	assert.Contains(t, nekton(t, 1, "offsets", a, b, "skip"), "take one pipeline")
}

func TestAConvertedFleetSendsEachTableWithItsOwnKey(t *testing.T) {
	w := newWorld(t)
	other := workertest.StartSink(t)
	other.SetKey("AppKey pool-b")
	const poolA, poolB = "${file:/a/pool.properties:key}", "${file:/b/pool.properties:key}"
	expansion := func(name, state string, config workertest.Config) string {
		return fmt.Sprintf(`%q:{"info":{"name":%[1]q,"config":%v},"status":{"connector":{"state":%q}}}`, name, config, state)
	}
	fleet := harness.WriteFile(t, "fleet.json", "{"+strings.Join([]string{
		expansion("config", "RUNNING", w.connector("a1").With(keyKey, poolA)),
		expansion("../up", "PAUSED", w.connector("a2").With(keyKey, poolA)),
		expansion("b", "RUNNING", other.Connector("in", "b").With(keyKey, poolB)),
		expansion("lit-1", "RUNNING", w.connector("l1")),
		expansion("lit_1", "RUNNING", other.Connector("in", "l2").With(keyKey, "AppKey pool-b")),
		expansion("source", "RUNNING", workertest.Config{"connector.class": "FileStreamSource"}),
	}, ",")+"}")
	out := filepath.Join(t.TempDir(), "out")
	args := []string{"convert", "--all", "--out", out, "--brokers", w.kafka.Address, fleet}
	assert.Contains(t, nekton(t, 1, args...), "not converted, for the reasons in report.md: source")
	read := func(name string) string {
		text, err := os.ReadFile(filepath.Join(out, name))
		require.NoError(t, err)
		assert.NotRegexp(t, "first-key|pool-b", string(text))
		return string(text)
	}
	assert.Regexp(t, `(?s)5 of 6 converted.*\*\*source\*\*: connector.class.*\*\*\.\./up\*\*: paused`, read("report.md"))
	assert.Contains(t, read("%2E.%2Fup.yaml"), "That connector is paused")

	blanks := regexp.MustCompile(`(?m)^# For (.*?): .*\n(\w+)=$`).FindAllStringSubmatch(read("secrets.env"), -1)
	keys, filled := map[string]string{"../up, config": workertest.Key, "b": "AppKey pool-b", "lit-1": workertest.Key, "lit_1": "AppKey pool-b"}, ""
	require.Len(t, blanks, len(keys))
	for _, blank := range blanks {
		filled += fmt.Sprintf("%s=%q\n", blank[2], keys[blank[1]])
	}
	write(t, out, "secrets.env", filled)
	assert.Contains(t, nekton(t, 1, args...), "exists already, so nothing was written")

	workertest.Start(t, out, "--env-file", filepath.Join(out, "secrets.env"))
	w.produce("x")
	for table, sink := range map[string]*workertest.Sink{"a1": w.sink, "a2": w.sink, "l1": w.sink, "b": other, "l2": other} {
		sink.Await(t, table, "x")
	}
}

func TestConvertAllReadsAFolder(t *testing.T) {
	w := newWorld(t)
	folder, out := t.TempDir(), t.TempDir()
	write(t, folder, "one.json", creation("orders", w.connector("t"), ""))
	write(t, folder, "below/two.properties", "name=refunds\n"+regexp.MustCompile(`"(.*?)":"(.*?)",?`).ReplaceAllString(strings.Trim(w.connector("t").String(), "{}"), "$1=$2\n"))
	write(t, folder, "nameless.json", w.connector("t").String())
	write(t, folder, "README.md", "Our connectors")
	nekton(t, 0, "convert", "--all", "--out", out, "--worker", write(t, folder, "worker.properties", "bootstrap.servers=kafka:9092"), folder)
	files, err := filepath.Glob(out + "/*.yaml")
	require.NoError(t, err)
	assert.Equal(t, []string{out + "/nameless.yaml", out + "/orders.yaml", out + "/refunds.yaml"}, files)
	assert.Contains(t, nekton(t, 1, "lint", "-e", out+"/secrets.env", files[0]), "consumer_group: must not be empty")

	write(t, folder, "twin.json", creation("Orders", w.connector("t"), ""))
	assert.Contains(t, nekton(t, 1, "convert", "--all", "--out", t.TempDir(), folder), "report.md: orders, Orders, worker")
}

func TestTheDemoHasAPipelineInEachState(t *testing.T) {
	t.Parallel()
	assert.Regexp(t, `invoices +waiting.*\norders +running.*\npayments +failed.*\n\nThe console is at http://127.0.0.1:\d+/ui/`, nekton(t, 0, "demo", "worker"))
}
