package emsapi

import (
	"bufio"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/proxy"
)

// Proxy is the only way out, if it is set.
type Proxy struct {
	SOCKS              bool // SOCKS5 rather than HTTP
	Host               string
	Port               int
	Username, Password string
}

func (p *Proxy) address() string { return net.JoinHostPort(p.Host, strconv.Itoa(p.Port)) }

var errProxyCredentials = errors.New("the proxy refused the connection; check proxy.username and proxy.password")

// dialer tunnels every connection itself. http.Transport's own proxy support
// would hand a plain HTTP request, and so the key, to the proxy to forward.
type dialer struct {
	proxy   *Proxy
	timeout time.Duration
}

func (d dialer) dial(ctx context.Context, network, address string) (conn net.Conn, err error) {
	ctx, cancel := context.WithTimeout(ctx, d.timeout) // a transport's dial outlives its request
	defer cancel()
	switch {
	case d.proxy == nil:
		return new(net.Dialer).DialContext(ctx, network, address)
	case d.proxy.SOCKS:
		conn, err = d.proxy.dialSOCKS(ctx, address)
	default:
		conn, err = d.proxy.dialHTTP(ctx, address)
	}
	if err != nil {
		return nil, fmt.Errorf("through the proxy %s: %w", d.proxy.address(), err)
	}
	return conn, nil
}

func (p *Proxy) dialSOCKS(ctx context.Context, address string) (net.Conn, error) {
	var auth *proxy.Auth
	if p.Username != "" {
		auth = &proxy.Auth{User: p.Username, Password: p.Password}
	}
	socks, err := proxy.SOCKS5("tcp", p.address(), auth, proxy.Direct)
	if err != nil {
		return nil, err
	}
	conn, err := socks.(proxy.ContextDialer).DialContext(ctx, "tcp", address)
	if err != nil && strings.Contains(err.Error(), "authentication") { // the library has no error values
		return nil, errProxyCredentials
	}
	return conn, err
}

func (p *Proxy) dialHTTP(ctx context.Context, address string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", p.address())
	if err != nil {
		return nil, err
	}
	stop := context.AfterFunc(ctx, func() { conn.Close() })
	err = p.tunnel(conn, address)
	if !stop() {
		err = ctx.Err()
	}
	if err != nil {
		conn.Close()
		return nil, err
	}
	return conn, nil
}

func (p *Proxy) tunnel(conn net.Conn, address string) error {
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: address}, Host: address, Header: http.Header{}}
	if p.Username != "" {
		request.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(p.Username+":"+p.Password)))
	}
	if err := request.Write(conn); err != nil {
		return err
	}
	// The buffer cannot swallow tunnelled bytes, since the client speaks first.
	response, err := http.ReadResponse(bufio.NewReader(io.LimitReader(conn, maxAnswerBytes)), request) //nolint:bodyclose // the body is the tunnel
	switch {
	case err != nil:
		return errors.New("no HTTP answer to CONNECT; check proxy.type")
	case response.StatusCode == http.StatusProxyAuthRequired:
		return errProxyCredentials
	case response.StatusCode/100 != 2:
		return fmt.Errorf("CONNECT was answered with %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	}
	return nil
}
