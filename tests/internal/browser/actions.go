package browser

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/tests/internal/harness"
)

// Go loads a page.
func (tab *Tab) Go(url string) {
	tab.t.Helper()
	tab.Do(chromedp.Navigate(url))
}

// Reload loads the page again.
func (tab *Tab) Reload() {
	tab.t.Helper()
	tab.Do(chromedp.Reload())
}

// aim returns the middle of the element that a selector finds, or nothing if that is not shown.
// It swallows the next click if that lands elsewhere, and leaves window.missed set.
const aim = `(selector => {
	const target = document.querySelector(selector);
	if (document.readyState !== "complete" || !target?.checkVisibility()) return [];
	window.aiming?.abort();
	window.aiming = new AbortController();
	window.missed = true;
	addEventListener("click", event => {
		window.missed = !event.target.closest(selector);
		if (window.missed) { event.preventDefault(); event.stopImmediatePropagation() }
	}, {capture: true, once: true, signal: window.aiming.signal});
	target.scrollIntoViewIfNeeded();
	const box = target.getClientRects()[0];
	return [box.x + box.width / 2, box.y + box.height / 2];
})(%q)`

// Click waits until a CSS selector finds something visible, and clicks it with the mouse.
// A live page can move under the mouse, so it tries again after a miss.
func (tab *Tab) Click(selector string) {
	tab.t.Helper()
	harness.Until(tab.t, selector+" is clicked", func() bool {
		at, _ := try(tab, chromedp.Evaluate[[]float64](fmt.Sprintf(aim, selector))) // it fails while the page changes
		if len(at) == 0 {
			return false
		}
		tab.Do(chromedp.MouseClickXY(at[0], at[1]))
		missed, _ := try(tab, chromedp.Evaluate[bool]("window.missed === true")) // a hit may have left the page
		return !missed
	})
}

// Press types into whatever has the focus. Package kb has the keys that are not characters.
func (tab *Tab) Press(keys string) {
	tab.t.Helper()
	tab.Do(chromedp.KeyEvent(keys))
}

// Fill replaces the text of a field, as pasting over it would.
func (tab *Tab) Fill(selector, text string) {
	tab.t.Helper()
	Eval[bool](tab, fmt.Sprintf(`(field => { field.focus(); field.select(); return true })(document.querySelector(%q))`, selector))
	if text == "" {
		tab.Press(kb.Backspace)
	} else {
		tab.Do(command(input.InsertText, input.InsertTextParams{Text: text}))
	}
}

// Value returns the text of a field.
func (tab *Tab) Value(selector string) string {
	tab.t.Helper()
	return Eval[string](tab, fmt.Sprintf(`document.querySelector(%q).value`, selector))
}

// textsOf finds nothing until the page's scripts have run, so that what follows a wait can rely on them.
func textsOf(selector string) string {
	return fmt.Sprintf(`document.readyState !== "complete" ? [] : [...document.querySelectorAll(%q)].filter(e => e.checkVisibility()).map(e => e.innerText)`, selector)
}

// Texts returns the text of each visible element that a selector finds just now.
func (tab *Tab) Texts(selector string) []string {
	tab.t.Helper()
	return Eval[[]string](tab, textsOf(selector))
}

// WaitFor waits until the visible elements that a selector finds contain a text. It
// lasts through a change of page.
func (tab *Tab) WaitFor(selector, text string) {
	tab.t.Helper()
	ctx, cancel := context.WithTimeout(tab.ctx, harness.Patience)
	defer cancel()
	var shown []string
	for ; ctx.Err() == nil; time.Sleep(20 * time.Millisecond) {
		if texts, err := chromedp.Run(ctx, chromedp.Evaluate[[]string](textsOf(selector))); err == nil {
			shown = texts
		}
		if len(shown) > 0 && strings.Contains(strings.Join(shown, "\n"), text) {
			return
		}
	}
	tab.t.Fatalf("%s never showed %q; it shows %q", selector, text, shown)
}

// Download clicks something, and returns the path of the file that the browser then saves.
func (tab *Tab) Download(selector, name string) string {
	tab.t.Helper()
	dir := tab.t.TempDir()
	_, err := chromedp.CallBrowser(tab.ctx, cdpbrowser.SetDownloadBehavior,
		cdpbrowser.SetDownloadBehaviorParams{Behavior: cdpbrowser.SetDownloadBehaviorBehaviorAllow, DownloadPath: dir})
	require.NoError(tab.t, err)
	tab.Click(selector)
	harness.Until(tab.t, name+" is saved", func() bool {
		files, _ := os.ReadDir(dir) // it has another name, or two, until it is whole
		return len(files) == 1 && files[0].Name() == name
	})
	return filepath.Join(dir, name)
}

func command[P, R any](c cdp.Command[P, R], params P) chromedp.Action[chromedp.Void] {
	return chromedp.Func(func(ctx context.Context, target *chromedp.Target) error {
		_, err := cdp.Call(ctx, target, c, params)
		return err
	})
}
