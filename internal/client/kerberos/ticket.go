package kerberos

import (
	"errors"
	"time"

	"github.com/jcmturner/gokrb5/v8/crypto"
	"github.com/jcmturner/gokrb5/v8/messages"
	"github.com/jcmturner/gokrb5/v8/types"
)

// ticket is a ticket with what its holder knows of it. It never changes.
type ticket struct {
	client, server Principal
	sealed         messages.Ticket // which only the server can read
	key            types.EncryptionKey
	start, end     time.Time
	renewUntil     time.Time // not after end, if it cannot be renewed
}

// usable leaves time for the ticket to reach the server. A nil ticket is not usable.
func (t *ticket) usable() bool {
	return t != nil && time.Until(t.end) > min(t.end.Sub(t.start)/10, time.Minute)
}

// due is when to replace a TGT. It is early, so that the old one bridges an outage of the KDC.
func (t *ticket) due() time.Time { return t.start.Add(t.end.Sub(t.start) / 2) }

// present returns an AP-REQ, by which the holder of the ticket's key shows it to its server.
func (t *ticket) present(authenticator types.Authenticator, options ...int) ([]byte, error) {
	if len(t.sealed.SName.NameString) == 0 { // on which the library would panic
		return nil, errNotKerberos
	}
	request, err := messages.NewAPReq(t.sealed, t.key, authenticator)
	if err != nil {
		return nil, err
	}
	types.SetFlags(&request.APOptions, options)
	return request.Marshal()
}

func (t *ticket) newAuthenticator() (types.Authenticator, error) {
	return types.NewAuthenticator(t.client.Realm, t.client.wireName())
}

var errUndecryptable = errors.New("the answer is not encrypted with the expected key")

// decrypt keeps from the library a ciphertext so short that it would panic.
func decrypt(ciphertext []byte, key types.EncryptionKey, usage uint32) ([]byte, error) {
	cipher, err := crypto.GetEtype(key.KeyType)
	if err != nil || len(ciphertext) < cipher.GetConfounderByteSize()+cipher.GetHMACBitLength()/8 {
		return nil, errUndecryptable
	}
	plaintext, err := cipher.DecryptMessage(key.KeyValue, ciphertext, usage)
	if err != nil {
		return nil, errUndecryptable
	}
	return plaintext, nil
}
