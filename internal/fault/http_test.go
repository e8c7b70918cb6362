package fault

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestKindOfStatus(t *testing.T) {
	for kind, statuses := range map[Kind][]int{
		KindFatal: {401, 403}, KindTransient: {408, 429, 500, 503, 599}, Untyped: {0, 200, 307, 400, 404, 409, 413},
	} {
		for _, status := range statuses {
			assert.Equal(t, kind, KindOfStatus(status), status)
		}
	}
}

func TestRetryAfter(t *testing.T) {
	for value, want := range map[string]time.Duration{
		"": 0, "soon": 0, "-1": 0, "3": 3 * time.Second, "4294967295": time.Minute,
		"Sat, 01 Jan 2000 00:00:00 GMT": 0, "Fri, 01 Jan 2100 00:00:00 GMT": time.Minute,
	} {
		assert.Equal(t, want, RetryAfter(http.Header{"Retry-After": {value}}, time.Minute), value)
	}
}
