package plugin

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/client/keystore"
	"github.com/nekton/nekton/internal/client/tlsconfig"
)

// TrustStoreField stands beside a TLS field. One named "x_tls" has "x_trust_store".
func TrustStoreField(tlsField string) *service.ConfigField {
	return service.NewObjectField(beside(tlsField, "trust_store"),
		service.NewStringField("path").Description("A JKS or PKCS#12 file. It is read again when it changes.").Default(""),
		service.NewStringField("password").Description("The store's password. A JKS store can be read without it.").Default("").Secret(),
	).Description("A Java store of the certificate authorities to trust, in place of the system's.").Advanced()
}

// KeyStoreField stands beside TrustStoreField.
func KeyStoreField(tlsField string) *service.ConfigField {
	return service.NewObjectField(beside(tlsField, "key_store"),
		service.NewStringField("path").Description("A JKS or PKCS#12 file. It is read again when it changes.").Default(""),
		service.NewStringField("password").Description("The store's password.").Default("").Secret(),
		service.NewStringField("key_password").Description("The private key's password. If empty, it is the store's.").Default("").Secret(),
	).Description("A Java store with the client's certificate and private key.").Advanced()
}

func beside(tlsField, store string) string { return strings.TrimSuffix(tlsField, "tls") + store }

// TLS reads a field made by service.NewTLSToggledField, and the stores beside it.
// It is nil when off.
func (c Config) TLS(name string) *tlsconfig.Source {
	f := c.tlsFields(name)
	if !f.usePEM && f.hasStores() {
		c.In(name).Failf("enabled", "must be true for %s and %s to be used", f.trust.name, f.keys.name)
	}
	return f.watch(c)
}

// HTTPS is TLS for a client whose URL decides whether TLS is used, and so for a field
// made by service.NewTLSField too. It is nil if Go's defaults apply.
func (c Config) HTTPS(name string) *tlsconfig.Source { return c.tlsFields(name).watch(c) }

// tlsFields are a TLS field and its stores.
type tlsFields struct {
	name        string
	parsed      *service.ParsedConfig
	usePEM      bool // whether Benthos's own field counts
	pemFiles    []string
	trust, keys storeFields
}

type storeFields struct{ name, path, password, keyPassword string }

func (c Config) tlsFields(name string) tlsFields {
	in := c.In(name)
	f := tlsFields{
		name: name, parsed: c.Parsed, usePEM: in.Bool("enabled") || !in.Has("enabled"),
		trust: c.storeFields(beside(name, "trust_store")), keys: c.storeFields(beside(name, "key_store")),
	}
	if f.usePEM {
		f.pemFiles = []string{in.String("root_cas_file")}
		for _, pair := range in.Objects("client_certs") {
			f.pemFiles = append(f.pemFiles, pair.String("cert_file"), pair.String("key_file"))
		}
	}
	return f
}

func (c Config) storeFields(name string) storeFields {
	in := c.In(name)
	password := func(field string) string { return strings.TrimRight(in.String(field), "\r\n") } // a block scalar ends in one
	s := storeFields{name, strings.TrimSpace(in.String("path")), password("password"), cmp.Or(password("key_password"), password("password"))}
	if s.path == "" && s.keyPassword != "" && !c.linting {
		in.Failf("path", "is required with a password")
	}
	return s
}

func (f tlsFields) hasStores() bool { return f.trust.path != "" || f.keys.path != "" }

func (f tlsFields) watch(c Config) *tlsconfig.Source {
	if !f.usePEM && !f.hasStores() {
		return nil
	}
	if c.linting { // which may lack the passwords
		f.trust.path, f.keys.path = "", ""
	}
	files := slices.DeleteFunc(append(f.pemFiles, f.trust.path, f.keys.path), func(path string) bool { return path == "" })
	source, err := tlsconfig.Watch(files, f.load, func(err error) {
		if log := c.Parsed.Resources().Logger(); err != nil {
			log.Warnf("Keeping the certificates in use, since the changed ones cannot be read: %s%v", c.prefix, err)
		} else {
			log.Infof("New connections use the changed certificates in %s", strings.Join(files, ", "))
		}
	})
	if err != nil {
		c.record(err)
		return tlsconfig.Fixed(newTLSConfig())
	}
	if source.Config() == nil {
		return nil
	}
	return source
}

func newTLSConfig() *tls.Config { return &tls.Config{MinVersion: tls.VersionTLS12} }

// load reads the files. Its error starts with the name of the field at fault.
func (f tlsFields) load() (*tls.Config, error) {
	config, err := f.loadPEM()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.name, err)
	}
	if f.trust.path != "" {
		authorities, err := readStore(f.trust, func(data []byte) ([]*x509.Certificate, error) { return keystore.Trusted(data, f.trust.password) })
		if err != nil {
			return nil, err
		}
		config.RootCAs = cmp.Or(config.RootCAs, x509.NewCertPool())
		for _, authority := range authorities {
			config.RootCAs.AddCert(authority)
		}
	}
	if f.keys.path != "" {
		identities, err := readStore(f.keys, func(data []byte) ([]tls.Certificate, error) {
			return keystore.Identities(data, f.keys.password, f.keys.keyPassword)
		})
		if err != nil {
			return nil, err
		}
		config.Certificates = append(config.Certificates, identities...)
	}
	return config, nil
}

// loadPEM returns nil if nothing is set, not even "enabled".
func (f tlsFields) loadPEM() (config *tls.Config, err error) {
	if f.usePEM {
		config, err = f.parsed.FieldTLS(f.name)
	}
	if config == nil && (f.hasStores() || f.parsed.Contains(f.name, "enabled")) {
		config = newTLSConfig()
	}
	return config, err
}

func readStore[T any](s storeFields, read func([]byte) ([]T, error)) ([]T, error) {
	data, err := os.ReadFile(s.path)
	if err != nil {
		return nil, fmt.Errorf("%s.path: %w", s.name, err)
	}
	entries, err := read(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %s: %w", s.name, s.path, err)
	}
	return entries, nil
}
