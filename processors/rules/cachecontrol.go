package rules

import (
	"net/http"
	"strconv"
	"strings"
	"time"
)

// shortestLifetime keeps max-age=0 and no-cache from meaning a request per batch.
const shortestLifetime = time.Second

// lifetimeOf reads a response's headers as a private cache does (RFC 9111 and RFC 5861).
func lifetimeOf(header http.Header, refreshInterval time.Duration) lifetime {
	directives := map[string]string{}
	for directive := range strings.SplitSeq(strings.Join(header.Values("Cache-Control"), ","), ",") {
		name, value, _ := strings.Cut(directive, "=")
		directives[strings.ToLower(strings.TrimSpace(name))] = strings.Trim(value, `" `)
	}
	has := func(name string) bool { _, ok := directives[name]; return ok }

	var l lifetime
	switch {
	case has("no-cache") || has("no-store"):
	case has("max-age"):
		l.fresh = seconds(directives["max-age"])
	case header.Get("Expires") != "":
		expires, _ := http.ParseTime(header.Get("Expires")) // an invalid date is in the past
		sent, err := http.ParseTime(header.Get("Date"))
		if err != nil {
			sent = time.Now()
		}
		l.fresh = max(expires.Sub(sent), 0)
	default:
		l = polled(refreshInterval)
		if has("stale-if-error") {
			l.whileAsking = seconds(directives["stale-if-error"]) // or it would never end
		}
		header = nil // with no stated lifetime, Age has nothing to shorten
	}
	l.fresh = max(l.fresh-seconds(header.Get("Age")), min(shortestLifetime, refreshInterval))
	if has("stale-while-revalidate") {
		l.whileAsking = seconds(directives["stale-while-revalidate"])
	}
	if has("stale-if-error") {
		l.whileFailing = seconds(directives["stale-if-error"])
	}
	if has("must-revalidate") {
		l.whileAsking, l.whileFailing = 0, 0
	}
	return l
}

// seconds reads an invalid count as zero, and caps a huge one.
func seconds(count string) time.Duration {
	n, _ := strconv.ParseUint(count, 10, 31)
	return time.Duration(n) * time.Second
}
