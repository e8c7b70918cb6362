package console

import (
	"fmt"
	"slices"
	"strings"

	"github.com/nekton/nekton/internal/worker"
)

// chartHeight is that of the drawing's own coordinates, which are as wide as a full history.
const chartHeight = 20

// chart is a pipeline's recent rate as an SVG line. It is scaled to its own peak.
type chart struct {
	Points string // empty if there is no history yet
	Peak   float64
	From   int // the x at which the history starts
}

func (chart) Width() int  { return worker.HistoryLength - 1 }
func (chart) Height() int { return chartHeight }

func newChart(rates []float64) chart {
	if len(rates) < 2 {
		return chart{}
	}
	c := chart{Peak: slices.Max(rates), From: worker.HistoryLength - len(rates)}
	var points strings.Builder
	for i, rate := range rates {
		if 0 < i && i < len(rates)-1 && rates[i-1] == rate && rates[i+1] == rate { // which keeps an idle pipeline's row small
			continue
		}
		y := float64(chartHeight)
		if c.Peak > 0 {
			y -= chartHeight * rate / c.Peak
		}
		fmt.Fprintf(&points, "%d,%.1f ", c.From+i, y)
	}
	c.Points = strings.TrimSpace(points.String())
	return c
}
