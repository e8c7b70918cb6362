package worker

import (
	"crypto/tls"
	"encoding/base64"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/tests/internal/harness"
	"github.com/nekton/nekton/tests/internal/workertest"
)

func TestABrowserElsewhereCannotUseTheAPI(t *testing.T) {
	w := newWorld(t)
	worker := w.start("--allowed-host", "connect.example.com")
	worker.Create("c", w.connector("c"))
	for _, request := range []struct {
		status        int
		method        string
		header, value string
	}{
		{http.StatusForbidden, del, "Origin", "https://elsewhere.example.com"},
		{http.StatusForbidden, del, "Sec-Fetch-Site", "same-site"},
		{http.StatusForbidden, get, "Host", "rebound.example.com:8083"},
		{http.StatusOK, get, "Host", "Connect.Example.com"},
		{http.StatusOK, get, "Host", "localhost:8083"},
		{http.StatusNoContent, del, "Origin", worker.URL},
	} {
		status, answer := worker.Ask(request.method, "/connectors/c", "", request.header, request.value)
		assert.Equal(t, request.status, status, "%v: %s", request, answer)
	}
}

func TestABadRequestGetsItsCause(t *testing.T) {
	w := newWorld(t)
	worker := workertest.Start(t, w.properties("connector.client.config.override.policy=Principal"))
	config := w.connector("c")
	for body, reason := range map[string]string{
		`{"name":"c","config":{"password":"hunter2`:                                          "not JSON, at byte",
		`{"name":"c","config":{"topics":["a"]}}`:                                             `wrong kind of value at \"/config/topics\"`,
		`{"input":{"subprocess":{"name":"true"}},"name":"c"}`:                                "connector.class: is required",
		creation("c", config, `,"initial_state":"asleep"`):                                   "initial_state",
		creation("a\nb", config, ""):                                                         "control characters",
		creation("c", config.With("connector.class", "nekton.Pipeline"), ""):                 "nekton has no output for",
		creation("c", config.With("connect.ems.target.tabel", "x"), ""):                      "did you mean connect.ems.target.table",
		creation("c", config.With("consumer.override.bootstrap.servers", "127.0.0.1:1"), ""): "override.policy does not allow it",
	} {
		answer := worker.Expect(http.StatusBadRequest, post, "/connectors", body)
		assert.Contains(t, answer, reason)
		assert.NotContains(t, answer, "hunter2")
	}
	worker.Expect(http.StatusBadRequest, put, validate, "{}")
	worker.Expect(http.StatusRequestEntityTooLarge, post, "/connectors", strings.Repeat(" ", 4<<20+1))
	worker.Expect(http.StatusCreated, post, "/connectors/", "\ufeff"+creation(" a/b?c ", config, ""))
	worker.AwaitStatus("a/b?c", "RUNNING: RUNNING")
}

func TestBasicAuthentication(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	users := write(t, t.TempDir(), "users", "\ufeffadmin: p@ss/word \r\n")
	worker := workertest.Launch(t, harness.FreeAddress(t), nil, folder, "--basic-auth-file", users)
	worker.WaitFor("The worker has started")
	ask := func(path, credentials string) int {
		status, _ := worker.Ask(get, path, "", "Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(credentials)))
		return status
	}
	for _, path := range []string{"/", "/connectors", "/pipelines", "/metrics", "/ui/"} {
		assert.Equal(t, []int{401, 401, 200}, []int{ask(path, "admin:wrong"), ask(path, "nobody:"), ask(path, "admin:p@ss/word")}, path)
	}
	assert.Equal(t, []int{200, 200}, []int{ask("/ping", ""), ask("/ready", "")})
	assert.Zero(t, harness.Run(t, []string{"PASSWORD=p@ss/word"}, "status", "http://admin:${PASSWORD}@"+worker.HTTP).Wait())
	refusal := nekton(t, 1, "status", "http://admin:hunter2@"+worker.HTTP)
	assert.Contains(t, refusal, "401")
	assert.NotContains(t, refusal, "hunter2")
}

func TestAWorkerThatWouldBeOpenRefusesToStart(t *testing.T) {
	t.Parallel()
	for _, args := range [][]string{
		{t.TempDir(), "--listen", "0.0.0.0:0"},
		{workertest.Properties(t, harness.FreeAddress(t), "g", "listeners=http://:0")},
		{workertest.Properties(t, harness.FreeAddress(t), "g", "rest.extension.classes=org.apache.kafka.connect.rest.basic.auth.extension.BasicAuthSecurityRestExtension")},
	} {
		assert.Contains(t, nekton(t, 1, append([]string{"worker"}, args...)...), "--allow-unauthenticated")
	}
}

func TestHTTPSWithARenewedCertificateAndClientCertificates(t *testing.T) {
	w := newWorld(t)
	first, renewed, user := harness.NewIdentity(t), harness.NewIdentity(t), harness.NewIdentity(t)
	address := harness.FreeAddress(t)
	harness.Start(t, harness.Command(t, nil, "worker", "--tls-cert", first.File, w.properties("listeners=https://"+address,
		"listeners.https.ssl.client.auth=required", "listeners.https.ssl.truststore.type=PEM", "listeners.https.ssl.truststore.location="+user.CertificateFile(t),
	))).WaitFor("The worker has started")
	answers := func(server harness.Identity, certificates ...tls.Certificate) bool {
		client := http.Client{Transport: &http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{RootCAs: server.Pool, Certificates: certificates}}}
		response, err := client.Get("https://" + address + "/connectors")
		if err != nil {
			return false
		}
		defer response.Body.Close()
		return response.StatusCode == http.StatusOK
	}
	assert.Equal(t, []bool{true, false, false}, []bool{answers(first, user.Certificate), answers(first), answers(first, renewed.Certificate)})
	require.NoError(t, os.Rename(renewed.File, first.File))
	assert.True(t, answers(renewed, user.Certificate))
}
