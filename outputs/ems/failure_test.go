package ems

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/internal/client/ems/standin"
	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/plugin/plugintest"
)

// answer replies with a status, a body and headers as name, value, name, value.
func answer(status int, body string, headers ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		for i := 0; i < len(headers); i += 2 {
			w.Header().Set(headers[i], headers[i+1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func hang(_ http.ResponseWriter, r *http.Request) {
	_, _ = io.Copy(io.Discard, r.Body)
	<-r.Context().Done()
}

func hangUp(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

const quickRetries = "error_policy: retry, retry_interval: 1ms"

var policies = []string{"error_policy: throw", "error_policy: continue", quickRetries}

func (r *rig) mustStop(cause string) {
	r.t.Helper()
	err := r.send(fault.Skip, `{"a":1}`)[0]
	assert.Equal(r.t, fault.KindFatal, fault.KindOf(err), cause)
	assert.ErrorContains(r.t, err, cause)
	assert.NotContains(r.t, err.Error()+r.Log.String(), token)
}

func TestAnySuccessIsEnough(t *testing.T) {
	start(t, "", answer(http.StatusOK, "{}")).mustSend(`{"a":1}`)
	start(t, "", answer(http.StatusAccepted, "<html>")).mustSend(`{"a":1}`)
}

func TestThrowStopsAtOnce(t *testing.T) {
	for cause, fault := range map[string]http.HandlerFunc{
		"400 Bad Request: wrong type": answer(http.StatusBadRequest, "wrong\r\ntype\x1b"),
		"503 Service Unavailable":     answer(http.StatusServiceUnavailable, ""),
		"no answer from 127.0.0.1":    hangUp,
	} {
		r := start(t, "", fault)
		r.mustStop(cause)
		assert.EqualValues(t, 1, r.requests.Load())
	}
	start(t, "timeout: 20ms", hang).mustStop("within the timeout of 20ms")
}

func TestRetry(t *testing.T) {
	broken := answer(http.StatusInternalServerError, "")
	r := start(t, quickRetries+", max_retries: 1, "+bare, broken)
	r.mustSend(`{"a":1}`)
	assert.EqualValues(t, 2, r.requests.Load())
	assert.Equal(t, [][]standin.Row{{{"a": "1"}}}, r.files())

	r = start(t, quickRetries+", max_retries: 2", broken, hangUp, broken)
	r.mustStop("gave up after 3 attempts")
	assert.EqualValues(t, 3, r.requests.Load())
}

func TestRetryAfterIsHonoured(t *testing.T) {
	for _, policy := range []string{quickRetries, "error_policy: continue"} {
		t.Run(policy, func(t *testing.T) {
			t.Parallel()
			r := start(t, policy+", batch_timeout: 900ms", answer(http.StatusTooManyRequests, "", "Retry-After", "1"))
			began := time.Now()
			r.send(fault.Skip, `{"a":1}`, `{"a":"of another type, so in another file"}`)
			assert.GreaterOrEqual(t, time.Since(began), time.Second)
			assert.NotEmpty(t, r.Uploads())
		})
	}
}

func TestContinue(t *testing.T) {
	for onError, want := range map[fault.Policy]fault.Policy{fault.Stop: fault.Skip, fault.Skip: fault.Skip, fault.DeadLetter: fault.DeadLetter} {
		r := start(t, "error_policy: continue, "+bare, answer(http.StatusInternalServerError, ""))
		batch := plugintest.FromKafka(t.Context(), onError, messages(`[]`, `{"a":1}`, `{"a":2}`, `{"a":3}`, `{"a":"in another file"}`)...)
		batch[3].SetError(fault.Bad(errors.New("flatten failed")))
		failures := r.Write(batch...)
		for _, err := range failures[:4] {
			assert.Equal(t, fault.KindBad, fault.KindOf(err))
			assert.Equal(t, want, fault.Disposition(err, onError))
		}
		assert.NoError(t, failures[4])
		assert.Equal(t, [][]standin.Row{{{"a": "in another file"}}}, r.files())
	}

	r := start(t, "error_policy: continue")
	assert.Equal(t, []error{nil, nil}, r.Write(messages(`[]`, `{"a":1}`)...), "another input would send it for ever")
	assert.Len(t, r.Uploads(), 1)
}

func TestFatalUnderEveryPolicy(t *testing.T) {
	for _, policy := range policies {
		for _, status := range []int{http.StatusUnauthorized, http.StatusForbidden} {
			r := start(t, policy, answer(status, "no such key: "+token))
			r.mustStop("check authorization")
			assert.EqualValues(t, 1, r.requests.Load())
		}
		start(t, policy+", batch_timeout: 20ms", hang).mustStop("batch_timeout")
	}
}

// A gateway checks the key before it reads the file, and hangs up on the rest.
func TestARefusalInMidUploadIsStillFatal(t *testing.T) {
	noise := make([]byte, 1<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	payload := fmt.Sprintf(`{"a":"%x"}`, noise)
	for name, gateway := range map[string]http.HandlerFunc{
		"lingering": func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) },
		"abrupt": func(w http.ResponseWriter, _ *http.Request) {
			if conn, _, err := http.NewResponseController(w).Hijack(); assert.NoError(t, err) {
				_, _ = io.WriteString(conn, "HTTP/1.1 401 Unauthorized\r\nContent-Length: 0\r\nConnection: close\r\n\r\n")
				conn.Close()
			}
		},
	} {
		const tries = 10 // the answer races with the broken write
		r := start(t, "error_policy: continue", slices.Repeat([]http.HandlerFunc{gateway}, tries)...)
		for range tries {
			err := r.send(fault.Skip, payload)[0]
			assert.Equal(t, fault.KindFatal, fault.KindOf(err), name)
			assert.ErrorContains(t, err, "check authorization", name)
		}
	}
}

func TestAFolderThatBreaksIsFatal(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "spool")
	r := start(t, "error_policy: continue, tmp_dir: "+dir)
	r.mustSend(`{"a":1}`)
	require.NoError(t, errors.Join(os.Remove(dir), os.WriteFile(dir, nil, 0o600)))
	r.mustStop("check tmp_dir")
}

func TestRedirects(t *testing.T) {
	var reached atomic.Int64
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached.Add(1) }))
	defer other.Close()
	for _, status := range []int{301, 302, 303, 307, 308} {
		start(t, "", answer(status, "", "Location", other.URL)).mustStop("only a 307 or 308 to the same server")
	}
	assert.Zero(t, reached.Load())

	start(t, "", answer(http.StatusFound, "", "Location", "/login"), answer(http.StatusOK, "")).mustStop("302 Found")

	r := start(t, "", func(w http.ResponseWriter, request *http.Request) {
		answer(http.StatusTemporaryRedirect, "", "Location", request.URL.String())(w, request)
	})
	r.mustSend(`{"a":1}`)
	assert.Len(t, r.Uploads(), 1)
}

func TestConnectionPool(t *testing.T) {
	for fields, want := range map[string]int{"": 1, "pool: {explicit_close: true}": 2, "pool: {max_idle: 0}": 2} {
		clients := make(chan string, 2)
		note := func(w http.ResponseWriter, request *http.Request) {
			assert.Equal(t, want == 2, request.Close, fields)
			clients <- request.RemoteAddr
			answer(http.StatusOK, "{}")(w, request)
		}
		r := start(t, fields, note, note)
		r.mustSend(`{"a":1}`)
		r.mustSend(`{"a":2}`)
		assert.Len(t, map[string]bool{<-clients: true, <-clients: true}, want, fields)
	}
}
