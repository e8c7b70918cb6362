package convert

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/nekton/nekton/internal/convert/configfile"
)

// Hidden stands for a secret in a worker's answers, as in Kafka's own logs.
const Hidden = "[hidden]"

const hiddenProvider = "hidden"

// referToHidden makes a reference of each Hidden, so that it too becomes a variable.
func referToHidden(entries []configfile.Entry) []configfile.Entry {
	entries = slices.Clone(entries)
	for i, e := range entries {
		if strings.TrimSpace(e.Value) == Hidden {
			entries[i].Value = "${" + hiddenProvider + ":" + strconv.Itoa(i) + "}"
		}
	}
	return entries
}

// pointer stands in a value for a reference. Those of a worker's providers only say where a secret is.
const pointer = "\x00"

var (
	secretKey = regexp.MustCompile(`(?i)pass(?:word|wd|phrase)|secret|(?:pwd|token|salt|credentials?|user\.info|authorization|` +
		`(?:authorization|client|api|access|private|keystore|account|license)[._-]?key)$`)
	// publicKey ends like a secret one, and is a switch.
	publicKey = regexp.MustCompile(`\.random\.salt$`)
	// In a JAAS text or a URL, the secret is only a part of the value.
	secretPart = regexp.MustCompile(`(?i)(?:pass\w*|pwd|secret|token)\s*=\s*("[^"]*"?|'[^']*'?|[^\s;&]*)|//(?:[^/:@]*:(.+)|([^/:@]+))@|` +
		`[?&][^=&]*(?:token|key|secret|sig|auth|cred|code)[^=&]*=([^&]*)`)
	onlyPointers = regexp.MustCompile(`(?i)^["'\s]*(?:(?:appkey|bearer|basic)\s*\x00)?[\x00"'\s]*$`)
	// As a provider's, or the name of a file in the secrets folder.
	anyReference = regexp.MustCompile(`\$\{(?:[\w.-]+:[^}]*|[A-Z][A-Z0-9_]*)\}`)
)

// IsSecretKey reports whether a key's whole value is a secret.
func IsSecretKey(key string) bool { return secretKey.MatchString(key) && !publicKey.MatchString(key) }

// HoldsSecret reports whether a setting has a secret written into it, rather than
// only references to secrets.
func HoldsSecret(key, value string) bool {
	value = anyReference.ReplaceAllLiteralString(value, pointer)
	if _, password, hasUser := strings.Cut(value, ":"); hasUser && password != "" && strings.HasSuffix(key, "user.info") {
		value = password
	}
	if IsSecretKey(key) {
		return !onlyPointers.MatchString(value)
	}
	for _, match := range secretPart.FindAllStringSubmatch(value, -1) {
		if !onlyPointers.MatchString(strings.Join(match[1:], "")) {
			return true
		}
	}
	return false
}
