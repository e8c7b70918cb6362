package convert

import (
	"regexp"
	"strings"
)

var (
	secretKey = regexp.MustCompile(`(?i)pass(?:word|wd|phrase)|secret|(?:pwd|token|salt|credentials?|user\.info|authorization|` +
		`(?:authorization|client|api|access|private|keystore|account|license)[._-]?key)$`)
	// A JAAS text, a JDBC URL or a URL, whose secret is only a part of it.
	secretOption = regexp.MustCompile(`(?i)(?:pass\w*|pwd|secret|token)\s*=\s*["']?[^"'\s;&]|` +
		`//[^/?#:@]+@|//[^?#]*:[^?#@]+@|[?&][^=&]*(?:token|key|secret|sig|auth|cred|code)[^=&]*=[^&]`)
	// What may stand beside a reference without being secret, as in "AppKey ${…}" and "user:${…}".
	besideReference = regexp.MustCompile(`(?i)^["\s]*(?:appkey|bearer|basic|[^:]*:)?["\s]*$`)
	anyReference    = regexp.MustCompile(`\$\{[\w.-]+(?::[^}]*)?\}`)
)

// IsSecretKey reports whether a key's whole value is a secret.
func IsSecretKey(key string) bool { return secretKey.MatchString(key) }

// HoldsSecret reports whether a setting has a secret written into it, rather than
// only references to secrets.
func HoldsSecret(key, value string) bool {
	literal := anyReference.ReplaceAllStringFunc(value, func(whole string) string {
		if provider, _, hasPath := strings.Cut(whole[2:], ":"); hasPath && !onlyPoints(provider, whole) {
			return whole
		}
		return ""
	})
	switch value := strings.TrimSpace(value); {
	case value == "", strings.EqualFold(value, "true"), strings.EqualFold(value, "false"):
		return false
	case !IsSecretKey(key):
		return secretOption.MatchString(literal)
	}
	return literal == value || !besideReference.MatchString(literal)
}
