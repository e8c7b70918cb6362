package ems

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestTheEndOfARateLimitCountsOnlyOnA429(t *testing.T) {
	header := http.Header{"X-Ratelimit-Reset": {"7"}, "Retry-After": {"2"}}
	assert.Equal(t, 7*time.Second, retryAfter(&http.Response{StatusCode: http.StatusTooManyRequests, Header: header}))
	assert.Equal(t, 2*time.Second, retryAfter(&http.Response{StatusCode: http.StatusServiceUnavailable, Header: header}))
}
