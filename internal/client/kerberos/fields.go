package kerberos

import (
	"context"
	"errors"
	"os"
	"strings"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/plugin"
)

// Field is the "kerberos" object. A component adds the fields that name its servers.
func Field(description string, more ...*service.ConfigField) *service.ConfigField {
	return service.NewObjectField("kerberos", append([]*service.ConfigField{
		service.NewStringField("principal").
			Description("Whom to log in as. `_HOST` stands for this machine's name. If empty, it is the only principal in the keytab, or the cache's.").
			Example("nekton@EXAMPLE.COM").Default(""),
		service.NewStringField("keytab").Description("A file with the principal's keys. It is read at each login, so it can be replaced.").Default(""),
		service.NewStringField("credential_cache").
			Description("A file that `kinit` keeps tickets in, in place of `keytab`. With neither, it is `$KRB5CCNAME` or the user's default.").Default(""),
		service.NewStringField("config_file").Description("The `krb5.conf`. If empty, it is `$KRB5_CONFIG` or `/etc/krb5.conf`.").Default(""),
	}, more...)...).Description(description)
}

// Read reads the fields within Field. The Settings are zero if none is set.
func Read(c plugin.Config) Settings {
	path := func(field string) string { return strings.TrimSpace(c.String(field)) }
	s := Settings{Keytab: strings.TrimPrefix(path("keytab"), "FILE:"), CredentialCache: path("credential_cache"), ConfigFile: path("config_file")}
	var err error
	s.Principal, err = ParsePrincipal(c.String("principal"))
	c.Check("principal", err)
	if s.Keytab != "" && s.CredentialCache != "" {
		c.Failf("credential_cache", "cannot be set together with keytab")
	}
	if c.Linting() { // whoever lints may not be allowed to read a keytab
		return s
	}
	// A login reads these again, but only once a server answers.
	if s.Keytab != "" {
		c.Check("keytab", checkKeytab(s.Keytab))
	}
	if s.ConfigFile != "" {
		_, err := readConfig(s.ConfigFile)
		c.Check("config_file", err)
	}
	return s
}

// Open returns the Login that the process's components share for these settings. The
// Login warns through the component that opened it last.
func Open(c plugin.Config, s Settings) *Login {
	l := shared(s)
	if !c.Linting() {
		l.update(func() { l.warn = c.Parsed.Resources().Logger().Warnf })
		if s.Keytab == "" { // a cache's ticket must be renewed in time, even while no server answers
			go func() { _, _ = l.fill(context.Background(), &l.tgt, (*ticket).usable, l.logIn) }() // the first connection reports a failure
		}
	}
	return l
}

func checkKeytab(path string) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if _, err := parseKeytab(data); err != nil {
		return errors.New(path + " " + err.Error())
	}
	return nil
}

// ReadService reads a field that holds a service name or a server's principal.
func ReadService(c plugin.Config, field string) Principal {
	p, err := ParseService(c.String(field))
	c.Check(field, err)
	return p
}
