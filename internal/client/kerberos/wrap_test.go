package kerberos

import (
	"encoding/binary"
	"slices"
	"testing"
	"time"

	"github.com/jcmturner/gokrb5/v8/gssapi"
	"github.com/jcmturner/gokrb5/v8/iana/keyusage"
	"github.com/jcmturner/gokrb5/v8/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

var keyBytes = map[int32]int{17: 16, 18: 32, 19: 16, 20: 32}

// peers returns the two ends of a connection.
func peers(t require.TestingT, keyType int32) (client, server *wrapper) {
	key := types.EncryptionKey{KeyType: keyType, KeyValue: make([]byte, keyBytes[keyType])}
	client, err := newWrapper(key, 0, 7, 70)
	require.NoError(t, err)
	server, err = newWrapper(key, sentByAcceptor, 70, 7)
	require.NoError(t, err)
	return client, server
}

func TestOnlyTheNextUnchangedTokenUnwraps(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		client, server := peers(t, rapid.Int32Range(17, 20).Draw(t, "type"))
		message, seal := rapid.SliceOfN(rapid.Byte(), 1, 100).Draw(t, "message"), rapid.Bool().Draw(t, "seal")
		token, err := server.wrap(nil, message, seal)
		require.NoError(t, err)
		require.LessOrEqual(t, len(token), len(message)+wrapOverhead)
		later, _ := server.wrap(nil, message, seal)
		client.sent = client.received
		reflected, _ := client.wrap(nil, message, seal)
		changed := slices.Clone(token)
		changed[rapid.IntRange(0, len(token)-1).Filter(func(i int) bool { return i != 6 && i != 7 }).Draw(t, "at")] ^= 1 << rapid.IntRange(0, 7).Draw(t, "bit")
		for _, wrong := range [][]byte{later, reflected, changed, token[:rapid.IntRange(0, len(token)-1).Draw(t, "cut")]} {
			_, _, err := client.unwrap(wrong)
			require.ErrorIs(t, err, errTampered)
		}

		// Windows rotates the body to the right.
		body := token[headerBytes:]
		rotation := rapid.IntRange(0, len(body)).Draw(t, "rotation")
		rotated := slices.Concat(token[:headerBytes], body[len(body)-rotation:], body[:len(body)-rotation])
		binary.BigEndian.PutUint16(rotated[6:], uint16(rotation))
		got, sealed, err := client.unwrap(rotated)
		require.NoError(t, err)
		require.Equal(t, message, got)
		require.Equal(t, seal, sealed)
		_, _, err = client.unwrap(token)
		require.ErrorIs(t, err, errTampered, "a replay")
	})
}

func TestAnotherReaderAcceptsASignedToken(t *testing.T) {
	client, _ := peers(t, 18)
	data, err := client.wrap(nil, []byte("hello"), false)
	require.NoError(t, err)
	var token gssapi.WrapToken
	require.NoError(t, token.Unmarshal(data, false))
	_, err = token.Verify(client.key, keyusage.GSSAPI_INITIATOR_SEAL)
	require.NoError(t, err)
	assert.Equal(t, "hello", string(token.Payload))
}

func TestPrivacyRefusesAMessageInTheClear(t *testing.T) {
	client, server := peers(t, 18)
	token, err := server.wrap(nil, []byte("hello"), false)
	require.NoError(t, err)
	_, err = (&Session{wrapper: client, protection: Privacy}).Unwrap(token)
	assert.ErrorContains(t, err, "in the clear")
}

func TestProtectionIsNeverLessThanWanted(t *testing.T) {
	a, i, p := Authentication, Integrity, Privacy
	for _, c := range []struct {
		offer  uint32
		wanted []Protection
		want   Protection
	}{
		{a.bit() | i.bit() | p.bit(), nil, p},
		{a.bit(), nil, a},
		{a.bit() | i.bit() | p.bit(), []Protection{i, p}, i},
		{a.bit() | p.bit(), []Protection{i}, p},
		{a.bit() | i.bit(), []Protection{p}, ""},
		{0, nil, ""},
	} {
		got, err := negotiate(c.offer|maxBuffer, c.wanted)
		assert.Equal(t, c.want, got)
		assert.Equal(t, c.want == "", err != nil)
	}
}

func FuzzTokens(f *testing.F) {
	_, server := peers(f, 18)
	sealed, _ := server.wrap(nil, []byte("hello"), true)
	f.Add(sealed)
	f.Add(frameToken(replyToken, []byte("\x6f\x1b\x30\x19\xa0\x03\x02\x01\x05\xa1\x03\x02\x01\x0f\xa2\x0d\x30\x0b\xa0\x03\x02\x01\x11\xa2\x04\x04\x02hi")))
	f.Fuzz(func(t *testing.T, token []byte) {
		client, _ := peers(t, 18)
		if message, _, err := client.unwrap(token); err == nil {
			require.Equal(t, "hello", string(message))
		}
		started, _, err := initiate(newTicket(Principal{"kafka/b", "R"}, time.Now(), time.Hour))
		require.NoError(t, err)
		_, err = started.complete(token)
		require.Error(t, err, "only the server can reply")
	})
}

func BenchmarkWrap(b *testing.B) {
	client, _ := peers(b, 18)
	message := make([]byte, 64<<10)
	var token []byte
	b.SetBytes(int64(len(message)))
	for b.Loop() {
		token, _ = client.wrap(token[:0], message, true)
	}
}
