package check

import (
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/nekton/nekton/cmd/nekton/internal/display"
	"github.com/nekton/nekton/internal/fault"
)

// shownBytes is how much of a key, value, header or error is printed.
const shownBytes = 2000

// report prints findings as they come. It is safe for concurrent use.
type report struct {
	out io.Writer

	mu        sync.Mutex
	pending   string // a heading with nothing under it yet
	failures  int
	warnings  int
	unchecked []string
}

func (r *report) heading(text string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.pending = text
}

// line prints under the current heading, and adds to counter if there is one.
func (r *report) line(mark, text string, counter *int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.pending != "" {
		fmt.Fprintf(r.out, "\n%s\n", r.pending)
		r.pending = ""
	}
	fmt.Fprintf(r.out, "  %-8s%s\n", mark, text)
	if counter != nil {
		*counter++
	}
}

func (r *report) failed() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.failures
}

// finish lists what was not checked, and returns an error if anything failed.
func (r *report) finish() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.unchecked) > 0 {
		fmt.Fprintln(r.out, "\nNot checked")
	}
	for _, text := range r.unchecked {
		fmt.Fprintf(r.out, "  - %s\n", text)
	}
	fmt.Fprintln(r.out)
	summary := fmt.Sprintf("%s and %s. Nothing was written or committed.", display.Count(r.failures, "failure"), display.Count(r.warnings, "warning"))
	if r.failures > 0 {
		return fmt.Errorf("%s", summary)
	}
	fmt.Fprintln(r.out, summary)
	return nil
}

// findings is the report on one subject. It implements plugin.Findings.
type findings struct {
	report   *report
	prefix   string
	failures int
}

func (r *report) about(subject string) *findings {
	if subject != "" {
		subject += ": "
	}
	return &findings{report: r, prefix: subject}
}

func (f *findings) clean() bool { return f.failures == 0 }

func (f *findings) sprintf(format string, args ...any) string {
	return f.prefix + printable(fmt.Appendf(nil, format, args...))
}

func (f *findings) Passed(format string, args ...any) {
	f.report.line("ok", f.sprintf(format, args...), nil)
}

func (f *findings) Warn(format string, args ...any) {
	f.report.line("warning", f.sprintf(format, args...), &f.report.warnings)
}

// Failed also shows what the logs hold back, since the records are shown anyway.
func (f *findings) Failed(err error) {
	f.failures++
	text := f.sprintf("%v", err)
	if hidden, ok := fault.Hidden(err); ok {
		text += ": " + printable([]byte(hidden))
	}
	f.report.line("FAILED", text, &f.report.failures)
}

func (f *findings) Unchecked(format string, args ...any) {
	f.report.mu.Lock()
	defer f.report.mu.Unlock()
	if text := f.sprintf(format, args...); !slices.Contains(f.report.unchecked, text) {
		f.report.unchecked = append(f.report.unchecked, text)
	}
}

func printable(data []byte) string { return display.Printable(data, shownBytes) }
