package kerberos

import (
	"encoding/binary"
	"strings"
	"testing"
	"time"

	krbcredentials "github.com/jcmturner/gokrb5/v8/credentials"
	"github.com/jcmturner/gokrb5/v8/iana/etypeID"
	"github.com/jcmturner/gokrb5/v8/keytab"
	"github.com/jcmturner/gokrb5/v8/messages"
	"github.com/jcmturner/gokrb5/v8/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/nekton/nekton/internal/fault"
)

var mover = Principal{"mover", "R"}

// newKeytab has a key for each of the principals, of the same version.
func newKeytab(t testing.TB, version uint8, principals ...Principal) []byte {
	file := keytab.New()
	for _, p := range principals {
		require.NoError(t, file.AddEntry(p.Name, p.Realm, strings.Repeat("x", int(version)), time.Unix(1, 0), version, etypeID.RC4_HMAC))
	}
	data, err := file.Marshal()
	require.NoError(t, err)
	return data
}

func TestAKeytabsPrincipalIsChosen(t *testing.T) {
	c := parsed(t, "[libdefaults]\ndefault_realm = R")
	keys, err := parseKeytab(newKeytab(t, 1, mover, Principal{"mover", "S"}, Principal{"guest", "S"}))
	require.NoError(t, err)
	for wanted, want := range map[Principal]Principal{{"mover", ""}: mover, {"mover", "S"}: {"mover", "S"}, {"guest", ""}: {"guest", "S"}} {
		chosen, err := keys.choose(t.Context(), c, wanted)
		require.NoError(t, err)
		assert.Equal(t, want, chosen)
	}
	_, err = keys.choose(t.Context(), c, Principal{})
	assert.ErrorContains(t, err, "set principal to one of [guest@S mover@R mover@S]")
	_, err = keys.choose(t.Context(), c, Principal{"mover", "r"})
	assert.ErrorContains(t, err, "no key for the principal mover@r")
}

func TestTheNewestKeyComesFirst(t *testing.T) {
	newest, err := parseKeytab(newKeytab(t, 3, mover))
	require.NoError(t, err)
	all, err := parseKeytab(append(append(newKeytab(t, 1, mover), newKeytab(t, 3, mover)[2:]...), newKeytab(t, 2, mover)[2:]...))
	require.NoError(t, err)
	require.Len(t, all[mover], 3)
	assert.Equal(t, newest[mover][0], all[mover][0])
}

func FuzzKeytab(f *testing.F) {
	whole := newKeytab(f, 1, mover)
	f.Add(whole)
	f.Add(whole[:len(whole)-1])
	f.Fuzz(func(t *testing.T, data []byte) {
		if keys, err := parseKeytab(data); err != nil {
			require.EqualError(t, err, "is empty, is damaged or is not a keytab; klist -k shows what it holds", "it must not quote a key")
		} else {
			require.NotEmpty(t, keys)
		}
	})
}

// newCache writes a cache of version 4.
func newCache(t require.TestingT, owner Principal, tickets ...*ticket) []byte {
	data := []byte{5, 4, 0, 12, 0, 1, 0, 8, 0, 0, 0, 0, 0, 0, 0, 0}
	number := func(n int64) { data = binary.BigEndian.AppendUint32(data, uint32(n)) }
	sized := func(text string) {
		number(int64(len(text)))
		data = append(data, text...)
	}
	principal := func(p Principal) {
		number(1)
		number(int64(strings.Count(p.Name, "/") + 1))
		sized(p.Realm)
		for part := range strings.SplitSeq(p.Name, "/") {
			sized(part)
		}
	}
	principal(owner)
	for _, entry := range tickets {
		principal(entry.client)
		principal(entry.server)
		data = binary.BigEndian.AppendUint16(data, uint16(entry.key.KeyType))
		sized(string(entry.key.KeyValue))
		for _, at := range []time.Time{entry.start, entry.start, entry.end, entry.renewUntil} {
			number(at.Unix())
		}
		data = append(data, 0, 0, 0, 0, 0 /* one address: */, 0, 0, 0, 1, 0, 2, 0, 0, 0, 4, 127, 0, 0, 1, 0, 0, 0, 0)
		sealed, err := entry.sealed.Marshal()
		require.NoError(t, err)
		sized(string(sealed))
		sized("")
	}
	return data
}

func newTicket(server Principal, start time.Time, life time.Duration) *ticket {
	return &ticket{
		client: mover, server: server, start: start, end: start.Add(life), renewUntil: start,
		key:    types.EncryptionKey{KeyType: etypeID.AES128_CTS_HMAC_SHA1_96, KeyValue: random(16)},
		sealed: messages.Ticket{TktVNO: 5, Realm: server.Realm, SName: server.wireName(), EncPart: types.EncryptedData{EType: 18, Cipher: []byte{1}}},
	}
}

func TestACacheGivesItsLongestTGT(t *testing.T) {
	granter := ticketGranter("R", "R")
	servers := []Principal{granter, ticketGranter("S", "R"), {"kafka/b", "R"}, {"krb5_ccache_conf_data/pa_type", "X-CACHECONF:"}}
	rapid.Check(t, func(t *rapid.T) {
		var tickets []*ticket
		var want *ticket
		for range rapid.IntRange(0, 5).Draw(t, "tickets") {
			next := newTicket(rapid.SampledFrom(servers).Draw(t, "server"), time.Unix(1e9, 0), time.Duration(rapid.IntRange(1, 99).Draw(t, "hours"))*time.Hour)
			if tickets = append(tickets, next); next.server == granter && (want == nil || next.end.After(want.end)) {
				want = next
			}
		}
		data := newCache(t, mover, tickets...)
		var independent krbcredentials.CCache
		require.NoError(t, independent.Unmarshal(data))
		require.Len(t, independent.Credentials, len(tickets))

		// Another ticket may be half written.
		more := newCache(t, mover, newTicket(granter, time.Unix(2e9, 0), time.Hour))[len(newCache(t, mover)):]
		got, err := parseCache(append(data, more[:rapid.IntRange(0, len(more)-1).Draw(t, "written")]...))
		if want == nil {
			require.ErrorContains(t, err, "no ticket-granting ticket")
		} else {
			require.NoError(t, err)
			require.Equal(t, want, got)
		}
	})
}

func TestACacheThatCannotBeUsedSaysWhy(t *testing.T) {
	cache := func(age time.Duration) string {
		return writeFile(t, t.TempDir(), "cache", newCache(t, mover, newTicket(ticketGranter("R", "R"), time.Now().Add(-age), time.Hour)))
	}
	t.Setenv("KRB5CCNAME", "KEYRING:persistent:0")
	for file, want := range map[cacheFile]string{
		{name: cache(2 * time.Hour)}:                          "expired at",
		{name: cache(0), principal: Principal{Name: "other"}}: "is for mover@R and not for other",
		{name: writeFile(t, t.TempDir(), "empty", nil)}:       "is not a credential cache",
		{}: "of the type KEYRING",
	} {
		_, err := file.tgt(t.Context(), parsed(t, ""), nil)
		assert.ErrorContains(t, err, want)
		assert.ErrorContains(t, err, "kinit")
		assert.Equal(t, fault.KindFatal, fault.KindOf(err))
	}
}

func FuzzCache(f *testing.F) {
	f.Add(newCache(f, mover, newTicket(ticketGranter("R", "R"), time.Unix(1e9, 0), time.Hour)))
	f.Fuzz(func(t *testing.T, data []byte) {
		if tgt, err := parseCache(data); err == nil {
			require.True(t, tgt.server.isTicketGranter())
			_, _ = tgt.vouchFor(messages.KDCReqBody{}) // whatever its key is, this must not panic
		}
	})
}
