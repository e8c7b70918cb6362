package fault

import (
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"strings"
)

// LastingTLS reports whether either side rejected the other's certificate or
// protocol, or the server does not speak TLS.
func LastingTLS(err error) bool {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, plaintext := errors.AsType[tls.RecordHeaderError](err)
	if alert, ok := errors.AsType[*net.OpError](err); ok && alert.Op == "remote error" {
		// Alerts have no exported type. Java also sends some as it shuts down, and those pass.
		text := alert.Err.Error()
		return strings.Contains(text, "certificate") || strings.Contains(text, "handshake failure") || strings.Contains(text, "protocol version")
	}
	return untrusted || plaintext || errors.Is(err, http.ErrSchemeMismatch)
}
