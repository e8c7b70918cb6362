package contract

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/redpanda-data/benthos/v4/public/service"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/internal/client/ems/standin"
	"github.com/nekton/nekton/internal/plugin/plugintest"
)

func init() {
	outputCases = append(outputCases, outputCase{
		name:  "ems",
		start: startEMS,
		good:  func(n int) *service.Message { return plugintest.Message(fmt.Sprintf(`{"n":%d}`, n)) },
		bad:   func() *service.Message { return plugintest.Message(`{"no_key":"` + secret + `"}`) },
	})
}

func startEMS(t *testing.T) server {
	standIn := standin.New("AppKey key")
	var down, lenient atomic.Bool
	var refused atomic.Int64
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if down.Load() {
			refused.Add(1)
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		if lenient.Load() {
			_, _ = io.Copy(io.Discard, r.Body)
			w.WriteHeader(http.StatusCreated)
			_, _ = io.WriteString(w, `{"id":"1"}`)
			return
		}
		standIn.ServeHTTP(w, r)
	}))
	t.Cleanup(front.Close)
	return server{
		config: fmt.Sprintf(`{endpoint: %q, authorization: AppKey key, table: t, primary_keys: [n], error_policy: retry, max_retries: 100000, retry_interval: 5ms}`, front.URL+standin.Path),
		written: func() (written []int) {
			for _, upload := range standIn.Uploads() {
				for _, row := range upload.Rows {
					n, err := strconv.Atoi(row["n"])
					require.NoError(t, err)
					written = append(written, n)
				}
			}
			return written
		},
		acceptAll: func() { lenient.Store(true) },
		setDown:   down.Store,
		refused:   func() int { return int(refused.Load()) },
	}
}
