package kafka

import (
	"crypto/tls"
	"crypto/x509"
)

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
