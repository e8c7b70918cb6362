package httpclient

import (
	"crypto/tls"
	"net/http"
	"sync"
)

// pool is a transport with connections of its own.
type pool interface {
	http.RoundTripper
	CloseIdleConnections()
}

// renewingPool starts a new pool whenever the certificates change, since an
// http.Transport keeps the TLS settings that it was made with.
type renewingPool struct {
	options Options

	mu     sync.Mutex
	config *tls.Config
	pool   pool // nil until the first request
}

func (r *renewingPool) RoundTrip(request *http.Request) (*http.Response, error) {
	return r.current().RoundTrip(request)
}

func (r *renewingPool) CloseIdleConnections() { r.current().CloseIdleConnections() }

func (r *renewingPool) current() pool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if config := r.options.TLS.Config(); config != r.config {
		if r.pool != nil {
			r.pool.CloseIdleConnections() // and those in use, once their requests end
		}
		r.config, r.pool = config, r.options.newPool(config)
	}
	return r.pool
}
