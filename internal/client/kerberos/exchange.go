package kerberos

import (
	"context"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"slices"
	"time"

	"github.com/jcmturner/gokrb5/v8/crypto"
	"github.com/jcmturner/gokrb5/v8/iana"
	"github.com/jcmturner/gokrb5/v8/iana/errorcode"
	"github.com/jcmturner/gokrb5/v8/iana/flags"
	"github.com/jcmturner/gokrb5/v8/iana/keyusage"
	"github.com/jcmturner/gokrb5/v8/iana/msgtype"
	"github.com/jcmturner/gokrb5/v8/iana/patype"
	"github.com/jcmturner/gokrb5/v8/messages"
	"github.com/jcmturner/gokrb5/v8/types"

	"github.com/nekton/nekton/internal/fault"
)

// keysToTry bounds the guesses at which of a keytab's keys the KDC has. A keytab may
// be one version ahead of the KDC, but each wrong guess counts towards a lockout.
const keysToTry = 2

// askForTGT makes RFC 4120's AS exchange. The keys come newest first.
func (c config) askForTGT(ctx context.Context, client Principal, keys []types.EncryptionKey) (*ticket, error) {
	offered := slices.DeleteFunc(c.encryption("default_tkt_enctypes"), func(id int32) bool { return len(ofType(keys, id)) == 0 })
	if len(offered) == 0 {
		return nil, fatalf("the keytab has no key of a type that nekton and %s both allow; export one with AES keys", c.source)
	}
	request := messages.ASReq{KDCReqFields: c.newRequest(msgtype.KRB_AS_REQ, ticketGranter(client.Realm, client.Realm), offered)}
	request.ReqBody.CName = client.wireName()
	reply, err := c.sendRequest(ctx, client.Realm, &request)
	if demand, ok := refusedWith(err, errorcode.KDC_ERR_PREAUTH_REQUIRED); ok {
		reply, err = c.preauthenticate(ctx, request, ofType(keys, demandedType(demand, offered)))
	}
	if err != nil {
		return nil, c.explain(err)
	}
	var parsed messages.ASRep
	if parsed.Unmarshal(reply) != nil {
		return nil, fault.Transient(errNotKerberos)
	}
	for _, key := range ofType(keys, parsed.EncPart.EType) {
		if t, err := c.readReply(parsed.KDCRepFields, request.ReqBody, key, keyusage.AS_REP_ENCPART); !errors.Is(err, errUndecryptable) {
			return t, err
		}
	}
	return nil, fault.Fatal(errWrongKey)
}

// preauthenticate repeats a request with the time encrypted in a key, which proves that we hold it.
func (c config) preauthenticate(ctx context.Context, request messages.ASReq, keys []types.EncryptionKey) (reply []byte, err error) {
	for _, key := range keys[:min(len(keys), keysToTry)] {
		if request.PAData, err = encryptedTimestamp(key); err != nil {
			return nil, fault.Fatal(errWrongKey)
		}
		reply, err = c.sendRequest(ctx, request.ReqBody.Realm, &request)
		if refusal, ok := refusedWith(err, errorcode.KRB_AP_ERR_BAD_INTEGRITY); ok { // an older KDC's word for it
			refusal.ErrorCode = errorcode.KDC_ERR_PREAUTH_FAILED
			err = refusal
		}
		if _, wrong := refusedWith(err, errorcode.KDC_ERR_PREAUTH_FAILED); !wrong {
			break
		}
	}
	return reply, err
}

func encryptedTimestamp(key types.EncryptionKey) (types.PADataSequence, error) {
	now, err := types.GetPAEncTSEncAsnMarshalled()
	if err != nil {
		return nil, err
	}
	encrypted, err := crypto.GetEncryptedData(now, key, keyusage.AS_REQ_PA_ENC_TIMESTAMP, 0)
	if err != nil {
		return nil, err
	}
	value, err := encrypted.Marshal()
	return types.PADataSequence{{PADataType: patype.PA_ENC_TIMESTAMP, PADataValue: value}}, err
}

// demandedType returns the first of the offered types that the KDC says it has a key of.
func demandedType(demand messages.KRBError, offered []int32) int32 {
	var hints types.PADataSequence
	_ = hints.Unmarshal(demand.EData) // without hints, our own first choice stands
	for _, hint := range hints {
		known, _ := hint.GetETypeInfo2() // which is empty for other hints
		for _, entry := range known {
			if slices.Contains(offered, entry.EType) {
				return entry.EType
			}
		}
	}
	return offered[0]
}

func ofType(keys []types.EncryptionKey, id int32) []types.EncryptionKey {
	return slices.DeleteFunc(slices.Clone(keys), func(key types.EncryptionKey) bool { return key.KeyType != id })
}

// askForTicket makes the TGS exchange, with the KDC of the server's realm. The options
// are RFC 4120's KDCOptions.
func (c config) askForTicket(ctx context.Context, tgt *ticket, server Principal, options ...int) (*ticket, error) {
	request := messages.TGSReq{KDCReqFields: c.newRequest(msgtype.KRB_TGS_REQ, server, c.encryption("default_tgs_enctypes"))}
	types.SetFlags(&request.ReqBody.KDCOptions, options)
	if slices.Contains(options, flags.Renewable) {
		request.ReqBody.RTime = tgt.renewUntil.UTC()
	}
	proof, err := tgt.vouchFor(request.ReqBody)
	if err != nil {
		return nil, fatalf("the ticket-granting ticket cannot be used; get one with an AES key: %w", err)
	}
	request.PAData = types.PADataSequence{{PADataType: patype.PA_TGS_REQ, PADataValue: proof}}
	reply, err := c.sendRequest(ctx, server.Realm, &request)
	if err != nil {
		return nil, c.explain(err)
	}
	var parsed messages.TGSRep
	if parsed.Unmarshal(reply) != nil {
		return nil, fault.Transient(errNotKerberos)
	}
	return c.readReply(parsed.KDCRepFields, request.ReqBody, tgt.key, keyusage.TGS_REP_ENCPART_SESSION_KEY)
}

// vouchFor presents a TGT with the checksum of a request.
func (t *ticket) vouchFor(body messages.KDCReqBody) ([]byte, error) {
	cipher, err := crypto.GetEtype(t.key.KeyType)
	if err != nil {
		return nil, err
	}
	encoded, err := body.Marshal()
	if err != nil {
		return nil, err
	}
	checksum, err := cipher.GetChecksumHash(t.key.KeyValue, encoded, keyusage.TGS_REQ_PA_TGS_REQ_AP_REQ_AUTHENTICATOR_CHKSUM)
	if err != nil {
		return nil, err
	}
	authenticator, err := t.newAuthenticator()
	if err != nil {
		return nil, err
	}
	authenticator.Cksum = types.Checksum{CksumType: cipher.GetHashID(), Checksum: checksum}
	return t.present(authenticator)
}

func (c config) newRequest(kind int, server Principal, encryption []int32) messages.KDCReqFields {
	return messages.KDCReqFields{PVNO: iana.PVNO, MsgType: kind, ReqBody: messages.KDCReqBody{
		KDCOptions: types.NewKrbFlags(), Realm: server.Realm, SName: server.wireName(), EType: encryption,
		Till: time.Now().UTC().Add(c.ticketLifetime()), Nonce: int(binary.BigEndian.Uint32(random(4)) >> 1),
	}}
}

func random(n int) []byte {
	data := make([]byte, n)
	_, _ = rand.Read(data) // which never fails
	return data
}

func (c config) sendRequest(ctx context.Context, realm string, request interface{ Marshal() ([]byte, error) }) ([]byte, error) {
	encoded, err := request.Marshal()
	if err != nil {
		return nil, fault.Fatal(err)
	}
	return c.send(ctx, realm, encoded)
}

// readReply checks that a reply comes from the KDC and answers this request.
func (c config) readReply(reply messages.KDCRepFields, request messages.KDCReqBody, key types.EncryptionKey, usage uint32) (*ticket, error) {
	plaintext, err := decrypt(reply.EncPart.Cipher, key, usage)
	if err != nil {
		return nil, fault.Transient(err)
	}
	var part messages.EncKDCRepPart
	if part.Unmarshal(plaintext) != nil || part.Nonce != request.Nonce {
		return nil, fault.Transient(errors.New("the KDC's answer is not for this request"))
	}
	issued := part.StartTime
	if issued.IsZero() {
		issued = part.AuthTime
	}
	if c.isSkewed(issued) {
		return nil, skewError(issued)
	}
	now := time.Now() // the ticket's times are moved to our own clock
	return &ticket{
		client: principalOf(reply.CName.NameString, reply.CRealm), server: principalOf(part.SName.NameString, part.SRealm),
		sealed: reply.Ticket, key: part.Key,
		start: now, end: now.Add(part.EndTime.Sub(issued)), renewUntil: now.Add(max(part.RenewTill.Sub(issued), 0)),
	}, nil
}
