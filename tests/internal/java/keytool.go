package java

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// StorePassword opens every store that Keytool is run on.
const StorePassword = "store-secret"

// Keytool runs keytool on a store, which it creates if need be.
func Keytool(t testing.TB, store string, args ...string) {
	t.Helper()
	args = append(args, "-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC", "-J-Xshare:auto", "-noprompt", "-keystore", store, "-storepass", StorePassword)
	out, err := exec.Command("keytool", args...).CombinedOutput()
	require.NoError(t, err, "keytool %s: %s", args, out)
}

// Stores are a key store with a self-signed certificate for loopback, and a trust store
// with that certificate.
type Stores struct {
	Keys, Trust string
	Certificate string // a PEM file
}

// NewStores makes a JKS key store, whose key has its own password, and a PKCS#12 trust store.
func NewStores(t testing.TB, name, keyPassword string) Stores {
	t.Helper()
	dir := t.TempDir()
	s := Stores{filepath.Join(dir, "keys.jks"), filepath.Join(dir, "trust.p12"), filepath.Join(dir, "certificate.pem")}
	Keytool(t, s.Keys, "-genkeypair", "-storetype", "JKS", "-keyalg", "EC", "-alias", name, "-dname", "CN="+name,
		"-ext", "san=dns:localhost,ip:127.0.0.1", "-keypass", keyPassword)
	Keytool(t, s.Keys, "-exportcert", "-rfc", "-alias", name, "-file", s.Certificate)
	Keytool(t, s.Trust, "-importcert", "-storetype", "PKCS12", "-alias", name, "-file", s.Certificate)
	return s
}
