package rules

import (
	"compress/gzip"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redpanda-data/benthos/v4/public/service"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/internal/plugin/plugintest"
)

func emitting(n int64) string { return fmt.Sprintf(`[{"query":"*:*","template":%d}]`, n) }

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func current(p *plugintest.Component) string {
	return plugintest.Payloads(p.Process(plugintest.Message(`{}`)))[0]
}

func eventually(t *testing.T, done func() bool) {
	t.Helper()
	require.Eventually(t, done, time.Minute, time.Millisecond)
}

func TestFileIsReloaded(t *testing.T) {
	path := writeRules(t, emitting(1))
	p := plugintest.Processor(t, "rules_transform: {poll_interval: 5ms, file: "+path+"}")
	replace := func(rules string) { require.NoError(t, os.Rename(writeRules(t, rules), path)) }

	replace(`[{"query":"n:-5","template":0}]`)
	eventually(t, func() bool { return strings.Contains(p.Log.String(), "rule 0: query: position 3") })
	assert.Equal(t, "1", current(p))

	require.NoError(t, os.Remove(path))
	assert.Equal(t, "1", current(p))

	replace(emitting(2))
	eventually(t, func() bool { return current(p) == "2" })
}

func TestRevalidatesWithETag(t *testing.T) {
	var version, bodies, revalidations atomic.Int64
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		n := version.Load()
		etag := fmt.Sprintf(`W/"%d"`, n)
		if r.Header.Get("If-None-Match") == etag {
			revalidations.Add(1)
			w.WriteHeader(http.StatusNotModified)
			return
		}
		bodies.Add(1)
		w.Header().Set("ETag", etag)
		w.Header().Set("Content-Encoding", "gzip")
		zipped := gzip.NewWriter(w)
		defer zipped.Close()
		_, _ = io.WriteString(zipped, strings.Replace(emitting(n), `:1}`, `:}`, 1)) // version 1 is broken
	})
	p := plugintest.Processor(t, "rules_transform: {refresh_interval: 2ms, retry: {max_wait: 2ms}, url: "+url+"}")
	for n, want := range []string{"0", "0", "2"} {
		version.Store(int64(n))
		target := revalidations.Load() + 3
		eventually(t, func() bool { return revalidations.Load() >= target })
		assert.Equal(t, want, current(p))
		assert.EqualValues(t, n+1, bodies.Load())
	}
	assert.Equal(t, 1, strings.Count(p.Log.String(), "Cannot reload"))
	assert.NotContains(t, p.Log.String(), "available again", "a 304 must not vouch for broken rules")
}

func TestABatchSeesOneVersion(t *testing.T) {
	var version atomic.Int64
	url := serve(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, emitting(version.Add(1))) })
	p := plugintest.Processor(t, "rules_transform: {refresh_interval: 1ms, url: "+url+"}")
	for seen := map[string]bool{}; len(seen) < 10; {
		batch := make(service.MessageBatch, 5000)
		for i := range batch {
			batch[i] = plugintest.Message(`{}`)
		}
		versions := slices.Compact(plugintest.Payloads(p.Process(batch...)))
		require.Len(t, versions, 1)
		seen[versions[0]] = true
	}
}

func TestTLSAndHeaders(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-Token") != "s3cret" {
			w.WriteHeader(http.StatusForbidden)
		}
		_, _ = io.WriteString(w, emitting(1))
	}))
	t.Cleanup(server.Close)
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	trusting := fmt.Sprintf("url: %s, tls: {enabled: true, root_cas: %q}", server.URL, authority)

	assert.Equal(t, "1", current(plugintest.Processor(t, "rules_transform: {headers: {x-token: s3cret}, "+trusting+"}")))
	_, err := plugintest.TryProcessor(t, "rules_transform: {"+trusting+"}")
	assert.ErrorContains(t, err, "403 Forbidden; check the credentials")
	_, err = plugintest.TryProcessor(t, "rules_transform: {retry: {max_retries: 0}, url: "+server.URL+"}")
	assert.ErrorContains(t, err, "certificate")
}

func TestSecretsDoNotFollowARedirect(t *testing.T) {
	elsewhere := serve(t, func(w http.ResponseWriter, r *http.Request) {
		assert.NotContains(t, fmt.Sprint(r.Header), "s3cret")
		assert.Empty(t, r.Header.Get("Authorization"))
		_, _ = io.WriteString(w, emitting(1))
	})
	url := serve(t, func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, elsewhere, http.StatusFound) })
	url = strings.Replace(url, "//", "//user:s3cret@", 1) + "?token=s3cret"
	p := plugintest.Processor(t, `rules_transform: {headers: {X-Token: s3cret}, url: "`+url+`"}`)
	assert.Equal(t, "1", current(p))
	assert.NotContains(t, p.Log.String(), "s3cret")
}

func TestFailedRequestsAreRetried(t *testing.T) {
	hang := func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }
	stall := func(w http.ResponseWriter, r *http.Request) {
		w.(http.Flusher).Flush()
		hang(w, r)
	}
	for _, c := range []struct {
		want, setting string
		fail          http.HandlerFunc
	}{
		{"503 Service Unavailable", "", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) }},
		{"404 Not Found", "", http.NotFound},
		{"unexpected EOF", "", func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Length", "9") }},
		{"Timeout exceeded", "timeout: 200ms,", hang},
		{"idle_timeout", "idle_timeout: 200ms,", hang},
		{"idle_timeout", "idle_timeout: 200ms,", stall},
	} {
		var requests atomic.Int64
		url := serve(t, func(w http.ResponseWriter, r *http.Request) {
			if requests.Add(1) == 1 {
				c.fail(w, r)
			} else {
				_, _ = io.WriteString(w, emitting(1))
			}
		})
		p := plugintest.Processor(t, `rules_transform: {`+c.setting+` retry: {base_wait: 1ms}, url: "`+url+`?token=s3cret"}`)
		assert.Equal(t, "1", current(p))
		assert.Contains(t, p.Log.String(), c.want)
		assert.NotContains(t, p.Log.String(), "s3cret")
	}
}
