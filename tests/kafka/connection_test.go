package kafka

import (
	"crypto/tls"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl/plain"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/nekton/nekton/tests/internal/harness"
	"github.com/nekton/nekton/tests/internal/kafkatest"
)

func waitForReadiness(t *testing.T, p *harness.Process, want int) {
	harness.Until(t, fmt.Sprint("/ready answers ", want), func() bool {
		status, _ := p.Get("/ready")
		return status == want
	})
}

func TestUnreachableBrokerIsNamed(t *testing.T) {
	t.Parallel()
	address := harness.FreeAddress(t)
	p := job{brokers: address, top: "shutdown_timeout: 2s"}.start(t)
	p.WaitFor("cannot reach Kafka through " + address)
	assert.Contains(t, p.Output(), "connection refused")
	waitForReadiness(t, p, http.StatusServiceUnavailable)
	assert.Zero(t, p.Stop())
}

func TestBrokerThatGoesAwayIsNamed(t *testing.T) {
	k := startKafka(t, 1)
	p := job{brokers: k.Address}.start(t)
	waitForReadiness(t, p, http.StatusOK)
	k.Server.Close()
	p.WaitFor("cannot reach Kafka")
	waitForReadiness(t, p, http.StatusServiceUnavailable)
}

func TestMissingTopicsAreNamedAndWaitedFor(t *testing.T) {
	t.Parallel()
	k := kafkatest.StartFake(t)
	p := job{brokers: k.Address, input: "on_error: skip"}.start(t)
	p.WaitFor(`topic \"source\" does not exist`)
	k.CreateTopic("source", 1)
	k.ProduceValues("source", "a")
	p.WaitFor(`topic \"sink\" does not exist`)
	k.CreateTopic("sink", 1)
	assert.Equal(t, []string{"a"}, kafkatest.Values(k.WaitForRecords("sink", 1)))
}

func TestSASLOverMutualTLS(t *testing.T) {
	t.Parallel()
	id := harness.NewIdentity(t)
	const password = ` p"a\s#s $x`
	server, err := kfake.NewCluster(
		kfake.NumBrokers(1), kfake.SeedTopics(1, "source", "sink"), kfake.EnableSASL(),
		kfake.Superuser("PLAIN", "plain", password), kfake.Superuser("SCRAM-SHA-256", "scram-sha-256", password),
		kfake.Superuser("SCRAM-SHA-512", "scram-sha-512", password),
		kfake.TLS(&tls.Config{Certificates: []tls.Certificate{id.Certificate}, ClientCAs: id.Pool, ClientAuth: tls.RequireAndVerifyClientCert}),
	)
	require.NoError(t, err)
	t.Cleanup(server.Close)
	k := kafkatest.Connect(t, server.ListenAddrs()[0], kgo.SASL(plain.Auth{User: "plain", Pass: password}.AsMechanism()),
		kgo.DialTLSConfig(&tls.Config{Certificates: []tls.Certificate{id.Certificate}, RootCAs: id.Pool}))

	start := func(mechanism, authority string) *harness.Process {
		security := fmt.Sprintf("tls: {enabled: true, root_cas_file: %s, client_certs: [{cert_file: %s, key_file: %[2]s}]}, sasl: {mechanism: %s, username: %[3]s, password: %q}",
			authority, id.File, mechanism, password)
		return job{brokers: k.Address, input: security, output: kafkaSink(k.Address, security)}.start(t)
	}
	for i, mechanism := range []string{"plain", "scram-sha-256", "scram-sha-512"} {
		k.ProduceValues("source", mechanism)
		p := start(mechanism, id.File)
		assert.Equal(t, mechanism, string(k.WaitForRecords("sink", i+1)[i].Value))
		require.Zero(t, p.Stop())
	}

	p := start("plain", harness.NewIdentity(t).File)
	assert.Equal(t, 1, p.Wait())
	assert.Contains(t, p.Output(), "unknown authority")
}

func TestStopEndsOnlyItsOwnStream(t *testing.T) {
	k := oneBroken(t)
	k.CreateTopic("other", 1)
	failing := harness.WriteFile(t, "failing.yaml", job{brokers: k.Address, processors: unwrap}.yaml())
	healthy := harness.WriteFile(t, "healthy.yaml", strings.NewReplacer(group, "copiers", "sink", "other").Replace(job{brokers: k.Address}.yaml()))
	address := harness.FreeAddress(t)
	p := harness.Start(t, harness.Command(t, nil, "streams", "--set", "http.address="+address, failing, healthy))
	p.HTTP = address

	p.WaitFor("offset 42")
	harness.Until(t, "the stopped stream has committed and left its group", func() bool {
		return k.Committed(group, "source") == brokenAt && k.Owners(group) == 0
	})
	k.ProduceValues("source", "later")
	k.WaitForRecords("other", 101)
	status, body := p.Get("/ready")
	assert.Equal(t, http.StatusServiceUnavailable, status)
	assert.Contains(t, body, "streams failing are")
	assert.Len(t, k.Records("sink"), brokenAt)
}

func TestALowerMaxMessageBytesBoundsWholeRequests(t *testing.T) {
	const limit = 1046528
	k := startKafka(t, 1)
	sink := kafkatest.StartFake(t, kfake.NumBrokers(1), kfake.SeedTopics(8, "sink"))
	var largest atomic.Int64
	sink.Server.ControlKey(kmsg.Produce.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		sink.Server.KeepControl()
		largest.Store(max(largest.Load(), int64(len(new(kmsg.RequestFormatter).AppendRequest(nil, request, 1)))))
		return nil, nil, false
	})
	for n := range 40 {
		k.Produce("source", kgo.KeyStringRecord(strconv.Itoa(n), strings.Repeat("x", 100_000)))
	}
	job{brokers: k.Address, input: "batching: {count: 40, period: 1m}", output: kafkaSink(sink.Address, fmt.Sprint("max_message_bytes: ", limit))}.start(t)
	sink.WaitForRecords("sink", 40)
	assert.LessOrEqual(t, largest.Load(), int64(limit))
}
