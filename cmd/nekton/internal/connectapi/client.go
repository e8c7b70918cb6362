// Package connectapi is a client of a worker's REST API, whether that is nekton or Kafka Connect.
package connectapi

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/nekton/nekton/cmd/nekton/internal/display"
	httpclient "github.com/nekton/nekton/internal/client/http"
	"github.com/nekton/nekton/internal/worker/guard"
)

// Help is for the commands that take a worker's URL.
const Help = `A URL may hold a user and a password, as in https://user:password@host:8083. Write ${NAME} there, in single
quotes, to take one from the environment. For a private certificate authority, set SSL_CERT_FILE.`

const (
	timeout       = 100 * time.Second // Connect gives a request 90
	largestAnswer = 256 << 20
)

// Client talks to one worker.
type Client struct {
	base string // without credentials, so that errors have none
	user *url.Userinfo
	http *http.Client
}

var (
	credentials = regexp.MustCompile(`^(\w+://)(?:([^:/]*):?(.*)@)?`)
	variable    = regexp.MustCompile(`\$\{(\w+)\}`)
)

// New takes a URL, or a host and a port.
func New(address string) (*Client, error) {
	if address = strings.TrimSpace(address); !strings.Contains(address, "://") {
		address = "http://" + address
	}
	c := &Client{base: strings.TrimRight(credentials.ReplaceAllString(address, "$1"), "/")}
	c.http = httpclient.New(httpclient.Options{
		RequestTimeout: timeout, MaxResponseBytes: largestAnswer,
		// Following one could turn a change into a GET, which would then seem to have succeeded.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	})
	if parsed, err := url.Parse(c.base); err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
		return nil, errors.New("expected a worker's URL, such as http://127.0.0.1:8083")
	}
	if match := credentials.FindStringSubmatch(address); match[2] != "" {
		c.user = url.UserPassword(expand(match[2]), expand(match[3]))
	}
	return c, nil
}

func expand(text string) string {
	if unescaped, err := url.PathUnescape(text); err == nil {
		text = unescaped
	}
	return variable.ReplaceAllStringFunc(text, func(reference string) string { return os.Getenv(reference[2 : len(reference)-1]) })
}

func (c *Client) String() string { return c.base }

// Path joins segments, each of which may hold any characters.
func Path(segments ...string) (path string) {
	for _, segment := range segments {
		path += "/" + url.PathEscape(segment)
	}
	return path
}

// Get reads an answer.
func Get[Answer any](ctx context.Context, c *Client, path string) (Answer, error) {
	return Ask[Answer](ctx, c, http.MethodGet, path, nil)
}

// Send makes a request whose answer does not matter. The body is written as JSON, unless it is nil.
func (c *Client) Send(ctx context.Context, method, path string, body any) error {
	_, err := c.do(ctx, method, path, body)
	return err
}

// Ask is Send for a request whose answer matters.
func Ask[Answer any](ctx context.Context, c *Client, method, path string, body any) (answer Answer, err error) {
	text, err := c.do(ctx, method, path, body)
	if err == nil && json.Unmarshal(text, &answer) != nil {
		err = fmt.Errorf("%s%s does not answer as a worker does", c, path)
	}
	return answer, err
}

func (c *Client) do(ctx context.Context, method, path string, body any) (answer []byte, err error) {
	var text []byte
	if body != nil {
		if text, err = json.Marshal(body); err != nil {
			return nil, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, c.base+path, bytes.NewReader(text))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	if password, signsIn := c.user.Password(); signsIn {
		request.SetBasicAuth(c.user.Username(), password)
	}
	response, err := c.http.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if answer, err = io.ReadAll(response.Body); err != nil || response.StatusCode < http.StatusMultipleChoices {
		return answer, err
	}
	var refusal guard.Refusal
	_ = json.Unmarshal(answer, &refusal) // a proxy's page has only its status to tell
	refusal.Code, refusal.Message = response.StatusCode, display.Line(cmp.Or(refusal.Message, response.Status))
	return nil, fmt.Errorf("%s answers %d: %w", c, refusal.Code, &refusal)
}

// Status returns the HTTP status behind an error, or 0.
func Status(err error) int {
	if refusal, ok := errors.AsType[*guard.Refusal](err); ok {
		return refusal.Code
	}
	return 0
}
