// Package guard decides who may use the worker's HTTP server, and the playground's.
package guard

import (
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
)

// LargestBody bounds a request's body.
const LargestBody = 4 << 20

// Guard is who may come in. Its zero value answers to localhost, with no password.
type Guard struct {
	// Hosts are the names that a request may be addressed to, beside localhost and
	// IP addresses. "*" is any.
	Hosts []string
	// HostsSetting tells a user where to add a name.
	HostsSetting string
	// Passwords returns each user's password. If it is nil, anybody may come in.
	Passwords func() map[string]string
	// Public are paths that need no password.
	Public []string
}

// Wrap answers what may not reach next.
func (g Guard) Wrap(next http.Handler) http.Handler {
	origins := http.NewCrossOriginProtection()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Content-Type-Options", "nosniff")
		switch {
		case !g.isOurHost(r.Host):
			Refuse(w, http.StatusForbidden, strings.TrimSpace("This server does not answer to the request's host name. "+g.HostsSetting))
		case origins.Check(r) != nil:
			Refuse(w, http.StatusForbidden, "A page from another origin may not change anything here.")
		case !g.isSignedIn(r):
			w.Header().Set("WWW-Authenticate", `Basic realm="nekton", charset="UTF-8"`)
			Refuse(w, http.StatusUnauthorized, "User cannot access the resource.")
		case r.ContentLength > LargestBody:
			if r.Header.Get("Expect") == "" { // a client that is still sending would see a broken connection, and not why
				_, _ = io.CopyN(io.Discard, r.Body, 16*LargestBody)
			}
			RefuseLargeBody(w)
		default:
			r.Body = http.MaxBytesReader(w, r.Body, LargestBody)
			next.ServeHTTP(w, r)
		}
	})
}

// isOurHost keeps out a web page whose own name has been pointed at this machine. An
// IP address cannot be used for that.
func (g Guard) isOurHost(header string) bool {
	host := strings.TrimSuffix((&url.URL{Host: header}).Hostname(), ".")
	_, notIP := netip.ParseAddr(host)
	return notIP == nil || strings.EqualFold(host, "localhost") ||
		slices.ContainsFunc(g.Hosts, func(name string) bool { return name == "*" || strings.EqualFold(name, host) })
}

func (g Guard) isSignedIn(r *http.Request) bool {
	if g.Passwords == nil || slices.Contains(g.Public, r.URL.Path) {
		return true
	}
	user, password, _ := r.BasicAuth()
	wanted := g.Passwords()[user]
	a, b := sha256.Sum256([]byte(password)), sha256.Sum256([]byte(wanted)) // so that the time taken gives no length away
	return subtle.ConstantTimeCompare(a[:], b[:]) == 1 && wanted != ""
}

// Refusal is an error's body, as Kafka Connect writes it.
type Refusal struct {
	Code    int    `json:"error_code"`
	Message string `json:"message"`
}

func (r *Refusal) Error() string { return r.Message }

// Refuse answers with a Refusal.
func Refuse(w http.ResponseWriter, status int, message string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.MarshalWrite(w, Refusal{status, strings.ToValidUTF8(message, "\uFFFD")}) // the client may have gone
}

// RefuseLargeBody is the answer to an *http.MaxBytesError.
func RefuseLargeBody(w http.ResponseWriter) {
	Refuse(w, http.StatusRequestEntityTooLarge, fmt.Sprintf("The request is larger than the limit of %d MiB.", LargestBody>>20))
}

// IsLoopback reports whether only this machine can reach a listener.
func IsLoopback(address net.Addr) bool {
	tcp, ok := address.(*net.TCPAddr)
	return ok && tcp.IP.IsLoopback()
}
