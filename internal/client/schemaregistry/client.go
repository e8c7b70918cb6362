// Package schemaregistry decodes and encodes records in Confluent's wire format, with
// schemas from a schema registry. Its errors carry their kind.
package schemaregistry

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"
	"unicode"

	"github.com/twmb/franz-go/pkg/sr"

	httpclient "github.com/nekton/nekton/internal/client/http"
	"github.com/nekton/nekton/internal/client/tlsconfig"
	"github.com/nekton/nekton/internal/fault"
)

const (
	// cacheSize is far above the number of schemas that one pipeline meets.
	cacheSize        = 1024
	maxResponseBytes = 16 << 20
)

var tlsFields = fault.TLSFields{Roots: "registry.tls.root_cas_file or registry.trust_store", ClientCerts: "registry.tls.client_certs or registry.key_store", Address: "registry.url"}

// Settings says how to reach a registry.
type Settings struct {
	URLs               []string // tried in order
	Username, Password string
	BearerToken        string
	OAuth              *httpclient.Grant
	// LogicalCluster and IdentityPool go with a token for Confluent Cloud.
	LogicalCluster, IdentityPool string
	TLS                          *tlsconfig.Source
	Timeout                      time.Duration
}

// Client is a connection to a registry, safe for concurrent use.
type Client struct {
	api    *sr.Client
	http   *http.Client
	tokens *httpclient.Tokens // nil without OAuth
	// turn lets one caller at a time fill a cache, so that nothing is fetched twice.
	turn chan struct{}
}

// NewClient checks the settings. It does not touch the network.
func NewClient(s Settings) (*Client, error) {
	if len(s.URLs) == 0 {
		return nil, errors.New("url is needed")
	}
	urls := make([]string, len(s.URLs))
	for i, text := range s.URLs {
		u, err := url.Parse(text) // its error would quote a password
		if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
			return nil, errors.New("url must look like https://host:8081")
		}
		if u.User != nil && s.Username == "" {
			s.Username = u.User.Username()
			s.Password, _ = u.User.Password()
		}
		u.User = nil
		urls[i] = u.String()
	}
	client := httpclient.New(httpclient.Options{
		TLS:              s.TLS,
		HTTP2:            s.TLS == nil, // as net/http chooses
		RequestTimeout:   s.Timeout,
		IdleTimeout:      time.Minute,
		MaxResponseBytes: maxResponseBytes,
	})
	c, sender := &Client{http: client, turn: make(chan struct{}, 1)}, *client
	if s.OAuth != nil {
		c.tokens = httpclient.NewTokens(*s.OAuth, httpclient.Options{TLS: s.TLS})
		sender.Transport = renewer{client.Transport, c.tokens}
	}
	options := []sr.ClientOpt{
		sr.URLs(urls...), sr.UserAgent("nekton"), sr.HTTPClient(&sender),
		sr.PreReq(func(request *http.Request) error { return c.authorize(s, request) }),
	}
	switch basic := s.Username != "" || s.Password != ""; {
	case basic && s.BearerToken != "":
		return nil, errors.New("give either a username and password or a bearer_token, not both")
	case s.OAuth != nil && (basic || s.BearerToken != ""):
		return nil, errors.New("oauth cannot be set together with a username, a password or a bearer_token")
	case strings.ContainsFunc(s.LogicalCluster+s.IdentityPool, unicode.IsControl):
		return nil, errors.New("logical_cluster and identity_pool_id must be one line each")
	case strings.ContainsFunc(s.BearerToken, unicode.IsControl):
		return nil, errors.New("bearer_token must be one line")
	case basic:
		options = append(options, sr.BasicAuth(s.Username, s.Password))
	case s.BearerToken != "":
		options = append(options, sr.BearerToken(s.BearerToken))
	}
	var err error
	c.api, err = sr.NewClient(options...)
	return c, err
}

// Close drops idle connections.
func (c *Client) Close() {
	c.http.CloseIdleConnections()
	if c.tokens != nil {
		c.tokens.Close()
	}
}

// once returns what cached finds, or else what fetch does, which should store it there.
func once[V any](ctx context.Context, c *Client, cached func() (V, bool), fetch func() (V, error)) (V, error) {
	value, ok := cached()
	if ok {
		return value, nil
	}
	select {
	case c.turn <- struct{}{}:
		defer func() { <-c.turn }()
	case <-ctx.Done():
		return value, fault.Transient(ctx.Err())
	}
	if value, ok = cached(); ok {
		return value, nil
	}
	return fetch()
}

// The registry's error codes for something that it does not hold.
const subjectNotFound, versionNotFound, schemaNotFound = 40401, 40402, 40403

// Its codes for other refusals.
const notPermitted, invalidSubject, schemaTooLarge = 42205, 42208, 42209

// classify gives a failed request its kind. Only the registry's own word that a
// schema is unknown or unacceptable makes a record bad: an outage never does.
func classify(what string, err error) error {
	response, answered := errors.AsType[*sr.ResponseError](err)
	if !answered {
		if fault.KindOf(err) != fault.Untyped { // from the token's source
			return fmt.Errorf("%s: %w", what, err)
		}
		return fault.Connection(fmt.Errorf("%s: %w", what, err), tlsFields)
	}
	switch status := response.StatusCode; {
	case fault.KindOfStatus(status) == fault.KindFatal:
		return fault.Fatal(fmt.Errorf("%s: the registry refused the credentials (HTTP %d)", what, status))
	case fault.KindOfStatus(status) == fault.KindTransient:
		return fault.Transient(fmt.Errorf("%s: the registry answered HTTP %d", what, status))
	case isNotFound(err):
		return fault.Bad(fmt.Errorf("%s: it is not in the registry", what))
	case status == http.StatusConflict, response.ErrorCode == sr.ErrInvalidSchema.Code:
		return fault.Bad(fmt.Errorf("%s: the registry refused the schema: %.500s", what, response.Message))
	case response.ErrorCode == notPermitted:
		return fault.Fatal(fmt.Errorf("%s: the registry does not permit that, as when it or the subject is read-only (error code %d)", what, notPermitted))
	case response.ErrorCode == invalidSubject:
		return fault.Fatal(fmt.Errorf("%s: the registry takes no subject of that name (error code %d); check subject", what, invalidSubject))
	case response.ErrorCode == schemaTooLarge:
		return fault.Bad(fmt.Errorf("%s: the schema is too large for the registry (error code %d)", what, schemaTooLarge))
	default:
		return fault.Fatal(fmt.Errorf("%s: unexpected HTTP %d (error code %d) from %s; check registry.url", what, status, response.ErrorCode, response.URL))
	}
}

// maxReferences bounds the schemas that one may pull in.
const maxReferences = 1000

// reference is a schema that another names.
type reference struct{ name, text string }

// references fetches all that s refers to, each after its own references. They are in
// the context of subject, which is that of s, unless they name another.
func (c *Client) references(ctx context.Context, s sr.Schema, subject string) ([]reference, error) {
	var found []reference
	seen := map[sr.SchemaReference]bool{}
	var visit func(sr.Schema, string) error
	visit = func(s sr.Schema, subject string) error {
		for _, r := range s.References {
			if r.Subject = inContextOf(subject, r.Subject); seen[r] {
				continue
			}
			if seen[r] = true; len(seen) > maxReferences {
				return fault.Bad(fmt.Errorf("the schema is past the limit of %d references", maxReferences))
			}
			target, err := c.api.SchemaByVersion(sr.WithParams(ctx, sr.ShowDeleted), r.Subject, r.Version)
			if err != nil {
				return classify(fmt.Sprintf("reference to version %d of subject %q", r.Version, r.Subject), err)
			}
			if err := visit(target.Schema, r.Subject); err != nil {
				return err
			}
			found = append(found, reference{r.Name, target.Schema.Schema})
		}
		return nil
	}
	err := visit(s, subject)
	return found, err
}

// inContextOf gives subject the context of parent, as in ":.context:name", unless it has one.
func inContextOf(parent, subject string) string {
	const mark = ":."
	if !strings.HasPrefix(parent, mark) || strings.HasPrefix(subject, mark) {
		return subject
	}
	name, _, _ := strings.Cut(parent[len(mark):], ":")
	return mark + name + ":" + subject
}
