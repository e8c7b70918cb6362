package keystore

import (
	"bytes"
	"crypto/ed25519"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"slices"
	"strings"

	"software.sslmate.com/src/go-pkcs12"
)

// pkcs12Store holds a store's certificates, and its keys as they are stored.
//
// go-pkcs12 reads a store of trusted certificates alone, or of one key that has the
// store's password. Java also writes several keys, keys beside trusted certificates, and
// keys with a password of their own. So the store is taken apart, and the library is given
// each piece as a store of the one-key kind. All decryption is still the library's.
type pkcs12Store struct {
	certificates []*x509.Certificate
	keys         []safeBag
	password     string
}

func openPKCS12(data []byte, password string) (store, error) {
	certificates, keys, err := splitPFX(data)
	if err != nil {
		return nil, errDamaged
	}
	// The library checks the password first, whatever it then makes of the content.
	if _, err := pkcs12.DecodeTrustStore(data, password); errors.Is(err, pkcs12.ErrIncorrectPassword) {
		if password == "" {
			return nil, ErrNoPassword
		}
		return nil, ErrPassword
	}
	s := pkcs12Store{keys: keys, password: password}
	for _, part := range certificates {
		_, first, rest, err := pkcs12.DecodeChain(joinPFX(password, part, plainPart(placeholderKey())), password)
		if err != nil {
			return nil, fmt.Errorf("the store's certificates cannot be read: %w", err)
		}
		s.certificates = append(append(s.certificates, first), rest...)
	}
	return s, nil
}

// placeholderKey completes a store that has only certificates.
func placeholderKey() safeBag {
	der, _ := x509.MarshalPKCS8PrivateKey(ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))) // it knows the type
	return safeBag{Type: oidKeyBag, Value: explicit(der)}
}

// trusted leaves out the issuers in a key's chain, as Java does. One that is also a trusted
// entry is in the store twice. A key with a password of its own hides which chain is its.
func (s pkcs12Store) trusted() []*x509.Certificate {
	trusted := slices.Clone(s.certificates)
	identities, _ := s.identities(s.password)
	for _, identity := range identities {
		for _, issuer := range identity.Certificate[1:] {
			if i := slices.IndexFunc(trusted, func(c *x509.Certificate) bool { return bytes.Equal(c.Raw, issuer) }); i >= 0 {
				trusted = slices.Delete(trusted, i, i+1)
			}
		}
	}
	return trusted
}

func (s pkcs12Store) identities(keyPassword string) (identities []tls.Certificate, _ error) {
	if len(s.certificates) == 0 {
		return nil, errors.New("the store holds no certificate")
	}
	for _, bag := range s.keys {
		key, _, _, err := pkcs12.DecodeChain(joinPFX(keyPassword, plainPart(bag, certificateBag(s.certificates[0]))), keyPassword)
		switch {
		case err == nil:
		case strings.Contains(err.Error(), "parsing PKCS#8"): // the library's errors have no types here
			return nil, errKeyType
		case strings.Contains(err.Error(), "not supported"):
			return nil, fmt.Errorf("the store's key cannot be read: %w", err)
		default:
			return nil, ErrKeyPassword
		}
		found, err := identity(key, s.certificates)
		if err != nil {
			return nil, err
		}
		identities = append(identities, found)
	}
	return identities, nil
}
