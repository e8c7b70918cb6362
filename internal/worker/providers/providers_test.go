package providers

import (
	"io/fs"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/internal/pipeline"
)

const allowed = "/nekton-test/allowed"

func newProviders(t testing.TB) *Providers {
	p, warnings, err := New(map[string]string{
		"config.providers":            "file, dir",
		"config.providers.file.class": "org.apache.kafka.common.config.provider.FileConfigProvider", "config.providers.file.param.allowed.paths": allowed,
		"config.providers.dir.class": "DirectoryConfigProvider", "config.providers.dir.param.allowed.paths": allowed + "/",
	}, new(pipeline.Loader))
	require.NoError(t, err)
	require.Empty(t, warnings)
	return p
}

func TestReferencesAreReplacedOnce(t *testing.T) {
	read := func(string) ([]byte, error) { return []byte("\ufeffa\\:b = ${file:/x:y}\\u00e9\r\n"), nil }
	for value, want := range map[string]string{
		"<${file:" + allowed + "/f:a:b}>":       "<${file:/x:y}é>",
		"${dir:" + allowed + ":f};":             `a\:b = ${file:/x:y}\u00e9;`,
		"${topic}-${NAME} $file:a:b} ${! this}": "${topic}-${NAME} $file:a:b} ${! this}",
	} {
		got, _, err := newProviders(t).Resolve(value, false, read)
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
}

func FuzzNothingOutsideTheAllowedPathsIsRead(f *testing.F) {
	for _, seed := range []string{"${file:" + allowed + "/../x:k}", "${dir:" + allowed + ":..}", "${file:" + allowed + "x:k}", "${dir:" + allowed + ":a}${file:a}"} {
		f.Add(seed)
	}
	p := newProviders(f)
	f.Fuzz(func(t *testing.T, value string) {
		_, _, _ = p.Resolve(value, true, func(path string) ([]byte, error) {
			assert.Regexp(t, "^"+allowed+"(/|$)", path)
			assert.NotRegexp(t, `/\.\.(/|$)`, path)
			return nil, fs.ErrNotExist
		})
	})
}
