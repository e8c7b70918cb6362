package tunnel

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/nekton/nekton/internal/client/tlsconfig"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The outputs test whole uploads through proxies. These proxies only answer, and
// connect nowhere.
const target = "127.0.0.1:1"

func TestOnlyRefusedCredentialsAreFinal(t *testing.T) {
	const challenge = `Digest realm="office", nonce="abc", qop="auth"`
	for name, c := range map[string]struct {
		status       int
		offer, cause string
		final        bool
	}{
		"open":             {status: http.StatusOK},
		"wrong password":   {http.StatusProxyAuthRequired, challenge, "check proxy.username", true},
		"Basic only":       {http.StatusProxyAuthRequired, `Basic realm="office"`, "check proxy.username", true},
		"expired nonce":    {http.StatusProxyAuthRequired, challenge + ", stale=true", "expired", false},
		"upstream is down": {http.StatusBadGateway, "", "502 Bad Gateway", false},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			assert.NotContains(t, r.Header.Get("Proxy-Authorization"), "Basic", "digest never sends the password")
			w.Header().Set("Proxy-Authenticate", c.offer)
			w.WriteHeader(c.status)
		}))
		proxy := &Proxy{Protocol: HTTP, Address: server.Listener.Addr().String(), Username: "me", Password: "secret", Digest: true}
		if conn, err := proxy.Dial(t.Context(), target); c.cause == "" {
			require.NoError(t, err, name)
			conn.Close()
		} else {
			assert.ErrorContains(t, err, c.cause, name)
			assert.Equal(t, c.final, errors.Is(err, ErrCredentials), name)
		}
		server.Close()
	}
}

func TestAnHTTPSProxyMustBeTrusted(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	proxy := &Proxy{Protocol: HTTPS, Address: server.Listener.Addr().String()}
	_, err := proxy.Dial(t.Context(), target)
	assert.ErrorAs(t, err, new(*tls.CertificateVerificationError))

	proxy.TLS = tlsconfig.Fixed(server.Client().Transport.(*http.Transport).TLSClientConfig)
	conn, err := proxy.Dial(t.Context(), target)
	require.NoError(t, err)
	conn.Close()
}

func TestASilentProxyIsGivenUp(t *testing.T) {
	for _, protocol := range []Protocol{HTTP, HTTPS, SOCKS5} {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		require.NoError(t, err)
		ctx, giveUp := context.WithCancel(t.Context())
		go func() {
			if conn, err := listener.Accept(); err == nil {
				_, _ = conn.Read(make([]byte, 1))
				giveUp()
				_, _ = io.Copy(io.Discard, conn)
				conn.Close()
			}
		}()
		_, err = (&Proxy{Protocol: protocol, Address: listener.Addr().String()}).Dial(ctx, target)
		assert.ErrorContains(t, err, "through the proxy", protocol)
		assert.NotErrorIs(t, err, ErrCredentials, protocol)
		giveUp()
		listener.Close()
	}
}
