//go:build integration

package worker

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/nekton/nekton/tests/internal/browser"
	"github.com/nekton/nekton/tests/internal/harness"
	"github.com/nekton/nekton/tests/internal/workertest"
)

const (
	names   = ".pipelines tbody .name"
	hostile = `<img src=x onerror=alert(1)> a/b?#%"`
)

func TestIntegrationConsole(t *testing.T) {
	w := newWorld(t)
	address, properties, down := harness.FreeAddress(t), w.properties(), workertest.StartSink(t)
	worker := workertest.Launch(t, address, nil, properties, "--allow-live-records").Await()
	tab := browser.Open(t, worker.URL+"/ui")
	tab.WaitFor("main", "There are no pipelines yet")
	tab.Screenshots("console-empty")

	tab.Click(`nav a[href$="new"]`)
	tab.WaitFor("#preview", "Paste a config")
	tab.Fill("#config", creation("orders", w.connector("orders").With("connect.ems.target.tabel", "x"), ""))
	tab.WaitFor("#preview", "did you mean connect.ems.target.table")
	assert.True(t, browser.Eval[bool](tab, `document.querySelector("#create").disabled`))
	masked := w.connector("orders").With("connect.ems.obfuscation.fields", "k", "connect.ems.obfuscation.method", "fix", "tasks.max", "4")
	tab.Fill("#config", strings.ReplaceAll(creation("orders", masked, ""), `","`, "\",\n  \""))
	tab.WaitFor("#preview", "consumer_group: connect-orders")
	assert.Contains(t, tab.Texts("#preview")[0], "tasks.max")
	assert.NotContains(t, tab.Texts("#preview")[0], "first-key")
	tab.Screenshots("console-new")
	tab.Click("#create")
	tab.WaitFor("#state", "running")

	tab.Click("#follow")
	tab.WaitFor("#following", "Waiting for new records")
	w.kafka.Produce("in", row("4111-secret", "<b>bold</b>"))
	tab.WaitFor("#records", "<b>bold</b>")
	tab.WaitFor("#partitions", "nekton@")
	tab.WaitFor("#steps tbody tr:last-child", "1")
	assert.Contains(t, tab.Texts("#config")[0], keyKey+"=[hidden]")
	assert.NotRegexp(t, "4111|first-key", browser.Eval[string](tab, "document.documentElement.outerHTML"))
	tab.Screenshots("console-running")
	tab.Tolerate("ERR_ABORTED")
	tab.Click(`[data-action="pause"]`)
	tab.WaitFor("#live:not([aria-busy]) #state", "paused")
	tab.Press(kb.Enter) // the button has kept the focus, and is now the other
	tab.WaitFor("#state", "running")

	down.Down.Store(true)
	worker.Create("waits", down.Connector("in", "waits").With("connect.ems.error.policy", "RETRY", "connect.ems.max.retries", "1000"))
	w.kafka.Produce("dead", &kgo.Record{Value: []byte("4111 is not JSON")}, row("a", "after"))
	worker.Create(hostile, w.connector("poisoned").With("topics", "dead", "consumer.override.group.id", "poisoned"))
	tab.Click("nav a")
	tab.WaitFor("#verdict", "2 of 3 in trouble")
	assert.Equal(t, []string{hostile, "waits", "orders"}, tab.Texts(names))
	tab.Screenshots("console-list")
	tab.Press("/nothing")
	tab.WaitFor("main", "None of the 3 pipelines matches")
	tab.Fill("#filter", "FAILED json")
	harness.Until(t, "one pipeline is listed", func() bool { return len(tab.Texts(names)) == 1 })
	tab.Press(kb.ArrowDown + kb.Enter)

	tab.WaitFor("h1", hostile)
	tab.WaitFor(".trouble", "Ways out")
	tab.WaitFor("#partitions", "nobody")
	assert.Equal(t, []string{"dead", "0", "0"}, tab.Texts(".trouble dd"))
	assert.Contains(t, tab.Texts("#errors")[0], "invalid JSON")
	assert.NotContains(t, tab.Texts("main")[0], "4111")
	tab.Screenshots("console-failed")
	tab.Click(`[data-action="restart"]`)
	harness.Until(t, "it has failed again", func() bool { return strings.Count(worker.Output(), "it waits for a restart") == 2 })
	tab.Reload()
	tab.WaitFor(".trouble", "Ways out")
	tab.Click(`[data-action="skip"]`)
	tab.WaitFor("#confirm", "topic dead, partition 0, offset 0")
	tab.Press(kb.Enter) // on Cancel
	tab.Click(`[data-action="skip"]`)
	// Cancelled and opened again at once, as a busy browser sees it: the close event comes when it is open.
	assert.True(t, browser.Eval[bool](tab, `["#confirm [autofocus]", '[data-action="skip"]'].forEach(s => document.querySelector(s).click());
		document.querySelector("#confirm").open`))
	tab.Screenshots("console-skip")
	assert.Zero(t, w.kafka.Committed("poisoned", "dead"))
	tab.Click("#confirm .danger")
	w.sink.Await(t, "poisoned", "after")
	tab.WaitFor("#state", "running")

	tab.Tolerate("ERR_CONNECTION", "ERR_EMPTY_RESPONSE", "status of 503", "status of 404")
	worker.Kill()
	tab.WaitFor("#connection", "The worker does not answer")
	tab.Screenshots("console-disconnected")
	worker = workertest.Launch(t, address, nil, properties).Await()
	harness.Until(t, "the page has recovered", func() bool { return len(tab.Texts("#connection")) == 0 })
	tab.Reload()
	tab.WaitFor("main", "only if the worker is started with --allow-live-records")
	worker.Expect(http.StatusForbidden, post, "/ui/pipelines/orders/records", "")
	tab.Click(`nav a[href$="rules/"]`)
	tab.WaitFor("main", "Document 1")
	tab.Go(worker.URL + "/ui/pipelines/absent")
	tab.WaitFor("h1", "There is no such pipeline")
}

func TestIntegrationConsoleWith500Pipelines(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	for i := range 500 {
		write(t, folder, fmt.Sprintf("p%03d.yaml", i), "input: {generate: {mapping: root = 1, interval: 1h}}\noutput: {drop: {}}")
	}
	worker := workertest.Start(t, folder)
	tab := browser.Open(t, worker.URL+"/ui/")
	tab.WaitFor("main", "500 running")
	assert.Len(t, tab.Texts(names), 500)

	// A refresh keeps the rows that it can, which is what keeps the page quick.
	assert.True(t, browser.Eval[bool](tab, `(window.kept = document.querySelector('[data-key="p250"] a')) !== null`))
	write(t, folder, "q.yaml", "input: {generate: {mapping: root = 1}}\noutput: {http_client: {url: 'http://user:hunter2-hunter2@127.0.0.1:1', verb: []}}")
	tab.WaitFor(".pipelines tbody tr:first-child", "failed")
	assert.True(t, browser.Eval[bool](tab, "window.kept.isConnected"))
	tab.Fill("#filter", "p49")
	harness.Until(t, "ten are listed", func() bool { return len(tab.Texts(names)) == 10 })

	write(t, folder, "q.yaml", fmt.Sprintf("input: {generate: {mapping: root = deleted(), interval: 1h}}\noutput: {http_client: {url: 'http://user:hunter2-hunter2@%s'}}", harness.FreeAddress(t)))
	tab.Go(worker.URL + "/ui/pipelines/q")
	tab.WaitFor("#config", "SECRET_SCRUBBED")
	assert.NotContains(t, tab.Texts("main")[0], "hunter2")
}
