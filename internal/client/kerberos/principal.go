package kerberos

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/jcmturner/gokrb5/v8/iana/nametype"
	"github.com/jcmturner/gokrb5/v8/types"
)

// hostPattern stands for a host's name in a principal, as it does in Hadoop.
const hostPattern = "_HOST"

// Principal is NAME[/INSTANCE][@REALM].
type Principal struct {
	Name  string // with its instance
	Realm string // empty if krb5.conf is to say
}

// ParsePrincipal reads a principal. Empty text gives the zero Principal.
func ParsePrincipal(text string) (Principal, error) {
	text = strings.TrimSpace(text)
	name, realm, hasRealm := strings.Cut(text, "@")
	if text != "" && (slices.Contains(strings.Split(name, "/"), "") || hasRealm && realm == "" || strings.Contains(realm, "@")) {
		return Principal{}, fmt.Errorf("%.100q is not a principal such as name@REALM or name/host@REALM", text)
	}
	return Principal{name, realm}, nil
}

// ParseService reads a server's principal, or a service name that is short for NAME/_HOST.
func ParseService(text string) (Principal, error) {
	p, err := ParsePrincipal(text)
	if p.Name != "" && !strings.Contains(p.Name, "/") {
		p.Name += "/" + hostPattern
	}
	return p, err
}

func (p Principal) String() string {
	if p.Realm == "" {
		return p.Name
	}
	return p.Name + "@" + p.Realm
}

func (p Principal) hasHostPattern() bool { return strings.HasSuffix(p.Name, "/"+hostPattern) }

// at puts a host in place of _HOST.
func (p Principal) at(host string) Principal {
	if p.hasHostPattern() {
		p.Name = strings.TrimSuffix(p.Name, hostPattern) + host
	}
	return p
}

// in gives p a realm, unless it has one.
func (p Principal) in(realm string) Principal { return Principal{p.Name, cmp.Or(p.Realm, realm)} }

// instance is the host of a server's principal, and the realm that a TGT is for.
func (p Principal) instance() string { return p.Name[strings.LastIndexByte(p.Name, '/')+1:] }

// ticketGranter is the service for which issuer gives out TGTs that are good in realm.
func ticketGranter(realm, issuer string) Principal { return Principal{"krbtgt/" + realm, issuer} }

func (p Principal) isTicketGranter() bool { return strings.HasPrefix(p.Name, "krbtgt/") }

func (p Principal) wireName() types.PrincipalName {
	name := types.PrincipalName{NameType: nametype.KRB_NT_PRINCIPAL, NameString: strings.Split(p.Name, "/")}
	if len(name.NameString) > 1 {
		name.NameType = nametype.KRB_NT_SRV_INST
	}
	return name
}

func principalOf(name []string, realm string) Principal {
	return Principal{strings.Join(name, "/"), realm}
}
