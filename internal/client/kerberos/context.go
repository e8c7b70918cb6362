package kerberos

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"time"

	"github.com/jcmturner/gokrb5/v8/iana/chksumtype"
	"github.com/jcmturner/gokrb5/v8/iana/etypeID"
	"github.com/jcmturner/gokrb5/v8/iana/flags"
	"github.com/jcmturner/gokrb5/v8/iana/keyusage"
	"github.com/jcmturner/gokrb5/v8/messages"
	"github.com/jcmturner/gokrb5/v8/types"
	"golang.org/x/crypto/cryptobyte"
	"golang.org/x/crypto/cryptobyte/asn1"
)

// The framing of the tokens that set up a GSS-API context (RFC 4121, section 4.1).
const (
	contextTag  = asn1.Tag(0x60)
	kerberosOID = "\x06\x09\x2a\x86\x48\x86\xf7\x12\x01\x02\x02"

	requestToken = kerberosOID + "\x01\x00"
	replyToken   = kerberosOID + "\x02\x00"
	errorToken   = kerberosOID + "\x03\x00"

	// contextFlags ask for mutual authentication, detection of replays and of
	// reordering, confidentiality and integrity.
	contextFlags = 2 | 4 | 8 | 16 | 32
	// bindingsBytes is the size of the channel bindings, which SASL leaves as zeros.
	bindingsBytes = 16
)

// initiator is the client's side of a context that the server has not confirmed yet.
type initiator struct {
	ticket        *ticket
	authenticator types.Authenticator
}

// initiate returns the first token.
func initiate(t *ticket) (*initiator, []byte, error) {
	authenticator, err := t.newAuthenticator()
	if err != nil {
		return nil, nil, err
	}
	checksum := append(binary.LittleEndian.AppendUint32(nil, bindingsBytes), make([]byte, bindingsBytes)...)
	authenticator.Cksum = types.Checksum{CksumType: chksumtype.GSSAPI, Checksum: binary.LittleEndian.AppendUint32(checksum, contextFlags)}
	authenticator.SubKey = newSubkey(t.key)
	request, err := t.present(authenticator, flags.APOptionMutualRequired)
	if err != nil {
		return nil, nil, err
	}
	return &initiator{t, authenticator}, frameToken(requestToken, request), nil
}

// newSubkey returns the key for one connection. It is AES even if the ticket's key is
// RC4 or triple DES, whose tokens have formats of their own.
func newSubkey(ticketKey types.EncryptionKey) types.EncryptionKey {
	if isAES(ticketKey) {
		return types.EncryptionKey{KeyType: ticketKey.KeyType, KeyValue: random(len(ticketKey.KeyValue))}
	}
	return types.EncryptionKey{KeyType: etypeID.AES128_CTS_HMAC_SHA1_96, KeyValue: random(16)}
}

func isAES(key types.EncryptionKey) bool {
	return key.KeyType >= etypeID.AES128_CTS_HMAC_SHA1_96 && key.KeyType <= etypeID.AES256_CTS_HMAC_SHA384_192
}

func frameToken(kind string, message []byte) []byte {
	var b cryptobyte.Builder
	b.AddASN1(contextTag, func(b *cryptobyte.Builder) {
		b.AddBytes([]byte(kind))
		b.AddBytes(message)
	})
	return b.BytesOrPanic() // only a fixed buffer can fail
}

func unframeToken(kind string, token cryptobyte.String) (message []byte, ok bool) {
	var content cryptobyte.String
	if !token.ReadASN1(&content, contextTag) {
		return nil, false
	}
	return bytes.CutPrefix(content, []byte(kind))
}

var errImpostor = errors.New("the server did not prove that it holds its principal's key")

// complete checks the server's reply, which only the holder of its key can make.
func (i *initiator) complete(token []byte) (*wrapper, error) {
	if message, ok := unframeToken(errorToken, token); ok {
		if refusal := new(messages.KRBError); refusal.Unmarshal(message) == nil {
			return nil, fmt.Errorf("the server answered %s", describe(*refusal))
		}
	}
	var reply messages.APRep
	if message, ok := unframeToken(replyToken, token); !ok || reply.Unmarshal(message) != nil {
		return nil, errNotKerberos
	}
	var part messages.EncAPRepPart
	plaintext, err := decrypt(reply.EncPart.Cipher, i.ticket.key, keyusage.AP_REP_ENCPART)
	if err != nil || part.Unmarshal(plaintext) != nil ||
		!part.CTime.Equal(i.authenticator.CTime.Truncate(time.Second)) || part.Cusec != i.authenticator.Cusec {
		return nil, errImpostor
	}
	key, tokenFlags := i.authenticator.SubKey, byte(0)
	if part.Subkey.KeyValue != nil {
		key, tokenFlags = part.Subkey, acceptorSubkey
	}
	return newWrapper(key, tokenFlags, uint64(i.authenticator.SeqNumber), uint64(uint32(part.SequenceNumber)))
}
