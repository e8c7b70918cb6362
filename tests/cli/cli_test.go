// Package cli tests the binary's commands.
package cli

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/tests/internal/harness"
	"github.com/nekton/nekton/tests/internal/kafkatest"
)

func TestDemo(t *testing.T) {
	t.Parallel()
	p := harness.Run(t, []string{"SINK_TOPIC=ignored"}, "demo")
	require.Zero(t, p.Wait())
	for _, want := range []string{
		"qlik_extract_new_record_state:",
		`key 1001  {"id":1001,"customer":"acme","status":"paid","total":"120.50"}  __operation=UPDATE`,
		"key 1002  (null)  __operation=DELETE",
		`key 1004  {"id":1004,`,
		"because qlik_extract_new_record_state: invalid JSON",
	} {
		assert.Contains(t, p.Stdout.String(), want)
	}

	p = harness.Run(t, nil, "demo", "nonsense")
	assert.Equal(t, 1, p.Wait())
	assert.Contains(t, p.Output(), "qlik")
}

func TestDemoKeepsRunningForYourOwnRecords(t *testing.T) {
	t.Parallel()
	p := harness.Start(t, harness.Command(t, nil, "demo", "qlik", "--keep"))
	p.WaitFor("Ctrl+C")
	broker := regexp.MustCompile(`127\.0\.0\.1:\d+`).FindString(p.Output())
	kafkatest.Connect(t, broker).ProduceValues("orders.changes", `{"data":{"mine":true},"headers":{"operation":"INSERT"}}`)
	p.WaitFor(`{"mine":true}`)
	assert.Zero(t, p.Stop())
}

func TestServerListensOnLoopbackByDefault(t *testing.T) {
	t.Parallel()
	p := harness.Run(t, nil, "echo", harness.WriteFile(t, "p.yaml", "input: {stdin: {}}"))
	assert.Regexp(t, `address: "?127\.0\.0\.1:4195`, p.Output())
	p = harness.Run(t, nil, "echo", harness.WriteFile(t, "p.yaml", "http: {debug_endpoints: true}"))
	assert.Regexp(t, `address: "?127\.0\.0\.1:4195`, p.Output())
}

func TestCollectorHasHeadroomAndYieldsToTheEnvironment(t *testing.T) {
	t.Parallel()
	nextCollection := func(env ...string) (p *harness.Process, bytes float64) {
		p = harness.PipelineYAML(t, "input: {generate: {mapping: root = 1}}\noutput: {drop: {}}", env...)
		harness.Until(t, "the pipeline runs", func() bool { return p.Metric("input_received") > 0 })
		return p, p.Metric("go_memstats_next_gc_bytes")
	}
	_, tuned := nextCollection("GOGC=")
	p, plain := nextCollection("GOGC=100", "GOMEMLIMIT=1GiB")
	assert.Greater(t, tuned, plain+50e6)
	assert.EqualValues(t, 1<<30, p.Metric("go_gc_gomemlimit_bytes"))
}

func TestChecksGuardEveryCommand(t *testing.T) {
	t.Parallel()
	broker := harness.FreeAddress(t)
	input := "input: {kafka: {seed_brokers: ['" + broker + "'], topics: [t], consumer_group: g}}\n"
	pipeline := harness.WriteFile(t, "p.yaml", input+"output: {resource: out}\n")
	resources := harness.WriteFile(t, "r.yaml", "output_resources:\n  - label: out\n    stdout: {}\n")
	for _, args := range [][]string{
		{"lint", "-r", resources, pipeline},
		{"lint", resources, filepath.Dir(pipeline) + "/..."},
		{"run", "-r", resources, pipeline},
		{"run", "--chilled", "-r", filepath.Dir(resources) + "/*.yaml", pipeline},
		{"-r", resources, "-c", pipeline},
		{"streams", "-r", resources, filepath.Dir(pipeline)},
		{"streams", "-o", resources, pipeline},
	} {
		p := harness.Run(t, nil, args...)
		assert.Equal(t, 1, p.Wait(), args)
		assert.Contains(t, p.Stderr.String(), "r.yaml(3,1) refused: stdout writes", args)
	}

	require.NoError(t, os.WriteFile(resources, []byte("output_resources: [{label: out, stdout: {}}] # nekton:allow unguarded-output"), 0o600))
	assert.Zero(t, harness.Run(t, nil, "lint", "-r", resources, pipeline).Wait())

	p := harness.Run(t, nil, "lint", harness.WriteFile(t, "p.yaml", input+"pipeline: {processors: [split: {}]}\noutput: {reject_errored: {drop: {}}}"))
	assert.Zero(t, p.Wait())
	assert.Contains(t, p.Stderr.String(), "p.yaml(2,1) warning: split")
}

func TestShippedPipelinesLintWithoutAWarning(t *testing.T) {
	t.Parallel()
	cmd := harness.Command(t, nil, "lint", "--skip-env-var-check", "./config/...")
	cmd.Dir = harness.Path(".")
	out, err := cmd.CombinedOutput()
	assert.NoError(t, err)
	assert.Empty(t, string(out))
}

// "lint" and "test" accept some anchors that "run" and "echo" do not.
func TestEveryShippedPipelineLoadsAsRunLoadsIt(t *testing.T) {
	t.Parallel()
	paths, err := filepath.Glob(harness.Path("config/*.yaml"))
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		if !strings.HasSuffix(path, "_benthos_test.yaml") {
			p := harness.Run(t, nil, "echo", path)
			assert.Zero(t, p.Wait(), "%s: %s", path, &p.Stderr)
		}
	}
}

func TestAPipelineThatIsNotUTF8IsRefusedWithThePosition(t *testing.T) {
	t.Parallel()
	path := harness.WriteFile(t, "p.yaml", "input: {stdin: {}}\n# caf\xe9\n")
	for _, command := range []string{"run", "lint", "streams"} {
		p := harness.Run(t, nil, command, path)
		assert.Equal(t, 1, p.Wait())
		assert.Contains(t, p.Output(), "line 2, column 6", command)
	}
}
