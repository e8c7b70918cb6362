//go:build integration

package rules

import (
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/internal/worker/guard"
	"github.com/nekton/nekton/internal/worker/ui/page"
	"github.com/nekton/nekton/internal/worker/ui/playground"
	"github.com/nekton/nekton/tests/internal/browser"
	"github.com/nekton/nekton/tests/internal/harness"
)

func openPlayground(t *testing.T) *browser.Tab {
	_, url := startPlayground(t, "127.0.0.1:0")
	tab := browser.Open(t, url)
	tab.WaitFor("#summary", "3 messages from 3 documents")
	return tab
}

// fill types into a field, and waits for the report on it.
func fill(tab *browser.Tab, selector, text string) {
	tab.Fill(selector, text)
	tab.WaitFor("#results[aria-busy=false]", "")
}

func TestIntegrationPlaygroundExplainsAndMends(t *testing.T) {
	tab := openPlayground(t)
	tab.WaitFor(".output", "Café Nord owes 1250.5")
	tab.WaitFor(".why", `field "total" has the float 1250.5`)
	tab.WaitFor(".fields tr", "words cafe nord")
	tab.Screenshots("playground")

	example := tab.Value("#rules")
	fill(tab, "#rules", strings.NewReplacer("1000.0", "1000", "lines.sku:*", "lines.sku:mug OR lines.sku:tea").Replace(example))
	tab.WaitFor("#summary", "2 warnings")
	assert.Equal(t, []string{"[1000 TO *]", "status:paid AND lines.sku:mug OR lines.sku:tea"}, tab.Texts(".copy mark.warn"))
	tab.Screenshots("playground-warnings")
	tab.Click(".problem:first-child .fix")
	tab.WaitFor("#summary", "3 messages")
	assert.Contains(t, tab.Value("#rules"), `query: 'total:([1000 TO *] OR [1000.0 TO *]) -status:paid'`)

	fill(tab, "#rules", strings.Replace(example, "{{id}}", "{{idd}}", 1))
	assert.Equal(t, []string{"{{idd}}"}, tab.Texts(".copy mark.bad"))
	tab.WaitFor(".document .notice", `"idd" is missing`)
	tab.Screenshots("playground-error")

	// By the keyboard: on to the error's place, which selects it, and type over it.
	tab.Press(kb.Tab + kb.Enter + "{{status}}")
	tab.WaitFor(".output", `"order":"open"`)

	tab.Reload()
	tab.WaitFor(".output", `"order":"open"`)
	tab.Click("#start-over")
	tab.Click("#confirm-start-over")
	tab.WaitFor(".output", `"order":1001`)
	assert.Equal(t, example, tab.Value("#rules"))

	fill(tab, "#rules", "")
	fill(tab, "#documents", "")
	tab.WaitFor("#results", "Write a rule")
	tab.Screenshots("playground-empty")
	tab.Click("#rules")
	tab.Press("- query: a:1" + kb.Enter + "template: 1")
	tab.WaitFor("#results", "The rules are valid")

	// A long text wraps as its coloured copy does, and the editor follows the caret.
	fill(tab, "#rules", strings.Repeat("# "+strings.Repeat("long-word\t", 12)+"\n", 60))
	tab.Press(strings.Repeat(kb.Enter, 5))
	assert.Equal(t, []bool{true, true}, browser.Eval[[]bool](tab, `(field => [
		field.scrollHeight === field.clientHeight,
		field.clientHeight - field.parentElement.scrollTop - field.parentElement.clientHeight < 20,
	])(document.querySelector("#rules"))`))
}

func TestIntegrationPlaygroundKeepsTextAndDownloads(t *testing.T) {
	const hostile = `<img src=x onerror=alert(1)></textarea> ${HOME} ${{a}} '#: \\ 😀`
	const rules = `[{"name": "` + hostile + `", "query": "a:img", "topic": "out.{{$topic}}",
	"template": {"z": "{{a}}", "text": "` + hostile + `", "n": 1.50, "from": ["{{$key}}", "{{$headers.h}}", "{{b}}"]}}]`
	tab := openPlayground(t)
	tab.Click(".rules-side summary")
	tab.Fill("#settings", "extended_rules: true")
	tab.Click(".record summary")
	tab.Fill("#key", hostile)
	tab.Fill("#topic", "in")
	tab.Fill("#headers", "h: "+hostile)
	tab.Fill("#rules", rules)
	fill(tab, "#documents", `{"a": "`+hostile+`", "b": 1, "<b>": 1}`+"\n\t{\"a\":\n\"none\"} 7 {\"a\":\"img\"}")
	tab.WaitFor(".output", `"z": "`+hostile+`"`)
	tab.WaitFor(".rule", "To the topic out.in")
	assert.Zero(t, browser.Eval[int](tab, `document.querySelectorAll("main img, main b").length`))
	tab.Screenshots("playground-record")

	saved, err := os.ReadFile(tab.Download("#download-rules", "rules.json"))
	require.NoError(t, err)
	assert.Equal(t, rules, string(saved))

	unitTest := tab.Download("#download-unit-test", "rules_test.yaml")
	assert.Zero(t, harness.Run(t, nil, "test", unitTest).Wait())
	saved, err = os.ReadFile(unitTest)
	require.NoError(t, err)
	broken := harness.Run(t, nil, "test", harness.WriteFile(t, "broken.yaml", strings.Replace(string(saved), "1.50", "1.51", 1)))
	assert.Equal(t, 1, broken.Wait())
	assert.Contains(t, broken.Output(), "document 1 emits 1 message")

	tab.Tolerate("status of 422")
	tab.Click("#download-tested-rules")
	tab.WaitFor("#trouble", "document 4 fails")
	fill(tab, "#documents", `{"a": "`+hostile+`", "b": 1}`)
	checked := harness.Run(t, nil, "rules", "--extended-rules", "--require-tests", tab.Download("#download-tested-rules", "rules.yaml"))
	assert.Equal(t, "1 rule, 1 test passed, no errors, 0 warnings\n", checked.Output())
}

func TestIntegrationPlaygroundOutlastsItsServer(t *testing.T) {
	address := harness.FreeAddress(t)
	server, url := startPlayground(t, address)
	tab := browser.Open(t, url)
	tab.WaitFor("#summary", "3 messages")
	tab.Tolerate("net::ERR_")
	assert.Zero(t, server.Stop())

	tab.Fill("#documents", `{"id": 7, "note": "refund"}`)
	tab.WaitFor("#summary", "Disconnected")
	tab.WaitFor("#trouble", "out of date")
	tab.Screenshots("playground-disconnected")
	startPlayground(t, address)
	tab.WaitFor(".output", "order-7")
	assert.Empty(t, tab.Texts("#trouble"))
}

func TestIntegrationPlaygroundUnderAPrefixAndAPassword(t *testing.T) {
	mux := http.NewServeMux()
	mux.Handle("/ui/rules/", http.StripPrefix("/ui/rules", playground.New(playground.Options{
		Links: []page.Link{{Label: "Pipelines", URL: "../"}, {Label: "Rules", Current: true}},
	})))
	server := httptest.NewServer(guard.Guard{Passwords: func() map[string]string { return map[string]string{"ann": "pw"} }}.Wrap(mux))
	defer server.Close()
	tab := browser.Open(t, strings.Replace(server.URL, "//", "//ann:pw@", 1)+"/ui/rules")
	tab.WaitFor("#summary", "3 messages")
	assert.Equal(t, []string{"/ui/", "/ui/rules/"}, browser.Eval[[]string](tab, `[...document.querySelectorAll("nav a")].map(a => a.pathname)`))
}
