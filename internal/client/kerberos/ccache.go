package kerberos

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/jcmturner/gokrb5/v8/iana/flags"
	"golang.org/x/crypto/cryptobyte"
)

// cacheFile takes the TGT from a credential cache that kinit or the like keeps. It renews
// that for as long as the KDC allows, and never writes to the file.
type cacheFile struct {
	name      string    // empty for the user's default cache
	principal Principal // zero for whoever owns the cache
}

func (f cacheFile) tgt(ctx context.Context, c config, held *ticket) (*ticket, error) {
	path, err := c.cachePath(f.name)
	if err != nil {
		return nil, err
	}
	tgt, err := f.read(ctx, c, path)
	if held.usable() && (err != nil || held.end.After(tgt.end)) {
		tgt, err = held, nil // which has been renewed, or whose file is being rewritten
	}
	switch {
	case err != nil:
		return nil, err
	case !time.Now().Before(tgt.end):
		return nil, fatalf("the ticket of %s in the credential cache %s expired at %s; run kinit, or use a keytab", tgt.client, path, tgt.end.Format(time.RFC3339))
	case time.Now().Before(tgt.due()), tgt.renewUntil.Sub(tgt.end) < time.Second:
		return tgt, nil
	}
	renewed, err := c.askForTicket(ctx, tgt, tgt.server, flags.Renew, flags.Renewable)
	switch {
	case err == nil:
		return renewed, nil
	case tgt.usable():
		return tgt, nil // it is still due, so the Login will try again
	}
	return nil, fmt.Errorf("cannot renew the ticket of %s: %w", tgt.client, err)
}

func (f cacheFile) read(ctx context.Context, c config, path string) (*ticket, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, fatalf("cannot read the credential cache; run kinit, or use a keytab: %w", err)
	}
	tgt, err := parseCache(data)
	if err != nil {
		return nil, fatalf("the credential cache %s %w; run kinit, or use a keytab", path, err)
	}
	for name := range c.ownNames(ctx, f.principal) {
		if name.Name == "" || name.in(tgt.client.Realm) == tgt.client {
			return tgt, nil
		}
	}
	return nil, fatalf("the credential cache %s is for %s and not for %s; run kinit for that principal, or correct principal", path, tgt.client, f.principal)
}

var cacheType = regexp.MustCompile(`^([A-Z]+):`)

// cachePath finds a cache as MIT Kerberos does.
func (c config) cachePath(name string) (string, error) {
	name = cmp.Or(name, os.Getenv("KRB5CCNAME"), c.setting("default_ccache_name"), "/tmp/krb5cc_%{uid}")
	uid := strconv.Itoa(os.Getuid())
	path := strings.NewReplacer("%{uid}", uid, "%{euid}", uid, "%{TEMP}", os.TempDir()).Replace(strings.TrimPrefix(name, "FILE:"))
	if kind := cacheType.FindStringSubmatch(path); kind != nil {
		return "", fatalf("nekton cannot read a credential cache of the type %s; run kinit -c FILE:PATH and name that in credential_cache, or use a keytab", kind[1])
	}
	return path, nil
}

// The versions of the file that tools have written since the 1990s.
const (
	cacheVersion3 = 0x0503
	cacheVersion4 = 0x0504
)

// parseCache returns the TGT that lasts longest. Its error continues a sentence about the file.
func parseCache(data []byte) (tgt *ticket, _ error) {
	r := cacheReader{rest: data}
	switch r.version = r.uint16(); r.version {
	case cacheVersion4:
		r.bytes(int(r.uint16())) // the header
	case cacheVersion3:
	default:
		return nil, errors.New("is empty, or is not a credential cache")
	}
	owner := r.principal()
	for !r.rest.Empty() {
		t, sealed := r.credential()
		isTGT := !r.failed && t.client == owner && t.server == ticketGranter(owner.Realm, owner.Realm)
		if isTGT && t.sealed.Unmarshal(sealed) == nil && (tgt == nil || t.end.After(tgt.end)) {
			tgt = t
		}
	}
	if tgt == nil {
		return nil, errors.New("holds no ticket-granting ticket")
	}
	return tgt, nil
}

// cacheReader reads zeros once it has run out of bytes, as it may while a ticket is
// being appended.
type cacheReader struct {
	rest    cryptobyte.String
	version uint16
	failed  bool
}

func (r *cacheReader) check(ok bool) {
	if !ok {
		r.rest, r.failed = nil, true
	}
}

func (r *cacheReader) uint16() (n uint16) {
	r.check(r.rest.ReadUint16(&n))
	return n
}

func (r *cacheReader) uint32() (n uint32) {
	r.check(r.rest.ReadUint32(&n))
	return n
}

func (r *cacheReader) bytes(n int) (data []byte) {
	r.check(r.rest.ReadBytes(&data, n))
	return data
}

func (r *cacheReader) sized() []byte { return r.bytes(int(r.uint32())) }

func (r *cacheReader) time() time.Time { return time.Unix(int64(r.uint32()), 0) }

func (r *cacheReader) principal() Principal {
	r.uint32() // the name's type
	count, realm := r.uint32(), r.sized()
	var name []string
	for ; count > 0 && !r.failed; count-- {
		name = append(name, string(r.sized()))
	}
	return principalOf(name, string(realm))
}

func (r *cacheReader) credential() (t *ticket, sealed []byte) {
	t = &ticket{client: r.principal(), server: r.principal()}
	if r.version == cacheVersion3 {
		r.uint16() // which has the key's type twice
	}
	t.key.KeyType, t.key.KeyValue = int32(r.uint16()), r.sized()
	authenticated := r.time()
	if t.start, t.end, t.renewUntil = r.time(), r.time(), r.time(); t.start.Before(authenticated) {
		t.start = authenticated
	}
	r.bytes(1 + 4) // whether it is user-to-user, and the flags
	for range 2 {  // the addresses, and the authorization data
		for count := r.uint32(); count > 0 && !r.failed; count-- {
			r.uint16()
			r.sized()
		}
	}
	sealed = r.sized()
	r.sized() // a second ticket
	return t, sealed
}
