package handshake

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"software.sslmate.com/src/go-pkcs12"

	"github.com/nekton/nekton/tests/internal/harness"
)

// clientFiles are a client's certificates, as stores and as PEM.
type clientFiles struct {
	t   *testing.T
	dir string
}

func (f clientFiles) replace(name string, data []byte, err error) {
	require.NoError(f.t, err)
	require.NoError(f.t, os.Rename(harness.WriteFile(f.t, name, string(data)), filepath.Join(f.dir, name)))
}

// issue makes the last identity the client's own, and has it trust them all.
func (f clientFiles) issue(ids ...harness.Identity) {
	var trusted []*x509.Certificate
	var roots []byte
	for _, id := range ids {
		text, err := os.ReadFile(id.File)
		require.NoError(f.t, err)
		trusted, roots = append(trusted, id.Certificate.Leaf), append(roots, text...)
	}
	own := ids[len(ids)-1]
	f.replace("roots.pem", roots, nil)
	data, err := pkcs12.Modern2023.EncodeTrustStore(trusted, "hunter2")
	f.replace("trust.p12", data, err)
	data, err = pkcs12.Modern2023.Encode(own.Certificate.PrivateKey, own.Certificate.Leaf, nil, "hunter2")
	f.replace("keys.p12", data, err)
	data, err = os.ReadFile(own.File)
	f.replace("own.pem", data, err)
}

// withStores puts the stores beside a pipeline's TLS field.
func (f clientFiles) withStores(pipeline string) string {
	prefix := ""
	if strings.Contains(pipeline, "zookeeper_tls") {
		prefix = "zookeeper_"
	}
	return strings.Replace(pipeline, "TLS}", fmt.Sprintf("}, %strust_store: {path: %s/trust.p12, password: hunter2}, %[1]skey_store: {path: %[2]s/keys.p12, password: hunter2}", prefix, f.dir), 1)
}

// TestEveryClientUsesRenewedCertificates has a server that hangs up after each
// handshake, so that its clients keep coming back.
func TestEveryClientUsesRenewedCertificates(t *testing.T) {
	t.Parallel()
	const hbase = oneRecord + `output: {hbase: {max_in_flight: 1, `
	clients := maps.Clone(pipelines)
	clients["hbase"] = hbase + `masters: ["ADDRESS"], tls: {enabled: true, TLS}}}`
	clients["zookeeper"] = hbase + `zookeeper_quorum: ["ADDRESS"], zookeeper_tls: {enabled: true, TLS}}}`
	clients["ems"] = strings.Replace(clients["ems"], "table: t", "table: t, error_policy: retry, retry_interval: 1s", 1)
	clients["PEM"] = kafkaOutput
	for name, pipeline := range clients {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			files, old, renewed := clientFiles{t, t.TempDir()}, harness.NewIdentity(t), harness.NewIdentity(t)
			files.issue(old)
			var own atomic.Pointer[harness.Identity]
			own.Store(&old)
			var met sync.Map
			listener, err := tls.Listen("tcp", "127.0.0.1:0", &tls.Config{GetConfigForClient: func(*tls.ClientHelloInfo) (*tls.Config, error) {
				server := own.Load()
				return &tls.Config{Certificates: []tls.Certificate{server.Certificate}, ClientAuth: tls.RequireAnyClientCert, VerifyConnection: func(state tls.ConnectionState) error {
					met.Store(server.File+string(state.PeerCertificates[0].Raw), true)
					return nil
				}}, nil
			}})
			require.NoError(t, err)
			t.Cleanup(func() { listener.Close() })
			go func() {
				for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
					_, _ = conn.Read(make([]byte, 1))
					conn.Close()
				}
			}()
			if name != "PEM" {
				pipeline = files.withStores(pipeline)
			}
			p := start(t, pipeline, listener.Addr().String(), fmt.Sprintf("root_cas_file: %s/roots.pem, client_certs: [{cert_file: %[1]s/own.pem, key_file: %[1]s/own.pem}]", files.dir))
			awaitHandshake := func(server, client harness.Identity) {
				harness.Until(t, "the two have met", func() bool {
					require.True(t, p.Running())
					_, ok := met.Load(server.File + string(client.Certificate.Leaf.Raw))
					return ok
				})
			}
			awaitHandshake(old, old)
			files.issue(old, renewed)
			awaitHandshake(old, renewed)
			own.Store(&renewed)
			awaitHandshake(renewed, renewed)
			assert.NotContains(t, p.Output(), "hunter2")
		})
	}
}
