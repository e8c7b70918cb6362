package pipeline

import (
	"cmp"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"gopkg.in/yaml.v3"
)

// scrubbed takes a secret's place. Benthos's own mark has the same word in it.
const scrubbed = "SECRET_SCRUBBED"

// shortestRedacted keeps a secret such as "admin" from blanking out ordinary words.
const shortestRedacted = 8

var (
	// For variables, and for fields that are not marked as secret, such as a template's.
	secretName   = regexp.MustCompile(`(?i)(?:^|[_-])(?:password|password_hash|passphrase|secret|token|salt|authorization|api_?key|private_key|dsn)$`)
	publicHeader = regexp.MustCompile(`(?i)^(?:accept|accept-encoding|content-type|content-encoding|user-agent)$`)
	anyURL       = regexp.MustCompile(`\b[a-zA-Z][\w+.-]*://[^\s"]+`)
	urlUser      = regexp.MustCompile(`^[^/]+//(?:[^:/]*:([^/].*)|([^:/]+))@`)
	urlParameter = regexp.MustCompile(`[?&][^=&]+=([^&]+)`)
	authScheme   = regexp.MustCompile(`(?i)^\W*(?:appkey|bearer|basic|token) +([^\s"]+)`)
)

// secrets returns the parts of a value that are secret because of where they stand.
func (v value) secrets() (parts []string) {
	text := v.node.Value
	switch {
	case text == "", v.node.ShortTag() == "!!null", v.Type == "bool", v.Type == "int", v.Type == "float":
		return nil
	case v.Secret, secretName.MatchString(v.Name), v.parent == "headers" && v.Name != v.parent && !publicHeader.MatchString(v.Name):
		return []string{text}
	}
	for _, address := range anyURL.FindAllString(text, -1) {
		if user := urlUser.FindStringSubmatch(address); user != nil {
			parts = append(parts, cmp.Or(user[1], user[2]))
		}
		for _, parameter := range urlParameter.FindAllStringSubmatch(address, -1) {
			if !strings.HasPrefix(parameter[1], "${!") {
				parts = append(parts, parameter[1])
			}
		}
	}
	return parts
}

// knownSecrets are those of every file that a Loader has read.
type knownSecrets struct {
	mu       sync.Mutex
	anywhere map[string]bool   // secret by their origin, in whatever field they stand
	redacted map[string]string // each spelling, and what replaces it
	replacer *strings.Replacer // nil when out of date
}

func (k *knownSecrets) addAnywhere(secret string) {
	k.add(secret)
	k.mu.Lock()
	defer k.mu.Unlock()
	k.anywhere[secret] = true
}

func (k *knownSecrets) add(secret string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.redacted == nil {
		k.redacted, k.anywhere = map[string]string{}, map[string]bool{}
	}
	quoted := strconv.Quote(secret)
	unescaped, _ := url.QueryUnescape(secret) // or else empty
	forms := []string{secret, quoted[1 : len(quoted)-1], url.QueryEscape(secret), unescaped}
	if match := authScheme.FindStringSubmatch(secret); match != nil {
		forms = append(forms, match[1])
	}
	for _, form := range forms {
		if len(form) >= shortestRedacted && k.redacted[form] == "" {
			k.redacted[form], k.replacer = scrubbed, nil
		}
	}
}

// IsSecretName reports whether a variable's name says that it holds a secret.
func IsSecretName(name string) bool { return secretName.MatchString(name) }

// AddSecret has Redact remove a secret that came from elsewhere.
func (l *Loader) AddSecret(secret string) { l.secrets.addAnywhere(secret) }

// Redact removes from a message the secrets of every file that has been loaded.
func (l *Loader) Redact(message string) string {
	k := &l.secrets
	k.mu.Lock()
	if k.replacer == nil {
		k.replacer = newReplacer(k.redacted)
	}
	replacer := k.replacer
	k.mu.Unlock()
	return replacer.Replace(message)
}

// Redacting returns a writer that redacts each write.
func (l *Loader) Redacting(w io.Writer) io.Writer { return redactingWriter{l, w} }

type redactingWriter struct {
	loader *Loader
	to     io.Writer
}

func (w redactingWriter) Write(text []byte) (int, error) {
	_, err := io.WriteString(w.to, w.loader.Redact(string(text)))
	return len(text), err
}

// newReplacer prefers the longest match, since one secret may start with another.
func newReplacer(replacements map[string]string) *strings.Replacer {
	var pairs []string
	for _, old := range slices.SortedFunc(maps.Keys(replacements), func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) }) {
		pairs = append(pairs, old, replacements[old])
	}
	return strings.NewReplacer(pairs...)
}

var markKey = rand.Text()

// markOf names a secret without revealing it. So a mark that comes back finds its
// secret wherever an edit has moved it, and never finds another.
func markOf(secret string) string {
	mac := hmac.New(sha256.New, []byte(markKey))
	mac.Write([]byte(secret))
	return fmt.Sprintf("%s_%x", scrubbed, mac.Sum(nil)[:6])
}

// Hidden returns a file's config with a mark in place of each secret.
func (l *Loader) Hidden(f *File) *yaml.Node {
	replaced, _ := l.hide(f)
	return clone(f.root, replaced)
}

// hide returns the text to show for each value that has a secret, and each mark's secret.
func (l *Loader) hide(f *File) (replaced map[*yaml.Node]string, secrets map[string]string) {
	l.secrets.mu.Lock()
	anywhere := slices.Collect(maps.Keys(l.secrets.anywhere))
	l.secrets.mu.Unlock()
	var expanded []string // a template's field is as secret as the place where it ends up
	for _, v := range f.values {
		if v.depth > 0 {
			expanded = append(expanded, v.secrets()...)
		}
	}
	replaced, secrets = map[*yaml.Node]string{}, map[string]string{}
	for _, v := range f.values {
		text, parts := v.node.Value, v.secrets()
		for _, secret := range anywhere {
			if v.node.ShortTag() == "!!str" && (secret == text || len(secret) >= 4 && strings.Contains(text, secret)) {
				parts = append(parts, secret)
			}
		}
		if v.inTemplateFields() && slices.ContainsFunc(expanded, func(secret string) bool {
			return strings.Contains(secret, text) || strings.Contains(text, secret)
		}) {
			parts = append(parts, text)
		}
		marks := map[string]string{}
		for _, part := range parts {
			if part != "" && !strings.Contains(part, scrubbed) {
				marks[part] = markOf(part)
				secrets[marks[part]] = part
			}
		}
		if len(marks) > 0 {
			replaced[v.node] = newReplacer(marks).Replace(text)
		}
	}
	return replaced, secrets
}
