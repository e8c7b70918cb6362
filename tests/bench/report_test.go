//go:build integration

package bench

import (
	"flag"
	"fmt"
	"math"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/dustin/go-humanize"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/tests/internal/harness"
	"github.com/nekton/nekton/tests/internal/kafkatest"
)

var rewrite = flag.Bool("publish", true, "write the results into docs/performance.md")

func (r *rig) publishing() bool { return *rewrite && !r.incomplete && !r.b.Failed() }

// publish prints a marked part of the performance page, and replaces it there.
func (r *rig) publish(name, text string) {
	fmt.Printf("\n%s\n", text)
	if !r.publishing() {
		fmt.Printf("The page's %q is left as it was.\n", name)
		return
	}
	b := r.b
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
	return fmt.Sprintf("Measured on %d cores of %s, %s/%s, with %s, Java %s and Kafka %s.\n\n",
		runtime.NumCPU(), find(`model name\s*: (.*)`, cpu, cpuErr), runtime.GOOS, runtime.GOARCH, runtime.Version(),
		find(`version "(.*?)"`, jvm, jvmErr), kafkatest.Version)
}

// cell shows a median, and half its range unless that is zero.
func (s summary) cell() string {
	if s.low == s.high {
		return rounded(s.median)
	}
	return fmt.Sprintf("%s ±%.0f%%", rounded(s.median), 100*(s.high-s.low)/2/s.median)
}

func (s summary) ratioCell() string {
	if s.runs == 1 {
		return fmt.Sprintf("%.2f×", s.median)
	}
	return fmt.Sprintf("%.2f× (%.2f to %.2f)", s.median, s.low, s.high)
}

// rounded keeps three digits, or two of a small number.
func rounded(value float64) string {
	if value < 10 {
		return fmt.Sprintf("%.2g", value)
	}
	unit := math.Max(1, math.Pow10(int(math.Log10(value))-2))
	return humanize.Comma(int64(math.Round(value/unit) * unit))
}

func heading(second string, shown []figure) []string {
	row := []string{"Workload", second}
	for _, f := range shown {
		row = append(row, f.title)
	}
	return append(row, "Runs")
}

func figuresTable(all []*workload, shown ...figure) string {
	rows := [][]string{heading("Program", shown)}
	for _, w := range all {
		for _, c := range w.contenders {
			row := []string{w.name, c.program}
			for _, f := range shown {
				row = append(row, c.summary(f).cell())
			}
			rows = append(rows, append(row, fmt.Sprint(len(c.runs))))
		}
	}
	return table(2, rows...)
}

func ratiosTable(all []*workload, shown ...figure) string {
	rows := [][]string{heading("nekton divided by", shown)}
	for _, w := range all {
		for _, p := range w.peers() {
			row := []string{w.name, p.name}
			for _, f := range shown {
				row = append(row, w.ratio(p, f).ratioCell())
			}
			rows = append(rows, append(row, fmt.Sprint(len(w.contenders[0].runs))))
		}
	}
	return table(2, rows...)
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
