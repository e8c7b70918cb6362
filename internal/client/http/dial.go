package httpclient

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http/httptrace"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/nekton/nekton/internal/client/http/tunnel"
	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/record"
)

// pendingAnswerTimeout bounds the wait for an answer that is already here, if there is one.
const pendingAnswerTimeout = time.Second

// dial makes every connection of every client.
func (o Options) dial(ctx context.Context, _, address string) (_ net.Conn, err error) {
	var proxy *tunnel.Proxy
	if o.Route != nil {
		if proxy, err = o.Route(address); err != nil {
			return nil, fault.Fatal(err)
		}
	}
	if o.ConnectTimeout > 0 { // a transport's dial outlives its request
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, o.ConnectTimeout)
		defer cancel()
	}
	conn, err := proxy.Dial(ctx, address)
	if err != nil {
		if o.WrapDialError != nil {
			err = o.WrapDialError(err)
		}
		return nil, err
	}
	reading, end := context.WithCancel(context.Background())
	c := &answerFirstConn{readEnded: reading.Done(), endRead: end}
	c.Conn = record.LeasedConn{Conn: conn, Lease: c.lease.Load}
	return c, nil
}

// Reach connects to a server through Route and with TLS, as a request would, and
// sends none. It does not use the environment's proxies.
func (o Options) Reach(ctx context.Context, server *url.URL) error {
	port := cmp.Or(server.Port(), map[string]string{"http": "80", "https": "443"}[server.Scheme])
	conn, err := o.dial(ctx, "tcp", net.JoinHostPort(server.Hostname(), port))
	if err != nil {
		return err
	}
	defer conn.Close()
	if server.Scheme != "https" {
		return nil
	}
	return tls.Client(conn, o.TLS.For(server.Hostname())).HandshakeContext(ctx)
}

// answerFirstConn holds back a write error until the answer has been read. A
// server may hang up in mid-request after a 401, or after the alert by which
// TLS 1.3 refuses a client certificate. http.Transport reports whichever it sees
// first, and a refusal must not pass for an outage.
type answerFirstConn struct {
	net.Conn
	readEnded <-chan struct{}
	endRead   func()
	lease     atomic.Pointer[record.Lease] // of the request that has the connection
}

func (c *answerFirstConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if err != nil {
		c.endRead()
	}
	return n, err
}

func (c *answerFirstConn) Write(p []byte) (int, error) {
	n, err := c.Conn.Write(p)
	if err != nil && !errors.Is(err, record.ErrLeaseLapsed) {
		select {
		case <-c.readEnded:
		case <-time.After(pendingAnswerTimeout):
		}
	}
	return n, err
}

func (c *answerFirstConn) Close() error {
	c.endRead()
	return c.Conn.Close()
}

// HoldToLease returns a context under which a client of this package sends nothing
// once the lease of ctx has lapsed, on whichever connection and retry. It needs
// HTTP/1, where a connection serves one request at a time.
func HoldToLease(ctx context.Context) context.Context {
	lease := record.LeaseOf(ctx)
	return httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(got httptrace.GotConnInfo) {
		conn := got.Conn
		if secure, ok := conn.(*tls.Conn); ok {
			conn = secure.NetConn()
		}
		if ours, ok := conn.(*answerFirstConn); ok {
			ours.lease.Store(lease)
		}
	}})
}
