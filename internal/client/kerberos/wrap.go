package kerberos

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"

	"github.com/jcmturner/gokrb5/v8/crypto"
	"github.com/jcmturner/gokrb5/v8/crypto/etype"
	"github.com/jcmturner/gokrb5/v8/iana/keyusage"
	"github.com/jcmturner/gokrb5/v8/types"
)

// The flags of a wrap token.
const (
	sentByAcceptor = 1 << iota
	sealedToken
	acceptorSubkey
)

const (
	headerBytes = 16
	// wrapOverhead is the most that a token adds: its header twice, a confounder and a checksum.
	wrapOverhead = 2*headerBytes + 16 + 24
)

var errTampered = errors.New("a message from the server was changed, repeated or lost on the way")

// wrapper makes and checks the wrap tokens of RFC 4121, section 4.2. One goroutine may
// wrap while another unwraps.
type wrapper struct {
	key            types.EncryptionKey
	cipher         etype.EType
	flags          byte // of the tokens that we send, but for sealedToken
	sent, received uint64
}

func newWrapper(key types.EncryptionKey, flags byte, sent, received uint64) (*wrapper, error) {
	if !isAES(key) {
		return nil, errors.New("the server chose a key that is not AES; give its principal AES keys")
	}
	cipher, err := crypto.GetEtype(key.KeyType)
	return &wrapper{key: key, cipher: cipher, flags: flags, sent: sent, received: received}, err
}

// header has zeros for the extra count and the rotation, as it must when it is signed.
func header(flags byte, sequence uint64) []byte {
	return binary.BigEndian.AppendUint64([]byte{0x05, 0x04, flags, 0xff, 0, 0, 0, 0}, sequence)
}

func usage(flags byte) uint32 {
	if flags&sentByAcceptor != 0 {
		return keyusage.GSSAPI_ACCEPTOR_SEAL
	}
	return keyusage.GSSAPI_INITIATOR_SEAL
}

// wrap appends a token that encrypts a message if seal is set, and otherwise signs it.
func (w *wrapper) wrap(dst, message []byte, seal bool) ([]byte, error) {
	flags := w.flags
	if seal {
		flags |= sealedToken
	}
	head := header(flags, w.sent)
	w.sent++
	covered := slices.Concat(message, head)
	if seal {
		_, ciphertext, err := w.cipher.EncryptMessage(w.key.KeyValue, covered, usage(flags))
		return append(append(dst, head...), ciphertext...), err
	}
	checksum, err := w.cipher.GetChecksumHash(w.key.KeyValue, covered, usage(flags))
	binary.BigEndian.PutUint16(head[4:], uint16(len(checksum)))
	return append(append(append(dst, head...), message...), checksum...), err
}

// unwrap returns the message of the peer's next token, and whether it was encrypted.
func (w *wrapper) unwrap(token []byte) (message []byte, sealed bool, _ error) {
	if len(token) <= headerBytes {
		return nil, false, errTampered
	}
	flags, extra, body := token[2], int(binary.BigEndian.Uint16(token[4:])), token[headerBytes:]
	head := header(flags, w.received)
	if flags&sentByAcceptor == w.flags&sentByAcceptor || !bytes.Equal(token[:4], head[:4]) || !bytes.Equal(token[8:headerBytes], head[8:]) {
		return nil, false, errTampered
	}
	if rotation := int(binary.BigEndian.Uint16(token[6:])) % len(body); rotation > 0 {
		body = slices.Concat(body[rotation:], body[:rotation])
	}
	var ok bool
	if sealed = flags&sealedToken != 0; sealed {
		binary.BigEndian.PutUint16(head[4:], uint16(extra))
		plaintext, _ := decrypt(body, w.key, usage(flags)) // after a failure the header is missing
		message, ok = bytes.CutSuffix(plaintext, head)
		if ok = ok && extra <= len(message); ok {
			message = message[:len(message)-extra] // filler
		}
	} else if extra <= len(body) {
		message = body[:len(body)-extra]
		ok = w.cipher.VerifyChecksum(w.key.KeyValue, slices.Concat(message, head), body[len(message):], usage(flags)) && extra > 0
	}
	if !ok {
		return nil, false, errTampered
	}
	w.received++
	return message, sealed, nil
}
