package rules

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	httpclient "github.com/nekton/nekton/internal/client/http"
	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/rules/ruleset"
)

const maxRedirects = 10

var errSilent = errors.New("the server stayed silent for longer than idle_timeout")

var tlsFields = fault.TLSFields{Roots: "tls.enabled and tls.root_cas_file, or trust_store", ClientCerts: "tls.enabled and tls.client_certs, or key_store", Address: "url"}

// A server is an origin at a URL, with an HTTP cache of one entry.
type server struct {
	url             *url.URL
	headers         http.Header
	client          *http.Client
	idleTimeout     time.Duration
	refreshInterval time.Duration

	cachedBody   []byte
	cachedHeader http.Header
}

func newServer(c plugin.Config) *server {
	address, err := url.Parse(c.NonBlank("url"))
	if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		c.Failf("url", "must be an http:// or https:// address")
	}
	s := &server{
		url:             address,
		headers:         http.Header{"Accept": {"application/json"}},
		idleTimeout:     c.Duration("idle_timeout", time.Millisecond),
		refreshInterval: c.Duration("refresh_interval", time.Millisecond),
	}
	for name, value := range plugin.Field(c, "headers", c.Parsed.FieldStringMap) {
		if value = strings.TrimSpace(value); !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			c.Failf("headers", "the name or value of %q has a character that HTTP does not allow", name)
		}
		s.headers.Set(name, value)
	}
	s.client = httpclient.New(httpclient.Options{
		ConnectTimeout: c.Duration("connect_timeout", time.Millisecond),
		RequestTimeout: c.Duration("timeout", time.Millisecond),
		TLS:            c.HTTPS("tls"),
		IdleTimeout:    30 * time.Second,
		CheckRedirect:  s.checkRedirect,
	})
	return s
}

// String leaves out the password and the query, which may hold a token.
func (s *server) String() string { return s.url.Scheme + "://" + s.url.Host + s.url.EscapedPath() }

func (s *server) close() { s.client.CloseIdleConnections() }

// checkRedirect keeps credentials from leaving the configured server.
func (s *server) checkRedirect(next *http.Request, earlier []*http.Request) error {
	next.Header.Del("Referer")
	switch {
	case len(earlier) > maxRedirects:
		return fmt.Errorf("more than %d redirects", maxRedirects)
	case s.url.Scheme == "https" && next.URL.Scheme != "https":
		return errors.New("refusing a redirect from https to http")
	case next.URL.Host != s.url.Host:
		for name := range s.headers {
			next.Header.Del(name)
		}
	}
	return nil
}

func (s *server) fetch(ctx context.Context) ([]byte, lifetime, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	silence := time.AfterFunc(s.idleTimeout, func() { cancel(errSilent) })
	defer silence.Stop()

	request, err := http.NewRequestWithContext(ctx, http.MethodGet, s.url.String(), nil)
	if err != nil {
		return nil, lifetime{}, withoutURL(err)
	}
	request.Header, request.Host = s.headers.Clone(), s.headers.Get("Host")
	etag := s.cachedHeader.Get("ETag")
	if etag != "" {
		request.Header.Set("If-None-Match", etag)
	}
	response, err := s.client.Do(request)
	if err != nil {
		return nil, lifetime{}, fault.Connection(withoutURL(err), tlsFields)
	}
	defer response.Body.Close()

	switch status := response.StatusCode; {
	case status == http.StatusNotModified && etag != "":
		s.cachedHeader.Del("Age")
		maps.Copy(s.cachedHeader, response.Header)
	case fault.KindOfStatus(status) == fault.KindFatal:
		return nil, lifetime{}, fault.Fatal(fmt.Errorf("the server answered %d %s; check the credentials", status, http.StatusText(status)))
	case status/100 != 2:
		return nil, lifetime{}, fmt.Errorf("the server answered %d %s", status, http.StatusText(status))
	default:
		body, err := ruleset.Read(watchedReader{response.Body, func() { silence.Reset(s.idleTimeout) }})
		if err != nil {
			return nil, lifetime{}, fmt.Errorf("reading the response: %w", err)
		}
		s.cachedBody, s.cachedHeader = body, response.Header
	}
	return s.cachedBody, lifetimeOf(s.cachedHeader, s.refreshInterval), nil
}

func withoutURL(err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return failed.Err
	}
	return err
}

// A watchedReader reports each read before it waits.
type watchedReader struct {
	io.Reader
	reading func()
}

func (w watchedReader) Read(p []byte) (int, error) {
	w.reading()
	return w.Reader.Read(p)
}
