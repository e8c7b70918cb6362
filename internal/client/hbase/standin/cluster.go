// Package standin is an in-process stand-in for an HBase cluster, on loopback. It
// speaks the write side of the native protocol, and keeps HBase's rules on
// regions, timestamps and delete markers.
package standin

import (
	"crypto/tls"
	"maps"
	"net"
	"slices"
	"sync"
	"time"
)

// The servers of a cluster are numbered: the master, then two region servers.
const (
	Master  = 0
	servers = 3
)

// Options are a cluster's settings.
type Options struct {
	TLS *tls.Config
	// Kerberos has every connection refused, as a secured cluster would.
	Kerberos bool
	// The limits are HBase's defaults if zero.
	MaxRequestBytes, MaxCellBytes int
	// Admit, if set, sees each call before the cluster does. It may block, which
	// holds up only that connection. If it returns false, the server hangs up.
	Admit func(user, method string) bool
}

// Cluster is a ZooKeeper, a master and two region servers.
type Cluster struct {
	// ZooKeeper and Master are the addresses that a client starts from.
	ZooKeeper, Master string

	options   Options
	addresses [servers]*net.TCPAddr
	listeners []net.Listener
	running   sync.WaitGroup

	mu         sync.Mutex
	sockets    map[net.Conn]bool // nil once closed
	faults     Faults
	skew       time.Duration
	metaServer int
	namespaces map[string]bool
	tables     map[string]*table
	procedures []procedure
	regionIDs  uint64
	calls      map[string]int
	puts       []string
	late       []func()
}

// Start starts an empty cluster.
func Start(options Options) (*Cluster, error) {
	c := &Cluster{
		options: options, sockets: map[net.Conn]bool{}, metaServer: 1, calls: map[string]int{},
		namespaces: map[string]bool{"default": true}, tables: map[string]*table{},
	}
	for i := range servers + 1 {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			c.Close()
			return nil, err
		}
		if c.listeners = append(c.listeners, listener); i < servers {
			c.addresses[i] = listener.Addr().(*net.TCPAddr)
		}
	}
	c.Master, c.ZooKeeper = c.addresses[Master].String(), c.listeners[servers].Addr().String()
	for i := range servers {
		c.running.Go(func() { c.accept(c.listeners[i], func(socket net.Conn) { c.serveRPC(i, socket) }) })
	}
	c.running.Go(func() { c.accept(c.listeners[servers], c.serveZooKeeper) })
	return c, nil
}

func (c *Cluster) accept(listener net.Listener, serve func(net.Conn)) {
	for {
		socket, err := listener.Accept()
		if err != nil {
			return
		}
		c.locked(func() {
			if c.sockets == nil {
				_ = socket.Close()
			} else {
				c.sockets[socket] = true
			}
		})
		c.running.Go(func() {
			defer socket.Close()
			serve(socket)
			c.locked(func() { delete(c.sockets, socket) })
		})
	}
}

// Close stops every server.
func (c *Cluster) Close() {
	for _, listener := range c.listeners {
		_ = listener.Close()
	}
	c.locked(func() {
		for socket := range c.sockets {
			_ = socket.Close()
		}
		c.sockets = nil
	})
	c.running.Wait()
}

func (c *Cluster) locked(do func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	do()
}

// Tables returns the tables' names, in order and as HBase spells them.
func (c *Cluster) Tables() (names []string) {
	c.locked(func() { names = slices.Sorted(maps.Keys(c.tables)) })
	return names
}

// Rows returns what a scan of a table would: values by row and qualifier.
func (c *Cluster) Rows(name string) map[string]map[string]string {
	rows := map[string]map[string]string{}
	c.locked(func() {
		if t := c.tables[name]; t != nil {
			for key, r := range t.rows {
				if cells := r.visible(); len(cells) > 0 {
					rows[key] = cells
				}
			}
		}
	})
	return rows
}

// Puts returns the row of every put that was applied, in order of arrival.
func (c *Cluster) Puts() (rows []string) {
	c.locked(func() { rows = slices.Clone(c.puts) })
	return rows
}

// Calls returns how often a method was called.
func (c *Cluster) Calls(method string) (n int) {
	c.locked(func() { n = c.calls[method] })
	return n
}

// CreateTable adds a table of one region.
func (c *Cluster) CreateTable(name, family string) { c.locked(func() { c.createTable(name, family) }) }

// DropTable removes a table.
func (c *Cluster) DropTable(name string) { c.locked(func() { delete(c.tables, name) }) }

// Split cuts the region that holds key in two, and puts the upper half on the
// other server. The parent stays listed, as it does for a while in HBase.
func (c *Cluster) Split(name, key string) {
	c.locked(func() {
		t := c.tables[name]
		if parent := t.regionOf(key); parent.start != key {
			parent.split = true
			c.addRegion(t, parent.start, key, parent.server)
			c.addRegion(t, key, parent.end, otherServer(parent.server))
		}
	})
}

// Move puts the region that holds key on the other server.
func (c *Cluster) Move(name, key string) {
	c.locked(func() {
		r := c.tables[name].regionOf(key)
		r.server = otherServer(r.server)
	})
}

// MoveMeta puts hbase:meta on the other server. It starts on server 1, as tables do.
func (c *Cluster) MoveMeta() { c.locked(func() { c.metaServer = otherServer(c.metaServer) }) }

// Skew sets how far the servers' time is from the real one.
func (c *Cluster) Skew(by time.Duration) { c.locked(func() { c.skew = by }) }

func otherServer(server int) int { return servers - server }
