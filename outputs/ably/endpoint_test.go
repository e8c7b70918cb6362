package ably

import (
	"crypto/tls"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/ably/ably-go/ably"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/internal/client/ably/standin"
	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/plugin/plugintest"
)

func TestBadConfigurationsAreRefused(t *testing.T) {
	const local = `url: "http://127.0.0.1:1", key: "a.b:c", `
	for fields, want := range map[string]string{
		local + `channel: ""`:                                              "channel: must not be empty",
		local + `channel: ":#{key}"`:                                       "channel: a channel name must not start with",
		local + `channel: c, message_name: "a#{value}"`:                    "message_name: at character 4",
		local + `channel: "#{value.a}", value_format: bytes`:               "it needs value_format: json",
		local + `channel: "#{key.a}"`:                                      "it needs key_format: json",
		local + `channel: c, client_id: "*"`:                               "client_id:",
		local + `channel: c, rate_limits: {messages: -1}`:                  "rate_limits.messages: must be at least 0",
		local + `channel: c, environment: acme`:                            "cannot be set together with url",
		local + `channel: c, fallback_hosts: [ably.invalid]`:               "fallback_hosts: plain http://",
		local + `channel: c, fallback_hosts: ["https://a.invalid"]`:        "expected HOST or HOST:PORT",
		local + `channel: c, proxy: {url: "http://proxy.invalid"}`:         "would see the key",
		`channel: c, key: "a.b:c", url: "http://ably.invalid"`:             "url: plain http://",
		`channel: c, key: "a.b:c", url: "http://127.0.0.1.invalid"`:        "url: plain http://",
		`channel: c, key: "a.b:c", url: "https://me:private@ably.invalid"`: "url: expected https://HOST",
		`channel: c, key: "a.b:c", url: "ably.invalid"`:                    "url: expected https://HOST",
		`channel: c, key: "a.b:c", environment: "ably.invalid"`:            "for a host name, use url",
		`channel: c, key: "private", url: "http://127.0.0.1:1"`:            "key: expected an Ably API key",
		`channel: c, key: "", url: "http://127.0.0.1:1"`:                   "key: must not be empty",
	} {
		_, err := plugintest.TryOutput(t, "ably: {"+fields+"}")
		if assert.ErrorContains(t, err, want, fields) {
			assert.NotContains(t, err.Error(), "private")
		}
	}
}

func endpointOf(t *testing.T, fields string) endpoint {
	parsed, err := outputSpec().ParseYAML("{key: k, channel: c, "+fields+"}", nil)
	require.NoError(t, err)
	c := plugin.NewConfig(parsed)
	e := readEndpoint(c)
	require.NoError(t, c.Err())
	return e
}

// outage stands in for the network: it notes each URL and opens no socket.
type outage struct{ tried []string }

func (o *outage) RoundTrip(r *http.Request) (*http.Response, error) {
	o.tried = append(o.tried, r.URL.Scheme+"://"+r.URL.Host)
	return &http.Response{StatusCode: http.StatusServiceUnavailable, Body: http.NoBody}, nil
}

func TestOnlyTheGivenHostsAreTried(t *testing.T) {
	for fields, want := range map[string][]string{
		`url: "http://localhost:81"`:   {"http://localhost:81"},
		`url: "http://[::1]/"`:         {"http://[::1]:80"},
		`url: "HTTPS://dotless"`:       {"https://dotless:443"},
		`url: "https://a.invalid:444"`: {"https://a.invalid:444"},
		`url: "https://a.invalid:444", fallback_hosts: ["b.invalid, c.invalid:5"]`:        {"https://a.invalid:444", "https://b.invalid:444", "https://c.invalid:5"},
		`url: "https://a.invalid", fallback_hosts: [b.invalid], max_fallback_attempts: 0`: {"https://a.invalid:443"},
	} {
		e := endpointOf(t, fields)
		network := new(outage)
		rest, err := ably.NewREST(append(e.hostOptions(), ably.WithKey(standin.Key), ably.WithLogLevel(ably.LogNone), ably.WithHTTPClient(&http.Client{Transport: network}))...)
		require.NoError(t, err)
		_, err = (&client{rest: rest}).publish(t.Context(), []byte("[]"), 1)
		assert.Equal(t, fault.KindTransient, fault.KindOf(err))
		assert.ElementsMatch(t, want, network.tried, fields)
	}
}

func serve(t *testing.T, handler http.HandlerFunc) *httptest.Server {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server
}

func TestAFallbackHostTakesOver(t *testing.T) {
	for name, first := range map[string]http.HandlerFunc{
		"unavailable": func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) },
		"silent": func(_ http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			<-r.Context().Done()
		},
		"refusing connections": nil,
	} {
		t.Run(name, func(t *testing.T) {
			server, broken := startServer(t, standin.Options{}), serve(t, first)
			if first == nil {
				broken.Close()
			}
			f := connect(t, server, broken.URL, fmt.Sprintf("channel: c, request_timeout: 200ms, fallback_hosts: [%q]", strings.TrimPrefix(server.URL, "http://")))
			f.mustSend(plugintest.Message("1"))
			assert.Len(t, f.Messages(), 1)
		})
	}
}

func TestAnswersThatAreNotAblysLoseNothing(t *testing.T) {
	for _, c := range []struct {
		status            int
		contentType, body string
		want              fault.Kind
	}{
		{200, "text/html", "<p>Sign in</p>", sent},
		{201, "application/json", "[]", sent},
		{201, "application/json", "[{}]", sent},
		{201, "application/json", `[{"successCount":1`, sent},
		{201, "application/x-msgpack", "", sent},
		{502, "text/html", "", sent},
		{403, "text/html", "CloudFront", sent},
		{400, "text/plain", "", fault.KindFatal},
		{404, "text/html", "", fault.KindFatal},
		{307, "text/html", "", fault.KindFatal},
	} {
		server := startServer(t, standin.Options{})
		var asked atomic.Bool
		front := serve(t, func(w http.ResponseWriter, r *http.Request) {
			if asked.Swap(true) {
				server.ServeHTTP(w, r)
				return
			}
			w.Header().Set("Content-Type", c.contentType)
			if c.body == "CloudFront" {
				w.Header().Set("Server", c.body)
			}
			w.Header().Set("Location", server.URL+"/messages")
			w.WriteHeader(c.status)
			_, _ = io.WriteString(w, c.body)
		})
		f := connect(t, server, front.URL, "channel: c")
		assert.Equal(t, []fault.Kind{c.want}, kinds(f.send(fault.Skip, plugintest.Message("1"))), c)
		assert.Equal(t, c.want == sent, len(f.Messages()) == 1, c)
	}
}

func TestRetryAfterIsPassedOn(t *testing.T) {
	front := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "3")
		w.WriteHeader(http.StatusTooManyRequests)
	})
	c, err := newClient(endpointOf(t, "url: "+front.URL), standin.Key, "")
	require.NoError(t, err)
	defer c.close()
	_, err = c.publish(t.Context(), []byte("[]"), 1)
	var transient *fault.TransientError
	require.ErrorAs(t, err, &transient)
	assert.Equal(t, "3s", transient.RetryAfter.String())
}

// behindTLS returns a stand-in, its https URL, and the field that trusts it.
func behindTLS(t *testing.T) (server *standin.Server, url, trust string) {
	server = startServer(t, standin.Options{})
	front := httptest.NewUnstartedServer(server)
	front.Config.ErrorLog = log.New(io.Discard, "", 0)
	front.StartTLS()
	t.Cleanup(front.Close)
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: front.Certificate().Raw})
	return server, front.URL, fmt.Sprintf("tls: {enabled: true, root_cas: %q}", certificate)
}

func TestTLS(t *testing.T) {
	server, url, trust := behindTLS(t)
	failure := connect(t, server, url, "channel: c").send(fault.Skip, plugintest.Message("1"))[0]
	assert.Equal(t, fault.KindFatal, fault.KindOf(failure))
	assert.ErrorContains(t, failure, "certificate")

	connect(t, server, url, "channel: c, "+trust).mustSend(plugintest.Message("1"))
	assert.Len(t, server.Messages(), 1)
}

func TestARefusedHandshakeIsFatal(t *testing.T) {
	server := startServer(t, standin.Options{})
	demanding := httptest.NewUnstartedServer(server)
	// TLS 1.3 refuses after the handshake, when a reset may overtake the alert.
	demanding.TLS = &tls.Config{ClientAuth: tls.RequireAnyClientCert, MaxVersion: tls.VersionTLS12}
	demanding.Config.ErrorLog = log.New(io.Discard, "", 0)
	demanding.StartTLS()
	defer demanding.Close()
	for url, cause := range map[string]string{demanding.URL: "remote error: tls", strings.Replace(server.URL, "http:", "https:", 1): "HTTP response to HTTPS"} {
		failure := connect(t, server, url, "channel: c, tls: {enabled: true, skip_cert_verify: true}").send(fault.Skip, plugintest.Message("1"))[0]
		assert.Equal(t, fault.KindFatal, fault.KindOf(failure))
		assert.ErrorContains(t, failure, cause)
	}
}
