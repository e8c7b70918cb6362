package kafka

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redpanda-data/benthos/v4/public/service"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/internal/plugin"
)

func TestATokenWithoutExpiresInIsNotKeptForEver(t *testing.T) {
	expiringIn := func(d time.Duration) string {
		encode := base64.RawURLEncoding.EncodeToString
		return encode([]byte(`{"alg":"none"}`)) + "." + encode(fmt.Appendf(nil, `{"exp":%d}`, time.Now().Add(d).Unix())) + "."
	}
	for token, wantRequests := range map[string]int{expiringIn(time.Hour): 1, expiringIn(time.Second): 2, "opaque": 2} {
		var requests atomic.Int32
		issuer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			requests.Add(1)
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprintf(w, `{"access_token":%q,"token_type":"bearer"}`, token)
		}))
		t.Cleanup(issuer.Close)
		parsed, err := service.NewConfigSpec().Field(saslField()).ParseYAML("sasl: {mechanism: OAUTHBEARER, username: u, password: p, token_url: '"+issuer.URL+"'}", nil)
		require.NoError(t, err)
		mechanism := readSASL(plugin.NewConfig(parsed).In("sasl"))
		for range 2 {
			_, greeting, err := mechanism.Authenticate(t.Context(), "broker")
			require.NoError(t, err)
			assert.Contains(t, string(greeting), token)
		}
		assert.EqualValues(t, wantRequests, requests.Load(), token)
	}
}
