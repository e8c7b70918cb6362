package ably

import (
	"cmp"
	"net"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/redpanda-data/benthos/v4/public/service"
	"golang.org/x/net/http/httpproxy"

	"github.com/nekton/nekton/internal/client/http/tunnel"
	"github.com/nekton/nekton/internal/client/tlsconfig"
	"github.com/nekton/nekton/internal/plugin"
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

// route returns the proxy for a host and port, or nil to go directly.
type route func(address string) (*tunnel.Proxy, error)

// readRoute reads the proxy's fields. plain says that the key travels unencrypted.
func readRoute(c plugin.Config, plain bool, trust *tlsconfig.Source) route {
	u, digest := readURL(c, "url"), plugin.Enum(c, "auth", "basic", "digest") == "digest"
	noProxy := c.Names("no_proxy")
	for _, pattern := range noProxy {
		_, err := path.Match(pattern, "")
		c.Check("no_proxy", err)
	}
	if u == nil {
		return environmentRoute(trust)
	}
	if plain && !tunnel.IsLoopback(u.Hostname()) {
		c.Failf("url", "a proxy on another machine would see the key, because the output's url is plain http://")
	}
	proxy := proxyAt(u, trust)
	proxy.Username, proxy.Password, proxy.Digest = c.String("username"), c.String("password"), digest
	return func(address string) (*tunnel.Proxy, error) {
		host, _, err := net.SplitHostPort(strings.ToLower(address))
		direct := slices.ContainsFunc(noProxy, func(pattern string) bool {
			matched, _ := path.Match(strings.ToLower(pattern), host) // checked above
			return matched
		})
		if direct {
			return nil, err
		}
		return proxy, err
	}
}

// environmentRoute never proxies loopback, which is all that plain HTTP may reach.
func environmentRoute(trust *tlsconfig.Source) route {
	choose := httpproxy.FromEnvironment().ProxyFunc()
	return func(address string) (*tunnel.Proxy, error) {
		u, err := choose(&url.URL{Scheme: "https", Host: strings.ToLower(address)})
		if u == nil {
			return nil, err
		}
		return proxyAt(u, trust), nil
	}
}

func proxyAt(u *url.URL, trust *tlsconfig.Source) *tunnel.Proxy {
	protocol, port := tunnel.HTTP, "80"
	switch u.Scheme {
	case "https":
		protocol, port = tunnel.HTTPS, "443"
	case "socks5", "socks5h":
		protocol, port = tunnel.SOCKS5, "1080"
	}
	password, _ := u.User.Password()
	return &tunnel.Proxy{
		Protocol: protocol, Address: net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), port)),
		Username: u.User.Username(), Password: password, TLS: trust,
	}
}
