package browser

import (
	"os"
	"path/filepath"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Look is a screen and a colour scheme.
type Look struct {
	Name, Scheme  string
	Width, Height int64
}

// A tab starts out as Light.
var (
	Light  = Look{"light", "light", 1440, 900}
	Dark   = Look{"dark", "dark", 1440, 900}
	Narrow = Look{"narrow", "light", 375, 800}
)

// Show changes the screen and the colour scheme.
func (tab *Tab) Show(look Look) {
	tab.t.Helper()
	tab.Do(
		chromedp.EmulateViewport(look.Width, look.Height),
		command(emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: look.Scheme}},
		}),
	)
}

// Screenshots shows the page in each Look, and fails the test if it is wider than the
// screen. If $SCREENSHOTS names a folder, it saves NAME-LOOK.png there.
func (tab *Tab) Screenshots(name string) {
	tab.t.Helper()
	dir := os.Getenv("SCREENSHOTS")
	for _, look := range []Look{Narrow, Dark, Light} {
		tab.Show(look)
		width := Eval[int64](tab, `document.documentElement.scrollWidth`)
		assert.LessOrEqual(tab.t, width, look.Width, "%s is wider than the %s screen", name, look.Name)
		if dir != "" {
			require.NoError(tab.t, os.MkdirAll(dir, 0o755))
			require.NoError(tab.t, os.WriteFile(filepath.Join(dir, name+"-"+look.Name+".png"), run(tab, chromedp.FullScreenshot(100)), 0o644))
		}
	}
}
