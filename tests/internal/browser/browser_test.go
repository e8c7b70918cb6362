//go:build integration

package browser

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/internal/worker/ui/page"
)

// recorder keeps a test's errors, in place of failing it.
type recorder struct {
	testing.TB
	errors string
}

func (r *recorder) Errorf(format string, args ...any) { r.errors += fmt.Sprintf(format, args...) }

func TestIntegrationAFaultyPageFailsItsTest(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", page.Policy)
		if r.URL.Path == "/faulty.js" {
			fmt.Fprint(w, `console.error("logged"); console.error("expected"); throw new Error("thrown")`)
		} else {
			fmt.Fprint(w, `<!doctype html><p style="color: red">Shown</p><script src="faulty.js"></script>`)
		}
	}))
	defer server.Close()
	r := new(recorder)
	require.True(t, t.Run("page", func(t *testing.T) {
		r.TB = t
		tab := Open(r, server.URL)
		tab.Tolerate("expected")
		tab.WaitFor("p", "Shown")
	}))
	for _, want := range []string{"Content Security Policy", "logged", "thrown"} {
		assert.Contains(t, r.errors, want)
	}
	assert.NotContains(t, r.errors, "expected")
}

func TestIntegrationAClickFollowsWhatMoves(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `<!doctype html><div onclick="out.append('wrong ')">
			<button onmousedown="this.style.marginTop = '200px'" onclick="out.append('right'); event.stopPropagation()">Go</button>
			</div><p id="out"></p>`)
	}))
	defer server.Close()
	tab := Open(t, server.URL)
	tab.Click("button")
	assert.Equal(t, []string{"right"}, tab.Texts("#out"))
}
