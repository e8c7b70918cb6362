//go:build integration

package worker

import (
	"net/http"
	"os"
	"os/exec"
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

var shellBlock = regexp.MustCompile("(?s)```sh\n(.*?)```")

func TestIntegrationTheRunbooksCommands(t *testing.T) {
	w := newWorld(t)
	page, err := os.ReadFile(harness.Path("docs/runbook.md"))
	require.NoError(t, err)
	blocks, properties, bin := shellBlock.FindAllStringSubmatch(string(page), -1), w.properties(), t.TempDir()
	require.NoError(t, os.Symlink(harness.Binary(t), filepath.Join(bin, "nekton")))
	worker := workertest.Start(t, properties)
	shell := func(script string) string {
		cmd := exec.Command("sh", "-ec", script)
		cmd.Dir = filepath.Dir(properties)
		cmd.Env = append(os.Environ(), "PATH="+bin+":"+os.Getenv("PATH"), "WORKER="+worker.URL, "EMS_AUTHORIZATION="+workertest.Key, "no_proxy=127.0.0.1")
		out, err := cmd.CombinedOutput()
		require.NoError(t, err, "%s\n%s", script, out)
		return string(out)
	}
	next := func() (script string) {
		script, blocks = blocks[0][1], blocks[1:]
		return script
	}
	w.kafka.CreateTopic("orders", 1)
	w.kafka.Produce("orders", row("a", "first"))
	worker.Create("orders", w.sink.Connector("orders", "orders"))
	w.kafka.WaitForGroup("connect-orders", "orders")
	assert.Regexp(t, `(?s)orders +running.*"owner":"nekton@`, shell(next()))

	w.kafka.Produce("orders", &kgo.Record{Value: []byte("<poison/>")}, row("a", "second"))
	worker.AwaitState("orders", "failed")
	convertAndPeek := next()
	assert.Contains(t, shell(convertAndPeek), "<poison/>")
	shell(next())
	w.sink.Await(t, "orders", "second")

	worker.Expect(http.StatusNoContent, put, "/connectors/orders/stop", "")
	worker.Expect(http.StatusOK, patch, "/connectors/orders/config", `{"errors.tolerance":"all","errors.deadletterqueue.topic.name":"dead","connect.ems.data.primary.key":"absent"}`)
	worker.Expect(http.StatusAccepted, put, "/connectors/orders/resume", "")
	w.kafka.Produce("orders", row("b", "letter"))
	w.kafka.WaitForRecords("dead", 1)
	w.kafka.WaitForGroup("connect-orders", "orders")
	worker.Expect(http.StatusOK, patch, "/connectors/orders/config", `{"connect.ems.data.primary.key":"k"}`)
	convert, _, _ := strings.Cut(convertAndPeek, "\n")
	shell(convert)
	assert.Contains(t, shell(next()), "1 replayed")
	w.sink.Await(t, "orders", "letter")

	w.sink.SetKey("AppKey new-key")
	shell(next())
	w.kafka.Produce("orders", row("a", "rotated"))
	w.sink.Await(t, "orders", "rotated")
	worker.AwaitState("orders", "running")
	shell(next())
	assert.Empty(t, blocks)
}
