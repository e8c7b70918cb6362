package worker

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAFileThatIsStillBeingWrittenHasNotChanged(t *testing.T) {
	path, loaded := filepath.Join(t.TempDir(), "p.yaml"), inputs{}
	_, err := loaded.read(path)
	require.Error(t, err)
	var w watcher
	var changes []bool
	for _, text := range []string{"input", "input, output", "input, output, masking", "input, output, masking"} {
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		w.nextRound()
		changes = append(changes, w.hasChanged(loaded))
	}
	assert.Equal(t, []bool{false, false, false, true}, changes)
}
