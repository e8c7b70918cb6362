package release

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/tests/internal/harness"
)

var (
	record = flag.String("record", "", "record this checkout as the release of this name")
	from   = flag.String("from", "", "with -record, copy the hand-written files of this release first")
)

func recording() bool { return *record != "" }

// release is the absolute path of a folder in testdata.
type release string

func releaseNamed(name string) release {
	return release(harness.Path("tests/release/testdata/" + name))
}

func (r release) path(relative string) string { return filepath.Join(string(r), relative) }

// glob returns at least one path.
func (r release) glob(t *testing.T, pattern string) []string {
	t.Helper()
	paths, err := filepath.Glob(r.path(pattern))
	require.NoError(t, err)
	require.NotEmpty(t, paths, pattern)
	return paths
}

func (r release) read(t *testing.T, file string) string {
	t.Helper()
	text, err := os.ReadFile(r.path(file))
	require.NoError(t, err)
	return string(text)
}

func (r release) write(t *testing.T, file, text string) {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(r.path(file)), 0o755))
	require.NoError(t, os.WriteFile(r.path(file), []byte(text), 0o644))
}

// copyFrom copies the files that match a pattern in another folder.
func (r release) copyFrom(t *testing.T, source release, pattern string) {
	t.Helper()
	for _, path := range source.glob(t, pattern) {
		file, err := filepath.Rel(string(source), path)
		require.NoError(t, err)
		r.write(t, file, source.read(t, file))
	}
}

// TestRecordFixtures fills a new release's folder with the files that the other
// tests run. It is the one test that is not parallel, so it ends before they start.
func TestRecordFixtures(t *testing.T) {
	if !recording() {
		t.Skip("needs -record")
	}
	r := releaseNamed(*record)
	if *from != "" {
		for _, pattern := range []string{"runs/*.yaml", "pipelines/*", "connectors/*"} {
			r.copyFrom(t, releaseNamed(*from), pattern)
		}
	}
	for _, pattern := range []string{"config/*.yaml", "resources/rules/*", "resources/samples/*"} {
		r.copyFrom(t, release(harness.Path(".")), pattern)
	}
	for _, connector := range r.glob(t, "connectors/*") {
		r.write(t, "converted/"+stem(connector)+".yaml", convert(t, connector))
	}
}

// eachRelease runs a test over every release, or over the one being recorded.
func eachRelease(t *testing.T, test func(*testing.T, release)) {
	t.Parallel()
	paths := releaseNamed("").glob(t, "*")
	if recording() {
		paths = []string{string(releaseNamed(*record))}
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			test(t, release(path))
		})
	}
}

func stem(path string) string { return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)) }

// facts are what a test has observed, one to a line.
type facts []string

func (f *facts) addf(format string, args ...any) { *f = append(*f, fmt.Sprintf(format, args...)) }

func (f facts) distinct() facts { return slices.Compact(slices.Sorted(slices.Values(f))) }

func (f facts) String() string { return strings.Join(f, "\n") + "\n" }

// without returns the facts that others lacks.
func (f facts) without(others facts) facts {
	return slices.DeleteFunc(slices.Clone(f), func(fact string) bool { return slices.Contains(others, fact) })
}

func (r release) facts(t *testing.T, file string) facts {
	t.Helper()
	text := strings.TrimSuffix(r.read(t, file), "\n")
	require.NotEmpty(t, text, file)
	return strings.Split(text, "\n")
}

// pinAtLeast demands that all of a file's facts still hold.
func (r release) pinAtLeast(t *testing.T, file string, now facts) {
	t.Helper()
	if recording() {
		r.write(t, file, now.distinct().String())
	}
	if gone := r.facts(t, file).without(now); len(gone) > 0 {
		t.Errorf("these lines of %s no longer hold:\n%s", file, gone)
	}
}

// pinExactly demands a file's facts in their order, and no others but those
// for which mayBeAdded is true.
func (r release) pinExactly(t *testing.T, file string, now facts, mayBeAdded func(fact string) bool) {
	t.Helper()
	if recording() {
		r.write(t, file, now.String())
	}
	then := r.facts(t, file)
	now = slices.DeleteFunc(slices.Clone(now), func(fact string) bool { return mayBeAdded(fact) && !slices.Contains(then, fact) })
	assert.Equal(t, then.String(), now.String(), file)
}

// succeed runs nekton to its end in an empty folder, and returns its standard output.
func succeed(t *testing.T, env []string, args ...string) string {
	t.Helper()
	p := harness.Run(t, env, args...)
	require.Zero(t, p.Wait(), "the exit status of nekton %v", args)
	return p.Stdout.String()
}
