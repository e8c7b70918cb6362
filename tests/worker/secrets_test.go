package worker

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/tests/internal/harness"
	"github.com/nekton/nekton/tests/internal/kafkatest"
	"github.com/nekton/nekton/tests/internal/workertest"
)

const (
	keyKey      = "connect.ems.authorization.key"
	configTopic = "cluster-nekton-configs"
)

func providers(folder string) string {
	return strings.NewReplacer("CLASS", "org.apache.kafka.common.config.provider", "FOLDER", folder).Replace(`config.providers=file, dir, env
config.providers.file.class=CLASS.FileConfigProvider
config.providers.file.param.allowed.paths=FOLDER
config.providers.dir.class=CLASS.DirectoryConfigProvider
config.providers.dir.param.allowed.paths=FOLDER
config.providers.env.class=CLASS.EnvVarConfigProvider
config.providers.env.param.allowlist.pattern=POOL_.*`)
}

func TestAChangedSecretRestartsJustThePipelinesThatUseIt(t *testing.T) {
	w := newWorld(t)
	folder, steady := t.TempDir(), workertest.StartSink(t)
	rotate := func(key string) {
		write(t, folder, "pools.properties", "rotating="+key+"\nsteady="+workertest.Key)
		write(t, folder, "EMS_KEY", key+"\n")
	}
	rotate(workertest.Key)
	file := harness.WriteFile(t, "yaml.yaml", fmt.Sprintf("input: {kafka: {seed_brokers: [%q], topics: [in], consumer_group: yaml}}\n"+
		`output: {ems: {endpoint: %q, authorization: "${EMS_KEY}", table: yaml}}`, w.kafka.Address, w.sink.Endpoint))
	worker := workertest.Launch(t, harness.FreeAddress(t), []string{"POOL_KEY=" + workertest.Key}, w.properties(providers(folder)), file, "--secrets-dir", folder).Await()
	rotating := map[string]string{"file": "${file:" + folder + "/pools.properties:rotating}", "dir": "${dir:" + folder + ":EMS_KEY}", "mounted": "${EMS_KEY}"}
	for name, reference := range rotating {
		worker.Create(name, w.connector(name).With(keyKey, reference))
		assert.Equal(t, reference, workertest.Get[workertest.Config](worker, "/connectors/"+name+"/config")[keyKey])
	}
	worker.Create("steady", steady.Connector("in", "steady").With(keyKey, "${file:"+folder+"/pools.properties:steady}"))
	worker.Create("env", steady.Connector("in", "env").With(keyKey, "${env:POOL_KEY}"))
	await := func(value string) {
		w.produce(value)
		for _, table := range []string{"file", "dir", "mounted", "yaml"} {
			w.sink.Await(t, table, value)
		}
		steady.Await(t, "steady", value)
		steady.Await(t, "env", value)
	}
	await("before")

	const next = `AppKey n3xt:#'${env:HOME}{k3y}` // which is not resolved a second time
	w.sink.SetKey(next)
	rotate(next)
	await("after")
	for line := range strings.Lines(worker.Output()) {
		assert.NotRegexp(t, `restarts.*stream=(steady|env)`, line)
	}
	stored := strings.Join(kafkatest.Values(w.kafka.Records(configTopic)), "\n")
	assert.Contains(t, stored, rotating["file"])
	assert.NotRegexp(t, "first-key|n3xt", stored+worker.Output()+worker.Expect(http.StatusOK, get, "/connectors?expand=info&expand=status", ""))

	require.NoError(t, os.Remove(filepath.Join(folder, "pools.properties")))
	worker.AwaitPipeline("file", "says that its secret is gone", func(p workertest.Pipeline) bool { return strings.Contains(p.Refused, "pools.properties") })
	await("without")
}

func TestAReferenceStaysWithinWhatThePropertiesAllow(t *testing.T) {
	w := newWorld(t)
	root := t.TempDir()
	folder := filepath.Dir(write(t, root, "allowed/inside", "key=AppKey inside\nshort=s3cr3t"))
	outside := write(t, root, "allowed-not/outside", "key=AppKey outside")
	require.NoError(t, os.Symlink(outside, filepath.Join(folder, "link")))
	worker := workertest.Launch(t, harness.FreeAddress(t), []string{"OTHER=AppKey other"}, w.properties(providers(folder), "confluent.license=${securepass:/a:b}")).Await()
	for reference, reason := range map[string]string{
		"${file:" + outside + ":key}":                       "outside the provider's allowed.paths",
		"${file:" + folder + "/../allowed-not/outside:key}": "outside the provider's allowed.paths",
		"${file:" + folder + "/link:key}":                   "outside the provider's allowed.paths",
		"${file:" + root + "/absent:key}":                   "outside the provider's allowed.paths",
		"${dir:" + folder + ":../allowed-not/outside}":      "is written",
		"${file:" + folder + "/inside:absent}":              "has no key absent",
		"${file:" + folder + ":key}":                        "not a regular file",
		"AppKey ${OTHER}":                                   "needs --secrets-dir",
		"${env:OTHER}":                                      "allowlist.pattern",
		"${env:POOL_UNSET}":                                 "is not set",
		"${vault:secret/ems:key}":                           "does not name",
	} {
		answer := worker.Expect(http.StatusBadRequest, put, "/connectors/c/config", w.connector("c").With(keyKey, reference).String())
		assert.Contains(t, answer, keyKey+": ", reference)
		assert.Contains(t, answer, reason, reference)
	}
	quoting := w.connector("c").With("name", "c", "connect.ems.commit.records", "${file:"+folder+"/inside:short}").String()
	answer := worker.Expect(http.StatusBadRequest, put, "/connectors/c/config", quoting) + worker.Expect(http.StatusOK, put, validate, quoting)
	assert.Contains(t, answer, "[hidden] is not a whole number")
	assert.NotContains(t, answer, "s3cr3t")

	worker.Create("literal", w.connector("literal").With("transforms", "a", "transforms.a.type", "org.apache.kafka.connect.transforms.InsertField$Value",
		"transforms.a.static.field", "added", "transforms.a.static.value", "${OTHER}"))
	w.produce("x")
	w.sink.Await(t, "literal", "x")
	assert.Equal(t, []string{"${OTHER}"}, w.sink.Column("literal", "added"), "only a provider reads the environment")
}

func TestALiteralSecretIsHiddenAndKept(t *testing.T) {
	w := newWorld(t)
	worker := w.start()
	config := w.connector("c").With("name", "c")
	answers := worker.Expect(http.StatusCreated, post, "/connectors", creation("c", config, "")) + worker.Expect(http.StatusOK, put, validate, config.String())
	shown := workertest.Get[workertest.Config](worker, "/connectors/c/config")
	assert.Equal(t, config.With(keyKey, "[hidden]"), shown)
	answers += worker.Expect(http.StatusOK, put, "/connectors/c/config", shown.With("connect.ems.target.table", "put").String())
	harness.Until(t, "the new table is written with the stored key", func() bool {
		w.produce("x")
		return w.sink.Rows("put") != nil
	})
	answers += worker.Expect(http.StatusOK, patch, "/connectors/c/config", `{"`+keyKey+`":"[hidden]"}`)
	for _, path := range []string{"/connectors/c", "/connectors/c/tasks", "/connectors?expand=info", "/pipelines", "/pipelines/c?expand=group", "/metrics"} {
		answers += worker.Expect(http.StatusOK, get, path, "")
	}
	assert.NotContains(t, answers+worker.Output(), "first-key")
	assert.Contains(t, worker.Expect(http.StatusBadRequest, post, "/connectors", creation("copy", shown.With("name", ""), "")), "no value is stored")
}
