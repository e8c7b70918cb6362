// Package registry reads the settings that reach a schema registry.
package registry

import (
	"strings"
	"time"
	"unicode"

	"github.com/redpanda-data/benthos/v4/public/service"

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
		service.NewDurationField("timeout").Description("How long to wait for an answer before trying again.").Default("10s").Advanced(),
		service.NewTLSField("tls").Description("Certificates for an `https` address. The system's roots are trusted by default."),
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
		URLs:        strings.FieldsFunc(in.String("url"), func(c rune) bool { return c == ',' || unicode.IsSpace(c) }),
		Username:    strings.TrimSpace(username),
		Password:    strings.TrimRight(password, "\r\n"), // a block scalar ends in one
		BearerToken: strings.TrimSpace(in.String("bearer_token")),
		TLS:         plugin.Field(in, "tls", in.Parsed.FieldTLS),
		Timeout:     in.Duration("timeout", time.Millisecond),
	})
	c.Check("registry", err)
	return client
}
