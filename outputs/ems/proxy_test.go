package ems

import (
	"bufio"
	"crypto/tls"
	"encoding/base64"
	"encoding/binary"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/internal/client/ems/standin"
)

const proxyUser, proxyPassword = "pr0xy-user", "p@ss:w/rd%"

// watched is a stand-in that knows which connections reached it.
type watched struct {
	*standin.Server
	front       *httptest.Server
	connections atomic.Int64
	trust       string // the output's tls field
}

func startWatched(t *testing.T, secure bool) *watched {
	w := &watched{Server: standin.New(authorization), trust: "tls: {}"}
	w.front = httptest.NewUnstartedServer(w)
	w.front.Config.ErrorLog = log.New(io.Discard, "", 0)
	w.front.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			w.connections.Add(1)
		}
	}
	if secure {
		w.front.StartTLS()
		w.trust = fmt.Sprintf("tls: {root_cas: %q}", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: w.front.Certificate().Raw}))
	} else {
		w.front.Start()
	}
	t.Cleanup(w.front.Close)
	return w
}

func (w *watched) output(t *testing.T, fields string) *rig {
	return &rig{Component: output(t, w.front.URL, fields), Server: w.Server, t: t}
}

// handshake plays a proxy's part, and returns where the client may connect, or "".
type handshake func(in *bufio.Reader, out io.Writer) (target string)

func httpHandshake(in *bufio.Reader, out io.Writer) string {
	request, err := http.ReadRequest(in)
	if err != nil || request.Method != http.MethodConnect || request.Header.Get("Authorization") != "" {
		return ""
	}
	if request.Header.Get("Proxy-Authorization") != "Basic "+base64.StdEncoding.EncodeToString([]byte(proxyUser+":"+proxyPassword)) {
		fmt.Fprint(out, "HTTP/1.1 407 No\r\nContent-Length: 0\r\n\r\n")
		return ""
	}
	fmt.Fprint(out, "HTTP/1.1 200 OK\r\n\r\n")
	return request.Host
}

func socksHandshake(in *bufio.Reader, out io.Writer) string {
	read := func(n int) []byte {
		data := make([]byte, n)
		_, _ = io.ReadFull(in, data)
		return data
	}
	counted := func() string { return string(read(int(read(1)[0]))) }
	read(1)
	counted() // the methods on offer
	fmt.Fprint(out, "\x05\x02")
	read(1)
	if user, password := counted(), counted(); user != proxyUser || password != proxyPassword {
		fmt.Fprint(out, "\x01\x01")
		return ""
	}
	fmt.Fprint(out, "\x01\x00")
	request := read(10) // for an IPv4 address
	fmt.Fprint(out, "\x05\x00\x00\x01\x00\x00\x00\x00\x00\x00")
	return netip.AddrPortFrom(netip.AddrFrom4([4]byte(request[4:8])), binary.BigEndian.Uint16(request[8:])).String()
}

// startProxy relays to one server only, and counts its tunnels.
func startProxy(t *testing.T, shake handshake, only string) (listener net.Listener, tunnels *atomic.Int64) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	tunnels = new(atomic.Int64)
	var running sync.WaitGroup
	relay := func(client net.Conn) {
		defer client.Close()
		in := bufio.NewReader(client)
		if shake(in, client) != only {
			return
		}
		server, err := net.Dial("tcp", only)
		if !assert.NoError(t, err) {
			return
		}
		defer server.Close()
		tunnels.Add(1)
		running.Go(func() { _, _ = io.Copy(client, server) })
		_, _ = io.Copy(server, in)
	}
	running.Go(func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			running.Go(func() { relay(client) })
		}
	})
	t.Cleanup(func() {
		listener.Close()
		running.Wait()
	})
	return listener, tunnels
}

func TestProxies(t *testing.T) {
	for kind, shake := range map[string]handshake{"HTTP": httpHandshake, "SOCKS5": socksHandshake} {
		for _, secure := range []bool{true, false} {
			t.Run(fmt.Sprint(kind, " TLS ", secure), func(t *testing.T) {
				ems := startWatched(t, secure)
				proxy, tunnels := startProxy(t, shake, ems.front.Listener.Addr().String())
				through := func(password, policy string) *rig {
					return ems.output(t, fmt.Sprintf("%s, %s, proxy: {type: %s, host: 127.0.0.1, port: %d, username: %s, password: %q}",
						ems.trust, policy, kind, proxy.Addr().(*net.TCPAddr).Port, proxyUser, password))
				}
				r := through(proxyPassword, "pool: {explicit_close: true}")
				r.mustSend(`{"a":1}`)
				r.mustSend(`{"a":2}`)
				for _, policy := range policies {
					through("wrong", policy).mustStop("check proxy.username")
				}
				proxy.Close()
				through(proxyPassword, quickRetries).mustStop("through the proxy")

				assert.EqualValues(t, 2, tunnels.Load())
				assert.EqualValues(t, 2, ems.connections.Load(), "nothing went direct")
				require.Len(t, ems.Uploads(), 2)
				for _, upload := range ems.Uploads() {
					assert.Equal(t, []string{authorization}, upload.Header["Authorization"])
					assert.NotContains(t, strings.ToLower(fmt.Sprint(upload.Header)), "proxy")
				}
			})
		}
	}
}

func TestAnUnknownCAIsFatal(t *testing.T) {
	ems := startWatched(t, true)
	ems.output(t, "error_policy: continue").mustStop("tls.root_cas_file")
	ems.output(t, ems.trust).mustSend(`{"a":1}`)
}

func TestARefusedHandshakeIsFatal(t *testing.T) {
	plain := startWatched(t, false)
	demanding := httptest.NewUnstartedServer(plain)
	// TLS 1.3 refuses after the handshake, when a reset may overtake the alert.
	demanding.TLS = &tls.Config{ClientAuth: tls.RequireAnyClientCert, MaxVersion: tls.VersionTLS12}
	demanding.Config.ErrorLog = log.New(io.Discard, "", 0)
	demanding.StartTLS()
	defer demanding.Close()
	for url, cause := range map[string]string{demanding.URL: "remote error: tls", strings.Replace(plain.front.URL, "http:", "https:", 1): "HTTP response to HTTPS"} {
		(&rig{Component: output(t, url, "error_policy: continue, tls: {skip_cert_verify: true}"), t: t}).mustStop(cause)
	}
}
