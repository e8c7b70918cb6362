package kerberos

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/jcmturner/gokrb5/v8/keytab"
	"github.com/jcmturner/gokrb5/v8/types"

	"github.com/nekton/nekton/internal/fault"
)

// wrongKeyPause is how long a keytab that the KDC has refused is left alone, unless it
// changes. Many KDCs lock a principal out after a few wrong keys.
const wrongKeyPause = 5 * time.Minute

// keytabFile logs in with a keytab, which it reads afresh each time.
type keytabFile struct {
	path      string
	principal Principal // zero for the only one in the file

	refused   []byte // the file, when the KDC last refused its key
	refusedAt time.Time
	refusal   error
}

// keyring holds each principal's keys, the newest first.
type keyring map[Principal][]types.EncryptionKey

func (k *keytabFile) tgt(ctx context.Context, c config, _ *ticket) (*ticket, error) {
	data, err := os.ReadFile(k.path)
	if err != nil {
		return nil, fatalf("cannot read the keytab: %w", err)
	}
	if bytes.Equal(data, k.refused) && time.Since(k.refusedAt) < wrongKeyPause {
		return nil, k.refusal
	}
	keys, err := parseKeytab(data)
	var client Principal
	if err == nil {
		client, err = keys.choose(ctx, c, k.principal)
	}
	if err != nil {
		return nil, fatalf("the keytab %s %w", k.path, err)
	}
	tgt, err := c.askForTGT(ctx, client, keys[client])
	if errors.Is(err, errWrongKey) {
		k.refused, k.refusedAt = data, time.Now()
		k.refusal = fault.Fatal(fmt.Errorf("cannot log in as %s: %w; the key has probably changed since %s was exported, so replace that with a current one", client, err, k.path))
		return nil, k.refusal
	} else if err != nil {
		return nil, fmt.Errorf("cannot log in as %s: %w", client, err)
	}
	return tgt, nil
}

// parseKeytab's error continues a sentence about the file.
func parseKeytab(data []byte) (keyring, error) {
	var file keytab.Keytab
	if file.Unmarshal(data) != nil || len(file.Entries) == 0 { // the library's error may quote the keys
		return nil, errors.New("is empty, is damaged or is not a keytab; klist -k shows what it holds")
	}
	order := make([]int, len(file.Entries))
	for i := range order {
		order[i] = len(order) - 1 - i // among equal versions, the one that was added last
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(file.Entries[b].KVNO, file.Entries[a].KVNO) })
	keys := keyring{}
	for _, i := range order {
		entry := file.Entries[i]
		owner := principalOf(entry.Principal.Components, entry.Principal.Realm)
		keys[owner] = append(keys[owner], entry.Key)
	}
	return keys, nil
}

// choose returns the principal to log in as. Its error continues a sentence about the file.
func (keys keyring) choose(ctx context.Context, c config, wanted Principal) (Principal, error) {
	held := slices.SortedFunc(maps.Keys(keys), func(a, b Principal) int { return strings.Compare(a.String(), b.String()) })
	switch {
	case wanted.Name == "" && len(held) == 1:
		return held[0], nil
	case wanted.Name == "":
		return Principal{}, fmt.Errorf("holds several principals, so set principal to one of %v", held)
	}
	for name := range c.ownNames(ctx, wanted) {
		named := slices.DeleteFunc(slices.Clone(held), func(p Principal) bool { return p != name.in(p.Realm) })
		if preferred := name.in(c.defaultRealm()); slices.Contains(named, preferred) {
			return preferred, nil
		} else if len(named) == 1 {
			return named[0], nil
		}
	}
	return Principal{}, fmt.Errorf("has no key for the principal %s, but for %v; correct principal or keytab", wanted, held)
}
