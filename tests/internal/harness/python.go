package harness

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"
)

var requirementParts = regexp.MustCompile(`^([\w-]+).*==(.+)$`)

// Python returns an interpreter that has a package, given as NAME==VERSION.
func Python(t testing.TB, requirement string) string {
	t.Helper()
	parts := requirementParts.FindStringSubmatch(requirement)
	dir := Path(".cache/" + parts[1])
	interpreter, done := filepath.Join(dir, "bin", "python"), filepath.Join(dir, parts[2])
	require.NoError(t, Exclusively(filepath.Join(dir, "lock"), func() error {
		if _, err := os.Stat(done); err == nil {
			return nil
		}
		for _, cmd := range []*exec.Cmd{exec.Command("python3", "-m", "venv", dir), exec.Command(interpreter, "-m", "pip", "install", "--quiet", requirement)} {
			if out, err := cmd.CombinedOutput(); err != nil {
				return fmt.Errorf("%s: %w\n%s", cmd, err, out)
			}
		}
		return os.WriteFile(done, nil, 0o600)
	}))
	return interpreter
}
