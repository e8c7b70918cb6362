package ably

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/ably/ably-go/ably"

	httpclient "github.com/nekton/nekton/internal/client/http"
	"github.com/nekton/nekton/internal/fault"
)

// longestRetryAfter bounds the wait that a server can ask for.
const longestRetryAfter = time.Minute

var tlsFields = fault.TLSFields{Roots: "tls.root_cas_file or trust_store", ClientCerts: "tls.client_certs or key_store", Address: "url"}

// errUnattributed refuses a spec whose request failed because of one that Ably
// did not name.
var errUnattributed = errors.New("one of the request's specs was refused")

// client makes batch publishes through ably-go, which has no method for them.
type client struct {
	rest *ably.REST
	http *http.Client
}

func newClient(e endpoint, key, clientID string) (*client, error) {
	if name, secret, _ := strings.Cut(key, ":"); name == "" || secret == "" {
		return nil, errors.New("key: expected an Ably API key, as app.keyId:secret")
	}
	c := &client{http: e.httpClient()}
	var err error
	c.rest, err = ably.NewREST(append(e.hostOptions(),
		ably.WithKey(key),
		ably.WithClientID(clientID),
		ably.WithHTTPClient(c.http),
		ably.WithUseBinaryProtocol(false),
		ably.WithLogLevel(ably.LogNone), // its log quotes answers, which can quote records
	)...)
	return c, err
}

// specResult is the answer for one spec, and so for one channel.
type specResult struct {
	SuccessCount int `json:"successCount"`
	Results      []struct {
		Error *refusal `json:"error"`
	} `json:"results"`
}

// publish returns each spec's refusal, nil for none. It returns an error instead
// if the whole request must be repeated, or cannot succeed.
func (c *client) publish(ctx context.Context, body []byte, specs int) ([]error, error) {
	response, err := c.rest.Request(http.MethodPost, "/messages",
		ably.RequestWithBody(json.RawMessage(body)),
		ably.RequestWithParams(url.Values{"newBatchResponse": {"true"}}),
	).Pages(httpclient.HoldToLease(ctx))
	if err != nil {
		return nil, transportError(err)
	}
	if !response.Success() { // which ably-go does not report as an error
		return requestRefusal(response, specs)
	}

	var results []specResult
	if !response.Next(ctx) || !isJSON(response) || response.Items(&results) != nil || len(results) != specs {
		return nil, errUnreadable
	}
	refusals := make([]error, specs)
	for i, result := range results {
		switch {
		case len(result.Results) == 1 && result.Results[0].Error != nil:
			refusals[i] = result.Results[0].Error.typed()
		case result.SuccessCount != 1:
			return nil, errUnreadable
		}
	}
	return refusals, nil
}

var errUnreadable = fault.Transient(errors.New("the answer to a publish was cut off, or is not Ably's"))

// isJSON guards Items, which can panic on msgpack.
func isJSON(response *ably.HTTPPaginatedResponse) bool {
	return strings.HasPrefix(strings.ToLower(response.Headers().Get("Content-Type")), "application/json")
}

func requestRefusal(response *ably.HTTPPaginatedResponse, specs int) ([]error, error) {
	r := refusal{Code: int(response.ErrorCode()), Status: response.StatusCode()}
	fromCDN := r.Code == 0 && strings.EqualFold(response.Headers().Get("Server"), "CloudFront")
	switch {
	case r.concernsOneSpec() && specs > 1:
		return slices.Repeat([]error{errUnattributed}, specs), nil
	case r.concernsOneSpec():
		return []error{r.typed()}, nil
	case r.kind() == fault.KindTransient, fromCDN: // which reports its own outages as 4xx too
		return nil, &fault.TransientError{Err: r, RetryAfter: fault.RetryAfter(response.Headers(), longestRetryAfter)}
	}
	return nil, r.typed()
}

func transportError(err error) error {
	return fault.Connection(fmt.Errorf("cannot reach Ably: %w", err), tlsFields)
}

func (c *client) close() { c.http.CloseIdleConnections() }
