// Package ems uploads files to Celonis EMS's continuous batch processing API.
package ems

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"net/textproto"
	"net/url"
	"strconv"
	"strings"
	"time"
	"unicode"

	httpclient "github.com/nekton/nekton/internal/client/http"
	"github.com/nekton/nekton/internal/client/http/tunnel"
	"github.com/nekton/nekton/internal/client/tlsconfig"
	"github.com/nekton/nekton/internal/fault"
)

const (
	maxRedirects   = 5
	maxAnswerBytes = 64 << 10
	maxQuotedBytes = 1000
	maxRetryAfter  = time.Hour
	bearer         = "Bearer "
)

var tlsFields = fault.TLSFields{Roots: "tls.root_cas_file or trust_store", ClientCerts: "tls.client_certs or key_store", Address: "endpoint"}

// Config says where files go and how they get there.
type Config struct {
	Endpoint      *url.URL
	Authorization string
	OAuth         *httpclient.Grant // in place of Authorization

	ConnectionID          string
	ClientID              string
	FallbackVarcharLength int

	Timeout time.Duration // for one upload, from dialling to the end of the answer
	TLS     *tlsconfig.Source
	Proxy   *tunnel.Proxy // the only way out, if it is set

	MaxIdle       int
	KeepAlive     time.Duration
	ExplicitClose bool
}

// Target is the table that a file is for.
type Target struct {
	Table       string
	PrimaryKeys []string
	OrderColumn string // only with PrimaryKeys
}

// Client is safe for concurrent use.
type Client struct {
	config  Config
	tokens  *httpclient.Tokens // nil without OAuth
	options httpclient.Options
	http    *http.Client
}

// New returns a client. It opens no connection.
func New(config Config) *Client {
	options := httpclient.Options{
		TLS:               config.TLS,
		Route:             func(string) (*tunnel.Proxy, error) { return config.Proxy, nil },
		ConnectTimeout:    config.Timeout,
		IdleTimeout:       config.KeepAlive,
		MaxIdle:           config.MaxIdle,
		DisableKeepAlives: config.ExplicitClose || config.MaxIdle == 0,
		CheckRedirect:     sameRequestOnly,
		LargeRequests:     true,
	}
	c := &Client{config: config, options: options, http: httpclient.New(options)}
	if config.OAuth != nil {
		c.tokens = httpclient.NewTokens(*config.OAuth, options)
	}
	return c
}

// Reach connects as an upload would, proxy and TLS included, and sends no request.
func (c *Client) Reach(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, c.config.Timeout)
	defer cancel()
	if err := c.options.Reach(ctx, c.config.Endpoint); err != nil {
		return c.unanswered(err, c.config.Authorization)
	}
	return nil
}

// Close drops the idle connections.
func (c *Client) Close() {
	if c.http.CloseIdleConnections(); c.tokens != nil {
		c.tokens.Close()
	}
}

// Authorization returns the header's value, for which it may fetch a token.
func (c *Client) Authorization(ctx context.Context) (string, error) {
	if c.tokens == nil {
		return c.config.Authorization, nil
	}
	token, err := c.tokens.Token(ctx)
	return bearer + token, err
}

func uploadURL(config Config, to Target) string {
	target := *config.Endpoint
	add := func(name, value string) {
		if value == "" {
			return
		}
		if target.RawQuery != "" {
			target.RawQuery += "&"
		}
		target.RawQuery += name + "=" + url.QueryEscape(value)
	}
	add("targetName", to.Table)
	add("connectionId", config.ConnectionID)
	add("clientId", config.ClientID)
	if config.FallbackVarcharLength > 0 {
		add("fallbackVarcharLength", strconv.Itoa(config.FallbackVarcharLength))
	}
	if len(to.PrimaryKeys) > 0 {
		add("primaryKeys", strings.Join(to.PrimaryKeys, ","))
		add("duplicateRemovalOrderColumn", to.OrderColumn)
	}
	return target.String()
}

// sameRequestOnly follows a redirect only if it repeats the upload to the same
// server. Any other would give the key away, or turn into a GET whose success
// means nothing.
func sameRequestOnly(next *http.Request, via []*http.Request) error {
	first := via[0]
	if len(via) > maxRedirects || next.Method != first.Method || next.URL.Scheme != first.URL.Scheme || next.URL.Host != first.URL.Host {
		return http.ErrUseLastResponse
	}
	return nil
}

// Upload makes one attempt, and a second with a new token if OAuth's is refused.
// Its error is fatal if credentials or TLS are at fault, and otherwise transient.
// The name must need no quoting.
func (c *Client) Upload(ctx context.Context, to Target, name string, file *io.SectionReader) error {
	for renewed := false; ; renewed = true {
		authorization, err := c.Authorization(ctx)
		if err != nil {
			return err
		}
		status, err := c.post(ctx, uploadURL(c.config, to), authorization, name, file)
		if status != http.StatusUnauthorized || c.tokens == nil || renewed {
			return err
		}
		c.tokens.Invalidate(strings.TrimPrefix(authorization, bearer))
	}
}

func (c *Client) post(ctx context.Context, target, authorization, name string, file *io.SectionReader) (status int, _ error) {
	ctx, cancel := context.WithTimeout(ctx, c.config.Timeout)
	defer cancel()
	contentType, body := form(name, file)
	request, err := http.NewRequestWithContext(httpclient.HoldToLease(ctx), http.MethodPost, target, body())
	if err != nil {
		return 0, fault.Fatal(err)
	}
	request.GetBody = func() (io.ReadCloser, error) { return body(), nil }
	request.Header.Set("Authorization", authorization)
	request.Header.Set("Accept", "application/json")
	request.Header.Set("Content-Type", contentType)

	response, err := c.http.Do(request)
	if err != nil {
		return 0, c.unanswered(err, authorization)
	}
	defer response.Body.Close()
	answer, _ := io.ReadAll(io.LimitReader(response.Body, maxAnswerBytes)) // the status is the verdict
	if response.StatusCode/100 == 2 {
		return response.StatusCode, nil
	}
	return response.StatusCode, c.refused(response, redact(string(answer), authorization))
}

// form wraps the file as a multipart body, without copying it.
func form(name string, file *io.SectionReader) (contentType string, body func() io.ReadCloser) {
	var frame bytes.Buffer // writing to it cannot fail
	parts := multipart.NewWriter(&frame)
	_, _ = parts.CreatePart(textproto.MIMEHeader{
		"Content-Disposition":       {`form-data; name="file"; filename="` + name + `"`},
		"Content-Transfer-Encoding": {"binary"},
	})
	head := frame.Len()
	_ = parts.Close()
	return parts.FormDataContentType(), func() io.ReadCloser {
		return io.NopCloser(io.MultiReader(
			bytes.NewReader(frame.Bytes()[:head]), io.NewSectionReader(file, 0, file.Size()), bytes.NewReader(frame.Bytes()[head:])))
	}
}

func (c *Client) unanswered(err error, authorization string) error {
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		err = wrapper.Err // without the long URL
	}
	host := c.config.Endpoint.Host
	switch typed := fault.Connection(err, tlsFields); {
	case fault.KindOf(typed) == fault.KindFatal:
		return fault.Fatal(fmt.Errorf("no connection to %s: %w", host, typed))
	case errors.Is(err, context.DeadlineExceeded):
		return fault.Transient(fmt.Errorf("no answer from %s within the timeout of %s", host, c.config.Timeout))
	default:
		return fault.Transient(fmt.Errorf("no answer from %s: %s", host, redact(err.Error(), authorization)))
	}
}

func (c *Client) refused(response *http.Response, answer string) error {
	status := response.StatusCode
	text := strings.TrimSpace(fmt.Sprintf("EMS answered %d %s", status, http.StatusText(status)))
	if answer != "" {
		text += ": " + answer
	}
	switch {
	case fault.KindOfStatus(status) == fault.KindFatal && c.tokens != nil:
		return fault.Fatal(fmt.Errorf("%s; check oauth.scopes, and that the client may push to this data pool", text))
	case fault.KindOfStatus(status) == fault.KindFatal:
		return fault.Fatal(fmt.Errorf("%s; check authorization, and that the key may push to this data pool", text))
	case status/100 == 3:
		text += "; only a 307 or 308 to the same server is followed, so check endpoint"
	}
	// error_policy decides what follows any other status.
	return &fault.TransientError{Err: errors.New(text), RetryAfter: retryAfter(response)}
}

// retryAfter also reads the header in which Celonis says when a rate limit ends.
func retryAfter(response *http.Response) time.Duration {
	wait := fault.RetryAfter(response.Header, maxRetryAfter)
	if seconds, err := strconv.ParseUint(response.Header.Get("X-Ratelimit-Reset"), 10, 32); err == nil && response.StatusCode == http.StatusTooManyRequests {
		wait = max(wait, min(time.Duration(seconds)*time.Second, maxRetryAfter))
	}
	return wait
}

// redact makes a server's words fit for a log: one short line, without the key.
func redact(text, key string) string {
	if _, token, _ := strings.Cut(key, " "); strings.TrimSpace(token) != "" {
		key = strings.TrimSpace(token)
	}
	if key != "" {
		text = strings.ReplaceAll(text, key, "[key]")
	}
	text = strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }), " ")
	return strings.ToValidUTF8(text[:min(len(text), maxQuotedBytes)], "")
}
