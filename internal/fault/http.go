package fault

import (
	"net/http"
	"strconv"
	"time"
)

// KindOfStatus returns what an HTTP status means at every service: fatal for
// refused credentials, and transient for an outage or a request to slow down.
// Any other status is Untyped, and the service's own client decides.
func KindOfStatus(status int) Kind {
	switch {
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return KindFatal
	case status == http.StatusRequestTimeout, status == http.StatusTooManyRequests, status >= http.StatusInternalServerError:
		return KindTransient
	}
	return Untyped
}

// RetryAfter returns the wait that an answer asks for, in seconds or as a date,
// up to limit. It is zero if the header is missing or unreadable.
func RetryAfter(header http.Header, limit time.Duration) time.Duration {
	value := header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(value, 10, 32); err == nil {
		return min(time.Duration(seconds)*time.Second, limit)
	}
	if date, err := http.ParseTime(value); err == nil {
		return min(max(time.Until(date), 0), limit)
	}
	return 0
}
