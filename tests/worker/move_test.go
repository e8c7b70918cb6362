package worker

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/tests/internal/harness"
	"github.com/nekton/nekton/tests/internal/workertest"
)

// twoClusters starts a worker of each, which take their key from POOL_KEY. The integration
// test moves from and to Connect itself.
func (w world) twoClusters(destinationKey string, destinationLines ...string) (from, to *workertest.Worker) {
	launch := func(group, key string, lines []string) *workertest.Worker {
		properties := workertest.Properties(w.t, w.kafka.Address, group, append(lines, providers(w.t.TempDir()))...)
		return workertest.Launch(w.t, harness.FreeAddress(w.t), []string{"POOL_KEY=" + key}, properties).Await()
	}
	from, to = launch("from", workertest.Key, nil), launch("to", destinationKey, destinationLines)
	from.Create("c", w.connector("c").With(keyKey, "${env:POOL_KEY}"))
	w.produce("before")
	w.kafka.WaitForGroup("connect-c", "in")
	return from, to
}

// intercept returns a URL for a worker. See gets each request that changes something, before the worker does.
func intercept(t *testing.T, worker *workertest.Worker, see func(r *http.Request, body string) (forward bool)) string {
	target, err := url.Parse(worker.URL)
	require.NoError(t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if r.Body = io.NopCloser(bytes.NewReader(body)); r.Method == get || see(r, string(body)) {
			proxy.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestAMoveThatIsKilledAtAnyStepCanBeRepeated(t *testing.T) {
	w := newWorld(t)
	from, to := w.twoClusters(workertest.Key)
	assert.Regexp(t, `c +RUNNING +move it\n`, nekton(t, 0, "move", "--from", from.URL, "--to", to.URL))
	assert.JSONEq(t, "[]", to.Expect(http.StatusOK, get, "/connectors", ""))

	// Each run gets one request further than the last.
	for allowed, done := int32(0), false; !done; allowed++ {
		var seen atomic.Int32
		reached := make(chan struct{})
		see := func(r *http.Request, _ string) bool {
			if seen.Add(1) <= allowed {
				return true
			}
			close(reached)
			<-r.Context().Done()
			return false
		}
		p := harness.Start(t, harness.Command(t, nil, "move", "--yes", "--watch", "1ms", "--from", intercept(t, from, see), "--to", intercept(t, to, see)))
		harness.Until(t, "the move has got that far", func() bool {
			select {
			case <-reached:
				return true
			default:
				done = !p.Running()
				return done
			}
		})
		if p.Kill(); done {
			assert.Zero(t, p.Wait())
			assert.Contains(t, p.Output(), "finish an interrupted move")
		}
	}
	from.AwaitStatus("c", "STOPPED:")
	to.AwaitStatus("c", "RUNNING: RUNNING")
	w.produce("after")
	w.sink.Await(t, "c", "after")
	assert.Equal(t, []string{"before", "after"}, w.sink.Column("c", "v"))
	assert.Contains(t, nekton(t, 0, "move", "--from", from.URL, "--to", to.URL, "--yes"), "already moved")
}

func TestAMoveIsUndoneIfTheConnectorFailsAtItsFirstWrite(t *testing.T) {
	w := newWorld(t)
	from, to := w.twoClusters("AppKey wrong")
	destination := intercept(t, to, func(r *http.Request, _ string) bool {
		if strings.HasSuffix(r.URL.Path, "/resume") {
			w.produce("meanwhile")
		}
		return true
	})
	assert.Regexp(t, "not moved: it failed at the destination: .*401.* It is running at the source", nekton(t, 1, "move", "--from", from.URL, "--to", destination, "--yes", "--watch", "1m"))
	w.sink.Await(t, "c", "meanwhile")
	assert.JSONEq(t, "[]", to.Expect(http.StatusOK, get, "/connectors", ""))
}

func TestAMoveIsUndoneIfTheDestinationWouldReadAsAnotherGroup(t *testing.T) {
	w := newWorld(t)
	from, to := w.twoClusters(workertest.Key, "consumer.group.id=another")
	to.Expect(http.StatusCreated, post, "/connectors", creation("c", w.connector("old").With(keyKey, "${env:POOL_KEY}"), `,"initial_state":"STOPPED"`))
	assert.Contains(t, nekton(t, 1, "move", "--from", from.URL, "--to", to.URL, "--yes"), "do not use one consumer group")
	from.AwaitStatus("c", "RUNNING: RUNNING")
	assert.Len(t, w.sink.Rows("c"), 1)
	assert.Equal(t, "old", workertest.Get[workertest.Config](to, "/connectors/c/config")["connect.ems.target.table"])
}

func TestTheSourceGoesOnIfTheDestinationDiesBeforeItsTurn(t *testing.T) {
	w := newWorld(t)
	from, to := w.twoClusters(workertest.Key)
	source := intercept(t, from, func(r *http.Request, _ string) bool {
		if strings.HasSuffix(r.URL.Path, "/stop") {
			to.Kill()
		}
		return true
	})
	assert.Contains(t, nekton(t, 1, "move", "--from", source, "--to", to.URL, "--yes", "--timeout", "1s"), "It is running at the source, as before")
	from.AwaitStatus("c", "RUNNING: RUNNING")
}

func TestSwappingTheURLsEndsAMoveThatWasKilled(t *testing.T) {
	w := newWorld(t)
	from, to := w.twoClusters(workertest.Key)
	reached := make(chan struct{})
	p := harness.Start(t, harness.Command(t, nil, "move", "--yes", "--from", from.URL, "--to", intercept(t, to, func(r *http.Request, _ string) bool {
		if !strings.HasSuffix(r.URL.Path, "/resume") {
			return true
		}
		close(reached)
		<-r.Context().Done()
		return false
	})))
	<-reached
	p.Kill()
	assert.Contains(t, nekton(t, 0, "move", "--from", to.URL, "--to", from.URL, "--yes", "--watch", "1ms"), "1 moved")
	from.AwaitStatus("c", "RUNNING: RUNNING")
}

func TestAMoveNeverSendsAHiddenValue(t *testing.T) {
	w := newWorld(t)
	from, to := w.twoClusters(workertest.Key)
	from.Create("literal", w.connector("literal"))
	destination := intercept(t, to, func(_ *http.Request, body string) bool { return assert.NotContains(t, body, "[hidden]") })
	assert.Contains(t, nekton(t, 1, "move", "--from", from.URL, "--to", destination, "--yes", "literal"), "stays behind: the source hides "+keyKey)

	to.Expect(http.StatusCreated, post, "/connectors", creation("literal", w.connector("old"), `,"initial_state":"STOPPED"`))
	assert.Contains(t, nekton(t, 0, "move", "--from", from.URL, "--to", destination, "--yes", "literal"),
		"change connect.ems.target.table there; the destination keeps its own "+keyKey)
	w.produce("after")
	w.sink.Await(t, "literal", "after")
	from.AwaitStatus("c", "RUNNING: RUNNING")
	assert.Contains(t, nekton(t, 1, "move", "--from", from.URL, "--to", to.URL, "absent"), `has no connector "absent"`)
}
