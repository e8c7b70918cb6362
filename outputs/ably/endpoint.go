package ably

import (
	"cmp"
	"errors"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/ably/ably-go/ably"
	"github.com/redpanda-data/benthos/v4/public/service"

	httpclient "github.com/nekton/nekton/internal/client/http"
	"github.com/nekton/nekton/internal/client/http/tunnel"
	"github.com/nekton/nekton/internal/client/tlsconfig"
	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/plugin"
)

func endpointFields() []*service.ConfigField {
	return []*service.ConfigField{
		service.NewStringField("url").
			Description("Where to publish instead of Ably's own hosts. Plain `http://` is for loopback only.").
			Example("https://ably.example.com:8443").Default(""),
		service.NewStringField("environment").
			Description("The name of a dedicated Ably cluster, in place of `url`.").Default("").Advanced(),
		service.NewStringListField("fallback_hosts").
			Description("Hosts to try when the first is unreachable or answers with status 500 to 504. They share its scheme and, unless they name one, its port. If empty, Ably's own are used, but never when `url` is set.").
			Default([]string{}).Advanced(),
		service.NewIntField("max_fallback_attempts").
			Description("How many fallback hosts one attempt may try. An attempt that fails on all of them is repeated after a pause.").
			Default(3).Advanced(),
		service.NewDurationField("connect_timeout").
			Description("How long to wait for a connection, and again for its TLS handshake.").Default("4s").Advanced(),
		service.NewDurationField("request_timeout").
			Description("How long to wait for one host's answer, connecting included.").Default("15s").Advanced(),
		service.NewTLSToggledField("tls").
			Description("Root and client certificates. Without these settings, HTTPS uses the system's roots."),
		plugin.TrustStoreField("tls"),
		plugin.KeyStoreField("tls"),
		proxyField(),
	}
}

const (
	// fallbackMemory is how long ably-go keeps to a fallback host. Until then it
	// does not try the first host, even if every fallback is down.
	fallbackMemory = time.Minute
	// idleConnections covers a round of requests from several partitions.
	idleConnections = 64
	idleTimeout     = 90 * time.Second
)

var environmentName = regexp.MustCompile(`^(nonprod:)?[a-z0-9-]+$`)

// endpoint is where and how to reach Ably.
type endpoint struct {
	url                            *url.URL // nil for Ably's own hosts
	environment                    string
	fallbacks                      []string
	maxFallbackAttempts            int
	connectTimeout, requestTimeout time.Duration
	tls                            *tlsconfig.Source
	route                          route
}

func readEndpoint(c plugin.Config) endpoint {
	e := endpoint{
		environment:         strings.ToLower(strings.TrimSpace(c.String("environment"))),
		maxFallbackAttempts: c.Int("max_fallback_attempts", 0),
		connectTimeout:      c.Duration("connect_timeout", time.Millisecond),
		requestTimeout:      c.Duration("request_timeout", time.Millisecond),
		tls:                 c.HTTPS("tls"),
	}
	scheme, port := "https", ""
	if e.url = readURL(c, "url"); e.url != nil {
		scheme, port = e.url.Scheme, e.url.Port()
		c.Check("url", checkPrivate(e.url))
	}
	switch {
	case e.environment == "production":
		e.environment = ""
	case e.environment != "" && e.url != nil:
		c.Failf("environment", "cannot be set together with url")
	case e.environment != "" && !environmentName.MatchString(e.environment):
		c.Failf("environment", "expected letters, digits and hyphens; for a host name, use url")
	}
	for _, host := range c.Names("fallback_hosts") {
		fallback, err := parseURL(scheme + "://" + host)
		if err != nil {
			c.Failf("fallback_hosts", "expected HOST or HOST:PORT")
			continue
		}
		c.Check("fallback_hosts", checkPrivate(fallback))
		if fallback.Port() == "" && port != "" {
			fallback.Host = net.JoinHostPort(fallback.Hostname(), port)
		}
		e.fallbacks = append(e.fallbacks, fallback.Host)
	}
	e.route = readRoute(c.In("proxy"), e.plain(), e.tls)
	return e
}

// readURL returns nil if the field is empty or wrong.
func readURL(c plugin.Config, field string) *url.URL {
	text := strings.TrimSpace(c.String(field))
	if text == "" {
		return nil
	}
	u, err := parseURL(text)
	c.Check(field, err)
	return u
}

// parseURL never quotes the text, which may hold a password.
func parseURL(text string) (*url.URL, error) {
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "https" && u.Scheme != "http" || u.Hostname() == "" ||
		u.User != nil || strings.Trim(u.Path, "/") != "" || u.RawQuery != "" {
		return nil, errors.New("expected https://HOST or http://HOST, with an optional port and nothing more")
	}
	return u, nil
}

func checkPrivate(u *url.URL) error {
	if u.Scheme == "http" && !tunnel.IsLoopback(u.Hostname()) {
		return errors.New("plain http:// would expose the key, so it is allowed only to loopback; use https://")
	}
	return nil
}

func (e endpoint) plain() bool { return e.url != nil && e.url.Scheme == "http" }

func (e endpoint) hostOptions() []ably.ClientOption {
	options := []ably.ClientOption{
		ably.WithHTTPMaxRetryCount(e.maxFallbackAttempts),
		ably.WithFallbackRetryTimeout(fallbackMemory),
	}
	switch {
	case e.maxFallbackAttempts == 0: // which ably-go would read as three
		options = append(options, ably.WithFallbackHosts([]string{}))
	case e.url != nil, e.fallbacks != nil: // nil would mean Ably's own
		options = append(options, ably.WithFallbackHosts(append([]string{}, e.fallbacks...)))
	}
	if e.url == nil {
		return append(options, ably.WithEndpoint(e.environment))
	}
	port := "443"
	if e.plain() {
		port = "80"
		options = append(options, ably.WithTLS(false), ably.WithInsecureAllowBasicAuthWithoutTLS())
	}
	host := net.JoinHostPort(e.url.Hostname(), cmp.Or(e.url.Port(), port))
	return append(options, ably.WithRESTHost(host)) //nolint:staticcheck // WithEndpoint would expand a host with no dot to one of Ably's
}

func (e endpoint) httpClient() *http.Client {
	return httpclient.New(httpclient.Options{
		TLS:            e.tls,
		Route:          e.route,
		WrapDialError:  tryFallback,
		ConnectTimeout: e.connectTimeout,
		RequestTimeout: e.requestTimeout,
		IdleTimeout:    idleTimeout,
		MaxIdle:        idleConnections,
		LargeRequests:  true,
		// A redirect would take the key and the records somewhere unchecked.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	})
}

func tryFallback(err error) error {
	if fault.KindOf(err) == fault.KindFatal {
		return err
	}
	return unreachable{err}
}

// unreachable passes a failure to connect off as a timeout, since ably-go tries
// no fallback host after a refused connection.
type unreachable struct{ error }

func (unreachable) Timeout() bool   { return true }
func (u unreachable) Unwrap() error { return u.error }
