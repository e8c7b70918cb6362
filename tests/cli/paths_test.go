package cli

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/tests/internal/harness"
)

// Every file is one that the checks refuse, and "lint --verbose" lists those that Benthos read.
func TestChecksSeeTheFilesThatBenthosReads(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	for _, name := range []string{
		"c/a.yaml", "c/b.yml", "c/a", "c/plain.conf", "c/oddyaml", "c/.hidden.yaml", "c/{a,b}.yaml", "c/prod/d.yaml",
		"c/prod/deep/e.yaml", "c/test/f.yaml", "c/test/prod/g.yaml", "c/folder.yaml/h.conf", "other/i.yaml", "other/deep/j.yaml",
	} {
		path := filepath.Join(dir, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
		require.NoError(t, os.WriteFile(path, []byte("input: {kafka: {seed_brokers: ['127.0.0.1:1'], topics: [t], consumer_group: g}}\noutput: {stdout: {}}\n"), 0o600))
	}
	for link, target := range map[string]string{"c/linked": "../other", "c/link.yaml": "../other/i.yaml", "c/prod/loop": "..", "alias": "c"} {
		require.NoError(t, os.Symlink(target, filepath.Join(dir, link)))
	}
	named := func(pattern string, output []byte) (paths []string) {
		for _, match := range regexp.MustCompile(pattern).FindAllSubmatch(output, -1) {
			paths = append(paths, filepath.Clean(string(match[1])))
		}
		slices.Sort(paths)
		return paths
	}
	for _, args := range [][]string{
		{"c/a.yaml", "c/a.*"}, {"c/[ab].y*"}, {"c/{a,b}.yaml"}, {`c/\a.yaml`}, {"c/*/*.yaml"},
		{"..."}, {"./..."}, {"c/..."}, {"alias/..."}, {"c/a.yaml/..."},
		{"c/**/*.yaml"}, {"./**/*.yml"}, {dir + "/c/**/?.yaml"}, {"c/**"}, {"c/**.yaml"}, {"c/**/prod/*.yaml"}, {"c/**/prod/**/*.yaml"},
		{"c/**/deep"}, {"c/*/**/e.yaml", "c/p*d**/d.yaml"}, {"c/prod**/*.yaml"}, {"alias/**/*.yaml"}, {"**/*.yaml", "c/a"},
	} {
		cmd := harness.Command(t, nil, append([]string{"lint", "--verbose"}, args...)...)
		cmd.Dir = dir
		output, _ := cmd.CombinedOutput()
		read := slices.Compact(named(`(?m)^(\S+): OK$`, output))
		require.NotEmpty(t, read, "%s: %s", args, output)
		assert.Equal(t, read, named(`(?m)^(\S+)\(2,1\) refused`, output), args)
	}
}
