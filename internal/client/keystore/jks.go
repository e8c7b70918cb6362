package keystore

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"strings"

	jks "github.com/pavlo-v-chernykh/keystore-go/v4"
	"golang.org/x/text/encoding/charmap"
)

type jksStore struct{ jks.KeyStore }

func openJKS(data []byte, password string) (store, error) {
	encoded, err := jksPassword(password)
	if err != nil {
		return nil, err
	}
	s := jksStore{jks.New(jks.WithOrderedAliases(), jks.WithCaseExactAliases())}
	switch err := s.Load(bytes.NewReader(data), encoded); {
	case isWrongDigest(err) && password != "":
		return nil, ErrPassword
	case err != nil && !isWrongDigest(err): // the digest comes last, so the entries are there without it
		return nil, errDamaged
	}
	return s, nil
}

// jksPassword encodes a password for the library, which takes each byte for a character.
func jksPassword(password string) ([]byte, error) {
	encoded, err := charmap.ISO8859_1.NewEncoder().Bytes([]byte(password))
	if err != nil {
		return nil, errors.New("the password is wrong, or has characters beyond Latin-1, which nekton cannot use with a JKS store")
	}
	return encoded, nil
}

// isWrongDigest goes by the text, since the library's error has no type.
func isWrongDigest(err error) bool {
	return err != nil && strings.HasSuffix(err.Error(), "got invalid digest")
}

// trusted is what Java trusts: the trusted entries, and each key's own certificate.
func (s jksStore) trusted() []*x509.Certificate {
	var entries []jks.Certificate
	for _, alias := range s.Aliases() {
		if entry, err := s.GetTrustedCertificateEntry(alias); err == nil {
			entries = append(entries, entry.Certificate)
		} else if chain, _ := s.GetPrivateKeyEntryCertificateChain(alias); len(chain) > 0 {
			entries = append(entries, chain[0])
		}
	}
	return parseCertificates(entries)
}

func (s jksStore) identities(keyPassword string) (identities []tls.Certificate, _ error) {
	encoded, err := jksPassword(keyPassword)
	if err != nil {
		return nil, err
	}
	for _, alias := range s.Aliases() {
		entry, err := s.GetPrivateKeyEntry(alias, encoded)
		switch {
		case errors.Is(err, jks.ErrWrongEntryType):
			continue
		case isWrongDigest(err):
			return nil, ErrKeyPassword
		case err != nil:
			return nil, errDamaged
		}
		key, err := x509.ParsePKCS8PrivateKey(entry.PrivateKey)
		if err != nil {
			return nil, errKeyType
		}
		found, err := identity(key, parseCertificates(entry.CertificateChain))
		if err != nil {
			return nil, err
		}
		identities = append(identities, found)
	}
	return identities, nil
}

// parseCertificates leaves out what Go cannot parse. Many trust stores began as a copy
// of Java's own, some of whose old roots break today's rules.
func parseCertificates(entries []jks.Certificate) (certificates []*x509.Certificate) {
	for _, entry := range entries {
		if c, err := x509.ParseCertificate(entry.Content); err == nil {
			certificates = append(certificates, c)
		}
	}
	return certificates
}
