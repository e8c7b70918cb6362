// Package httpclient builds every HTTP client that nekton uses.
package httpclient

import (
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"net/http/httptrace"
	"sync/atomic"
	"time"

	"github.com/nekton/nekton/internal/client/http/tunnel"
	"github.com/nekton/nekton/internal/client/tlsconfig"
	"github.com/nekton/nekton/internal/fault"
)

// Options are what differs between services. A zero timeout or limit means none.
type Options struct {
	TLS *tlsconfig.Source // nil trusts the system's roots
	// Route returns the proxy to tunnel through to a host and port, or nil to go
	// directly. Without a Route, HTTP_PROXY, HTTPS_PROXY and NO_PROXY apply.
	Route func(address string) (*tunnel.Proxy, error)
	// WrapDialError, if set, is given each failure to connect.
	WrapDialError func(error) error
	HTTP2         bool // use it if the server offers it

	ConnectTimeout time.Duration // for a connection, and again for its TLS handshake
	RequestTimeout time.Duration // from dialling to the end of the answer

	IdleTimeout       time.Duration
	MaxIdle           int // connections to each host; zero means net/http's two
	DisableKeepAlives bool

	// CheckRedirect is as in http.Client.
	CheckRedirect    func(next *http.Request, via []*http.Request) error
	MaxResponseBytes int64
	// LargeRequests says that a body may still be on its way when the server refuses it.
	LargeRequests bool
}

// New returns a client with its own pool. It opens no connection.
func New(o Options) *http.Client {
	client := &http.Client{Timeout: o.RequestTimeout, CheckRedirect: o.CheckRedirect}
	if o.TLS.Watches() {
		client.Transport = &renewingPool{options: o}
	} else {
		client.Transport = o.newPool(o.TLS.Config())
	}
	return client
}

func (o Options) newPool(config *tls.Config) pool {
	plain := &http.Transport{
		DialContext:         o.dial,
		TLSClientConfig:     config.Clone(), // HTTP/2 adds itself to the config
		TLSHandshakeTimeout: o.ConnectTimeout,
		ForceAttemptHTTP2:   o.HTTP2,
		IdleConnTimeout:     o.IdleTimeout,
		MaxIdleConnsPerHost: o.MaxIdle,
		DisableKeepAlives:   o.DisableKeepAlives,
	}
	if o.Route == nil {
		plain.Proxy = http.ProxyFromEnvironment
	}
	// Only where needed: behind a wrapper, net/http does not always name its timeout in the error.
	if o.LargeRequests || o.MaxResponseBytes > 0 {
		return transport{plain, o.MaxResponseBytes}
	}
	return plain
}

// transport adds the limit on responses, and finds the alert behind a failed write.
type transport struct {
	*http.Transport
	maxResponseBytes int64
}

func (t transport) RoundTrip(request *http.Request) (*http.Response, error) {
	var secure atomic.Pointer[tls.Conn]
	trace := &httptrace.ClientTrace{GotConn: func(got httptrace.GotConnInfo) {
		conn, _ := got.Conn.(*tls.Conn)
		secure.Store(conn)
	}}
	response, err := t.Transport.RoundTrip(request.WithContext(httptrace.WithClientTrace(request.Context(), trace)))
	if err != nil {
		return nil, preferAlert(secure.Load(), err)
	}
	if t.maxResponseBytes > 0 {
		response.Body = http.MaxBytesReader(nil, response.Body, t.maxResponseBytes)
	}
	return response, nil
}

// preferAlert replaces a failed write with the refusal that caused it. TLS 1.3
// refuses a client certificate while the body is being sent, and net/http then
// reports only the write. The dead connection repeats the alert to any reader.
func preferAlert(conn *tls.Conn, err error) error {
	op, ok := errors.AsType[*net.OpError](err)
	if writeFailed := ok && op.Op == "write" || errors.Is(err, net.ErrClosed); conn == nil || !writeFailed {
		return err
	}
	conn.Close() // so that the read cannot wait
	if _, alert := conn.Read(make([]byte, 1)); fault.LastingTLS(alert) {
		return alert
	}
	return err
}
