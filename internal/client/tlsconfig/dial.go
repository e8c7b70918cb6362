package tlsconfig

import (
	"bufio"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"syscall"
	"time"

	"github.com/nekton/nekton/internal/fault"
)

// Dial connects, with TLS unless the Source is nil. The timeout includes the handshake.
func (s *Source) Dial(ctx context.Context, address string, timeout time.Duration) (net.Conn, error) {
	dialer := &net.Dialer{Timeout: timeout}
	if s == nil {
		return dialer.DialContext(ctx, "tcp", address)
	}
	host, _, _ := net.SplitHostPort(address) // the dial reports a bad address
	config := s.For(host)
	if s.SkipHostCheck {
		skipHostCheck(config)
	}
	var offered *tls.Certificate // nil unless the server asks for one
	config.GetClientCertificate = func(request *tls.CertificateRequestInfo) (*tls.Certificate, error) {
		offered = choose(config.Certificates, request)
		return offered, nil
	}
	conn, err := (&tls.Dialer{NetDialer: dialer, Config: config}).DialContext(ctx, "tcp", address)
	if offered == nil {
		return conn, err
	}
	s.presented.Store(offered.Leaf)
	if err != nil {
		return nil, explainHangUp(err, offered)
	}
	return awaitVerdict(conn, offered), nil
}

// Presented returns the subject of the client certificate that Dial sent last, or "".
func (s *Source) Presented() string {
	if s == nil || s.presented.Load() == nil {
		return ""
	}
	return s.presented.Load().Subject.String()
}

// choose does as Go would: it takes the first certificate that fits, or an empty one.
func choose(certificates []tls.Certificate, request *tls.CertificateRequestInfo) *tls.Certificate {
	for i := range certificates {
		if request.SupportsCertificate(&certificates[i]) == nil {
			return &certificates[i]
		}
	}
	return new(tls.Certificate)
}

// unconfirmedConn is a connection whose server may yet refuse the client's certificate.
// Under TLS 1.3 the client's handshake ends before the server has looked at it, so the
// refusal arrives in place of the first answer, and a write may fail before that is read.
type unconfirmedConn struct {
	net.Conn
	in      *bufio.Reader
	verdict func() error // waits for the server's first byte
}

func awaitVerdict(conn net.Conn, offered *tls.Certificate) net.Conn {
	in := bufio.NewReaderSize(conn, 1)
	return &unconfirmedConn{Conn: conn, in: in, verdict: sync.OnceValue(func() error {
		_, err := in.Peek(1)
		return explainHangUp(err, offered)
	})}
}

func (c *unconfirmedConn) Read(p []byte) (int, error) {
	if err := c.verdict(); err != nil {
		return 0, err
	}
	return c.in.Read(p)
}

func (c *unconfirmedConn) Write(p []byte) (int, error) {
	n, err := c.Conn.Write(p)
	if HungUp(err) { // so the read does not wait
		if refusal := c.verdict(); refusal != nil {
			return n, refusal
		}
	}
	return n, err
}

// explainHangUp is for a server that sends no alert, or whose alert a reset overtakes.
// That stays transient, since one that only asks for a certificate may be restarting.
func explainHangUp(err error, offered *tls.Certificate) error {
	switch {
	case !HungUp(err) || fault.LastingTLS(err):
		return err
	case len(offered.Certificate) == 0:
		return fmt.Errorf("the server wants a client certificate, and hung up when nekton had none that it accepts, so check key_store or tls.client_certs: %w", err)
	}
	return fmt.Errorf("the server hung up on receiving the client certificate, which it may not accept: %w", err)
}

// HungUp reports whether the peer closed or reset a connection.
func HungUp(err error) bool {
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.EPIPE)
}

// skipHostCheck keeps all of Go's verification but the host name, for which it
// has no switch of its own.
func skipHostCheck(config *tls.Config) {
	if config.InsecureSkipVerify {
		return
	}
	config.InsecureSkipVerify = true
	config.VerifyConnection = func(state tls.ConnectionState) error {
		options := x509.VerifyOptions{Roots: config.RootCAs, Intermediates: x509.NewCertPool()}
		for _, certificate := range state.PeerCertificates[1:] {
			options.Intermediates.AddCert(certificate)
		}
		if _, err := state.PeerCertificates[0].Verify(options); err != nil {
			return &tls.CertificateVerificationError{UnverifiedCertificates: state.PeerCertificates, Err: err}
		}
		return nil
	}
}
