// Package loading tests how the binary reads pipelines, and that it keeps their secrets.
package loading

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/tests/internal/harness"
	"github.com/nekton/nekton/tests/internal/kafkatest"
)

const oneRecord = "input: {generate: {count: 1, interval: '', mapping: 'root = {\"email\": \"a@example.com\"}'}}\noutput: {stdout: {}}\n"

func kafkaInput(address string) string {
	return "input: {kafka: {seed_brokers: ['" + address + "'], topics: [t], consumer_group: g}}\n"
}

func folderOf(t *testing.T, files map[string]string) string {
	dir := t.TempDir()
	for name, text := range files {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	return dir
}

// runIn runs nekton to its end in a folder, without an HTTP server.
func runIn(t *testing.T, dir string, args ...string) *harness.Process {
	if !slices.Contains(args, "test") {
		args = append([]string{"-s", "http.enabled=false"}, args...)
	}
	cmd := harness.Command(t, nil, args...)
	cmd.Dir = dir
	p := harness.Start(t, cmd)
	p.Wait()
	return p
}

func TestNoWayOfRunningGetsPastTheChecks(t *testing.T) {
	t.Parallel()
	input := kafkaInput(harness.FreeAddress(t))
	dir := folderOf(t, map[string]string{
		"refused.yaml": input + "output: {stdout: {}}", "refused.md": input + "output: {stdout: {}}", "no-output.yaml": input,
		"repeated.yaml": oneRecord + "pipeline: {}\npipeline: {}", "fine.yaml": oneRecord, "resources.yaml": "cache_resources: []\ncache_resources: []",
		"uses.yaml": input + "output: {printed: {}}", "template.yaml": "name: printed\ntype: output\nmapping: 'root.stdout = {}'",
		"unset.yaml":  input + "output: {${NEKTON_TEST_NOTHING}stdout: {}}",
		"merged.yaml": input + "output: {fallback: [kafka: &base {seed_brokers: [b], topic: a}, kafka: {<<: *base, topic: b}]}",
	})
	assert.Contains(t, runIn(t, dir, "lint", "no-output.yaml").Output(), "warning: with no output")
	for want, commands := range map[string][][]string{
		"unguarded-output": {
			{"run", "--set", "http.enabled=false", "--set", "logger.static_fields.channel=#ops", "refused.yaml"}, {"-c", "refused.yaml", "run"},
			{"streams", "refused.md"}, {"run", "no-output.yaml"}, {"run", "--chilled", "unset.yaml"},
			{"run", "-t", "template.yaml", "uses.yaml"}, {"-t", "template.yaml", "streams", "uses.yaml"}, {"check", "uses.yaml", "-t", "template.yaml"},
		},
		"is already set on line": {
			{"run", "--chilled", "repeated.yaml"}, {"-c", "repeated.yaml"}, {"streams", "repeated.yaml"}, {"lint", "repeated.yaml"}, {"echo", "repeated.yaml"},
			{"check", "repeated.yaml"}, {"offsets", "repeated.yaml"}, {"-r", "resources.yaml", "run", "fine.yaml"}, {"streams", "-o", "resources.yaml"},
		},
		"ignores the merge key": {{"lint", "merged.yaml"}},
	} {
		for _, args := range commands {
			p := runIn(t, dir, args...)
			assert.Equal(t, 1, p.Wait(), args)
			assert.Contains(t, p.Output(), want, args)
			assert.NotContains(t, p.Output(), "Launching", args)
		}
	}
}

func TestOffsetsAndCheckTakeTheSetThatRunTakes(t *testing.T) {
	t.Parallel()
	k := kafkatest.StartFake(t)
	k.CreateTopic("other", 1)
	path := harness.WriteFile(t, "p.yaml", kafkaInput(k.Address)+"output: {reject_errored: {drop: {}}}")
	for _, command := range []string{"offsets", "check"} {
		p := harness.Run(t, nil, command, "--set", "input.kafka.topics=other", path)
		assert.Zero(t, p.Wait(), p.Output())
		assert.Contains(t, p.Stdout.String(), "other")
	}
}

func TestEveryCommandReadsEnvFilesAndTheSecretsFolder(t *testing.T) {
	t.Parallel()
	const result = `{"email":"*****","key":"SEKRET: \"a\" #b\\\n${c}"}`
	k := kafkatest.StartFake(t)
	k.CreateTopic("t", 1)
	steps := "pipeline:\n  processors:\n    - obfuscate: {fields: ['${FIELDS}']}\n    - connect_insert_field:\n        static_field: key\n        static_value: ${KEY}\n"
	dir := folderOf(t, map[string]string{
		"KEY": "SEKRET: \"a\" #b\\\n${c}\n", "FIELDS": "the environment comes first", "BROKER": k.Address,
		"vars.env": "\ufeffNOTE=two words\r\nexport FIELDS=iban, email\r\n", "bad.env": "A=1\nKEY=SEKRET#1",
		"p.yaml": oneRecord + steps, "k.yaml": kafkaInput("${BROKER}") + steps + "output: {reject_errored: {drop: {}}}",
		"p_benthos_test.yaml": `tests: [{name: t, input_batch: [content: '{"email":"a"}'], output_batches: [[bloblang: 'this.email == "*****" && this.key.length() == 20']]}]`,
	})
	flags := []string{"-e", "vars.env", "--secrets-dir=."}
	for command, path := range map[string]string{"run": "p.yaml", "lint": "p.yaml", "echo": "p.yaml", "test": "p_benthos_test.yaml", "check": "k.yaml", "offsets": "k.yaml"} {
		for _, args := range [][]string{slices.Concat(flags, []string{command, path}), slices.Concat([]string{command}, flags, []string{path})} {
			p := runIn(t, dir, args...)
			assert.Zero(t, p.Wait(), "%s: %s", args, p.Output())
			if command == "run" {
				assert.JSONEq(t, result, p.Stdout.String())
			} else {
				assert.NotContains(t, p.Output(), "SEKRET", args)
			}
		}
		p := runIn(t, dir, command, "--env-file", "bad.env", path)
		assert.Equal(t, 1, p.Wait())
		assert.Contains(t, p.Output(), "bad.env: line 2")
		assert.NotContains(t, p.Output(), "SEKRET")
		assert.Contains(t, runIn(t, dir, command, "--help").Output(), "--secrets-dir DIR")
	}
}

func TestAYAMLErrorDoesNotShowAVariablesValue(t *testing.T) {
	t.Parallel()
	path := harness.WriteFile(t, "p.yaml", "input: {generate: {mapping: root = 1, count: ${V}}}\nhttp: {enabled: false}")
	for _, value := range []string{"SEKRET", "*SEKRET", "1, SEKRET", "{{SEKRET}}"} {
		for _, command := range []string{"run", "lint", "check"} {
			p := harness.Run(t, []string{"V=" + value}, command, path)
			assert.Equal(t, 1, p.Wait())
			assert.NotContains(t, p.Output(), "SEKRET")
		}
	}
}
