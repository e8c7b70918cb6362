package schemaregistry

import (
	"net/http"
	"strings"

	httpclient "github.com/nekton/nekton/internal/client/http"
)

// authorize adds what a request needs beyond fixed credentials.
func (c *Client) authorize(s Settings, request *http.Request) error {
	// Confluent Cloud wants these beside a token.
	for name, value := range map[string]string{"target-sr-cluster": s.LogicalCluster, "Confluent-Identity-Pool-Id": s.IdentityPool} {
		if value != "" {
			request.Header.Set(name, value)
		}
	}
	if c.tokens == nil {
		return nil
	}
	token, err := c.tokens.Token(request.Context())
	request.Header.Set("Authorization", "Bearer "+token)
	return err
}

// renewer repeats a request once with a new token, since one can be revoked before it expires.
type renewer struct {
	next   http.RoundTripper
	tokens *httpclient.Tokens
}

func (r renewer) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := r.next.RoundTrip(request)
	refused, hasToken := strings.CutPrefix(request.Header.Get("Authorization"), "Bearer ")
	if err != nil || response.StatusCode != http.StatusUnauthorized || !hasToken {
		return response, err
	}
	_ = response.Body.Close() // nothing was read from it
	r.tokens.Invalidate(refused)
	token, err := r.tokens.Token(request.Context())
	if err != nil {
		return nil, err
	}
	again := request.Clone(request.Context())
	again.Header.Set("Authorization", "Bearer "+token)
	if request.GetBody != nil {
		if again.Body, err = request.GetBody(); err != nil {
			return nil, err
		}
	}
	return r.next.RoundTrip(again)
}
