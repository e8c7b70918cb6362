// Package tunnel connects through HTTP and SOCKS5 proxies.
//
// It tunnels every connection. http.Transport's own proxy support would hand a
// plain HTTP request, credentials and all, to the proxy to forward.
package tunnel

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strings"

	"golang.org/x/net/proxy"

	"github.com/nekton/nekton/internal/client/tlsconfig"
	"github.com/nekton/nekton/internal/fault"
)

// ErrCredentials is a refusal that trying again will not mend.
var ErrCredentials = fault.Fatal(errors.New("the proxy refused the connection; check proxy.username and proxy.password"))

// Protocol is how a proxy is spoken to, named as in its URL.
type Protocol string

// The protocols. HTTPS is HTTP with TLS as far as the proxy.
const (
	HTTP   Protocol = "http"
	HTTPS  Protocol = "https"
	SOCKS5 Protocol = "socks5"
)

// Proxy is a way out. It is safe for concurrent use.
type Proxy struct {
	Protocol           Protocol
	Address            string // host:port
	Username, Password string
	Digest             bool              // sign in to an HTTP proxy with Digest rather than Basic
	TLS                *tlsconfig.Source // for HTTPS; nil trusts the system's roots
}

// Dial connects to address through p, or directly if p is nil. Its context
// needs a deadline, since a proxy may never answer.
func (p *Proxy) Dial(ctx context.Context, address string) (conn net.Conn, err error) {
	switch {
	case p == nil:
		return new(net.Dialer).DialContext(ctx, "tcp", address)
	case p.Protocol == SOCKS5:
		conn, err = p.dialSOCKS(ctx, address)
	default:
		conn, err = p.dialHTTP(ctx, address)
	}
	if err != nil {
		return nil, fmt.Errorf("through the proxy %s: %w", p.Address, err)
	}
	return conn, nil
}

func (p *Proxy) dialSOCKS(ctx context.Context, address string) (net.Conn, error) {
	var auth *proxy.Auth
	if p.Username != "" {
		auth = &proxy.Auth{User: p.Username, Password: p.Password}
	}
	socks, err := proxy.SOCKS5("tcp", p.Address, auth, proxy.Direct)
	if err != nil {
		return nil, err
	}
	conn, err := socks.(proxy.ContextDialer).DialContext(ctx, "tcp", address)
	// The library has no error values.
	if err != nil && (strings.Contains(err.Error(), "username/password") || strings.Contains(err.Error(), "authentication method")) {
		return nil, ErrCredentials
	}
	return conn, err
}

// IsLoopback reports whether traffic to a host stays on this machine, and so
// may go unencrypted.
func IsLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return err == nil && address.IsLoopback() || strings.EqualFold(host, "localhost")
}
