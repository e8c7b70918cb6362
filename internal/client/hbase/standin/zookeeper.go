package standin

import (
	"encoding/binary"
	"net"
	"slices"

	"github.com/nekton/nekton/internal/client/hbase/wire"
)

// What is needed of ZooKeeper's protocol to open a session, read a znode and leave.
const (
	zkMaxPacket     = 1 << 20
	zkTimeoutMillis = 10_000
	zkGetData       = 4
	zkCloseSession  = -11
	zkNoNode        = -101
	zkStatSize      = 68
)

func (c *Cluster) serveZooKeeper(socket net.Conn) {
	if _, err := wire.ReadSized(socket, zkMaxPacket); err != nil {
		return
	}
	// The protocol's version, the timeout, the session's id and its password.
	session := binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint32(make([]byte, 4), zkTimeoutMillis), 1)
	_, _ = socket.Write(wire.AppendSized(nil, wire.AppendSized(session, make([]byte, 16))))

	for operation := int32(0); operation != zkCloseSession; {
		request, err := wire.ReadSized(socket, zkMaxPacket)
		if err != nil || len(request) < 8 {
			return
		}
		var status int32
		var body []byte
		// After the id and the operation come a sized path, and a flag to watch it.
		if operation = int32(binary.BigEndian.Uint32(request[4:])); operation == zkGetData && len(request) > 12 {
			if data := c.znode(string(request[12 : len(request)-1])); data == nil {
				status = zkNoNode
			} else {
				body = append(wire.AppendSized(nil, data), make([]byte, zkStatSize)...)
			}
		}
		id, transaction := request[:4], make([]byte, 8)
		_, _ = socket.Write(wire.AppendSized(nil, slices.Concat(id, transaction, binary.BigEndian.AppendUint32(nil, uint32(status)), body)))
	}
}

func (c *Cluster) znode(path string) []byte {
	c.mu.Lock()
	defer c.mu.Unlock()
	server, ok := map[string]int{"/hbase/master": Master, "/hbase/meta-region-server": c.metaServer}[path]
	if !ok {
		return nil
	}
	prefix := append(wire.AppendSized([]byte{0xff}, []byte("stand-in")), wire.Magic...)
	return wire.Message(prefix).Add(wire.ZnodeServer, c.serverName(server))
}
