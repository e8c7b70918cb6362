package kafka

import (
	"context"

	"github.com/redpanda-data/benthos/v4/public/service"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/oauth"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	httpclient "github.com/nekton/nekton/internal/client/http"
	"github.com/nekton/nekton/internal/client/kerberos"
	"github.com/nekton/nekton/internal/plugin"
)

const (
	saslNone     = "none"
	saslPlain    = "PLAIN"
	saslScram256 = "SCRAM-SHA-256"
	saslScram512 = "SCRAM-SHA-512"
	saslOAuth    = "OAUTHBEARER"
	saslGSSAPI   = "GSSAPI"
)

var mechanisms = []string{saslNone, saslPlain, saslScram256, saslScram512, saslOAuth, saslGSSAPI}

func saslField() *service.ConfigField {
	return service.NewObjectField("sasl",
		service.NewStringEnumField("mechanism", mechanisms...).Description("How to authenticate.").Default(saslNone),
		service.NewStringField("username").Description("For PLAIN and SCRAM. With `token_url`, the OAuth client id.").Default(""),
		service.NewStringField("password").Description("For PLAIN and SCRAM. With `token_url`, the OAuth client secret.").Default("").Secret(),
		service.NewStringField("token").Description("For OAUTHBEARER: a fixed token.").Default("").Secret(),
		service.NewStringField("token_url").Description("For OAUTHBEARER: where to get and renew tokens with the client credentials grant.").Default(""),
		service.NewStringListField("scopes").Description("The scopes to ask `token_url` for.").Default([]string{}),
		service.NewStringMapField("extensions").Description("For OAUTHBEARER: SASL extensions.").Default(map[string]any{}),
		kerberos.Field("For GSSAPI. See [Secured clusters](../secured-clusters.md).",
			service.NewStringField("service_name").Description("The first part of the brokers' principals, or a whole one in which `_HOST` stands for the broker.").Default("kafka")),
	).Description("SASL authentication. PLAIN and OAUTHBEARER send their secret as it is, so use them with `tls`.").Advanced()
}

func readSASL(c plugin.Config) sasl.Mechanism {
	mechanism, login := plugin.Enum(c, "mechanism", mechanisms...), kerberos.Read(c.In("kerberos"))
	if mechanism != saslGSSAPI && login != (kerberos.Settings{}) {
		c.Failf("mechanism", "must be GSSAPI for the kerberos settings to be used")
	}
	switch mechanism {
	case saslGSSAPI:
		return readGSSAPI(c, login)
	case saslPlain:
		return plain.Auth{User: c.NonBlank("username"), Pass: password(c)}.AsMechanism()
	case saslScram256:
		return scram.Auth{User: c.NonBlank("username"), Pass: password(c)}.AsSha256Mechanism()
	case saslScram512:
		return scram.Auth{User: c.NonBlank("username"), Pass: password(c)}.AsSha512Mechanism()
	case saslOAuth:
		return readOAuth(c)
	}
	if c.String("username")+c.String("password")+c.String("token")+c.String("token_url") != "" {
		c.Failf("mechanism", "credentials are set, so choose one of %v", mechanisms[1:])
	}
	return nil
}

func readGSSAPI(c plugin.Config, login kerberos.Settings) sasl.Mechanism {
	if c.String("username")+c.String("password") != "" {
		c.Failf("mechanism", "GSSAPI takes no username or password; set kerberos.principal and kerberos.keytab")
	}
	c = c.In("kerberos")
	c.NonBlank("service_name")
	return gssapi{login: kerberos.Open(c, login), service: kerberos.ReadService(c, "service_name")}
}

func password(c plugin.Config) string {
	c.NonBlank("password")
	return c.String("password") // its spaces count
}

func readOAuth(c plugin.Config) sasl.Mechanism {
	extensions := plugin.Field(c, "extensions", c.Parsed.FieldStringMap)
	if (c.String("token") == "") == (c.String("token_url") == "") {
		c.Failf("mechanism", "OAUTHBEARER needs either token or token_url")
	}
	if c.String("token_url") == "" {
		return oauth.Auth{Token: c.NonBlank("token"), Extensions: extensions}.AsMechanism()
	}
	tokens := httpclient.NewTokens(httpclient.Grant{
		TokenURL: c.NonBlank("token_url"), ClientID: c.NonBlank("username"), ClientSecret: password(c), Scopes: c.Names("scopes"),
		// The tls fields are for the brokers alone.
		URLField: "sasl.token_url", CredentialFields: "the username and password", RootsField: "the system's root certificates",
	}, httpclient.Options{})
	return oauth.Oauth(func(ctx context.Context) (oauth.Auth, error) {
		token, err := tokens.Token(ctx)
		return oauth.Auth{Token: token, Extensions: extensions}, err
	})
}
