//go:build integration

package operate

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/tests/internal/harness"
)

// unpackPromtool installs nothing, and needs no root. Before Debian 13 the
// program is in the package prometheus.
const unpackPromtool = `
mkdir -p lists/partial
apt="apt-get -qq -o Dir::State::lists=$PWD/lists -o Dir::Cache=$PWD/lists -o APT::Sandbox::User=$(id -un)"
$apt update
$apt download promtool || $apt download prometheus
dpkg --fsys-tarfile ./*.deb | tar -x ./usr/bin/promtool
rm -r lists ./*.deb`

func promtool(t *testing.T, args ...string) {
	path, err := exec.LookPath("promtool")
	if err != nil {
		dir := harness.Path(".cache/promtool")
		path = filepath.Join(dir, "usr/bin/promtool")
		if _, err := os.Stat(path); err != nil {
			require.NoError(t, os.MkdirAll(dir, 0o755))
			cmd := exec.Command("sh", "-ec", unpackPromtool)
			cmd.Dir = dir
			out, err := cmd.CombinedOutput()
			require.NoError(t, err, "put promtool on the PATH, or run on Debian:\n%s", out)
		}
	}
	out, err := exec.Command(path, args...).CombinedOutput()
	assert.NoError(t, err, "%s", out)
}

func TestIntegrationAlertsFireWhenTheyShould(t *testing.T) {
	promtool(t, "check", "rules", harness.Path(alertsFile))
	promtool(t, "test", "rules", "testdata/alerts_test.yaml")
}

func TestIntegrationDashboardQueriesAreValid(t *testing.T) {
	var rules strings.Builder
	for i, q := range dashboardQueries(t) {
		fmt.Fprintf(&rules, "{record: query_%d, expr: %q},\n", i, q.Expr)
	}
	promtool(t, "check", "rules", harness.WriteFile(t, "rules.yaml", "groups: [{name: dashboard, rules: [\n"+rules.String()+"]}]"))
}
