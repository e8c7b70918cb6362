package kafka

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/nekton/nekton/internal/fault"
)

const (
	dialTimeout = 10 * time.Second // franz-go's own, handshake included
	// slowHandshake is how long a listener may be silent before it is tried in plaintext.
	slowHandshake = time.Second
)

var tlsFields = fault.TLSFields{Roots: "tls.root_cas_file", ClientCerts: "tls.client_certs", Address: "tls.enabled and the broker's port"}

// tlsDialer tells a plaintext listener from a broker that is restarting. The
// former reads a TLS greeting as the size of a huge request, and hangs up or
// waits for the rest, so the handshake's error alone looks like an outage.
func tlsDialer(config *tls.Config) dialFunc {
	dialer := tls.Dialer{NetDialer: &net.Dialer{Timeout: dialTimeout}, Config: config}
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		ctx, cancel := context.WithCancelCause(ctx)
		defer cancel(nil)
		tryPlaintext := func() {
			if answersPlaintext(ctx, address) {
				cancel(fault.ErrPlaintext)
			}
		}
		defer time.AfterFunc(slowHandshake, tryPlaintext).Stop()

		conn, err := dialer.DialContext(ctx, network, address)
		if hungUp(err) {
			tryPlaintext()
		}
		if err != nil && errors.Is(context.Cause(ctx), fault.ErrPlaintext) {
			return nil, fault.ErrPlaintext
		}
		return conn, err
	}
}

func hungUp(err error) bool {
	op, ok := errors.AsType[*net.OpError](err)
	return errors.Is(err, io.EOF) || ok && op.Op == "read"
}

// answersPlaintext asks for the broker's API versions. That request needs no
// authentication, and carries nothing about the client.
func answersPlaintext(ctx context.Context, address string) bool {
	ctx, cancel := context.WithTimeout(ctx, RequestTimeout)
	defer cancel()
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return false
	}
	context.AfterFunc(ctx, func() { conn.Close() })

	const correlationID = 1
	request := new(kmsg.RequestFormatter).AppendRequest(nil, kmsg.NewPtrApiVersionsRequest(), correlationID)
	if _, err := conn.Write(request); err != nil {
		return false
	}
	var answer struct{ Size, CorrelationID int32 }
	return binary.Read(conn, binary.BigEndian, &answer) == nil && answer.CorrelationID == correlationID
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
