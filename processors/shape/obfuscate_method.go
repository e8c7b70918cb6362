package shape

import (
	"crypto/rand"
	"crypto/sha1"
	"crypto/sha512"
	"encoding/hex"

	"github.com/nekton/nekton/internal/plugin"
)

type method string

const (
	methodFix    method = "fix"
	methodSHA1   method = "sha1"
	methodSHA512 method = "sha512"
)

const longestMask = 2 * sha512.Size

// masker replaces one string. It keeps no state between values.
type masker struct {
	method     method
	salt       string
	randomSalt bool
	twice      bool
}

func readMasker(c plugin.Config) masker {
	m := masker{
		method: plugin.Enum(c, "method", methodFix, methodSHA1, methodSHA512),
		salt:   c.String("salt"),
		twice:  c.Bool("compat"),
	}
	m.randomSalt = m.salt == "" && c.Bool("random_salt")
	switch {
	case m.twice:
		m.salt = ""
	case m.method == methodSHA512 && m.salt == "" && !m.randomSalt:
		c.Failf("salt", "the method sha512 needs a salt, or random_salt: true")
	}
	return m
}

// appendQuoted appends the JSON string that replaces text.
func (m masker) appendQuoted(dst, text []byte) []byte {
	dst = append(dst, '"')
	switch m.method {
	case methodSHA1:
		digest := sha1.Sum(text)
		if m.twice {
			digest = sha1.Sum(digest[:])
		}
		dst = hex.AppendEncode(dst, digest[:])
	case methodSHA512:
		salt := m.salt
		if m.randomSalt {
			salt = rand.Text()
		}
		digest := sha512.Sum512(append([]byte(salt), text...))
		if m.twice {
			digest = sha512.Sum512(digest[:])
		}
		dst = hex.AppendEncode(dst, digest[:])
	default:
		dst = append(dst, "*****"...)
	}
	return append(dst, '"')
}
