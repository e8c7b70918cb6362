package keystore

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha1"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/binary"
	"slices"
	"unicode/utf16"
)

// The outer layers of a PKCS#12 file, as RFC 7292 names them.
type (
	pfx struct {
		Version  int
		AuthSafe contentInfo
		MacData  asn1.RawValue `asn1:"optional"`
	}
	contentInfo struct {
		Type    asn1.ObjectIdentifier
		Content asn1.RawValue `asn1:"tag:0,explicit"`
	}
	safeBag struct {
		Type  asn1.ObjectIdentifier
		Value asn1.RawValue `asn1:"tag:0,explicit"`
	}
	macData struct {
		Mac  digestInfo
		Salt []byte
	}
	digestInfo struct {
		Algorithm pkix.AlgorithmIdentifier
		Digest    []byte
	}
)

var (
	oidData           = asn1.ObjectIdentifier{1, 2, 840, 113549, 1, 7, 1}
	oidX509           = asn1.ObjectIdentifier{1, 2, 840, 113549, 1, 9, 22, 1}
	oidKeyBag         = asn1.ObjectIdentifier{1, 2, 840, 113549, 1, 12, 10, 1, 1}
	oidShroudedKeyBag = asn1.ObjectIdentifier{1, 2, 840, 113549, 1, 12, 10, 1, 2}
	oidCertBag        = asn1.ObjectIdentifier{1, 2, 840, 113549, 1, 12, 10, 1, 3}
	oidSHA1           = asn1.ObjectIdentifier{1, 3, 14, 3, 2, 26}
)

// splitPFX returns the parts that hold a file's certificates, and the bags of its
// keys. Certificates are encrypted as a part, and each key within its bag.
func splitPFX(data []byte) (certificates []contentInfo, keys []safeBag, _ error) {
	var file pfx
	if _, err := asn1.Unmarshal(data, &file); err != nil {
		return nil, nil, err
	}
	parts, err := contentOf[contentInfo](file.AuthSafe)
	if err != nil {
		return nil, nil, err
	}
	for _, part := range parts {
		if !part.Type.Equal(oidData) {
			certificates = append(certificates, part)
			continue
		}
		bags, err := contentOf[safeBag](part)
		if err != nil {
			return nil, nil, err
		}
		for _, bag := range bags {
			switch {
			case bag.Type.Equal(oidKeyBag), bag.Type.Equal(oidShroudedKeyBag):
				keys = append(keys, bag)
			case bag.Type.Equal(oidCertBag):
				certificates = append(certificates, plainPart(bag))
			}
		}
	}
	return certificates, keys, nil
}

// joinPFX makes a file of parts. It never leaves the process, and has a MAC only because
// the library demands one. So the MAC is the simplest there is: one round, and no salt.
func joinPFX(password string, parts ...contentInfo) []byte {
	var secret []byte
	for _, unit := range utf16.Encode([]rune(password + "\x00")) {
		secret = binary.BigEndian.AppendUint16(secret, unit)
	}
	const block, macKeyID = sha1.BlockSize, 3 // RFC 7292, appendix B
	wholeBlocks := bytes.Repeat(secret, block)[:(len(secret)+block-1)/block*block]
	key := sha1.Sum(slices.Concat(bytes.Repeat([]byte{macKeyID}, block), wholeBlocks))
	mac := hmac.New(sha1.New, key[:])
	mac.Write(der(parts))
	digest := digestInfo{pkix.AlgorithmIdentifier{Algorithm: oidSHA1}, mac.Sum(nil)}
	return der(pfx{Version: 3, AuthSafe: plainPart(parts...), MacData: asn1.RawValue{FullBytes: der(macData{Mac: digest})}})
}

// plainPart holds a list without encryption.
func plainPart[T any](items ...T) contentInfo {
	return contentInfo{Type: oidData, Content: explicit(der(der(items)))}
}

// contentOf returns the list in a plainPart.
func contentOf[T any](part contentInfo) (items []T, err error) {
	var content []byte
	if _, err = asn1.Unmarshal(part.Content.Bytes, &content); err == nil {
		_, err = asn1.Unmarshal(content, &items)
	}
	return items, err
}

func certificateBag(c *x509.Certificate) safeBag {
	return safeBag{Type: oidCertBag, Value: explicit(der(safeBag{Type: oidX509, Value: explicit(der(c.Raw))}))}
}

func explicit(content []byte) asn1.RawValue {
	return asn1.RawValue{Class: asn1.ClassContextSpecific, IsCompound: true, Bytes: content}
}

// der encodes a value. If it cannot, the result is empty, which the library then refuses.
func der[T any](value T) []byte {
	encoded, _ := asn1.Marshal(value)
	return encoded
}
