//go:build integration

package convert

import (
	"crypto/tls"
	"crypto/x509"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestIntegrationThePrintedCommandsExportAKeyStore(t *testing.T) {
	dir := t.TempDir()
	shell := func(command string) {
		cmd := exec.Command("sh", "-c", command)
		cmd.Dir, cmd.Stdin = dir, strings.NewReader(strings.Repeat("changeit\n", 3))
		cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // with no terminal, the tools ask standard input
		out, err := cmd.CombinedOutput()
		require.NoError(t, err, "%s\n%s", command, out)
	}
	shell("keytool -genkeypair -keyalg EC -dname CN=client -storetype JKS -keystore 'my store.jks' -storepass changeit -keypass changeit")
	p := convertInput(t, `{"connector.class":"Other","name":"n","topics":"t","consumer.override.security.protocol":"SSL",
		"consumer.override.ssl.truststore.location":"my store.jks","consumer.override.ssl.keystore.location":"my store.jks"}`, "--transforms-only", "-")
	_, commands, _ := strings.Cut(p.Stderr.String(), "as PEM:\n")
	commands, _, _ = strings.Cut(commands, "\n\n")
	for command := range strings.Lines(commands) {
		shell(command)
	}

	assert.Contains(t, p.Stdout.String(), "root_cas_file: 'my store-ca.pem'")
	assert.Contains(t, p.Stdout.String(), "key_file: 'my store-client.pem'")
	authorities, err := os.ReadFile(filepath.Join(dir, "my store-ca.pem"))
	require.NoError(t, err)
	assert.True(t, x509.NewCertPool().AppendCertsFromPEM(authorities))
	client := filepath.Join(dir, "my store-client.pem")
	identity, err := tls.LoadX509KeyPair(client, client)
	require.NoError(t, err)
	assert.Equal(t, "client", identity.Leaf.Subject.CommonName)
}
