// Package hbase is a narrow, write-side client for the native protocol of
// HBase 2. Each method makes one attempt and leaves retries to its caller: a
// failure that is not Permanent has already dropped what may have caused it
// from the caches.
package hbase

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nekton/nekton/internal/client/hbase/wire"
	"github.com/nekton/nekton/internal/client/kerberos"
	"github.com/nekton/nekton/internal/client/tlsconfig"
)

// Config says how to reach a cluster. Addresses are host:port.
type Config struct {
	// ZooKeeper is the quorum, and ZnodeParent the cluster's folder in it.
	ZooKeeper   []string
	ZnodeParent string
	// Masters are asked instead if there is no quorum.
	Masters []string

	// User is named in simple authentication, which is used unless Kerberos is set.
	User     string
	Kerberos *Kerberos
	// Each is nil for none. TLS is for masters and region servers.
	TLS, ZooKeeperTLS *tlsconfig.Source
	// Timeout bounds each call.
	Timeout time.Duration
	// Created, if not nil, is told of each table and namespace that the client creates.
	Created func(what string)
}

// Client is safe for concurrent use. It connects when it first needs to.
type Client struct {
	config       Config
	meta, master *role
	regions      regionCache
	// requestBytes is the size at which a Multi is cut. It only ever shrinks.
	requestBytes atomic.Int64
	actionLimits actionLimits
	protection   atomic.Pointer[kerberos.Protection]

	mu     sync.Mutex
	conns  map[endpoint]*conn
	closed bool
}

// endpoint identifies a connection: a server's address and one of its services.
type endpoint struct{ address, service string }

// New returns a client for a cluster.
func New(config Config) *Client {
	c := &Client{config: config, conns: map[endpoint]*conn{}}
	c.meta, c.master = newMetaRole(), newMasterRole()
	c.actionLimits.lowered = map[Table]int{}
	c.requestBytes.Store(initialRequestBytes)
	return c
}

// Close ends all connections and the calls on them.
func (c *Client) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closed = true
	for _, conn := range c.conns {
		conn.close(errClosed)
	}
}

var errClosed = errors.New("the client is closed")

// call sends one request and returns its response.
func (c *Client) call(ctx context.Context, to endpoint, method string, body wire.Message, cells []byte) (wire.Frame, error) {
	conn, err := c.connection(to)
	if err != nil {
		return wire.Frame{}, err
	}
	response, err := conn.call(ctx, method, body, cells)
	if err != nil {
		if is(err, notRunningYet) {
			conn.close(err) // by now its name may lead to another machine
		}
		return wire.Frame{}, fmt.Errorf("%s: %w", to.address, err)
	}
	return response, nil
}

func (c *Client) connection(to endpoint) (*conn, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return nil, errClosed
	}
	if open := c.conns[to]; open != nil && open.alive() {
		return open, nil
	}
	for other, conn := range c.conns {
		if !conn.alive() {
			delete(c.conns, other)
		}
	}
	c.conns[to] = dial(c, to)
	return c.conns[to], nil
}
