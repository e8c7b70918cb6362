package kerberos

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jcmturner/gokrb5/v8/iana/errorcode"
	"github.com/jcmturner/gokrb5/v8/messages"

	"github.com/nekton/nekton/internal/fault"
)

var (
	errNotKerberos   = errors.New("the answer is not in Kerberos's protocol")
	errWrongKey      = errors.New("the keytab has the wrong key")
	errUnknownServer = errors.New("the KDC does not know the server's principal")
	errStaleTGT      = errors.New("the KDC no longer accepts the ticket-granting ticket")
)

// explain gives a KDC's refusal its kind, and says what to do about it. Other errors
// pass unchanged.
func (c config) explain(err error) error {
	refusal, ok := errors.AsType[messages.KRBError](err)
	if !ok {
		return err
	}
	switch refusal.ErrorCode {
	case errorcode.KDC_ERR_C_PRINCIPAL_UNKNOWN, errorcode.KDC_ERR_WRONG_REALM:
		return fatalf("the KDC does not know this principal; check its spelling and its realm, or have it created")
	case errorcode.KDC_ERR_S_PRINCIPAL_UNKNOWN:
		return fault.Fatal(errUnknownServer)
	case errorcode.KDC_ERR_CLIENT_REVOKED, errorcode.KDC_ERR_NAME_EXP:
		return fatalf("the principal is disabled, locked out or expired; have the KDC's administrator enable it")
	case errorcode.KDC_ERR_KEY_EXPIRED:
		return fatalf("the principal's password has expired; have it changed, and export a new keytab")
	case errorcode.KDC_ERR_ETYPE_NOSUPP:
		return fatalf("the KDC has none of the encryption types that were offered; compare the keytab (klist -ke) and the enctypes in %s with the principals' keys", c.source)
	}
	// Skew also shows as a ticket that is not yet valid, has expired, or never could be.
	if refusal.ErrorCode == errorcode.KRB_AP_ERR_SKEW || c.isSkewed(refusal.STime) {
		return skewError(refusal.STime)
	}
	switch refusal.ErrorCode {
	case errorcode.KDC_ERR_PREAUTH_FAILED:
		return fault.Fatal(errWrongKey)
	case errorcode.KRB_AP_ERR_TKT_EXPIRED, errorcode.KDC_ERR_TGT_REVOKED, errorcode.KRB_AP_ERR_BAD_INTEGRITY,
		errorcode.KRB_AP_ERR_MODIFIED, errorcode.KRB_AP_ERR_BADKEYVER:
		return fault.Transient(fmt.Errorf("%w: %s", errStaleTGT, describe(refusal)))
	case errorcode.KRB_ERR_GENERIC, errorcode.KRB_AP_ERR_REPEAT, errorcode.KRB_AP_ERR_TKT_NYV:
		return fault.Transient(fmt.Errorf("the KDC answered %s", describe(refusal)))
	}
	return fatalf("the KDC answered %s; its log may say why", describe(refusal))
}

func describe(refusal messages.KRBError) string {
	return strings.TrimSuffix(fmt.Sprintf("%s, %.100q", errorcode.Lookup(refusal.ErrorCode), refusal.EText), `, ""`)
}

func refusedWith(err error, code int32) (messages.KRBError, bool) {
	refusal, ok := errors.AsType[messages.KRBError](err)
	return refusal, ok && refusal.ErrorCode == code
}

func (c config) isSkewed(theirs time.Time) bool { return time.Since(theirs).Abs() > c.clockSkew() }

func skewError(theirs time.Time) error {
	skew, direction := time.Since(theirs).Round(time.Second), "ahead of"
	if skew < 0 {
		direction = "behind"
	}
	return fatalf("clock skew: this machine's clock is %s %s the KDC's; synchronise them, as with NTP", skew.Abs(), direction)
}

func fatalf(format string, args ...any) error { return fault.Fatal(fmt.Errorf(format, args...)) }
