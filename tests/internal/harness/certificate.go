package harness

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"net"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Identity is a self-signed certificate for loopback, good for servers and clients.
type Identity struct {
	// File holds the private key and the certificate, as PEM.
	File        string
	Certificate tls.Certificate
	Pool        *x509.CertPool
}

// NewIdentity makes an Identity.
func NewIdentity(t testing.TB) Identity {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	template := &x509.Certificate{
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour),
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, DNSNames: []string{"localhost"},
	}
	template.Subject.CommonName = "nekton test"
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	require.NoError(t, err)
	keyBytes, err := x509.MarshalPKCS8PrivateKey(key)
	require.NoError(t, err)

	text := append(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyBytes}), pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})...)
	id := Identity{File: WriteFile(t, "identity.pem", string(text)), Pool: x509.NewCertPool()}
	id.Certificate, err = tls.X509KeyPair(text, text)
	require.NoError(t, err)
	id.Pool.AddCert(id.Certificate.Leaf)
	return id
}

// CertificateFile writes the certificate without its key, as PEM.
func (id Identity) CertificateFile(t testing.TB) string {
	t.Helper()
	return WriteFile(t, "certificate.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: id.Certificate.Leaf.Raw})))
}
