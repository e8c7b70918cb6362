package hbase

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"path"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/nekton/nekton/internal/client/hbase/wire"
)

// maxZnodeBytes is ZooKeeper's own default limit, with room for its header.
const maxZnodeBytes = 2 << 20

func (c *Client) queryZooKeeper(ctx context.Context, address string, r *role) (server wire.Message, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, min(c.config.Timeout, dialTimeout), errors.New("no answer in time"))
	defer cancel()
	znode := path.Join(c.config.ZnodeParent, r.znode)
	data, err := readZnode(ctx, address, znode)
	if err == nil {
		server, err = parseZnode(data)
	}
	switch {
	case err == nil:
		return server, nil
	case errors.Is(err, zk.ErrNoNode):
		err = fmt.Errorf("there is no %s, so HBase is down or has another znode parent", znode)
	case errors.Is(err, zk.ErrNoAuth):
		err = permanent(fmt.Errorf("access to %s is denied; list the masters instead", znode))
	case ctx.Err() != nil:
		err = context.Cause(ctx)
	}
	return nil, fmt.Errorf("ZooKeeper at %s: %w", address, err)
}

// readZnode uses a session of its own, since lookups are rare. It opens the socket
// itself, because the ZooKeeper library hides why a dial failed and ignores ctx.
func readZnode(ctx context.Context, address, znode string) ([]byte, error) {
	socket, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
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
	return data, err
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
