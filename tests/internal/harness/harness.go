// Package harness runs the built nekton binary, as a user would.
package harness

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Patience bounds every wait. It catches hangs, and says nothing about speed.
const Patience = 2 * time.Minute

// Path returns a file of the repository, such as "config/qlik_to_kafka.yaml".
func Path(relative string) string { return filepath.Join(root, relative) }

// root is found from the folder that a test starts in.
var root = func() string {
	dir, _ := os.Getwd()
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			break
		}
	}
	return dir
}()

// Binary returns the path of nekton, built from this checkout. It has the race
// detector if the test has.
func Binary(t testing.TB) string {
	t.Helper()
	path, err := build()
	require.NoError(t, err)
	return path
}

// build compiles as the test was compiled, so that the two share Go's cache.
var build = sync.OnceValues(func() (string, error) {
	path, args := Path(".cache/nekton"), []string{"build", "-ldflags=-w"}
	if !strings.Contains(os.Getenv("GOFLAGS"), "-pgo") {
		args = append(args, "-pgo=off")
	}
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		path, args = path+"-race", append(args, "-race")
	}
	return path, Exclusively(path+".lock", func() error {
		cmd := exec.Command("go", append(args, "-o", path, "./cmd/nekton")...)
		cmd.Dir = Path(".")
		if out, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("building nekton: %w\n%s", err, out)
		}
		return nil
	})
})

// Exclusively runs do while it holds a lock that other test processes respect.
func Exclusively(lockPath string, do func() error) error {
	if err := os.MkdirAll(filepath.Dir(lockPath), 0o755); err != nil {
		return err
	}
	lock, err := os.Create(lockPath)
	if err != nil {
		return err
	}
	defer lock.Close()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return err
	}
	return do()
}

// WriteFile puts text in a new temporary folder and returns the file's path.
func WriteFile(t testing.TB, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// Until waits for done, which runs on the calling goroutine.
func Until(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(Patience); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}
