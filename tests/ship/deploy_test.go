// Package ship tests the ways to install and deploy nekton.
package ship

import (
	"bytes"
	"net/http"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gopkg.in/yaml.v3"

	"github.com/nekton/nekton/tests/internal/harness"
	"github.com/nekton/nekton/tests/internal/kafkatest"
	"github.com/nekton/nekton/tests/internal/workertest"
)

func decoder(t *testing.T, name string) *yaml.Decoder {
	text, err := os.ReadFile(harness.Path(name))
	require.NoError(t, err)
	return yaml.NewDecoder(bytes.NewReader(text))
}

// runAsDeployed runs a container's arguments without the container: on loopback
// in place of its port, with its brokers' variable pointing at a test broker.
func runAsDeployed(t *testing.T, args []string, port, brokersVariable string) *harness.Process {
	k := kafkatest.StartFake(t)
	k.CreateTopic("orders.changes", 1)
	k.CreateTopic("orders", 1)
	k.ProduceValues("orders.changes", `{"data":{"id":1},"headers":{"operation":"INSERT"}}`)

	address := harness.FreeAddress(t)
	require.Contains(t, args, "http.address=0.0.0.0:"+port)
	for i := range args {
		args[i] = strings.Replace(args[i], "0.0.0.0:"+port, address, 1)
	}
	require.Equal(t, "KAFKA_BROKERS", brokersVariable)
	cmd := harness.Command(t, []string{brokersVariable + "=" + k.Address}, args...)
	cmd.Dir = harness.Path(".") // the image's folder has the same layout
	p := harness.Start(t, cmd)
	p.HTTP = address
	assert.Equal(t, []string{`{"id":1}`}, kafkatest.Values(k.WaitForRecords("orders", 1)))
	return p
}

func TestTheComposeServiceRuns(t *testing.T) {
	t.Parallel()
	var file struct {
		Services struct {
			Nekton struct {
				Command, Ports []string
				Environment    map[string]string
			}
		}
	}
	require.NoError(t, decoder(t, "deploy/compose.yaml").Decode(&file))
	service := file.Services.Nekton
	require.Len(t, service.Environment, 1)
	for variable := range service.Environment {
		port := service.Ports[0][strings.LastIndexByte(service.Ports[0], ':')+1:]
		assert.Zero(t, runAsDeployed(t, service.Command, port, variable).Stop())
	}
}

type probe struct {
	HTTPGet struct{ Path, Port string } `yaml:"httpGet"`
}

type deployment struct {
	Spec struct {
		Template struct {
			Spec struct{ Containers []container }
		}
	}
}

type container struct {
	Args  []string
	Env   []struct{ Name string }
	Ports []struct {
		Name   string
		Number int `yaml:"containerPort"`
	}
	Mounts []struct {
		Path string `yaml:"mountPath"`
	} `yaml:"volumeMounts"`
	Startup   probe `yaml:"startupProbe"`
	Liveness  probe `yaml:"livenessProbe"`
	Readiness probe `yaml:"readinessProbe"`
}

func TestTheKubernetesPodRunsAndAnswersItsProbes(t *testing.T) {
	t.Parallel()
	var configMap struct{ Data map[string]string }
	var pods deployment
	documents := decoder(t, "deploy/kubernetes.yaml")
	require.NoError(t, documents.Decode(&configMap))
	require.NoError(t, documents.Decode(&pods))
	c := pods.Spec.Template.Spec.Containers[0]
	mounted := &c.Args[len(c.Args)-1]
	require.Contains(t, configMap.Data, path.Base(*mounted))
	*mounted = harness.WriteFile(t, "pipeline.yaml", configMap.Data[path.Base(*mounted)])

	c.Args[slices.Index(c.Args, "--secrets-dir")+1] = t.TempDir()

	p := runAsDeployed(t, c.Args, strconv.Itoa(c.Ports[0].Number), c.Env[0].Name)
	for _, probe := range []probe{c.Startup, c.Liveness, c.Readiness} {
		assert.Equal(t, c.Ports[0].Name, probe.HTTPGet.Port)
		harness.Until(t, probe.HTTPGet.Path+" answers", func() bool {
			status, _ := p.Get(probe.HTTPGet.Path)
			return status == http.StatusOK
		})
	}
	assert.Zero(t, p.Stop())
}

// The pod's folders are temporary ones here, and it listens on loopback.
func TestTheKubernetesWorkerRunsAndAnswersItsProbes(t *testing.T) {
	t.Parallel()
	var configMap struct{ Data map[string]string }
	var workers deployment
	documents := decoder(t, "deploy/kubernetes-worker.yaml")
	require.NoError(t, documents.Decode(&configMap))
	require.NoError(t, documents.Decode(&workers))
	c, root, address := workers.Spec.Template.Spec.Containers[0], t.TempDir(), harness.FreeAddress(t)
	here := strings.NewReplacer("/etc/", root+"/etc/", "/run/", root+"/run/",
		"kafka:9092", kafkatest.StartFake(t).Address, "0.0.0.0:"+strconv.Itoa(c.Ports[0].Number), address)
	for _, mount := range c.Mounts {
		require.NoError(t, os.MkdirAll(root+mount.Path, 0o700))
	}
	for name, text := range configMap.Data {
		require.NoError(t, os.WriteFile(root+"/etc/nekton/worker/"+name, []byte(here.Replace(text)), 0o600))
	}
	require.NoError(t, os.WriteFile(root+"/run/secrets/api/users", []byte("admin: secret"), 0o600))
	for i := range c.Args {
		c.Args[i] = here.Replace(c.Args[i])
	}

	worker := workertest.Of(t, harness.Start(t, harness.Command(t, nil, c.Args...)), address)
	worker.WaitFor("The worker has started")
	for _, probe := range []probe{c.Startup, c.Liveness, c.Readiness} {
		worker.Expect(http.StatusOK, http.MethodGet, probe.HTTPGet.Path, "")
	}
	status, _ := worker.Ask(http.MethodGet, "/connectors", "", "Host", "nekton:8083", "Authorization", "Basic YWRtaW46c2VjcmV0")
	assert.Equal(t, http.StatusOK, status)
	assert.Zero(t, worker.Stop())
}
