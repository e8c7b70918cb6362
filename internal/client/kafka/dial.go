package kafka

import (
	"context"
	"errors"
	"net"

	"github.com/nekton/nekton/internal/fault"
)

type dialFunc func(ctx context.Context, network, address string) (net.Conn, error)

// throughProxies makes every failure before a broker's first byte a failed dial.
// A load balancer or a sidecar accepts connections for a broker that is down, and
// then hangs up. franz-go looks for a group's new coordinator only after a failed
// dial, so it would go on asking the old one until its next look at the cluster.
func throughProxies(dial dialFunc) dialFunc {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		if err != nil {
			return nil, asFailedDial(err)
		}
		return &proxiedConn{Conn: conn}, nil
	}
}

// proxiedConn knows whether the broker itself has answered on it.
type proxiedConn struct {
	net.Conn
	answered bool // only one goroutine reads at a time
}

func (c *proxiedConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if c.answered = c.answered || n > 0; err != nil && !c.answered {
		err = asFailedDial(err)
	}
	return n, err
}

func asFailedDial(err error) error {
	if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "dial" || fault.LastingTLS(err) {
		return err
	}
	return &net.OpError{Op: "dial", Net: "tcp", Err: err}
}
