package tunnel

import (
	"bufio"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"

	"github.com/icholy/digest"
)

const maxAnswerBytes = 64 << 10

// challenged is a 407, with the ways to sign in that it offers.
type challenged struct{ offers []string }

func (challenged) Error() string { return ErrCredentials.Error() }
func (challenged) Unwrap() error { return ErrCredentials }

func (p *Proxy) dialHTTP(ctx context.Context, address string) (net.Conn, error) {
	switch {
	case p.Username == "":
		return p.connect(ctx, address, "")
	case p.Digest:
		return p.dialDigest(ctx, address)
	}
	return p.connect(ctx, address, "Basic "+base64.StdEncoding.EncodeToString([]byte(p.Username+":"+p.Password)))
}

// dialDigest asks for a challenge of its own, so that connections share no
// nonce count.
func (p *Proxy) dialDigest(ctx context.Context, address string) (net.Conn, error) {
	conn, err := p.connect(ctx, address, "")
	challenge := digestChallenge(err)
	if challenge == nil {
		return conn, err
	}
	answer, err := digest.Digest(challenge, digest.Options{
		Method: http.MethodConnect, URI: address, Count: 1, Username: p.Username, Password: p.Password,
	})
	if err != nil {
		return nil, err
	}
	conn, err = p.connect(ctx, address, answer.String())
	if again := digestChallenge(err); again != nil && again.Stale {
		return nil, errors.New("its challenge expired before it was answered")
	}
	return conn, err
}

func digestChallenge(err error) *digest.Challenge {
	refusal, _ := errors.AsType[challenged](err)
	challenge, _ := digest.FindChallenge(http.Header{"Www-Authenticate": refusal.offers})
	return challenge
}

// connect asks for one tunnel, on a new connection.
func (p *Proxy) connect(ctx context.Context, address, authorization string) (net.Conn, error) {
	dial := new(net.Dialer).DialContext
	if p.Protocol == HTTPS {
		dial = (&tls.Dialer{Config: p.TLS.Config()}).DialContext
	}
	conn, err := dial(ctx, "tcp", p.Address)
	if err != nil {
		return nil, err
	}
	stop := context.AfterFunc(ctx, func() { conn.Close() })
	err = handshake(conn, address, authorization)
	if !stop() {
		err = ctx.Err()
	}
	if err != nil {
		conn.Close()
		return nil, err
	}
	return conn, nil
}

func handshake(conn net.Conn, address, authorization string) error {
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: address}, Host: address, Header: http.Header{}}
	if authorization != "" {
		request.Header.Set("Proxy-Authorization", authorization)
	}
	if err := request.Write(conn); err != nil {
		return err
	}
	// The buffer cannot swallow tunnelled bytes, since the client speaks first.
	response, err := http.ReadResponse(bufio.NewReader(io.LimitReader(conn, maxAnswerBytes)), request) //nolint:bodyclose // the body is the tunnel
	switch {
	case err != nil:
		return errors.New("no HTTP answer to CONNECT; check the proxy's port and protocol")
	case response.StatusCode == http.StatusProxyAuthRequired:
		return challenged{response.Header.Values("Proxy-Authenticate")}
	case response.StatusCode/100 != 2:
		return fmt.Errorf("CONNECT was answered with %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	}
	return nil
}
