package fault

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
)

// ErrPlaintext is for a client that has found out, by its own protocol, that
// the server does not speak TLS.
var ErrPlaintext = errors.New("the server answers in plaintext")

// TLSFields names the settings that an error tells its reader to check. One
// that the component lacks stays empty.
type TLSFields struct {
	Roots       string // the authorities to trust
	ClientCerts string
	Address     string // where the server is, and whether to use TLS
}

// Connection gives its kind to a failure to get any answer from a server. A
// refused TLS handshake is fatal and gains its cause. What is already fatal
// stays so, and all else is transient.
func Connection(err error, fields TLSFields) error {
	if KindOf(err) == KindFatal {
		return Fatal(err)
	}
	cause, field := tlsRefusal(err, fields)
	if cause == "" {
		return Transient(err)
	}
	if field != "" {
		cause += ", so check " + field
	}
	return Fatal(fmt.Errorf("%w; %s", err, cause))
}

// LastingTLS reports whether either side rejected the other's certificate or
// protocol, or the server does not speak TLS.
func LastingTLS(err error) bool {
	cause, _ := tlsRefusal(err, TLSFields{})
	return cause != ""
}

// tlsRefusal returns no cause for what a restarting server does: a hang-up, a
// reset, or Java's alerts "user canceled", "internal error" and "unexpected message".
func tlsRefusal(err error, fields TLSFields) (cause, field string) {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	header, _ := errors.AsType[tls.RecordHeaderError](err) // has a Conn only if the very first bytes were not TLS
	alert := receivedAlert(err)
	switch {
	case err == nil:
	case untrusted:
		return "nekton cannot trust the server's certificate for this host name", fields.Roots
	case header.Conn != nil, errors.Is(err, http.ErrSchemeMismatch), errors.Is(err, ErrPlaintext):
		return "the server does not speak TLS", fields.Address
	case strings.Contains(alert, "certificate"), strings.Contains(alert, "access denied"):
		return "the server wants a client certificate that it accepts", fields.ClientCerts
	case strings.Contains(alert, "handshake failure"), strings.Contains(alert, "insufficient security"):
		return "the server shares no cipher suite with nekton, or wants a client certificate", fields.ClientCerts
	// An old server may pick a version of its own instead of sending an alert.
	case strings.Contains(alert, "protocol version"), strings.Contains(err.Error(), "tls: server selected unsupported protocol version"):
		return "the server must offer TLS 1.2 or 1.3", ""
	}
	return "", ""
}

// receivedAlert returns the text of the peer's alert, which has no exported type.
func receivedAlert(err error) string {
	for {
		op, ok := errors.AsType[*net.OpError](err)
		if !ok {
			return ""
		}
		if op.Op == "remote error" {
			return op.Err.Error()
		}
		err = op.Err // net/http wraps a proxy's error in another OpError
	}
}
