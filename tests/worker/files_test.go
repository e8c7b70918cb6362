package worker

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/tests/internal/harness"
	"github.com/nekton/nekton/tests/internal/workertest"
)

// marking writes a version's mark before each row's value.
func (w world) marking(mark string) string {
	return w.pipeline("g", "", fmt.Sprintf(`{mapping: 'root = "%s " + this.v'}`, mark))
}

// awaitVersion produces rows until one comes out with the mark.
func (w world) awaitVersion(mark string) {
	w.t.Helper()
	harness.Until(w.t, "version "+mark+" runs", func() bool {
		before := w.kafka.Count("out")
		w.produce("probe")
		records := w.kafka.WaitForRecords("out", before+1)
		return string(records[len(records)-1].Value) == mark+" probe"
	})
}

func TestAFileIsReloadedHoweverItChanges(t *testing.T) {
	w := newWorld(t)
	folder := t.TempDir()
	path := write(t, folder, "orders.v2.yaml", w.marking("first"))
	write(t, folder, "orders.v2_benthos_test.yaml", "tests: []")
	worker := workertest.Start(t, folder)
	assert.JSONEq(t, `["orders.v2"]`, worker.Expect(http.StatusOK, get, "/connectors", ""))
	w.awaitVersion("first")

	write(t, folder, "orders.v2.yaml", w.marking("in-place"))
	w.awaitVersion("in-place")
	require.NoError(t, os.Rename(write(t, folder, "sedX1y2", w.marking("renamed")), path))
	w.awaitVersion("renamed")
	require.NoError(t, os.Remove(path))
	harness.Until(t, "the pipeline is gone", func() bool {
		return worker.Expect(http.StatusOK, get, "/connectors", "") == "[]" && w.members("g") == 0
	})
	write(t, folder, "below/again.yml", w.marking("again"))
	w.awaitVersion("again")
	assert.Equal(t, w.kafka.Count("in"), w.kafka.Count("out"), "a reload repeats nothing")
}

func TestAConfigMapSwapIsSeen(t *testing.T) {
	w := newWorld(t)
	folder := t.TempDir()
	publish := func(version string) { // as the kubelet does
		write(t, folder, ".."+version+"/p.yaml", w.marking(version))
		require.NoError(t, os.Symlink(".."+version, filepath.Join(folder, "..data_tmp")))
		require.NoError(t, os.Rename(filepath.Join(folder, "..data_tmp"), filepath.Join(folder, "..data")))
	}
	publish("one")
	require.NoError(t, os.Symlink("..data/p.yaml", filepath.Join(folder, "p.yaml")))
	worker := workertest.Start(t, folder)
	w.awaitVersion("one")
	publish("two")
	w.awaitVersion("two")
	assert.JSONEq(t, `["p"]`, worker.Expect(http.StatusOK, get, "/connectors", ""))
}

func TestABadChangeLeavesTheOldPipelineRunning(t *testing.T) {
	w := newWorld(t)
	folder := t.TempDir()
	worker := workertest.Start(t, write(t, folder, "p.yaml", w.marking("good")))
	w.awaitVersion("good")
	for _, change := range []struct{ text, reason string }{
		{"", "has no input"},
		{w.pipeline("g", "colour: red", ""), "field colour not recognised"},
		{w.marking("lossy") + "buffer: {memory: {}}", "a buffer acknowledges"},
		{w.marking("${UNSET_NAME}"), "UNSET_NAME"},
		{w.pipeline("g", "", "{rules_transform: {file: /absent/rules.json}}"), "rules.json"},
		{"input: {http_server: {}}\noutput: {drop: {}}", "needs routes"},
	} {
		write(t, folder, "p.yaml", change.text)
		worker.AwaitPipeline("p", "says "+change.reason, func(p workertest.Pipeline) bool {
			return p.State == "running" && strings.Contains(p.Refused, change.reason)
		})
		w.awaitVersion("good")
	}
	assert.Contains(t, worker.Output(), "The change is refused, and the pipeline runs as it was")
	assert.Contains(t, nekton(t, 0, "status", worker.URL), "its latest change is refused")
	write(t, folder, "p.yaml", w.marking("mended"))
	w.awaitVersion("mended")
	assert.Empty(t, worker.AwaitState("p", "running").Refused)
}

func TestAFilesPipelineIsNotAConnector(t *testing.T) {
	w := newWorld(t)
	path := harness.WriteFile(t, "p.yaml", w.marking("x"))
	alone := workertest.Start(t, path)
	assert.Contains(t, alone.Expect(http.StatusConflict, put, "/connectors/c/config", w.connector("c").String()), "start it with a properties file")
	topics, err := w.kafka.Admin.ListTopics(t.Context())
	require.NoError(t, err)
	assert.ElementsMatch(t, []string{"in", "out", "dead"}, topics.Names())
	assert.Zero(t, alone.Stop())

	with, without := w.start(path), w.start()
	without.AwaitStatus("p", "RUNNING: RUNNING")
	for _, worker := range []*workertest.Worker{with, without} {
		worker.Expect(http.StatusConflict, post, "/connectors", creation("p", w.connector("p"), ""))
		assert.Contains(t, worker.Expect(http.StatusConflict, put, "/connectors/p/config", w.connector("p").String()), path)
		worker.Expect(http.StatusConflict, del, "/connectors/p", "")
	}
	without.Expect(http.StatusAccepted, put, "/connectors/p/pause", "")
	with.AwaitState("p", "paused")
}

func TestAChangeThatCannotBeBuiltLeavesNoInputBehind(t *testing.T) {
	t.Parallel()
	folder, address := t.TempDir(), harness.FreeAddress(t)
	text := fmt.Sprintf("input: {http_server: {address: %q, path: /}}\noutput: {drop: {}}\n", address)
	worker := workertest.Start(t, write(t, folder, "p.yaml", text))
	worker.AwaitState("p", "running")
	write(t, folder, "p.yaml", text+"pipeline: {processors: [{rules_transform: {file: /absent/rules.json}}]}")
	worker.AwaitPipeline("p", "refuses the change", func(p workertest.Pipeline) bool { return p.State == "running" && p.Refused != "" })
	input := workertest.Of(t, new(harness.Process), address)
	harness.Until(t, "the input takes a record", func() bool {
		status, _ := input.Ask(post, "/", "1")
		return status == http.StatusOK
	})
}

func TestOneFilesTroubleKeepsNoOtherFromLoading(t *testing.T) {
	w := newWorld(t)
	folder, imports := t.TempDir(), t.TempDir()
	require.NoError(t, os.Symlink("loop.yaml", filepath.Join(folder, "loop.yaml")))
	require.NoError(t, os.Symlink(".", filepath.Join(folder, "itself")))
	require.NoError(t, syscall.Mkfifo(filepath.Join(imports, "stalled"), 0o600))
	for _, name := range []string{"stalled", "late"} {
		write(t, folder, name+".yaml", w.pipeline(name, "", fmt.Sprintf(`{mapping: 'from "%s/%s"'}`, imports, name)))
	}
	worker := workertest.Start(t, folder)
	assert.Contains(t, worker.AwaitState("loop", "failed").Cause, "symbolic links")
	worker.AwaitState("late", "failed")
	write(t, imports, "late", "root = this")
	worker.AwaitState("late", "running")
	worker.AwaitState("stalled", "starting")
	assert.Zero(t, worker.Stop())
}
