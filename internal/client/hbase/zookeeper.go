package hbase

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"path"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/nekton/nekton/internal/client/hbase/wire"
	"github.com/nekton/nekton/internal/client/tlsconfig"
	"github.com/nekton/nekton/internal/fault"
)

const (
	// maxZnodeBytes is ZooKeeper's own default limit, with room for its header.
	maxZnodeBytes = 2 << 20
	// saslRequired ends the library's text for a code that it has no error for.
	saslRequired = ": -124"
)

var zooKeeperTLSFields = fault.TLSFields{
	Roots: "zookeeper_tls.root_cas_file or zookeeper_trust_store", ClientCerts: "zookeeper_tls.client_certs or zookeeper_key_store",
	Address: "zookeeper_tls.enabled and the port",
}

func (c *Client) queryZooKeeper(ctx context.Context, address string, r *role) (server wire.Message, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, min(c.config.Timeout, dialTimeout), errors.New("no answer in time"))
	defer cancel()
	znode := path.Join(c.config.ZnodeParent, r.znode)
	data, err := c.readZnode(ctx, address, znode)
	if err == nil {
		server, err = parseZnode(data)
	}
	switch {
	case err == nil:
		return server, nil
	case errors.Is(err, zk.ErrNoNode):
		err = fmt.Errorf("there is no %s, so HBase is down or has another znode parent", znode)
	case errors.Is(err, zk.ErrNoAuth), strings.HasSuffix(err.Error(), saslRequired):
		err = permanent(fmt.Errorf("access to %s is denied without SASL; list the masters instead", znode))
	case ctx.Err() != nil:
		err = context.Cause(ctx)
	case fault.LastingTLS(err):
		err = fault.Connection(err, zooKeeperTLSFields)
	case tlsconfig.HungUp(err):
		err = fmt.Errorf("%w; if it always hangs up, check its port and zookeeper_tls.enabled", err)
	}
	return nil, fmt.Errorf("ZooKeeper at %s: %w", address, err)
}

// readZnode uses a session of its own, since lookups are rare. It opens the socket
// itself, because the ZooKeeper library hides why a connection failed and ignores ctx.
func (c *Client) readZnode(ctx context.Context, address, znode string) ([]byte, error) {
	conn, err := c.config.ZooKeeperTLS.Dial(ctx, address, dialTimeout)
	if err != nil {
		return nil, err
	}
	socket := &watchedSocket{Conn: conn}
	defer socket.Close()
	defer context.AfterFunc(ctx, func() { _ = socket.Close() })()

	dialed := false
	session, _, err := zk.Connect([]string{socket.RemoteAddr().String()}, dialTimeout,
		zk.WithLogger(silent{}), zk.WithMaxBufferSize(maxZnodeBytes), zk.WithMaxConnBufferSize(64<<10),
		zk.WithDialer(func(string, string, time.Duration) (net.Conn, error) {
			if dialed {
				return nil, net.ErrClosed
			}
			dialed = true
			return socket, nil
		}))
	if err != nil {
		return nil, err
	}
	defer session.Close()
	data, _, err := session.Get(znode)
	lost := errors.Is(err, zk.ErrConnectionClosed) || errors.Is(err, zk.ErrNoServer)
	if cause := socket.failure.Load(); lost && cause != nil {
		err = *cause
	}
	return data, err
}

// watchedSocket remembers its first failure.
type watchedSocket struct {
	net.Conn
	failure atomic.Pointer[error]
}

func (s *watchedSocket) Read(p []byte) (int, error)  { return s.note(s.Conn.Read(p)) }
func (s *watchedSocket) Write(p []byte) (int, error) { return s.note(s.Conn.Write(p)) }

func (s *watchedSocket) note(n int, err error) (int, error) {
	if err != nil {
		s.failure.CompareAndSwap(nil, &err)
	}
	return n, err
}

type silent struct{}

func (silent) Printf(string, ...any) {}

// parseZnode skips a marker byte and the sized id of the process that wrote it.
func parseZnode(data []byte) (server wire.Message, err error) {
	if rest, marked := bytes.CutPrefix(data, []byte{0xff}); marked {
		id, err := wire.ReadSized(bytes.NewReader(rest), len(rest))
		if err != nil {
			return nil, wire.ErrMalformed
		}
		data = rest[4+len(id):]
	}
	message, ok := bytes.CutPrefix(data, []byte(wire.Magic))
	if !ok {
		return nil, wire.ErrMalformed
	}
	return wire.Message(message).Get(wire.ZnodeServer), nil
}
