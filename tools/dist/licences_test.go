package main

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const mit, gplNotice, mplNotice, dual = "The MIT licence.", "The GNU GPL.", "The MPL.", "Part MIT, part GPL."

// identify adds these texts to the table for the length of a test.
func identify(t *testing.T, ids map[string]string) {
	original := licenceTable
	t.Cleanup(func() { licenceTable = original })
	for text, id := range ids {
		licenceTable += fmt.Sprintf("%x\t%s\tsample\n", sha256.Sum256([]byte(text)), id)
	}
}

// project makes a module whose binary links the package "sub" of one library
// with these files, and moves into it.
func project(t *testing.T, library map[string]string) {
	t.Chdir(t.TempDir())
	files := map[string]string{
		"go.mod":             "module app\ngo 1.26\nrequire example.com/lib v0.0.0\nreplace example.com/lib => ./lib\n",
		"cmd/nekton/main.go": "package main\nimport _ \"example.com/lib/sub\"\nfunc main() {}\n",
		"lib/go.mod":         "module example.com/lib\n",
		"lib/sub/sub.go":     "package sub\n",
	}
	for name, text := range library {
		files["lib/"+name] = text
	}
	for name, text := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o755))
		require.NoError(t, os.WriteFile(name, []byte(text), 0o600))
	}
}

func TestOtherTermsFailTheBuild(t *testing.T) {
	identify(t, map[string]string{mit: "MIT", gplNotice: "GPL-3.0-only", mplNotice: mpl, dual: "MIT AND GPL-3.0-only"})
	for want, library := range map[string]map[string]string{
		"COPYING is GPL-3.0":           {"COPYING": gplNotice},
		"sub/LICENSE.txt is GPL-3.0":   {"LICENSE": mit, "sub/LICENSE.txt": gplNotice},
		"LICENSE is GPL-3.0":           {"LICENSE": dual},
		"it has no licence file":       {"NOTICE": "Made by us.", "license.go": "package lib"},
		"COPYING is not a known":       {"LICENSE": mit, "COPYING": "All rights reserved."},
		"LICENSE is not a known":       {"LICENSE": mit + "\nNot for commercial use."},
		"MPL-2.0 is allowed only unmo": {"LICENSE": mplNotice},
	} {
		t.Run(want, func(t *testing.T) {
			project(t, library)
			assert.ErrorContains(t, release{version: "v1", dir: "dist"}.build([]string{"linux/amd64"}), "example.com/lib: "+want)
			assert.NoDirExists(t, "dist")
		})
	}
}

func TestTheNoticeHasWhatIsLinked(t *testing.T) {
	identify(t, map[string]string{mit: "MIT"})
	project(t, map[string]string{"LICENCE.md": mit, "NOTICE": "Made by us.", "unlinked/COPYING": gplNotice})
	modules, err := linkedModules(platform{"darwin", "arm64"})
	require.NoError(t, err)
	notice, err := thirdPartyNotice(modules)
	require.NoError(t, err)
	for _, want := range []string{"example.com/lib@v0.0.0  MIT\n", mit, "Made by us.", "The Go Authors"} {
		assert.Contains(t, string(notice), want)
	}
	assert.NotContains(t, string(notice), "GNU")
}

func TestAnUnknownFileComesWithTheLineToAdd(t *testing.T) {
	identify(t, nil)
	project(t, map[string]string{"LICENSE": mit})
	modules, err := linkedModules(platform{"linux", "amd64"})
	require.NoError(t, err)
	_, err = thirdPartyNotice(modules)
	require.ErrorContains(t, err, tablePath)

	_, line, _ := strings.Cut(err.Error(), "\n")
	licenceTable += strings.Replace(line, "SPDX-ID", "MIT", 1)
	_, err = thirdPartyNotice(modules)
	assert.NoError(t, err)

	licenceTable = "# note\n" + strings.ReplaceAll(line, "\t", " ")
	_, err = thirdPartyNotice(modules)
	assert.ErrorContains(t, err, tablePath+":2: expected")
}

// A new or changed dependency fails here, and not only when a release is made.
func TestEveryLinkedLicenceIsKnown(t *testing.T) {
	t.Chdir("../..")
	for _, p := range []platform{{"linux", "amd64"}, {"linux", "arm64"}, {"darwin", "amd64"}, {"darwin", "arm64"}} {
		modules, err := linkedModules(p)
		require.NoError(t, err)
		notice, err := thirdPartyNotice(modules)
		require.NoError(t, err, p)
		assert.Regexp(t, `(?m)^github.com/redpanda-data/benthos/v4@\S+  MIT$`, string(notice))
	}
}
