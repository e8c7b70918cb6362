package convert

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/tests/internal/harness"
)

func convertInput(t *testing.T, config string, args ...string) *harness.Process {
	cmd := harness.Command(t, nil, append([]string{"convert"}, args...)...)
	cmd.Stdin = strings.NewReader(config)
	p := harness.Start(t, cmd)
	p.Wait()
	return p
}

const jdbcSink = `{"name":"db","config":{"connector.class":"io.example.JdbcSink","topics":"a","connection.password":"literal-secret",
	"transforms":"flat","transforms.flat.type":"org.apache.kafka.connect.transforms.Flatten$Value"}}`

func TestTransformsOnlyFromStandardInput(t *testing.T) {
	t.Parallel()
	p := convertInput(t, jdbcSink, "--brokers=b:1", "-", "--transforms-only")
	require.Zero(t, p.Wait())
	assert.Contains(t, p.Stdout.String(), "- connect_flatten: {}")
	assert.NotContains(t, p.Stdout.String(), "output:")
	assert.Contains(t, p.Stderr.String(), "connection.password: ")
	assert.NotContains(t, p.Output(), "literal-secret")
	assert.Zero(t, harness.Run(t, nil, "lint", harness.WriteFile(t, "part.yaml", p.Stdout.String())).Wait())
}

func TestAFailurePrintsNoPipeline(t *testing.T) {
	t.Parallel()
	for want, args := range map[string][]string{
		"connector.class: nekton has no output": {"-"},
		"name one file":                         {},
		"no such file":                          {"absent.json"},
		"--worker: open absent":                 {"-", "--worker", "absent"},
		"--broker":                              {"-", "--broker", "b:1"},
	} {
		p := convertInput(t, jdbcSink, args...)
		assert.Equal(t, 1, p.Wait())
		assert.Empty(t, p.Stdout.String())
		assert.Contains(t, p.Stderr.String(), want)
	}
}

func TestAChoiceFromAVariableHasNoSilentDefault(t *testing.T) {
	w := newWorld(t)
	pipeline := w.convert(`{"name":"n","connector.class":"EmsSinkConnector","topics":"t","connect.ems.endpoint":"@EMS@","connect.ems.target.table":"rows",
		"connect.ems.authorization.key":"AppKey x","connect.ems.obfuscation.fields":"a","connect.ems.obfuscation.method":"${env:METHOD}"}`)
	p := harness.Pipeline(t, pipeline, w.env...)
	assert.NotZero(t, p.Wait())
	assert.Contains(t, p.Output(), "METHOD")
}
