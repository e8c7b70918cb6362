//go:build integration

package secured

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/nekton/nekton/tests/internal/harness"
	"github.com/nekton/nekton/tests/internal/java"
)

// TestIntegrationKeytoolsStores makes stores as Kafka's manual does: the key store gets
// the authority's certificate, and then its own, signed through an intermediate that
// the server does not know. Each then serves as the trust store too.
func TestIntegrationKeytoolsStores(t *testing.T) {
	dir := t.TempDir()
	file := func(name string) string { return filepath.Join(dir, name) }
	authority := []string{"-genkeypair", "-keyalg", "EC", "-ext", "bc:c"}
	java.Keytool(t, file("ca"), append(authority, "-alias", "root", "-dname", "CN=root")...)
	java.Keytool(t, file("ca"), append(authority, "-alias", "middle", "-dname", "CN=middle", "-signer", "root")...)
	java.Keytool(t, file("ca"), "-exportcert", "-rfc", "-alias", "root", "-file", file("root.pem"))
	server := harness.NewIdentity(t)

	jks, withKey := file("client.jks"), []string{"-alias", "mover", "-keypass", keyPassword}
	java.Keytool(t, jks, "-importcert", "-storetype", "JKS", "-alias", "ca", "-file", file("root.pem"))
	java.Keytool(t, jks, "-importcert", "-alias", "server", "-file", server.CertificateFile(t))
	java.Keytool(t, jks, append(withKey, "-genkeypair", "-keyalg", "RSA", "-dname", "CN=mover")...)
	java.Keytool(t, jks, append(withKey, "-certreq", "-file", file("request"))...)
	java.Keytool(t, file("ca"), "-gencert", "-rfc", "-alias", "middle", "-infile", file("request"), "-outfile", file("signed"))
	java.Keytool(t, jks, append(withKey, "-importcert", "-file", file("signed"))...)

	toPKCS12 := func(name string, options ...string) string {
		from := []string{"-importkeystore", "-srckeystore", jks, "-srcstorepass", java.StorePassword, "-deststoretype", "PKCS12"}
		java.Keytool(t, file(name), append(append(from, options...), "-srcalias", "mover", "-srckeypass", keyPassword, "-destkeypass", java.StorePassword)...)
		java.Keytool(t, file(name), append(options, "-importcert", "-alias", "server", "-file", server.CertificateFile(t))...)
		return file(name)
	}
	modern, legacy := toPKCS12("modern.p12"), toPKCS12("legacy.p12", "-J-Dkeystore.pkcs12.legacy")
	java.Keytool(t, modern, "-genkeypair", "-keyalg", "Ed25519", "-alias", "another", "-dname", "CN=another")
	// keytool gives a PKCS#12 key its own password only if it is told that the file is JKS.
	separate := toPKCS12("separate.p12")
	java.Keytool(t, separate, "-keypasswd", "-storetype", "JKS", "-alias", "mover", "-new", keyPassword)

	root, err := os.ReadFile(file("root.pem"))
	require.NoError(t, err)
	clients := x509.NewCertPool()
	require.True(t, clients.AppendCertsFromPEM(root))
	broker, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(1, "t"),
		kfake.TLS(&tls.Config{Certificates: []tls.Certificate{server.Certificate}, ClientCAs: clients, ClientAuth: tls.RequireAndVerifyClientCert}))
	require.NoError(t, err)
	t.Cleanup(broker.Close)
	check := func(store, password, key string) string {
		return harness.Run(t, nil, "check", harness.WriteFile(t, "p.yaml", fmt.Sprintf(`input: {generate: {mapping: root = 1}}
output: {kafka: {seed_brokers: [%q], topic: t, tls: {enabled: true}, trust_store: {path: %s, password: %q}, key_store: {path: %[2]s, password: %[3]q, key_password: %q}}}`,
			broker.ListenAddrs()[0], store, password, key))).Output()
	}
	for store, key := range map[string]string{jks: keyPassword, modern: "", legacy: "", separate: keyPassword} {
		assert.Contains(t, check(store, java.StorePassword, key), "authenticated as CN=mover, with a client certificate", store)
		assert.Contains(t, check(store, "wrong", key), "the password is wrong", store)
		assert.Contains(t, check(store, java.StorePassword, "wrong"), "the password for its key is wrong", store)
	}
}
