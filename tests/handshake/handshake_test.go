// Package handshake tests, through the built binary, that every client stops at
// a refused TLS handshake and waits for a server that is restarting.
package handshake

import (
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/nekton/nekton/tests/internal/harness"
	"github.com/nekton/nekton/tests/internal/kafkatest"
)

const (
	oneRecord = `input: {generate: {count: 1, mapping: 'root = {"a":1}'}}` + "\n"
	drop      = "\noutput: {reject_errored: {drop: {}}}"

	kafkaInput  = `input: {kafka: {seed_brokers: ["ADDRESS"], topics: [source], consumer_group: g, tls: {enabled: true, TLS}}}` + drop
	kafkaOutput = oneRecord + `output: {kafka: {seed_brokers: ["ADDRESS"], topic: sink, tls: {enabled: true, TLS}}}`
)

var pipelines = map[string]string{
	"kafka input":  kafkaInput,
	"kafka output": kafkaOutput,
	"registry": `input: {generate: {count: 1, mapping: 'root = "000000000102".decode("hex")'}}
pipeline: {processors: [{schema_decode: {registry: {url: "https://ADDRESS", tls: {TLS}}}}]}
output: {kafka: {seed_brokers: ["BROKER"], topic: sink}}`,
	"rules": oneRecord + `pipeline: {processors: [{rules_transform: {url: "https://ADDRESS", tls: {enabled: true, TLS}}}]}` + drop,
	"ems":   oneRecord + `output: {ems: {endpoint: "https://ADDRESS", authorization: AppKey k, table: t, in_memory: true, tls: {TLS}}}`,
	"ably":  oneRecord + `output: {ably: {url: "https://ADDRESS", key: "a.b:c", channel: c, tls: {enabled: true, TLS}}}`,
}

func start(t *testing.T, pipeline, address, tlsFields string) *harness.Process {
	broker := kafkatest.StartFake(t, kfake.SeedTopics(1, "sink")).Address
	return harness.PipelineYAML(t, "shutdown_timeout: 1s\n"+strings.NewReplacer("ADDRESS", address, "BROKER", broker, "TLS", tlsFields).Replace(pipeline))
}

func mustStop(t *testing.T, p *harness.Process, cause string) {
	t.Helper()
	assert.Equal(t, 1, p.Wait())
	assert.Contains(t, p.Output(), cause)
	assert.NotContains(t, p.Output(), "gave up after")
}

// serve starts an HTTP server, with TLS unless config is nil. No client gets far enough to mind its protocol.
func serve(t *testing.T, config *tls.Config) string {
	server := httptest.NewUnstartedServer(nil)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	if config != nil {
		server.Listener = tls.NewListener(server.Listener, config)
	}
	server.Start()
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

func TestARefusedHandshakeStopsEveryClient(t *testing.T) {
	t.Parallel()
	id, stranger := harness.NewIdentity(t), harness.NewIdentity(t)
	own, trust := []tls.Certificate{id.Certificate}, "root_cas_file: "+id.File
	mutual := func(version uint16) *tls.Config {
		return &tls.Config{Certificates: own, ClientCAs: id.Pool, ClientAuth: tls.RequireAndVerifyClientCert, MaxVersion: version}
	}
	for name, c := range map[string]struct {
		server        *tls.Config
		client, cause string
	}{
		"untrusted":               {&tls.Config{Certificates: own}, "root_cas_file: " + stranger.File, "cannot trust"},
		"old version":             {&tls.Config{Certificates: own, MinVersion: tls.VersionTLS10, MaxVersion: tls.VersionTLS11}, trust, "must offer TLS 1.2"},
		"no certificate, TLS 1.2": {mutual(tls.VersionTLS12), trust, "wants a client certificate"},
		"no certificate, TLS 1.3": {mutual(tls.VersionTLS13), trust, "wants a client certificate"},
		"refused certificate":     {mutual(tls.VersionTLS13), fmt.Sprintf("%s, client_certs: [{cert_file: %s, key_file: %[2]s}]", trust, stranger.File), "wants a client certificate"},
	} {
		for client, pipeline := range pipelines {
			t.Run(client+"/"+name, func(t *testing.T) {
				t.Parallel()
				mustStop(t, start(t, pipeline, serve(t, c.server), c.client), c.cause)
			})
		}
	}
	for client, pipeline := range pipelines {
		t.Run(client+"/plaintext", func(t *testing.T) {
			t.Parallel()
			mustStop(t, start(t, pipeline, serve(t, nil), trust), "does not speak TLS")
		})
	}
}

// gate passes connections on to a broker. It hangs up instead if refuse, which sees their first bytes, says so.
func gate(t *testing.T, refuse func(conn *net.TCPConn, first []byte) bool, broker string) string {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	require.NoError(t, err)
	t.Cleanup(func() { listener.Close() })
	pass := func(conn *net.TCPConn) {
		defer conn.Close()
		first := make([]byte, 1<<14)
		n, err := conn.Read(first)
		if err != nil || refuse(conn, first[:n]) {
			return
		}
		upstream, err := net.Dial("tcp", broker)
		if err != nil {
			return
		}
		defer upstream.Close()
		_, _ = upstream.Write(first[:n])
		go func() { _, _ = io.Copy(conn, upstream) }()
		_, _ = io.Copy(upstream, conn)
	}
	go func() {
		for conn, err := listener.AcceptTCP(); err == nil; conn, err = listener.AcceptTCP() {
			go pass(conn)
		}
	}()
	return listener.Addr().String()
}

func isTLS(_ *net.TCPConn, first []byte) bool { return first[0] == 22 }

func TestAPlaintextBrokerStopsATLSClient(t *testing.T) {
	t.Parallel()
	silent := kafkatest.StartFake(t).Address // waits for the rest of a huge request
	hangingUp := gate(t, isTLS, silent)      // as Apache Kafka does
	mustStop(t, start(t, kafkaInput, silent, ""), "does not speak TLS")
	mustStop(t, start(t, kafkaInput, hangingUp, ""), "does not speak TLS")
	mustStop(t, start(t, kafkaOutput, hangingUp, ""), "does not speak TLS")
}

func startTLSBroker(t *testing.T, id harness.Identity, config *tls.Config) *kafkatest.Cluster {
	server, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(1, "source", "sink", "dead"), kfake.TLS(config))
	require.NoError(t, err)
	t.Cleanup(server.Close)
	return kafkatest.Connect(t, server.ListenAddrs()[0], kgo.DialTLSConfig(&tls.Config{RootCAs: id.Pool, Certificates: []tls.Certificate{id.Certificate}}))
}

func TestARestartingBrokerIsWaitedFor(t *testing.T) {
	t.Parallel()
	alert := func(code byte) func(*net.TCPConn) {
		return func(conn *net.TCPConn) { _, _ = conn.Write([]byte{21, 3, 3, 0, 2, 2, code}) }
	}
	for name, goodbye := range map[string]func(*net.TCPConn){
		"EOF": func(*net.TCPConn) {}, "reset": func(conn *net.TCPConn) { _ = conn.SetLinger(0) },
		"internal_error": alert(80), "user_canceled": alert(90),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			id := harness.NewIdentity(t)
			k := startTLSBroker(t, id, &tls.Config{Certificates: []tls.Certificate{id.Certificate}})
			var back atomic.Bool
			address := gate(t, func(conn *net.TCPConn, _ []byte) bool {
				if back.Load() {
					return false
				}
				goodbye(conn)
				return true
			}, k.Address)
			p := start(t, kafkaOutput, address, "root_cas_file: "+id.File)
			p.WaitFor("cannot reach Kafka")
			back.Store(true)
			assert.Zero(t, p.Wait())
			assert.Len(t, k.Records("sink"), 1)
		})
	}
}

// Dead letters go over connections of their own, which may be the first to be refused.
func TestARefusedDeadLetterStopsTheInput(t *testing.T) {
	t.Parallel()
	id := harness.NewIdentity(t)
	var clientAuth atomic.Int32
	k := startTLSBroker(t, id, &tls.Config{GetConfigForClient: func(*tls.ClientHelloInfo) (*tls.Config, error) {
		return &tls.Config{Certificates: []tls.Certificate{id.Certificate}, ClientAuth: tls.ClientAuthType(clientAuth.Load())}, nil
	}})
	p := start(t, `input: {kafka: {seed_brokers: ["ADDRESS"], topics: [source], consumer_group: g, commit_period: 50ms, on_error: dead_letter, dead_letter_topic: dead, tls: {enabled: true, TLS}}}
pipeline: {processors: [{mapping: root = this}]}
output: {kafka: {seed_brokers: ["BROKER"], topic: sink}}`, k.Address, "root_cas_file: "+id.File)
	k.ProduceValues("source", "1")
	k.WaitForGroup("g", "source")

	clientAuth.Store(int32(tls.RequireAnyClientCert))
	k.ProduceValues("source", "not JSON")
	mustStop(t, p, "wants a client certificate")
	assert.Equal(t, 1, k.Committed("g", "source"))
}

func TestARefusedTokenServerStopsKafka(t *testing.T) {
	t.Parallel()
	broker, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.EnableSASL(), kfake.Superuser("PLAIN", "u", "p"))
	require.NoError(t, err)
	t.Cleanup(broker.Close)
	broker.ControlKey(kmsg.SASLHandshake.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		broker.KeepControl()
		return request.ResponseKind(), nil, true // accepts OAUTHBEARER, which kfake lacks
	})
	refusing := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) }))
	t.Cleanup(refusing.Close)
	for url, cause := range map[string]string{
		refusing.URL:               "401 Unauthorized; check the username",
		"https://" + serve(t, nil): "does not speak TLS, so check sasl.token_url",
	} {
		output := fmt.Sprintf(`output: {kafka: {seed_brokers: ["ADDRESS"], topic: sink, sasl: {mechanism: OAUTHBEARER, username: u, password: p, token_url: %q}}}`, url)
		mustStop(t, start(t, oneRecord+output, broker.ListenAddrs()[0], ""), cause)
	}
}
