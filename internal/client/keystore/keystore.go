// Package keystore reads Java's key stores, JKS and PKCS#12. Like Java, it tells
// them apart by their content and not by their name.
package keystore

import (
	"bytes"
	"crypto"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"slices"
)

// The errors that name a password.
var (
	ErrPassword    = errors.New("the password is wrong, or the store is damaged")
	ErrKeyPassword = errors.New("the store opens, but the password for its key is wrong; key_password gives that, and defaults to the store's")
	ErrNoPassword  = errors.New("the store needs a password")
)

var errDamaged = errors.New("the file is cut short or damaged, or is neither a JKS nor a PKCS#12 store")

// store is an opened store, whose private keys are still encrypted.
type store interface {
	trusted() []*x509.Certificate
	identities(keyPassword string) ([]tls.Certificate, error)
}

// Trusted returns the certificates of a trust store. As in Java, a JKS store can be
// read without its password, which only guards it against changes.
func Trusted(data []byte, password string) ([]*x509.Certificate, error) {
	s, err := open(data, password)
	if err != nil {
		return nil, err
	}
	certificates := s.trusted()
	if len(certificates) == 0 {
		return nil, errors.New("the store holds no certificate")
	}
	return certificates, nil
}

// Identities returns each private key of a key store, with its chain of certificates.
func Identities(data []byte, password, keyPassword string) ([]tls.Certificate, error) {
	s, err := open(data, password)
	if err != nil {
		return nil, err
	}
	identities, err := s.identities(keyPassword)
	switch {
	case errors.Is(err, ErrKeyPassword) && keyPassword == "":
		return nil, ErrNoPassword
	case err == nil && len(identities) == 0:
		return nil, errors.New("the store holds no private key; if it is a trust store, name it in trust_store")
	}
	return identities, err
}

func open(data []byte, password string) (store, error) {
	switch {
	case bytes.HasPrefix(data, []byte("\xfe\xed\xfe\xed")):
		return openJKS(data, password)
	case bytes.HasPrefix(data, []byte("\xce\xce\xce\xce")):
		return nil, errors.New("this is a JCEKS store; convert it with keytool -importkeystore -deststoretype PKCS12")
	case bytes.Contains(data, []byte("-----BEGIN ")):
		return nil, errors.New("this is a PEM file and not a store; name it in tls.root_cas_file or tls.client_certs")
	}
	return openPKCS12(data, password)
}

// identity finds a key's certificate among others, and then the issuers above it.
func identity(key crypto.PrivateKey, certificates []*x509.Certificate) (tls.Certificate, error) {
	signer, ok := key.(crypto.Signer)
	if !ok {
		return tls.Certificate{}, errKeyType
	}
	var leaf *x509.Certificate
	for _, c := range certificates {
		public, ok := c.PublicKey.(interface{ Equal(crypto.PublicKey) bool })
		if ok && public.Equal(signer.Public()) && (leaf == nil || c.NotAfter.After(leaf.NotAfter)) {
			leaf = c
		}
	}
	if leaf == nil {
		return tls.Certificate{}, errors.New("the store has no certificate for its private key")
	}
	found := tls.Certificate{PrivateKey: key, Leaf: leaf}
	for left, last := slices.Clone(certificates), leaf; ; {
		found.Certificate = append(found.Certificate, last.Raw)
		left = slices.DeleteFunc(left, last.Equal)
		issuer := slices.IndexFunc(left, func(c *x509.Certificate) bool { return issued(c, last) })
		if issuer < 0 || bytes.Equal(last.RawIssuer, last.RawSubject) {
			return found, nil
		}
		last = left[issuer]
	}
}

var errKeyType = errors.New("the private key is not of a type that TLS can use: RSA, EC or Ed25519")

// issued goes by names and key ids. Checking the signature is the server's job.
func issued(issuer, c *x509.Certificate) bool {
	idsKnown := len(issuer.SubjectKeyId) > 0 && len(c.AuthorityKeyId) > 0
	return bytes.Equal(issuer.RawSubject, c.RawIssuer) && (!idsKnown || bytes.Equal(issuer.SubjectKeyId, c.AuthorityKeyId))
}
