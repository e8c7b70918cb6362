package kafka

import (
	"context"
	"errors"
	"fmt"
	"net"

	"github.com/twmb/franz-go/pkg/sasl"

	"github.com/nekton/nekton/internal/client/kerberos"
	"github.com/nekton/nekton/internal/fault"
)

// gssapi is Kerberos as one of franz-go's mechanisms.
type gssapi struct {
	login   *kerberos.Login
	service kerberos.Principal
}

func (gssapi) Name() string { return saslGSSAPI }

func (g gssapi) Authenticate(ctx context.Context, address string) (sasl.Session, []byte, error) {
	host, _, _ := net.SplitHostPort(address) // franz-go has dialled it
	// Kafka leaves protection to TLS.
	session, token, err := g.login.Start(ctx, g.service, host, kerberos.Authentication)
	return gssapiSession{session}, token, asKerberosError(err)
}

type gssapiSession struct{ *kerberos.Session }

func (s gssapiSession) Challenge(challenge []byte) (done bool, answer []byte, err error) {
	answer, done, err = s.Step(challenge)
	return done, answer, asKerberosError(err)
}

// refused explains that a broker has turned its ticket down.
func (g gssapi) refused(host string) error {
	return asKerberosError(g.login.Refused(g.service, host, errors.New("the broker's log says which")))
}

// kerberosError is a failure to authenticate, which has its kind already.
type kerberosError struct{ err error }

func asKerberosError(err error) error {
	if err == nil {
		return nil
	}
	return kerberosError{err}
}

func (e kerberosError) Error() string { return fmt.Sprint("Kerberos: ", e.err) }
func (e kerberosError) Unwrap() error { return e.err }

// Temporary has franz-go repeat the request. Otherwise a member would leave its group
// the moment that a KDC is away.
func (e kerberosError) Temporary() bool { return fault.KindOf(e.err) == fault.KindTransient }
