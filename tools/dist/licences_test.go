package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	gplNotice = `This program is free software: you can redistribute it and/or modify it under the terms of the GNU General Public License as published by the Free Software Foundation, either version 3 of the License, or (at your option) any later version.
This program is distributed in the hope that it will be useful, but WITHOUT ANY WARRANTY; without even the implied warranty of MERCHANTABILITY or FITNESS FOR A PARTICULAR PURPOSE. See the GNU General Public License for more details.
You should have received a copy of the GNU General Public License along with this program. If not, see <https://www.gnu.org/licenses/>.`
	mplNotice = `This Source Code Form is subject to the terms of the Mozilla Public License, v. 2.0. If a copy of the MPL was not distributed with this file, You can obtain one at http://mozilla.org/MPL/2.0/.`
)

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

func mit(t *testing.T) string {
	text, err := os.ReadFile("../../LICENSE")
	require.NoError(t, err)
	return string(text)
}

func TestOtherTermsFailTheBuild(t *testing.T) {
	mit := mit(t)
	for want, library := range map[string]map[string]string{
		"COPYING is GPL-3.0":           {"COPYING": gplNotice},
		"sub/LICENSE.txt is GPL-3.0":   {"LICENSE": mit, "sub/LICENSE.txt": gplNotice},
		"LICENSE is GPL-3.0":           {"LICENSE": mit + "\n" + gplNotice},
		"it has no licence file":       {"NOTICE": "Made by us.", "license.go": "package lib"},
		"only 0% of LICENSE":           {"LICENSE": "All rights reserved."},
		"LICENSE has terms beside":     {"LICENSE": mit + "\nNot for commercial use."},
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
	mit := mit(t)
	project(t, map[string]string{"LICENCE.md": strings.ReplaceAll(mit, "\n", "\r\n"), "NOTICE": "Made by us.", "unlinked/COPYING": gplNotice})
	modules, err := linkedModules(platform{"darwin", "arm64"})
	require.NoError(t, err)
	notice, err := thirdPartyNotice(modules)
	require.NoError(t, err)
	for _, want := range []string{"example.com/lib@v0.0.0  MIT\n", "Permission is hereby granted", "Made by us.", "The Go Authors"} {
		assert.Contains(t, string(notice), want)
	}
	assert.NotContains(t, string(notice), "GNU")
}
