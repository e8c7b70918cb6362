// Package registry reads the settings that reach a schema registry.
package registry

import (
	"net/url"
	"strings"
	"time"
	"unicode"

	"github.com/redpanda-data/benthos/v4/public/service"

	httpclient "github.com/nekton/nekton/internal/client/http"
	"github.com/nekton/nekton/internal/client/schemaregistry"
	"github.com/nekton/nekton/internal/plugin"
)

// Field is the field that Read reads.
func Field(description string) *service.ConfigField {
	return service.NewObjectField("registry",
		service.NewStringField("url").
			Description("The registry's address. Several, separated by commas, are tried in order.").
			Example("http://localhost:8081").Default(""),
		service.NewStringField("username").Description("For basic authentication.").Default(""),
		service.NewStringField("password").Description("For basic authentication.").Default("").Secret(),
		service.NewStringField("user_info").Description("`USERNAME:PASSWORD` as one secret, in place of those two fields.").Default("").Secret().Advanced(),
		service.NewStringField("bearer_token").Description("For bearer authentication.").Default("").Secret(),
		service.NewObjectField("oauth",
			service.NewStringField("token_url").Description("Where to get tokens. It is reached with `tls`.").Default(""),
			service.NewStringField("client_id").Description("The OAuth client's id.").Default(""),
			service.NewStringField("client_secret").Description("Its secret.").Default("").Secret(),
			service.NewStringListField("scopes").Description("The scopes to ask for.").Default([]string{}),
		).Description("OAuth client credentials. A token is renewed before it expires, and once if the registry answers 401.").Advanced(),
		service.NewStringField("logical_cluster").Description("With a token for Confluent Cloud: the registry's id, sent as `target-sr-cluster`.").Example("lsrc-abc123").Default("").Advanced(),
		service.NewStringField("identity_pool_id").Description("With a token for Confluent Cloud: sent as `Confluent-Identity-Pool-Id`.").Example("pool-abcd").Default("").Advanced(),
		service.NewDurationField("timeout").Description("How long to wait for an answer before trying again.").Default("10s").Advanced(),
		service.NewTLSField("tls").Description("Certificates for an `https` address. The system's roots are trusted by default."),
		plugin.TrustStoreField("tls"),
		plugin.KeyStoreField("tls"),
	).Description(description)
}

// Read returns a client that has not connected yet.
func Read(c plugin.Config) *schemaregistry.Client {
	in := c.In("registry")
	username, password := in.String("username"), in.String("password")
	if both := in.String("user_info"); both != "" {
		if username+password != "" {
			in.Failf("user_info", "cannot be set together with username or password")
		}
		username, password, _ = strings.Cut(both, ":")
	}
	client, err := schemaregistry.NewClient(schemaregistry.Settings{
		URLs:           strings.FieldsFunc(in.String("url"), func(c rune) bool { return c == ',' || unicode.IsSpace(c) }),
		Username:       strings.TrimSpace(username),
		Password:       strings.TrimRight(password, "\r\n"), // a block scalar ends in one
		BearerToken:    strings.TrimSpace(in.String("bearer_token")),
		OAuth:          readOAuth(in.In("oauth")),
		LogicalCluster: strings.TrimSpace(in.String("logical_cluster")),
		IdentityPool:   strings.TrimSpace(in.String("identity_pool_id")),
		TLS:            in.HTTPS("tls"),
		Timeout:        in.Duration("timeout", time.Millisecond),
	})
	c.Check("registry", err)
	return client
}

func readOAuth(c plugin.Config) *httpclient.Grant {
	grant := &httpclient.Grant{
		TokenURL: strings.TrimSpace(c.String("token_url")), ClientID: strings.TrimSpace(c.String("client_id")),
		ClientSecret: strings.TrimRight(c.String("client_secret"), "\r\n"), Scopes: plugin.Field(c, "scopes", c.Parsed.FieldStringList),
		URLField: "registry.oauth.token_url", CredentialFields: "registry.oauth.client_id, client_secret and scopes", RootsField: "registry.tls.root_cas_file or registry.trust_store",
	}
	if grant.TokenURL+grant.ClientID+grant.ClientSecret == "" {
		return nil
	}
	if u, err := url.Parse(grant.TokenURL); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		c.Failf("token_url", "must look like https://host/token")
	}
	if grant.ClientID == "" {
		c.Failf("client_id", "is needed with token_url")
	}
	return grant
}
