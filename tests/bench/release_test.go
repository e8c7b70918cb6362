//go:build integration

package bench

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/tests/internal/harness"
)

const releaseCommit = "9e7da88"

var readyRelease = flag.String("release", "", "the absolute path of a binary of "+releaseCommit+", to use in place of building one")

// releaseBinary builds the release once, as it was released: with its own CPU profile.
func releaseBinary(b *testing.B) string {
	if *readyRelease != "" {
		return *readyRelease
	}
	binary := harness.Path(".cache/nekton-" + releaseCommit)
	if _, err := os.Stat(binary); err == nil {
		return binary
	}
	dir := b.TempDir()
	archive := filepath.Join(dir, "source.tar")
	execute(b, harness.Path("."), "git", "archive", "--output", archive, releaseCommit)
	execute(b, dir, "tar", "-xf", archive)
	execute(b, dir, "go", "build", "-trimpath", "-pgo=cmd/nekton/default.pgo", "-ldflags=-s -w", "-o", binary, "./cmd/nekton")
	return binary
}

func execute(b *testing.B, dir, program string, args ...string) {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "CGO_ENABLED=0")
	out, err := cmd.CombinedOutput()
	require.NoError(b, err, "%s", out)
}
