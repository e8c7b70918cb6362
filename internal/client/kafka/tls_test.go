package kafka

import (
	"crypto/tls"
	"crypto/x509"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/nekton/nekton/internal/client/tlsconfig"
	"github.com/nekton/nekton/internal/fault"
)

func TestSkippingTheHostCheckStillNeedsATrustedAuthority(t *testing.T) {
	server := httptest.NewTLSServer(nil)
	defer server.Close()
	trusted := x509.NewCertPool()
	trusted.AddCert(server.Certificate())
	dial := func(roots *x509.CertPool, skip bool) error {
		source := tlsconfig.Fixed(&tls.Config{RootCAs: roots, ServerName: "another.invalid"})
		source.SkipHostCheck = skip
		conn, err := tlsDialer(source)(t.Context(), "tcp", server.Listener.Addr().String())
		if err != nil {
			return Classify(err)
		}
		return conn.Close()
	}
	assert.ErrorContains(t, dial(trusted, false), "not another.invalid")
	assert.NoError(t, dial(trusted, true))
	untrusted := dial(x509.NewCertPool(), true)
	assert.ErrorContains(t, untrusted, "unknown authority")
	assert.Equal(t, fault.KindFatal, fault.KindOf(untrusted))
}
