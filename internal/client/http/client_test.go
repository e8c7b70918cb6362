package httpclient

import (
	"bytes"
	"crypto/tls"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/internal/client/tlsconfig"
	"github.com/nekton/nekton/internal/fault"
)

func startTLS(t *testing.T, config *tls.Config) *httptest.Server {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, r.Proto) }))
	server.TLS, server.EnableHTTP2, server.Config.ErrorLog = config, true, log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	return server
}

func post(o Options, url string, size int) (string, error) {
	o.TLS = tlsconfig.Fixed(&tls.Config{InsecureSkipVerify: true})
	client := New(o)
	defer client.CloseIdleConnections()
	response, err := client.Post(url, "", bytes.NewReader(make([]byte, size)))
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	return string(answer), err
}

func TestHTTP2IsUsedOnlyOnRequest(t *testing.T) {
	server := startTLS(t, nil)
	for http2, want := range map[bool]string{false: "HTTP/1.1", true: "HTTP/2.0"} {
		protocol, err := post(Options{HTTP2: http2}, server.URL, 0)
		require.NoError(t, err)
		assert.Equal(t, want, protocol)
	}
}

func TestAResponsePastTheLimitFails(t *testing.T) {
	server, size := startTLS(t, nil), int64(len("HTTP/1.1"))
	_, err := post(Options{MaxResponseBytes: size}, server.URL, 0)
	assert.NoError(t, err)
	_, err = post(Options{MaxResponseBytes: size - 1}, server.URL, 0)
	assert.ErrorAs(t, err, new(*http.MaxBytesError))
}

// TLS 1.3 refuses a client certificate while the request is already being sent.
func TestARefusalInMidRequestIsNotTakenForAnOutage(t *testing.T) {
	server := startTLS(t, &tls.Config{ClientAuth: tls.RequireAnyClientCert, MinVersion: tls.VersionTLS13})
	_, err := post(Options{LargeRequests: true}, server.URL, 16<<20)
	assert.True(t, fault.LastingTLS(err), err)
}
