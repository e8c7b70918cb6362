package kafka

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/redpanda-data/benthos/v4/public/service"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/oauth"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/golang-jwt/jwt/v5"

	httpclient "github.com/nekton/nekton/internal/client/http"
	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/plugin"
)

const (
	saslNone     = "none"
	saslPlain    = "PLAIN"
	saslScram256 = "SCRAM-SHA-256"
	saslScram512 = "SCRAM-SHA-512"
	saslOAuth    = "OAUTHBEARER"

	tokenTimeout     = 10 * time.Second
	tokenIdleTimeout = 90 * time.Second
)

var mechanisms = []string{saslNone, saslPlain, saslScram256, saslScram512, saslOAuth}

func saslField() *service.ConfigField {
	return service.NewObjectField("sasl",
		service.NewStringEnumField("mechanism", mechanisms...).Description("How to authenticate.").Default(saslNone),
		service.NewStringField("username").Description("For PLAIN and SCRAM. With `token_url`, the OAuth client id.").Default(""),
		service.NewStringField("password").Description("For PLAIN and SCRAM. With `token_url`, the OAuth client secret.").Default("").Secret(),
		service.NewStringField("token").Description("For OAUTHBEARER: a fixed token.").Default("").Secret(),
		service.NewStringField("token_url").Description("For OAUTHBEARER: where to get and renew tokens with the client credentials grant.").Default(""),
		service.NewStringListField("scopes").Description("The scopes to ask `token_url` for.").Default([]string{}),
		service.NewStringMapField("extensions").Description("For OAUTHBEARER: SASL extensions.").Default(map[string]any{}),
	).Description("SASL authentication. PLAIN and OAUTHBEARER send their secret as it is, so use them with `tls`.").Advanced()
}

func readSASL(c plugin.Config) sasl.Mechanism {
	switch plugin.Enum(c, "mechanism", mechanisms...) {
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
	grant := clientcredentials.Config{
		TokenURL: c.NonBlank("token_url"), ClientID: c.NonBlank("username"), ClientSecret: password(c), Scopes: c.Names("scopes"),
	}
	client := httpclient.New(httpclient.Options{HTTP2: true, ConnectTimeout: tokenTimeout, RequestTimeout: tokenTimeout, IdleTimeout: tokenIdleTimeout})
	tokens := oauth2.ReuseTokenSource(nil, expiringTokens{&grant, client})
	return oauth.Oauth(func(context.Context) (oauth.Auth, error) {
		token, err := tokens.Token()
		if err != nil {
			return oauth.Auth{}, tokenError(err)
		}
		return oauth.Auth{Token: token.AccessToken, Extensions: extensions}, nil
	})
}

// expiringTokens fetches tokens that all have an expiry. A server may leave out
// expires_in, and the library would then keep its token for ever.
type expiringTokens struct {
	grant  *clientcredentials.Config
	client *http.Client
}

func (e expiringTokens) Token() (*oauth2.Token, error) {
	token, err := e.grant.Token(context.WithValue(context.Background(), oauth2.HTTPClient, e.client))
	if err == nil && token.Expiry.IsZero() {
		token.Expiry = time.Now() // so that an opaque token is fetched for each connection
		var claims jwt.RegisteredClaims
		if _, _, err := jwt.NewParser().ParseUnverified(token.AccessToken, &claims); err == nil && claims.ExpiresAt != nil {
			token.Expiry = claims.ExpiresAt.Time
		}
	}
	return token, err
}

// tokenError leaves out the response's body, which may echo the credentials.
func tokenError(err error) error {
	refusal, ok := errors.AsType[*oauth2.RetrieveError](err)
	if !ok {
		// The tls fields are for the brokers alone.
		return fault.Connection(fmt.Errorf("sasl.token_url: %w", err), fault.TLSFields{Roots: "the system's root certificates", Address: "sasl.token_url"})
	}
	err = fmt.Errorf("sasl.token_url answered %s", refusal.Response.Status)
	// OAuth refuses a client or a scope with 400.
	if status := refusal.Response.StatusCode; status == http.StatusBadRequest || fault.KindOfStatus(status) == fault.KindFatal {
		return fault.Fatal(fmt.Errorf("%w; check the username and password", err))
	}
	return err
}
