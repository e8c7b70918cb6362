// Package ems uploads files to Celonis EMS's continuous batch processing API.
package ems

import (
	"bytes"
	"context"
	"crypto/tls"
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

	"github.com/nekton/nekton/internal/client/http/tunnel"
	"github.com/nekton/nekton/internal/fault"
)

const (
	maxRedirects   = 5
	maxAnswerBytes = 64 << 10
	maxQuotedBytes = 1000
	maxRetryAfter  = time.Hour
)

// Config says where files go and how they get there.
type Config struct {
	Endpoint      *url.URL
	Authorization string

	Table                 string
	ConnectionID          string
	ClientID              string
	FallbackVarcharLength int
	PrimaryKeys           []string
	OrderColumn           string

	Timeout time.Duration // for one upload, from dialling to the end of the answer
	TLS     *tls.Config
	Proxy   *tunnel.Proxy // the only way out, if it is set

	MaxIdle       int
	KeepAlive     time.Duration
	ExplicitClose bool
}

// Client is safe for concurrent use.
type Client struct {
	config Config
	url    string
	http   *http.Client
}

// New returns a client. It opens no connection.
func New(config Config) *Client {
	transport := &http.Transport{
		TLSClientConfig:     config.TLS,
		TLSHandshakeTimeout: config.Timeout,
		MaxIdleConnsPerHost: config.MaxIdle,
		IdleConnTimeout:     config.KeepAlive,
		DisableKeepAlives:   config.ExplicitClose || config.MaxIdle == 0,
		DialContext:         config.dial,
	}
	return &Client{config: config, url: uploadURL(config), http: &http.Client{Transport: transport, CheckRedirect: sameRequestOnly}}
}

// Close drops the idle connections.
func (c *Client) Close() { c.http.CloseIdleConnections() }

func uploadURL(config Config) string {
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
	add("targetName", config.Table)
	add("connectionId", config.ConnectionID)
	add("clientId", config.ClientID)
	if config.FallbackVarcharLength > 0 {
		add("fallbackVarcharLength", strconv.Itoa(config.FallbackVarcharLength))
	}
	if len(config.PrimaryKeys) > 0 {
		add("primaryKeys", strings.Join(config.PrimaryKeys, ","))
		add("duplicateRemovalOrderColumn", config.OrderColumn)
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

// Upload makes one attempt. Its error is fatal if credentials or certificates
// are at fault, and otherwise transient. The name must need no quoting.
func (c *Client) Upload(ctx context.Context, name string, file *io.SectionReader) error {
	ctx, cancel := context.WithTimeout(ctx, c.config.Timeout)
	defer cancel()
	contentType, body := form(name, file)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.url, body())
	if err != nil {
		return fault.Fatal(err)
	}
	request.GetBody = func() (io.ReadCloser, error) { return body(), nil }
	request.Header.Set("Authorization", c.config.Authorization)
	request.Header.Set("Accept", "application/json")
	request.Header.Set("Content-Type", contentType)

	response, err := c.http.Do(request)
	if err != nil {
		return c.unanswered(err)
	}
	defer response.Body.Close()
	answer, _ := io.ReadAll(io.LimitReader(response.Body, maxAnswerBytes)) // the status is the verdict
	if response.StatusCode/100 == 2 {
		return nil
	}
	return c.refused(response, string(answer))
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

func (c *Client) unanswered(err error) error {
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		err = wrapper.Err // without the long URL
	}
	host := c.config.Endpoint.Host
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return fault.Fatal(fmt.Errorf("cannot trust %s; a private CA goes in tls.root_cas_file: %w", host, err))
	}
	switch {
	case errors.Is(err, tunnel.ErrCredentials):
		return fault.Fatal(err)
	case fault.LastingTLS(err):
		return fault.Fatal(fmt.Errorf("no TLS connection to %s; check endpoint and tls.client_certs: %w", host, err))
	case errors.Is(err, context.DeadlineExceeded):
		return fault.Transient(fmt.Errorf("no answer from %s within the timeout of %s", host, c.config.Timeout))
	default:
		return fault.Transient(fmt.Errorf("no answer from %s: %s", host, c.redact(err.Error())))
	}
}

func (c *Client) refused(response *http.Response, answer string) error {
	status := response.StatusCode
	text := strings.TrimSpace(fmt.Sprintf("EMS answered %d %s", status, http.StatusText(status)))
	if answer = c.redact(answer); answer != "" {
		text += ": " + answer
	}
	switch {
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return fault.Fatal(fmt.Errorf("%s; check authorization, and that the key may push to this data pool", text))
	case status/100 == 3:
		text += "; only a 307 or 308 to the same server is followed, so check endpoint"
	}
	return &fault.TransientError{Err: errors.New(text), RetryAfter: retryAfter(response.Header.Get("Retry-After"))}
}

// redact makes a server's words fit for a log: one short line, without the key.
func (c *Client) redact(text string) string {
	key := c.config.Authorization
	if _, token, _ := strings.Cut(key, " "); strings.TrimSpace(token) != "" {
		key = strings.TrimSpace(token)
	}
	text = strings.ReplaceAll(text, key, "[key]")
	text = strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }), " ")
	return strings.ToValidUTF8(text[:min(len(text), maxQuotedBytes)], "")
}

func retryAfter(header string) time.Duration {
	if seconds, err := strconv.ParseUint(header, 10, 32); err == nil {
		return min(time.Duration(seconds)*time.Second, maxRetryAfter)
	}
	if date, err := http.ParseTime(header); err == nil {
		return min(max(time.Until(date), 0), maxRetryAfter)
	}
	return 0
}
