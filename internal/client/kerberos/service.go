package kerberos

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/jcmturner/gokrb5/v8/iana/flags"

	"github.com/nekton/nekton/internal/fault"
)

// maxReferrals ends a circle of realms that refer to each other.
const maxReferrals = 8

// findTicket asks for a ticket to a service on a host, under each name that it may have.
func (c config) findTicket(ctx context.Context, tgt *ticket, service Principal, host string) (*ticket, error) {
	var tried []string
	for server := range c.candidates(ctx, service, host, tgt.client.Realm) {
		t, err := c.crossRealms(ctx, tgt, server)
		if !errors.Is(err, errUnknownServer) {
			return t, err
		}
		tried = append(tried, server.String())
	}
	return nil, fatalf("%w (tried %s); check the service name, and that the server is reached by the host name in its principal", errUnknownServer, strings.Join(tried, ", "))
}

// candidates yields the principals that a server may have, the likeliest first. Where
// nothing gives its realm, MIT Kerberos asks in the client's and Java in the default one.
func (c config) candidates(ctx context.Context, service Principal, host, clientRealm string) iter.Seq[Principal] {
	return func(yield func(Principal) bool) {
		hosts := slices.Values([]string{host})
		if service.hasHostPattern() {
			hosts = c.hostNames(ctx, host)
		}
		for name := range hosts {
			server := service.at(name)
			server = server.in(c.realmOf(server.instance()))
			for _, candidate := range slices.Compact([]Principal{server.in(clientRealm), server.in(cmp.Or(c.defaultRealm(), clientRealm))}) {
				if !yield(candidate) {
					return
				}
			}
		}
	}
}

// crossRealms trades a TGT for those of the realms on the way to a server, and the last
// for a ticket to it.
func (c config) crossRealms(ctx context.Context, tgt *ticket, server Principal) (_ *ticket, err error) {
	path := c.trustPath(tgt.client.Realm, server.Realm)
	for range maxReferrals {
		here := tgt.server.instance()
		if path = path[slices.Index(path, here)+1:]; len(path) > 0 {
			if tgt, err = c.askForTicket(ctx, tgt, ticketGranter(path[0], here)); err != nil {
				return nil, fmt.Errorf("crossing from the realm %s to %s: %w", here, path[0], err)
			}
			continue
		}
		// Canonicalize lets the KDC refer us to the realm that has the server.
		t, err := c.askForTicket(ctx, tgt, Principal{server.Name, here}, flags.Canonicalize)
		if err != nil || !t.server.isTicketGranter() {
			return t, err
		}
		tgt = t
	}
	return nil, fault.Fatal(fmt.Errorf("the KDCs refer to each other for %s; give its realm under [domain_realm] in %s", server, c.source))
}
