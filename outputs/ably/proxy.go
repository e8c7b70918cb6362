package ably

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/icholy/digest"
	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/record"
)

func proxyField() *service.ConfigField {
	return service.NewObjectField("proxy",
		service.NewStringField("url").
			Description("The proxy. If empty, `HTTPS_PROXY` and `NO_PROXY` in the environment apply.").
			Example("http://proxy.example.com:3128").Default(""),
		service.NewStringField("username").Description("The user to sign in to the proxy as.").Default(""),
		service.NewStringField("password").Description("That user's password.").Default("").Secret(),
		service.NewStringEnumField("auth", "basic", "digest").
			Description("How to sign in. `digest` never sends the password itself.").Default("basic"),
		service.NewStringListField("no_proxy").
			Description("Hosts to reach directly. `*` stands for any text.").
			Example([]string{"*.example.com"}).Default([]string{}),
	).Description("An HTTP proxy to tunnel through.").Advanced()
}

type proxy struct {
	url                *url.URL
	username, password string
	digest             bool
	noProxy            []string

	mu        sync.Mutex
	challenge *digest.Challenge // the latest
	answers   int               // how often it has been answered
}

// readProxy returns nil if none is set. plain says that the key travels unencrypted.
func readProxy(c plugin.Config, plain bool) *proxy {
	p := &proxy{
		url:      readURL(c, "url"),
		username: c.String("username"),
		password: c.String("password"),
		digest:   plugin.Enum(c, "auth", "basic", "digest") == "digest",
	}
	for _, pattern := range c.Names("no_proxy") {
		_, err := path.Match(pattern, "")
		c.Check("no_proxy", err)
		p.noProxy = append(p.noProxy, strings.ToLower(pattern))
	}
	switch {
	case p.url == nil:
		return nil
	case plain && !isLoopback(p.url):
		c.Failf("url", "a proxy on another machine would see the key, because the output's url is plain http://")
	case plain && p.digest:
		c.Failf("auth", "digest needs the output's url to be https://")
	case p.username != "" && !p.digest:
		p.url.User = url.UserPassword(p.username, p.password)
	}
	return p
}

// configure sends a transport through p, or through the environment's proxy if p is nil.
func (p *proxy) configure(transport *http.Transport, plain bool) {
	transport.OnProxyConnectResponse = p.checkAnswer
	switch {
	case p != nil:
		transport.Proxy, transport.GetProxyConnectHeader = p.route, p.answerChallenge
	case !plain:
		transport.Proxy = http.ProxyFromEnvironment
	}
}

func (p *proxy) route(request *http.Request) (*url.URL, error) {
	direct := slices.ContainsFunc(p.noProxy, func(pattern string) bool {
		matched, _ := path.Match(pattern, strings.ToLower(request.URL.Hostname())) // readProxy checked it
		return matched
	})
	if direct {
		return nil, nil
	}
	return p.url, nil
}

// checkAnswer keeps a digest challenge for the next attempt, and makes refused
// credentials fatal.
func (p *proxy) checkAnswer(_ context.Context, _ *url.URL, request *http.Request, response *http.Response) error {
	if response.StatusCode != http.StatusProxyAuthRequired {
		return nil
	}
	if p != nil && p.digest {
		challenge, err := digest.FindChallenge(http.Header{"Www-Authenticate": response.Header.Values("Proxy-Authenticate")})
		if err == nil && (challenge.Stale || request.Header.Get("Proxy-Authorization") == "") {
			p.mu.Lock()
			defer p.mu.Unlock()
			p.challenge, p.answers = challenge, 0
			return nil
		}
	}
	return record.Fatal(fmt.Errorf("the proxy answered with status %d; check its username, password and auth", response.StatusCode))
}

func (p *proxy) answerChallenge(_ context.Context, _ *url.URL, target string) (http.Header, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.challenge == nil {
		return nil, nil
	}
	p.answers++
	answer, err := digest.Digest(p.challenge, digest.Options{
		Method: http.MethodConnect, URI: target, Count: p.answers, Username: p.username, Password: p.password,
	})
	if err != nil {
		return nil, err
	}
	return http.Header{"Proxy-Authorization": {answer.String()}}, nil
}
