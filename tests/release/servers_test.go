package release

import (
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/tests/internal/harness"
	"github.com/nekton/nekton/tests/internal/kafkatest"
	"github.com/nekton/nekton/tests/internal/standins"
)

// A converted pipeline names its servers outright. These addresses stand for them.
const (
	kafkaPlaceholder    = "127.0.0.1:19092"
	emsPlaceholder      = "127.0.0.1:18080"
	registryPlaceholder = "127.0.0.1:18081"
	ablyPlaceholder     = "127.0.0.1:18082"
)

const emsAuthorization = "AppKey local-only"

// servers is everything that a release's pipeline may contact, on loopback.
type servers struct {
	kafka    *kafkatest.Cluster
	ems      standins.EMS
	ably     standins.Ably
	hbase    standins.HBase
	registry standins.Registry
}

func startServers(t *testing.T) servers {
	return servers{
		kafkatest.StartFake(t).Cluster, standins.StartEMS(t, emsAuthorization),
		standins.StartAbly(t), standins.StartHBase(t), standins.StartRegistry(t),
	}
}

// env sets every variable that names a server, so that no default is used.
func (s servers) env() []string {
	return []string{
		"KAFKA_BROKERS=" + s.kafka.Address, "SINK_BROKERS=" + s.kafka.Address,
		"EMS_ENDPOINT=" + s.ems.Endpoint, "EMS_AUTHORIZATION=" + emsAuthorization,
		"ABLY_URL=" + s.ably.URL, "ABLY_API_KEY=" + s.ably.Key,
		"HBASE_ZOOKEEPER_QUORUM=" + s.hbase.ZooKeeper, "SCHEMA_REGISTRY_URL=" + s.registry.URL,
	}
}

// aim copies a pipeline with its placeholders replaced, and returns the path.
func (s servers) aim(t *testing.T, pipeline string) string {
	host := func(address string) string {
		u, err := url.Parse(address)
		require.NoError(t, err)
		return u.Host
	}
	if strings.Contains(pipeline, " ably:") {
		require.Regexp(t, `url: ["']?(\$\{ABLY_URL|http://`+ablyPlaceholder+`)`, pipeline, "without a url, the output would contact Ably itself")
	}
	return harness.WriteFile(t, "pipeline.yaml", strings.NewReplacer(
		kafkaPlaceholder, s.kafka.Address, emsPlaceholder, host(s.ems.Endpoint),
		registryPlaceholder, host(s.registry.URL), ablyPlaceholder, host(s.ably.URL),
	).Replace(pipeline))
}

// start runs "nekton run" or "nekton streams" in a folder, with its HTTP server on a free port.
func start(t *testing.T, folder string, env []string, command string, args ...string) *harness.Process {
	t.Helper()
	address := harness.FreeAddress(t)
	cmd := harness.Command(t, env, append([]string{command, "--set", "http.address=" + address}, args...)...)
	cmd.Dir = folder
	p := harness.Start(t, cmd)
	p.HTTP = address
	return p
}

// until is harness.Until, but gives up as soon as the process exits.
func until(t *testing.T, p *harness.Process, what string, done func() bool) {
	t.Helper()
	harness.Until(t, what, func() bool {
		require.True(t, p.Running(), "nekton exited before %s", what)
		return done()
	})
}

func untilStatus(t *testing.T, p *harness.Process, path string, want int) {
	t.Helper()
	until(t, p, path+" answers as expected", func() bool {
		status, _ := p.Get(path)
		return status == want
	})
}

// untilCommitted waits until the group has committed all that the topic holds.
func untilCommitted(t *testing.T, p *harness.Process, kafka *kafkatest.Cluster, group, topic string) {
	t.Helper()
	until(t, p, "group "+group+" has caught up", func() bool {
		count := kafka.Count(topic)
		return count >= 0 && kafka.Committed(group, topic) == count
	})
}
