// Package layout holds the source to the structure in docs/architecture.md.
package layout

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/tests/internal/harness"
)

const module = "github.com/nekton/nekton/"

// source is a package without its tests.
type source struct {
	ImportPath, Dir        string
	GoFiles, Imports, Deps []string
}

func sources(t *testing.T) (all []source) {
	cmd := exec.Command("go", "list", "-pgo=off", "-json=ImportPath,Dir,GoFiles,Imports,Deps", "./cmd/...", "./internal/...", "./outputs/...", "./plugins/...", "./processors/...")
	cmd.Dir = harness.Path(".")
	out, err := cmd.Output()
	require.NoError(t, err)
	for decoder := json.NewDecoder(bytes.NewReader(out)); decoder.More(); {
		var s source
		require.NoError(t, decoder.Decode(&s))
		s.ImportPath = strings.TrimPrefix(s.ImportPath, module)
		all = append(all, s)
	}
	require.NotEmpty(t, all)
	return all
}

func under(path string, folders ...string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return strings.HasPrefix(path+"/", folder+"/") })
}

// The layers, from the bottom up.
const (
	library = iota
	sharedByComponents
	component
	assembly
	command
)

func layerOf(path string) int {
	switch {
	case under(path, "cmd"):
		return command
	case path == "plugins", under(path, "internal/worker", "internal/convert"):
		return assembly
	case under(path, "processors/internal", "outputs/internal"):
		return sharedByComponents
	case under(path, "processors", "outputs", "plugins"):
		return component
	}
	return library
}

// family is the folder that a component's packages share.
func family(path string) []string { return strings.Split(path, "/")[:2] }

func TestImportsPointOneWay(t *testing.T) {
	for _, s := range sources(t) {
		for _, imported := range s.Imports {
			imported, ours := strings.CutPrefix(imported, module)
			if !ours {
				continue
			}
			from, to := layerOf(s.ImportPath), layerOf(imported)
			assert.GreaterOrEqual(t, from, to, "%s imports %s, which is above it", s.ImportPath, imported)
			if from == component && to == component {
				assert.Equal(t, family(s.ImportPath), family(imported), "one component imports another")
			}
		}
	}
}

func TestTheLibrariesNeedNoBenthos(t *testing.T) {
	for _, s := range sources(t) {
		if under(strings.TrimPrefix(s.ImportPath, "internal/"), "fault", "format", "java", "jsondoc", "record", "rules", "schema") {
			assert.NotRegexp(t, "redpanda-data/benthos", s.Deps, s.ImportPath)
		}
	}
}

func TestOnlyPluginNamesBenthosMessages(t *testing.T) {
	message := regexp.MustCompile(`\bservice\.(New)?Message`)
	for _, s := range sources(t) {
		for _, name := range s.GoFiles {
			text, err := os.ReadFile(filepath.Join(s.Dir, name))
			require.NoError(t, err)
			assert.False(t, message.Match(text) && !under(s.ImportPath, "internal/plugin"), "%s/%s should use record.Record", s.ImportPath, name)
		}
	}
}

func TestEveryFolderOfInternalIsOnTheMap(t *testing.T) {
	folders, err := os.ReadDir(harness.Path("internal"))
	require.NoError(t, err)
	page, err := os.ReadFile(harness.Path("docs/architecture.md"))
	require.NoError(t, err)
	for _, folder := range folders {
		assert.Contains(t, string(page), "\n  "+folder.Name()+"/ ")
	}
}
