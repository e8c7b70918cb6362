// Package browser drives pages in a real Chromium, as a person would.
package browser

import (
	"context"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/tests/internal/harness"
)

// Tab is the one tab of a browser of its own. Its test fails if a page logs an error,
// throws, fails to load something or breaks its content security policy.
type Tab struct {
	t   testing.TB
	ctx context.Context

	mu                sync.Mutex
	errors, tolerated []string
}

// Open starts Chromium, which ends with the test, and loads a page.
func Open(t testing.TB, url string) *Tab {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(findChromium(t)),
		chromedp.DisableGPU,
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), // it refuses to start as root otherwise
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"),
	)
	allocator, stopAllocator := chromedp.NewExecAllocator(context.Background(), options...)
	tab := &Tab{t: t}
	ctx, stop := chromedp.NewContext(allocator, chromedp.WithListener(tab.listen))
	tab.ctx = ctx
	t.Cleanup(func() {
		stop()
		stopAllocator()
		tab.reportErrors()
	})
	require.NoError(t, chromedp.Do(ctx), "starting Chromium") // without a timeout, whose end would stop it
	tab.Show(Light)
	tab.Go(url)
	return tab
}

func findChromium(t testing.TB) string {
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	t.Fatal("chromium is not on the PATH; install it")
	return ""
}

// Tolerate lets errors that contain a text pass, such as "ERR_CONNECTION_REFUSED" or "status of 409".
func (tab *Tab) Tolerate(texts ...string) {
	tab.mu.Lock()
	defer tab.mu.Unlock()
	tab.tolerated = append(tab.tolerated, texts...)
}

func (tab *Tab) listen(event any) {
	tab.mu.Lock()
	defer tab.mu.Unlock()
	switch e := event.(type) {
	case *log.EventEntryAdded: // failed requests, and breaches of the policy
		if e.Entry.Level == "error" {
			tab.errors = append(tab.errors, e.Entry.Text+" "+e.Entry.URL)
		}
	case *runtime.EventExceptionThrown:
		tab.errors = append(tab.errors, e.ExceptionDetails.Text+" "+describe(e.ExceptionDetails.Exception))
	case *runtime.EventConsoleAPICalled:
		if e.Type == "error" || e.Type == "assert" {
			tab.errors = append(tab.errors, describe(e.Args...))
		}
	}
}

func describe(objects ...*runtime.RemoteObject) (text string) {
	for _, o := range objects {
		if o != nil {
			text += o.Description + string(o.Value) + " "
		}
	}
	return text
}

func (tab *Tab) reportErrors() {
	tab.mu.Lock()
	defer tab.mu.Unlock()
	for _, message := range tab.errors {
		if !slices.ContainsFunc(tab.tolerated, func(text string) bool { return strings.Contains(message, text) }) {
			tab.t.Errorf("the browser's console has an error: %s", message)
		}
	}
}

// Do runs chromedp's own actions.
func (tab *Tab) Do(steps ...chromedp.Action[chromedp.Void]) {
	tab.t.Helper()
	run(tab, chromedp.Steps(steps...))
}

func run[T any](tab *Tab, action chromedp.Action[T]) T {
	tab.t.Helper()
	result, err := try(tab, action)
	require.NoError(tab.t, err)
	return result
}

func try[T any](tab *Tab, action chromedp.Action[T]) (T, error) {
	ctx, cancel := context.WithTimeout(tab.ctx, harness.Patience)
	defer cancel()
	return chromedp.Run(ctx, action)
}

// Eval returns the value of a JavaScript expression.
func Eval[T any](tab *Tab, expression string) T {
	tab.t.Helper()
	return run(tab, chromedp.Evaluate[T](expression))
}
