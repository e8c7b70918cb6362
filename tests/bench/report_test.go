//go:build integration

package bench

import (
	"fmt"
	"math"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/dustin/go-humanize"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/tests/internal/harness"
	"github.com/nekton/nekton/tests/internal/kafkatest"
)

// publish replaces one marked part of the performance page.
func publish(b *testing.B, name, text string) {
	path := harness.Path("docs/performance.md")
	page, err := os.ReadFile(path)
	require.NoError(b, err)
	begin, end := "<!-- "+name+" -->\n", "<!-- end -->"
	before, rest, found := strings.Cut(string(page), begin)
	_, after, closed := strings.Cut(rest, end)
	require.True(b, found && closed, "%s has no part named %s", path, name)
	require.NoError(b, os.WriteFile(path, []byte(before+begin+text+end+after), 0o600))
}

func environment(b *testing.B) string {
	find := func(pattern string, text []byte, err error) string {
		require.NoError(b, err)
		if match := regexp.MustCompile(pattern).FindSubmatch(text); match != nil {
			return string(match[1])
		}
		return "unknown"
	}
	cpu, cpuErr := os.ReadFile("/proc/cpuinfo")
	jvm, jvmErr := exec.Command("java", "-version").CombinedOutput()
	return fmt.Sprintf("Measured on %d cores of %s, %s/%s, with %s, Java %s and Kafka %s. Each figure is the median of %d runs, ± half their range.\n",
		runtime.NumCPU(), find(`model name\s*: (.*)`, cpu, cpuErr), runtime.GOOS, runtime.GOARCH, runtime.Version(),
		find(`version "(.*?)"`, jvm, jvmErr), kafkatest.Version, *repeats)
}

// figure picks one of a run's figures.
type figure func(figures) float64

func perCPUSecond(f figures) float64 { return f.perCPUSecond }
func peakMB(f figures) float64       { return f.peakMB }

func (r result) summary(pick figure) (median, spread float64) {
	values := make([]float64, len(r.runs))
	for i, f := range r.runs {
		values[i] = pick(f)
	}
	slices.Sort(values)
	n := len(values)
	return (values[n/2] + values[(n-1)/2]) / 2, (values[n-1] - values[0]) / 2
}

func (r result) median(pick figure) float64 {
	median, _ := r.summary(pick)
	return median
}

func (r result) cell(pick figure) string {
	median, spread := r.summary(pick)
	if math.IsNaN(median) {
		return "n/a"
	}
	return fmt.Sprintf("%s ±%.0f%%", rounded(median), 100*spread/median)
}

// rounded keeps three digits, or two of a small number.
func rounded(value float64) string {
	if value < 10 {
		return fmt.Sprintf("%.2g", value)
	}
	unit := math.Max(1, math.Pow10(int(math.Log10(value))-2))
	return humanize.Comma(int64(math.Round(value/unit) * unit))
}

func comparisonTable(results []result) string {
	rows := [][]string{{"Workload", "Program", "Records per CPU-second", "Records per second", "Peak MB", "First record, s", "p50, ms", "p99, ms", "Steady cores"}}
	for _, r := range results {
		rows = append(rows, []string{
			r.workload, r.program, r.cell(perCPUSecond), r.cell(func(f figures) float64 { return f.perSecond }), r.cell(peakMB),
			r.cell(func(f figures) float64 { return f.firstSeconds }),
			r.cell(func(f figures) float64 { return f.p50Millis }), r.cell(func(f figures) float64 { return f.p99Millis }),
			r.cell(func(f figures) float64 { return f.cores }),
		})
	}
	return table(2, rows...)
}

func ratiosTable(results []result) string {
	rows := [][]string{{"Against", "Workload", "Records per CPU-second", "Peak memory"}}
	var ours result
	for _, r := range results {
		if r.program == nekton {
			ours = r // its peers follow it
			continue
		}
		ratio := func(pick figure) string { return fmt.Sprintf("%.2f×", ours.median(pick)/r.median(pick)) }
		rows = append(rows, []string{r.program, r.workload, ratio(perCPUSecond), ratio(peakMB)})
	}
	return table(2, rows...)
}

func scalingTable(results []result) string {
	rows := [][]string{{"Case", "Partitions", "Event bytes", "Backlog", "Records per CPU-second", "MB per CPU-second", "Peak MB"}}
	for _, r := range results {
		rows = append(rows, []string{
			r.workload, fmt.Sprint(r.backlog.partitions), humanize.Comma(int64(r.eventBytes)), humanize.Comma(int64(r.backlog.records)),
			r.cell(perCPUSecond), rounded(r.median(perCPUSecond) * float64(r.eventBytes) / 1e6), r.cell(peakMB),
		})
	}
	return table(1, rows...)
}

// table writes Markdown. The columns after the first few, which hold text, align right.
func table(textColumns int, rows ...[]string) string {
	var out strings.Builder
	for i, row := range rows {
		out.WriteString("| " + strings.Join(row, " | ") + " |\n")
		if i == 0 {
			out.WriteString("|" + strings.Repeat("---|", textColumns) + strings.Repeat("--:|", len(row)-textColumns) + "\n")
		}
	}
	return out.String()
}
