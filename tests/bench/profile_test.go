//go:build integration

package bench

import (
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/pprof/profile"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/tests/internal/harness"
)

// BenchmarkProfile renews the CPU profile that guides the compiler, from all of
// nekton's workloads.
func BenchmarkProfile(b *testing.B) {
	rig := startRig(b)
	var profiles []*profile.Profile
	for _, w := range workloads() {
		b.Run(w.name, func(b *testing.B) {
			r := rig.newRun(b, nekton)
			r.profiled = true
			r.start(r.dataset(w.source), w.contenders[0].prepare)
			r.firstOutput()
			status, body := r.process.Get("/debug/pprof/profile?seconds=5")
			require.Equal(b, http.StatusOK, status)
			parsed, err := profile.ParseData([]byte(body))
			require.NoError(b, err)
			profiles = append(profiles, parsed)
		})
	}
	require.False(b, b.Failed())
	merged, err := profile.Merge(profiles)
	require.NoError(b, err)
	// The compiler has no use for this machine's paths.
	for _, mapping := range merged.Mapping {
		mapping.File = filepath.Base(mapping.File)
	}
	for _, function := range merged.Function {
		function.Filename = filepath.Base(function.Filename)
	}
	file, err := os.Create(harness.Path("cmd/nekton/default.pgo"))
	require.NoError(b, err)
	require.NoError(b, merged.Write(file))
	require.NoError(b, file.Close())
}
