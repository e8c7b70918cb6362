package pipeline

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEveryFileThatIsNotUTF8IsRefusedWithThePosition(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("good.yaml", []byte("\ufeff# é\r\n{}"), 0o600))
	require.NoError(t, os.WriteFile("bad", []byte("\n# \xe9"), 0o600))
	const want = "bad: line 2, column 3: this is not UTF-8 text"

	_, err := Open("bad", Options{})
	assert.ErrorContains(t, err, want)
	bad := []string{"bad"}
	for _, options := range []Options{{Resources: bad}, {EnvFiles: bad}, {Templates: bad}} {
		_, err = Open("good.yaml", options)
		assert.ErrorContains(t, err, want)
	}
}

// Benthos reads only the first document, and runs it under --chilled.
func TestABadByteThatBenthosNeverReachesDoesNotHideAPipeline(t *testing.T) {
	file, err := Parse("p.yaml", "http: {enabled: false}\n---\na: b\n"+strings.Repeat("# x\n", 3000)+"# \xe9\n", nil)
	require.NoError(t, err)
	assert.NotNil(t, Lookup(file.root, "http"))
}
