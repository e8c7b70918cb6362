//go:build integration

package ship

import (
	"crypto/sha256"
	"debug/buildinfo"
	"debug/elf"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/tests/internal/harness"
)

const modulePath = "github.com/nekton/nekton"

// run returns the output of a command that must succeed. Go compiles as "make
// build" does, so that its cache is shared.
func run(t *testing.T, dir string, command ...string) string {
	t.Helper()
	cmd := exec.Command(command[0], command[1:]...)
	flags, err := exec.Command("go", "env", "GOFLAGS").Output()
	require.NoError(t, err)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "CGO_ENABLED=0", "GOWORK=off", "GOFLAGS=-trimpath "+strings.TrimSpace(string(flags)))
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%v\n%s", command, out)
	return string(out)
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(path...))
	require.NoError(t, err)
	return string(text)
}

func clone(t *testing.T) string {
	dir := t.TempDir()
	run(t, dir, "git", "clone", "--quiet", harness.Path("."), ".")
	return dir
}

// runsEveryDemo runs in an empty folder.
func runsEveryDemo(t *testing.T, binary string) {
	_, list, _ := strings.Cut(run(t, t.TempDir(), binary, "demo", "--help"), "default:")
	list, _, _ = strings.Cut(list, "OPTIONS")
	demos := regexp.MustCompile(`(?m)^ +(\w+) +\S`).FindAllStringSubmatch(list, -1)
	require.GreaterOrEqual(t, len(demos), 5)
	for _, demo := range demos {
		output := run(t, t.TempDir(), binary, "demo", demo[1])
		if demo[1] == "worker" { // it shows states, and no records
			assert.Regexp(t, `orders +running`, output)
			continue
		}
		_, result, _ := strings.Cut(output, "Out")
		assert.Contains(t, result, "100", "an order's id comes out of the demo %s", demo[1])
	}
}

func TestIntegrationArchive(t *testing.T) {
	dist, unpacked := t.TempDir(), t.TempDir()
	run(t, harness.Path("."), "make", "dist", "VERSION=v9.8.7", "DIST="+dist, "PLATFORMS="+runtime.GOOS+"/"+runtime.GOARCH)
	name := fmt.Sprintf("nekton_v9.8.7_%s_%s", runtime.GOOS, runtime.GOARCH)
	assert.Equal(t, fmt.Sprintf("%x  %s.tar.gz\n", sha256.Sum256([]byte(read(t, dist, name+".tar.gz"))), name), read(t, dist, "SHA256SUMS"))

	run(t, unpacked, "tar", "-xzf", filepath.Join(dist, name+".tar.gz"))
	home := filepath.Join(unpacked, name)
	binary := filepath.Join(home, "nekton")
	assert.Contains(t, run(t, home, binary, "--version"), "v9.8.7")
	assert.Equal(t, "v9.8.7\n", read(t, home, "VERSION"))
	assert.Equal(t, read(t, harness.Path("LICENSE")), read(t, home, "LICENSE"))
	assert.False(t, strings.Contains(read(t, binary), harness.Path("cmd")), "the binary names the folder it was built in")

	program, err := elf.Open(binary)
	require.NoError(t, err)
	defer program.Close()
	assert.False(t, slices.ContainsFunc(program.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }), "the binary is not static")

	info, err := buildinfo.ReadFile(binary)
	require.NoError(t, err)
	require.NotEmpty(t, info.Deps)
	notice := read(t, home, "THIRD_PARTY_LICENSES")
	for _, dep := range info.Deps {
		assert.True(t, strings.Contains(notice, "\n"+dep.Path+"@"+dep.Version+" ") && strings.Contains(notice, "===== "+dep.Path+": "), "no licence for %s", dep.Path)
	}

	runsEveryDemo(t, binary)
	assert.Contains(t, run(t, home, binary, "test", "./config/..."), "rules_to_kafka.yaml' succeeded")
}

func TestIntegrationGoInstall(t *testing.T) {
	source, bin := clone(t), t.TempDir()
	t.Setenv("GOBIN", bin)
	run(t, source, "go", "install", "./cmd/nekton")
	require.NoError(t, os.RemoveAll(source))
	runsEveryDemo(t, filepath.Join(bin, "nekton"))
}

func TestIntegrationImportOnlyQlik(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS("testdata/own_benthos")))
	run(t, dir, "go", "mod", "init", "example.com/own")
	run(t, dir, "go", "mod", "edit", "-require="+modulePath+"@v0.0.0", "-replace="+modulePath+"="+clone(t))
	run(t, dir, "go", "build", "-mod=mod", "-ldflags=-s -w", "-o", "own", ".")

	assert.Contains(t, run(t, dir, "./own", "run", "pipeline.yaml"), `{"id":1001,"at":"2020-01-31T10:00:00.123Z"}`)
	info, err := buildinfo.ReadFile(filepath.Join(dir, "own"))
	require.NoError(t, err)
	require.NotEmpty(t, info.Deps)
	for _, dep := range info.Deps {
		assert.NotRegexp(t, `franz-go|parquet|ably|prometheus|hamba|protocompile|zookeeper`, dep.Path)
	}
}
