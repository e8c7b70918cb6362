package kerberos

import (
	"context"
	"iter"
	"net"
	"os"
	"strings"
)

// hostNames yields the names that may stand for a host in a principal: the one given,
// then its canonical name, then those of its addresses. Each lookup is made only if the
// names before it were of no use, and if krb5.conf allows it.
func (c config) hostNames(ctx context.Context, host string) iter.Seq[string] {
	return func(yield func(string) bool) {
		seen := map[string]bool{"": true}
		offer := func(names ...string) (more bool) {
			for _, name := range names {
				name = strings.ToLower(strings.TrimSuffix(name, "."))
				if !seen[name] && !yield(name) {
					return false
				}
				seen[name] = true
			}
			return true
		}
		if !offer(host) || !c.allows("dns_canonicalize_hostname") {
			return
		}
		// A lookup that fails yields nothing, and the error then lists the names that were tried.
		if net.ParseIP(host) == nil {
			if canonical, _ := net.DefaultResolver.LookupCNAME(ctx, host); !offer(canonical) {
				return
			}
		}
		if !c.allows("rdns") {
			return
		}
		addresses, _ := net.DefaultResolver.LookupHost(ctx, host)
		for _, address := range addresses {
			if names, _ := net.DefaultResolver.LookupAddr(ctx, address); !offer(names...) {
				return
			}
		}
	}
}

// ownNames yields a client's principal, with each name of this machine in place of _HOST.
func (c config) ownNames(ctx context.Context, p Principal) iter.Seq[Principal] {
	return func(yield func(Principal) bool) {
		if !p.hasHostPattern() {
			yield(p)
			return
		}
		host, _ := os.Hostname() // without one, nothing matches
		for name := range c.hostNames(ctx, host) {
			if !yield(p.at(name)) {
				return
			}
		}
	}
}
