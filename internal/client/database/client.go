package database

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nekton/nekton/internal/client/tlsconfig"
	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/record"
)

// Transient errors that a caller can do more about than wait.
var (
	ErrDeadlock = errors.New("the server ended the transaction to resolve a deadlock or a conflict")
	ErrChanged  = errors.New("the table is not as it was described")
)

var tlsFields = fault.TLSFields{Roots: "tls.root_cas_file or trust_store", ClientCerts: "tls.client_certs or key_store", Address: "dsn and tls.enabled"}

// Config says how to reach a database.
type Config struct {
	Driver         Driver
	DSN            string
	User, Password string            // if not empty, they replace the DSN's
	TLS            *tlsconfig.Source // nil leaves TLS to the DSN
	MaxConnections int
	Timeout        time.Duration // for one call, connecting included
}

// conn is one connection. Its errors have a kind, unless the connection failed.
type conn interface {
	checkWritable(ctx context.Context) error
	describe(ctx context.Context, name Name) (*Table, error)
	createTable(ctx context.Context, name Name, columns []NewColumn, key []string) error
	addColumns(ctx context.Context, name Name, columns []NewColumn) error
	apply(ctx context.Context, statements []Statement) error
	try(ctx context.Context, s *Statement) error
	close()
}

type dialFunc = func(ctx context.Context, network, address string) (net.Conn, error)

// pooled is a connection, and the lease of the call that is using it.
type pooled struct {
	conn
	lease atomic.Pointer[record.Lease]
}

func (p *pooled) dial(ctx context.Context, network, address string) (net.Conn, error) {
	raw, err := new(net.Dialer).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return record.LeasedConn{Conn: raw, Lease: p.lease.Load}, nil
}

// Client is a pool of connections. Each call sends nothing once the lease of its
// context has lapsed. It is safe for concurrent use.
type Client struct {
	connect func(context.Context, dialFunc) (conn, error)
	timeout time.Duration
	slots   chan struct{}

	mu     sync.Mutex
	idle   []*pooled
	closed bool
}

// New checks the DSN, and does not connect.
func New(config Config) (_ *Client, err error) {
	c := &Client{timeout: config.Timeout, slots: make(chan struct{}, max(config.MaxConnections, 1))}
	if config.Driver == MySQL {
		c.connect, err = mysqlConnector(config)
	} else {
		c.connect, err = postgresConnector(config)
	}
	return c, err
}

// Ping reports whether the server answers and is no read-only replica.
func (c *Client) Ping(ctx context.Context) error {
	return c.with(ctx, func(ctx context.Context, conn conn) error { return conn.checkWritable(ctx) })
}

// Describe returns nil if the table does not exist.
func (c *Client) Describe(ctx context.Context, name Name) (table *Table, err error) {
	err = c.with(ctx, func(ctx context.Context, conn conn) (err error) {
		table, err = conn.describe(ctx, name)
		return err
	})
	return table, inTable(name, err)
}

// CreateTable creates a table, and its schema if need be. If another process is
// doing the same, it succeeds or returns ErrChanged.
func (c *Client) CreateTable(ctx context.Context, name Name, columns []NewColumn, key []string) error {
	return inTable(name, c.with(ctx, func(ctx context.Context, conn conn) error { return conn.createTable(ctx, name, columns, key) }))
}

// AddColumns returns ErrChanged, and adds none, if the table has one of them.
func (c *Client) AddColumns(ctx context.Context, name Name, columns []NewColumn) error {
	return inTable(name, c.with(ctx, func(ctx context.Context, conn conn) error { return conn.addColumns(ctx, name, columns) }))
}

// Apply runs statements in one transaction. A bad-record error means that the
// server refused some row, and that nothing was written.
func (c *Client) Apply(ctx context.Context, statements []Statement) error {
	return c.with(ctx, func(ctx context.Context, conn conn) error { return conn.apply(ctx, statements) })
}

// Try has the server plan a statement of one row, which needs the same rights as
// running it, and writes nothing.
func (c *Client) Try(ctx context.Context, s *Statement) error {
	return inTable(s.Table.Name, c.with(ctx, func(ctx context.Context, conn conn) error { return conn.try(ctx, s) }))
}

func inTable(name Name, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("table %s: %w", name, err)
}

func (c *Client) with(ctx context.Context, call func(context.Context, conn) error) (err error) {
	select {
	case c.slots <- struct{}{}:
		defer func() { <-c.slots }()
	case <-ctx.Done():
		return fault.Transient(ctx.Err())
	}
	lease := record.LeaseOf(ctx)
	if err := lease.Check(); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	p := c.take()
	p.lease.Store(lease)
	if p.conn == nil {
		p.conn, err = c.connect(ctx, p.dial)
	}
	if err == nil {
		err = call(ctx, p.conn)
	}
	if err == nil || fault.KindOf(err) == fault.KindBad || errors.Is(err, ErrDeadlock) {
		c.put(p)
		return err
	}
	if p.conn != nil {
		p.close()
	}
	c.closeIdle() // after a restart or a failover they are no better
	switch {
	case fault.KindOf(err) != fault.Untyped:
		return err
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return fault.Transient(fmt.Errorf("the database did not answer within the timeout of %s", c.timeout))
	}
	return fault.Connection(err, tlsFields)
}

func (c *Client) take() *pooled {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.idle) == 0 {
		return new(pooled)
	}
	p := c.idle[len(c.idle)-1]
	c.idle = c.idle[:len(c.idle)-1]
	return p
}

func (c *Client) put(p *pooled) {
	p.lease.Store(nil)
	c.mu.Lock()
	c.idle = append(c.idle, p)
	closed := c.closed
	c.mu.Unlock()
	if closed {
		c.closeIdle()
	}
}

func (c *Client) closeIdle() {
	c.mu.Lock()
	idle := c.idle
	c.idle = nil
	c.mu.Unlock()
	for _, p := range idle {
		p.close()
	}
}

// Close closes each connection once it is not in use.
func (c *Client) Close() {
	c.mu.Lock()
	c.closed = true
	c.mu.Unlock()
	c.closeIdle()
}

var errReadOnly = fault.Transient(errors.New("the server is read-only, as a replica is; waiting for one that takes writes"))
