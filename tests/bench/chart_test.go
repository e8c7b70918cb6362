//go:build integration

package bench

import (
	"fmt"
	"html"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/tests/internal/harness"
)

// publishChart draws CPU efficiency and memory side by side, a bar for each contender.
func publishChart(b *testing.B, all []*workload) {
	const width, top, rowHeight, groupGap, longestBar = 900, 44, 20, 10, 220
	panels := []struct {
		title string
		x     int
		pick  figure
	}{
		{"Records per CPU-second (more is better)", 310, perCPUSecond},
		{"Peak resident MB (less is better)", 620, peakMB},
	}

	var body strings.Builder
	text := func(x, y int, weight, content string) {
		fmt.Fprintf(&body, "<text x=\"%d\" y=\"%d\" font-weight=%q>%s</text>\n", x, y, weight, html.EscapeString(content))
	}
	largest := make([]float64, len(panels))
	for i, panel := range panels {
		text(panel.x, 26, "bold", panel.title)
		for _, w := range all {
			for _, c := range w.contenders {
				largest[i] = max(largest[i], c.summary(panel.pick).median)
			}
		}
	}
	y := top
	for _, w := range all {
		y += groupGap
		text(12, y, "bold", w.name)
		for _, c := range w.contenders {
			colour := "#a8b0b9"
			if c.program == nekton {
				colour = "#0b6e8a"
			}
			text(135, y, "normal", c.program)
			for i, panel := range panels {
				value := c.summary(panel.pick).median
				length := max(int(longestBar*value/largest[i]), 1)
				fmt.Fprintf(&body, "<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"14\" fill=%q/>\n", panel.x, y-12, length, colour)
				text(panel.x+length+6, y, "normal", rounded(value))
			}
			y += rowHeight
		}
	}
	svg := fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="sans-serif" font-size="12" fill="#1f2328">`+
		"\n<rect width=\"100%%\" height=\"100%%\" fill=\"white\"/>\n%s</svg>\n", width, y, &body)
	require.NoError(b, os.WriteFile(harness.Path("docs/performance.svg"), []byte(svg), 0o600))
}
