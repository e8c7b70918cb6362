package keystore

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"testing"
	"time"

	jks "github.com/pavlo-v-chernykh/keystore-go/v4"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
	"software.sslmate.com/src/go-pkcs12"
)

// Stores that keytool has made are read in tests/secured.

type holder struct {
	key         *ecdsa.PrivateKey
	certificate *x509.Certificate
}

// issue makes a self-signed certificate if issuer is nil.
func issue(t require.TestingT, name string, issuer *holder) *holder {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	h := &holder{key, &x509.Certificate{IsCA: true, BasicConstraintsValid: true}}
	if h.certificate.Subject.CommonName = name; issuer == nil {
		issuer = h
	}
	der, err := x509.CreateCertificate(rand.Reader, h.certificate, issuer.certificate, key.Public(), issuer.key)
	require.NoError(t, err)
	h.certificate, err = x509.ParseCertificate(der)
	require.NoError(t, err)
	return h
}

// newJKS takes passwords in Latin-1. Without an owner it is a trust store.
func newJKS(t require.TestingT, owner *holder, trusted []byte, password, keyPassword string) []byte {
	store := jks.New()
	require.NoError(t, store.SetTrustedCertificateEntry("ca", jks.TrustedCertificateEntry{Certificate: jks.Certificate{Type: "X.509", Content: trusted}}))
	if owner != nil {
		key, err := x509.MarshalPKCS8PrivateKey(owner.key)
		require.NoError(t, err)
		entry := jks.PrivateKeyEntry{CreationTime: time.Now(), PrivateKey: key, CertificateChain: []jks.Certificate{{Type: "X.509", Content: owner.certificate.Raw}}}
		require.NoError(t, store.SetPrivateKeyEntry("me", entry, []byte(keyPassword)))
	}
	var data bytes.Buffer
	require.NoError(t, store.Store(&data, []byte(password)))
	return data.Bytes()
}

func TestAKeyFindsItsChainInAnyOrder(t *testing.T) {
	root := issue(t, "root", nil)
	middle := issue(t, "middle", root)
	leaf, namesake := issue(t, "leaf", middle), issue(t, "middle", nil)
	rapid.Check(t, func(t *rapid.T) {
		encoder := rapid.SampledFrom([]*pkcs12.Encoder{pkcs12.Modern2023, pkcs12.LegacyDES, pkcs12.LegacyRC2}).Draw(t, "encoder").WithIterations(1)
		password := rapid.StringMatching(`[ -~é€]{0,70}`).Draw(t, "password")
		all := rapid.Permutation([]*x509.Certificate{root.certificate, middle.certificate, leaf.certificate, namesake.certificate}).Draw(t, "order")
		data, err := encoder.Encode(leaf.key, all[0], all[1:], password)
		require.NoError(t, err)

		identities, err := Identities(data, password, password)
		require.NoError(t, err)
		require.Len(t, identities, 1)
		require.Equal(t, [][]byte{leaf.certificate.Raw, middle.certificate.Raw, root.certificate.Raw}, identities[0].Certificate)
		trusted, err := Trusted(data, password)
		require.NoError(t, err)
		require.ElementsMatch(t, []*x509.Certificate{leaf.certificate, namesake.certificate}, trusted, "a key's issuers are not trusted")

		_, err = Identities(data, password+"x", password)
		require.ErrorIs(t, err, ErrPassword)
		_, err = Identities(data, password, password+"x")
		require.ErrorIs(t, err, ErrKeyPassword)
		_, err = Identities(data[:rapid.IntRange(0, len(data)-1).Draw(t, "cut")], password, password)
		require.ErrorIs(t, err, errDamaged)
	})
}

func TestJKS(t *testing.T) {
	me := issue(t, "me", nil)
	data := newJKS(t, me, []byte("a root that Go cannot parse"), "p\xe4ss", "key")
	for _, password := range []string{"päss", ""} {
		trusted, err := Trusted(data, password)
		require.NoError(t, err)
		assert.Equal(t, []*x509.Certificate{me.certificate}, trusted)
	}
	identities, err := Identities(data, "päss", "key")
	require.NoError(t, err)
	assert.True(t, me.key.Equal(identities[0].PrivateKey))
}

func TestAStoreWithoutAPasswordTakesAny(t *testing.T) {
	root := issue(t, "root", nil)
	data, err := pkcs12.Passwordless.EncodeTrustStore([]*x509.Certificate{root.certificate}, "")
	require.NoError(t, err)
	trusted, err := Trusted(data, "changeit")
	require.NoError(t, err)
	assert.Equal(t, []*x509.Certificate{root.certificate}, trusted)
}

func TestMistakesAreNamed(t *testing.T) {
	me := issue(t, "me", nil)
	keys := newJKS(t, me, me.certificate.Raw, "store", "key")
	trust, err := pkcs12.Modern2023.EncodeTrustStore([]*x509.Certificate{me.certificate}, "store")
	require.NoError(t, err)
	for _, c := range []struct {
		data           []byte
		password, want string
	}{
		{keys, "wrong", "the password is wrong"},
		{keys, "€", "beyond Latin-1"},
		{keys, "store", "the password for its key is wrong"},
		{keys, "", "needs a password"},
		{trust, "", "needs a password"},
		{trust, "store", "name it in trust_store"},
		{newJKS(t, nil, me.certificate.Raw, "store", ""), "store", "name it in trust_store"},
		{keys[:len(keys)/2], "store", "cut short"},
		{nil, "store", "neither a JKS nor a PKCS#12"},
		{[]byte("\xce\xce\xce\xce"), "store", "JCEKS"},
		{[]byte("Bag Attributes\n-----BEGIN CERTIFICATE-----"), "store", "tls.root_cas_file"},
	} {
		_, err := Identities(c.data, c.password, c.password)
		assert.ErrorContains(t, err, c.want)
	}
}

func FuzzStore(f *testing.F) {
	me := issue(f, "me", nil)
	f.Add(newJKS(f, me, me.certificate.Raw, "", ""))
	for _, encoder := range []*pkcs12.Encoder{pkcs12.Passwordless, pkcs12.Modern2023.WithIterations(1), pkcs12.LegacyRC2.WithIterations(1)} {
		data, err := encoder.Encode(me.key, me.certificate, nil, "")
		require.NoError(f, err)
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		identities, err := Identities(data, "", "")
		require.Equal(t, err == nil, len(identities) > 0)
	})
}
