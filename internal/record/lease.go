package record

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"sync"
	"time"

	"github.com/nekton/nekton/internal/fault"
)

// ErrLeaseLapsed refuses a write by a member that its group may have expelled.
var ErrLeaseLapsed = fault.Transient(errors.New("not sent, because the consumer group has not confirmed this member in time"))

// Lease is the time for which a consumer group cannot have given a member's
// partitions to another. Once it has lapsed it stays so. A nil Lease, as behind
// other inputs, never lapses. It is safe for concurrent use.
//
// A timer cannot enforce it: a frozen process wakes its timers and its writers at
// the same moment. So every write checks it.
type Lease struct {
	mu    sync.Mutex
	until time.Time
}

// NewLease returns a lease that lasts until a time.
func NewLease(until time.Time) *Lease { return &Lease{until: until} }

// Renew extends the lease, unless it has lapsed.
func (l *Lease) Renew(until time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if time.Now().Before(l.until) && until.After(l.until) {
		l.until = until
	}
}

// End makes the lease lapse now.
func (l *Lease) End() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.until = time.Time{}
}

// Until returns when the lease lapses, unless it is renewed.
func (l *Lease) Until() time.Time {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.until
}

// Check returns ErrLeaseLapsed once the lease has lapsed.
func (l *Lease) Check() error {
	if l != nil && !time.Now().Before(l.Until()) {
		return ErrLeaseLapsed
	}
	return nil
}

type leaseKey struct{}

// WithLease returns a context whose requests may be sent only while a lease lasts.
func WithLease(ctx context.Context, lease *Lease) context.Context {
	return context.WithValue(ctx, leaseKey{}, lease)
}

// LeaseOf returns what WithLease was given, or nil.
func LeaseOf(ctx context.Context) *Lease {
	lease, _ := ctx.Value(leaseKey{}).(*Lease)
	return lease
}

// LeasedConn is a connection that sends nothing once a lease has lapsed. That also
// stops the retries inside a client library, which no caller sees.
type LeasedConn struct {
	net.Conn
	// Lease returns that of the request which is using the connection.
	Lease func() *Lease
}

func (c LeasedConn) Write(p []byte) (int, error) {
	if err := c.Lease().Check(); err != nil {
		c.Close()
		return 0, err
	}
	return c.Conn.Write(p)
}

// Close discards what is unsent if the lease has lapsed. The kernel would otherwise
// keep trying, and deliver it when a cut link comes back.
func (c LeasedConn) Close() error {
	raw := c.Conn
	if secure, ok := raw.(*tls.Conn); ok {
		raw = secure.NetConn()
	}
	if tcp, ok := raw.(*net.TCPConn); ok && c.Lease().Check() != nil {
		_ = tcp.SetLinger(0) // fails only if it is closed already
	}
	return c.Conn.Close()
}
