package kafka

import (
	"github.com/twmb/franz-go/pkg/sasl"

	"github.com/nekton/nekton/internal/client/tlsconfig"
	"github.com/nekton/nekton/internal/plugin"
)

// security is how a client proves who it is. Each part may be missing.
type security struct {
	tls      *tlsconfig.Source
	sasl     sasl.Mechanism
	username string
}

// ReportIdentity says whom the client has authenticated as, once a broker has answered.
// With SASL, that decides the principal whatever certificate was shown.
func (c *Client) ReportIdentity(findings plugin.Findings) {
	s := c.watch.security
	switch g, usesKerberos := s.sasl.(gssapi); {
	case usesKerberos:
		findings.Passed("authenticated as %s, with Kerberos", g.login.Principal())
	case s.sasl != nil && s.username != "":
		findings.Passed("authenticated as %s, with %s", s.username, s.sasl.Name())
	case s.sasl != nil:
		findings.Passed("authenticated as the token's owner, with %s", s.sasl.Name())
	case s.tls.Presented() != "":
		findings.Passed("authenticated as %s, with a client certificate", s.tls.Presented())
	}
}
