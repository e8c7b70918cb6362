package harness

import (
	"io"
	"net/http"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/internal/plugin/plugintest"
)

// Process is a child process, which is killed when its test ends.
type Process struct {
	Cmd            *exec.Cmd
	Stdout, Stderr plugintest.Log
	// HTTP is the address of the process's own server, where it is known.
	HTTP string

	t        testing.TB
	exited   chan struct{}
	launched atomic.Bool
}

// Command prepares nekton to run in an empty folder. Env holds NAME=value pairs.
func Command(t testing.TB, env []string, args ...string) *exec.Cmd {
	t.Helper()
	cmd := exec.Command(Binary(t), args...)
	cmd.Dir = t.TempDir()
	cmd.Env = append(append(os.Environ(), "GORACE=atexit_sleep_ms=0"), env...)
	return cmd
}

// Run runs nekton to its end.
func Run(t testing.TB, env []string, args ...string) *Process {
	t.Helper()
	p := Start(t, Command(t, env, args...))
	p.Wait()
	return p
}

// Pipeline starts "nekton run" on a file, with its HTTP server on a free port.
// It runs in the repository's root, where shipped pipelines find resources/.
func Pipeline(t testing.TB, path string, env ...string) *Process {
	t.Helper()
	address := FreeAddress(t)
	cmd := Command(t, env, "run", "--set", "http.address="+address, path)
	cmd.Dir = Path(".")
	p := Start(t, cmd)
	p.HTTP = address
	return p
}

// PipelineYAML is Pipeline for a configuration given as text.
func PipelineYAML(t testing.TB, yaml string, env ...string) *Process {
	t.Helper()
	return Pipeline(t, WriteFile(t, "pipeline.yaml", yaml), env...)
}

// Start starts any command. The end of its output is shown if the test fails.
func Start(t testing.TB, cmd *exec.Cmd) *Process {
	t.Helper()
	p := &Process{Cmd: cmd, t: t, exited: make(chan struct{})}
	cmd.Stdout, cmd.Stderr = &p.Stdout, &p.Stderr
	require.NoError(t, cmd.Start())
	go func() {
		_ = cmd.Wait() // Wait reports the status
		close(p.exited)
	}()
	t.Cleanup(func() {
		p.Kill()
		output := p.Output()
		if strings.Contains(output, "WARNING: DATA RACE") {
			t.Error("the process has a data race")
		}
		if t.Failed() {
			t.Logf("output of process %d:\n%s", cmd.Process.Pid, output[max(0, len(output)-6000):])
		}
	})
	return p
}

// Output returns standard output, then standard error.
func (p *Process) Output() string { return p.Stdout.String() + p.Stderr.String() }

// Running reports whether the process is still alive.
func (p *Process) Running() bool {
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}

// Wait returns the exit status, once there is one.
func (p *Process) Wait() int {
	p.t.Helper()
	select {
	case <-p.exited:
	case <-time.After(Patience):
		p.t.Fatal("the process did not exit")
	}
	return p.Cmd.ProcessState.ExitCode()
}

// Stop sends SIGTERM and returns the exit status.
func (p *Process) Stop() int {
	p.t.Helper()
	_ = p.Cmd.Process.Signal(syscall.SIGTERM) // it may have exited already
	return p.Wait()
}

// Kill sends SIGKILL and waits for the exit.
func (p *Process) Kill() {
	_ = p.Cmd.Process.Kill() // it may have exited already
	<-p.exited
}

// WaitFor waits until the output contains text.
func (p *Process) WaitFor(text string) {
	p.t.Helper()
	Until(p.t, "the output has "+strconv.Quote(text), func() bool {
		running := p.Running()
		found := strings.Contains(p.Output(), text)
		require.True(p.t, found || running, "the process exited without printing %q", text)
		return found
	})
}

// Get asks nekton's HTTP server. The status is 0 until it has started.
func (p *Process) Get(path string) (status int, body string) {
	// Benthos serves while it still adds routes, which the race detector would report.
	if !p.launched.Load() && !strings.Contains(p.Output(), "use CTRL+C to close") {
		return 0, ""
	}
	p.launched.Store(true)
	response, err := http.Get("http://" + p.HTTP + path)
	if err != nil {
		return 0, ""
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(text)
}

// Metric sums the Prometheus series of this name.
func (p *Process) Metric(name string) (sum float64) {
	_, body := p.Get("/metrics")
	for line := range strings.Lines(body) {
		if strings.HasPrefix(line, name+"{") || strings.HasPrefix(line, name+" ") {
			value, err := strconv.ParseFloat(strings.TrimSpace(line[strings.LastIndexByte(line, ' '):]), 64)
			require.NoError(p.t, err)
			sum += value
		}
	}
	return sum
}
