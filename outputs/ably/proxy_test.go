package ably

import (
	"crypto/md5"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/icholy/digest"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/internal/client/http/tunnel"
	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/plugin/plugintest"
)

const proxyPassword = `p@ss:/ "word`

func signedIn(scheme string, r *http.Request) bool {
	given := r.Header.Get("Proxy-Authorization")
	if scheme == "basic" {
		return given == "Basic "+base64.StdEncoding.EncodeToString([]byte("me:"+proxyPassword))
	}
	c, err := digest.ParseCredentials(given)
	if err != nil {
		return false
	}
	user, target := md5.Sum([]byte("me:office:"+proxyPassword)), md5.Sum([]byte("CONNECT:"+r.Host))
	return c.Response == fmt.Sprintf("%x", md5.Sum(fmt.Appendf(nil, "%x:abc:%08x:%s:auth:%x", user, c.Nc, c.Cnonce, target)))
}

// startProxy tunnels to one address only, and counts its tunnels.
func startProxy(t *testing.T, scheme, target string) (url string, tunnels *atomic.Int32) {
	tunnels = new(atomic.Int32)
	return serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Host != target || !signedIn(scheme, r) {
			w.Header().Set("Proxy-Authenticate", map[string]string{"basic": "Basic", "digest": "Digest"}[scheme]+` realm="office", nonce="abc", qop="auth"`)
			w.WriteHeader(http.StatusProxyAuthRequired)
			return
		}
		upstream, err := net.Dial("tcp", target)
		if !assert.NoError(t, err) {
			return
		}
		defer upstream.Close()
		client, _, err := http.NewResponseController(w).Hijack()
		if !assert.NoError(t, err) {
			return
		}
		defer client.Close()
		tunnels.Add(1)
		_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(client, upstream) }()
		_, _ = io.Copy(upstream, client)
	}).URL, tunnels
}

func TestProxy(t *testing.T) {
	for _, scheme := range []string{"basic", "digest"} {
		t.Run(scheme, func(t *testing.T) {
			server, url, trust := behindTLS(t)
			proxyURL, tunnels := startProxy(t, scheme, strings.TrimPrefix(url, "https://"))
			publish := func(payload, password, noProxy string) error {
				fields := fmt.Sprintf("channel: c, %s, proxy: {url: %q, auth: %s, username: me, password: %q, no_proxy: [%q]}", trust, proxyURL, scheme, password, noProxy)
				return connect(t, server, url, fields).send(fault.Skip, plugintest.Message(payload))[0]
			}

			failure := publish("1", "private", "*.invalid")
			assert.Equal(t, fault.KindFatal, fault.KindOf(failure))
			assert.ErrorContains(t, failure, "check proxy.username")
			assert.NotContains(t, failure.Error(), "private")

			assert.NoError(t, publish("2", "private", "127.*"))
			assert.Zero(t, tunnels.Load())
			assert.NoError(t, publish("3", proxyPassword, "*.invalid"))
			assert.EqualValues(t, 1, tunnels.Load())
			assert.Len(t, server.Messages(), 2)
		})
	}
}

// It only asks for routes, and opens no socket.
func TestTheEnvironmentChoosesAProxyUnlessOneIsSet(t *testing.T) {
	t.Setenv("HTTPS_PROXY", "socks5://me:secret@socks.invalid")
	t.Setenv("NO_PROXY", "near.invalid")
	const environment, configured = `url: "https://far.invalid"`, `url: "https://far.invalid", proxy: {url: "https://own.invalid"}`
	for _, c := range []struct {
		fields, address string
		want            *tunnel.Proxy
	}{
		{environment, "far.invalid:443", &tunnel.Proxy{Protocol: tunnel.SOCKS5, Address: "socks.invalid:1080", Username: "me", Password: "secret"}},
		{environment, "near.invalid:443", nil},
		{environment, "LOCALHOST:80", nil},
		{environment, "127.0.0.1:80", nil},
		{configured, "near.invalid:443", &tunnel.Proxy{Protocol: tunnel.HTTPS, Address: "own.invalid:443"}},
	} {
		got, err := endpointOf(t, c.fields).route(c.address)
		require.NoError(t, err)
		assert.Equal(t, c.want, got, c.address)
	}
}
