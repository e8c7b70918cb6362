package httpclient

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/nekton/nekton/internal/fault"
)

const (
	tokenTimeout     = 10 * time.Second
	tokenIdleTimeout = 90 * time.Second
	// renewBefore leaves a request time to arrive while its token is valid.
	renewBefore       = 30 * time.Second
	maxTokenRetryWait = time.Minute
)

// Grant is OAuth's client credentials grant.
type Grant struct {
	TokenURL, ClientID, ClientSecret string
	Scopes                           []string

	// The settings that errors name: the one that holds TokenURL, those that hold
	// the credentials, and the one for the authorities to trust.
	URLField, CredentialFields, RootsField string
}

// Tokens fetches access tokens, and keeps each until shortly before it expires.
// It is safe for concurrent use.
type Tokens struct {
	grant    Grant
	config   clientcredentials.Config
	client   *http.Client
	fetching chan struct{} // a lock that a caller can stop waiting for
	current  atomic.Pointer[oauth2.Token]
}

// NewTokens opens no connection. It takes TLS and Route from network.
func NewTokens(grant Grant, network Options) *Tokens {
	return &Tokens{
		grant:  grant,
		config: clientcredentials.Config{TokenURL: grant.TokenURL, ClientID: grant.ClientID, ClientSecret: grant.ClientSecret, Scopes: grant.Scopes},
		client: New(Options{
			TLS: network.TLS, Route: network.Route, HTTP2: true,
			ConnectTimeout: tokenTimeout, RequestTimeout: tokenTimeout, IdleTimeout: tokenIdleTimeout,
			CheckRedirect: func(next *http.Request, via []*http.Request) error {
				const most = 5
				if first := via[0].URL; len(via) > most || next.URL.Scheme != first.Scheme || next.URL.Host != first.Host {
					return http.ErrUseLastResponse // another server must not get the secret
				}
				return nil
			},
		}),
		fetching: make(chan struct{}, 1),
	}
}

// Token returns an access token. Its error is fatal if the credentials or TLS
// are at fault, and otherwise transient.
func (t *Tokens) Token(ctx context.Context) (string, error) {
	select {
	case t.fetching <- struct{}{}:
		defer func() { <-t.fetching }()
	case <-ctx.Done():
		return "", fault.Transient(ctx.Err())
	}
	if token := t.current.Load(); token != nil && time.Until(token.Expiry) > renewBefore {
		return token.AccessToken, nil
	}
	token, err := t.config.Token(context.WithValue(ctx, oauth2.HTTPClient, t.client))
	if err != nil {
		return "", t.explain(err)
	}
	// A server may leave out expires_in. A JWT then says when it expires, and an
	// opaque token is used only once.
	if token.Expiry.IsZero() {
		var claims jwt.RegisteredClaims
		if _, _, err := jwt.NewParser().ParseUnverified(token.AccessToken, &claims); err == nil && claims.ExpiresAt != nil {
			token.Expiry = claims.ExpiresAt.Time
		}
	}
	t.current.Store(token)
	return token.AccessToken, nil
}

// Invalidate forgets a token that a server has refused, unless it has been
// replaced already.
func (t *Tokens) Invalidate(refused string) {
	if token := t.current.Load(); token != nil && token.AccessToken == refused {
		t.current.CompareAndSwap(token, nil)
	}
}

// Close drops the idle connections.
func (t *Tokens) Close() { t.client.CloseIdleConnections() }

// explain leaves out the response's body, which may echo the credentials.
func (t *Tokens) explain(err error) error {
	refusal, ok := errors.AsType[*oauth2.RetrieveError](err)
	if !ok {
		return fault.Connection(fmt.Errorf("%s: %w", t.grant.URLField, err), fault.TLSFields{Roots: t.grant.RootsField, Address: t.grant.URLField})
	}
	err = fmt.Errorf("%s answered %s", t.grant.URLField, refusal.Response.Status)
	// OAuth refuses a client or a scope with 400.
	if status := refusal.Response.StatusCode; status == http.StatusBadRequest || fault.KindOfStatus(status) == fault.KindFatal {
		return fault.Fatal(fmt.Errorf("%w; check %s", err, t.grant.CredentialFields))
	}
	return &fault.TransientError{Err: err, RetryAfter: fault.RetryAfter(refusal.Response.Header, maxTokenRetryWait)}
}
