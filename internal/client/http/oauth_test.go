package httpclient

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/internal/fault"
)

func tokensFrom(t *testing.T, issue http.HandlerFunc) *Tokens {
	issuer := httptest.NewServer(issue)
	t.Cleanup(issuer.Close)
	tokens := NewTokens(Grant{TokenURL: issuer.URL, ClientID: "id", ClientSecret: "hunter2", URLField: "token_url", CredentialFields: "the secret"}, Options{})
	t.Cleanup(tokens.Close)
	return tokens
}

func TestATokenIsKeptUntilItNearlyExpiresOrIsRefused(t *testing.T) {
	for lifetime, want := range map[int][]string{900: {"1", "1", "2", "2"}, 20: {"1", "2", "3", "4"}} {
		var issued atomic.Int32
		tokens := tokensFrom(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprintf(w, `{"access_token":"%d","expires_in":%d}`, issued.Add(1), lifetime)
		})
		var got []string
		for i := range want {
			if i >= 2 {
				tokens.Invalidate("1") // the second time, it has been replaced
			}
			token, err := tokens.Token(t.Context())
			require.NoError(t, err)
			got = append(got, token)
		}
		assert.Equal(t, want, got)
	}
}

func TestARefusalHasAKindAndNoSecret(t *testing.T) {
	for status, want := range map[int]fault.Kind{400: fault.KindFatal, 401: fault.KindFatal, 503: fault.KindTransient} {
		_, err := tokensFrom(t, func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "hunter2", status) }).Token(t.Context())
		assert.Equal(t, want, fault.KindOf(err), status)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}
