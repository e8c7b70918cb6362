package harness

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/stretchr/testify/require"
)

// PeakMemory returns the most bytes that a running process has had resident.
// It needs Linux, whose figure for an ended child includes its parent's memory.
func (p *Process) PeakMemory() float64 { return 1024 * p.procNumber("status", "VmHWM:", 0) }

// Memory returns the bytes that a running process has resident, on Linux.
func (p *Process) Memory() float64 { return 1024 * p.procNumber("status", "VmRSS:", 0) }

// CPUTime returns the user and system time of a running process, on Linux.
func (p *Process) CPUTime() time.Duration {
	const user, system, tick = 11, 12, 10 * time.Millisecond // fields after the command's name
	return time.Duration(p.procNumber("stat", ") ", user)+p.procNumber("stat", ") ", system)) * tick
}

func (p *Process) procNumber(file, after string, field int) float64 {
	p.t.Helper()
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", p.Cmd.Process.Pid, file))
	require.NoError(p.t, err)
	_, rest, found := strings.Cut(string(text), after)
	require.True(p.t, found, "the process has ended")
	number, err := strconv.ParseFloat(strings.Fields(rest)[field], 64)
	require.NoError(p.t, err)
	return number
}
